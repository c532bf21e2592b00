//! The mean of five by five pixels of a texture, by items and through tiles in workgroup memory.

use anyhow::Result;
use gigabind::formats::Rgba8Unorm;
use gigabind::view::{Group, Image, Item};
use gigabind::{Gpu, GpuBindings, Texture2d, gpu};
use glam::{IVec2, UVec2, Vec4};

use super::compare;
use crate::measure::{generate, verify};

#[derive(GpuBindings)]
#[gpu(shape = soft, wgsl = "
fn kernel() {
    var sum = vec4(0.0);
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            sum += sharp_load(vec2u(clamp(vec2i(coord()) + vec2(x, y), vec2(0), vec2i(sharp_size()) - 1)));
        }
    }
    soft_store(coord(), sum * 0.04);
}")]
struct ItemsInWgsl<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
var<workgroup> tile: array<array<vec4f, 20>, 20>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) lane: vec3u) {
    let corner = 16u * group.xy;
    for (var at = lane.y * 16u + lane.x; at < 400u; at += 256u) {
        let position = vec2i(corner + vec2(at % 20u, at / 20u)) - 2;
        tile[at / 20u][at % 20u] = textureLoad(sharp, clamp(position, vec2(0), vec2i(sharp_size()) - 1), 0);
    }
    workgroupBarrier();
    var sum = vec4(0.0);
    for (var y = 0u; y < 5u; y++) {
        for (var x = 0u; x < 5u; x++) { sum += tile[lane.y + y][lane.x + x]; }
    }
    if all(corner + lane.xy < soft_size()) { textureStore(soft, corner + lane.xy, sum * 0.04); }
}")]
struct TilesInWgsl<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[derive(GpuBindings)]
#[gpu(kernel = by_items, shape = soft)]
struct ItemsInRust<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[derive(GpuBindings)]
#[gpu(kernel = in_tiles)]
struct TilesInRust<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[gpu]
fn clamped(image: &Image<Rgba8Unorm>, position: IVec2) -> Vec4 {
    let last = UVec2::from(image.size()).as_ivec2() - 1;
    image.load(position.max(IVec2::ZERO).min(last).as_uvec2().into()).into()
}

#[gpu]
fn by_items(item: Item<2>, sharp: &Image<Rgba8Unorm>, soft: &Image<Rgba8Unorm>) {
    let (centre, mut sum) = (UVec2::from(item.coord()).as_ivec2(), Vec4::ZERO);
    for y in -2..=2 {
        for x in -2..=2 {
            sum += clamped(sharp, centre + IVec2::new(x, y));
        }
    }
    soft.store(item.coord(), (sum * 0.04).into());
}

#[gpu]
fn in_tiles(group: Group<16, 16>, sharp: &Image<Rgba8Unorm>, soft: &Image<Rgba8Unorm>) {
    let (left, top) = (16 * group.id()[0], 16 * group.id()[1]);
    let mut tile = [[Vec4::ZERO; 20]; 20];
    group.each(|lane| {
        for at in (lane.index()..400).step_by(256) {
            tile[at / 20][at % 20] =
                clamped(sharp, IVec2::new((left + at % 20) as i32, (top + at / 20) as i32) - 2);
        }
    });
    group.each(|lane| {
        let mut sum = Vec4::ZERO;
        for y in 0..5 {
            for x in 0..5 {
                sum += tile[lane.y + y][lane.x + x];
            }
        }
        let (position, [width, height]) =
            ([left + lane.x, top + lane.y].map(|it| it as u32), soft.size());
        if position[0] < width && position[1] < height {
            soft.store(position, (sum * 0.04).into());
        }
    });
}

pub(super) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let side = len.isqrt() / 2;
    let pixels = generate(side * side, |at| (at as u32).wrapping_mul(0x9e37_79b9).to_le_bytes());
    let sum = |at: usize, channel: usize| {
        let near = |centre: usize, k: usize| (centre + k).saturating_sub(2).min(side - 1);
        let byte = |k: usize| {
            u32::from(pixels[near(at / side, k / 5) * side + near(at % side, k % 5)][channel])
        };
        (0..25).map(byte).sum::<u32>()
    };
    let (sums, size) =
        (generate(side * side, |at| [0, 1, 2, 3].map(|it| sum(at, it))), [side as u32; 2]);
    let (sharp, grid) =
        (&gpu.upload_texture(size, &pixels)?, [size[0].div_ceil(16), size[1].div_ceil(16), 1]);
    let [mut of_items, mut of_tiles] =
        [[gpu.texture(size)?, gpu.texture(size)?], [gpu.texture(size)?, gpu.texture(size)?]];
    compare(
        gpu,
        &format!("blur by items, {side} wide"),
        &mut of_items,
        &|soft| gpu.run(ItemsInWgsl { sharp, soft }),
        &|soft| gpu.run(ItemsInRust { sharp, soft }),
    )?;
    compare(
        gpu,
        &format!("blur in tiles, {side} wide"),
        &mut of_tiles,
        &|soft| gpu.dispatch(TilesInWgsl { sharp, soft }, grid),
        &|soft| gpu.dispatch(TilesInRust { sharp, soft }, grid),
    )?;
    for result in of_items.iter().chain(&of_tiles) {
        let got = result.to_vec()?;
        // A device may store a value that is up to 0.6 of a step away.
        let is_close = |at: usize| {
            got[at]
                .iter()
                .zip(sums[at])
                .all(|(byte, sum)| (25 * u32::from(*byte)).abs_diff(sum) <= 15)
        };
        verify(&generate(got.len(), is_close), |_| true)?;
    }
    Ok(())
}
