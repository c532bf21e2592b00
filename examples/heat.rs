//! Lets three hot spots cool in a block with cold walls, and draws its middle slice.
//!
//! `cargo run --release --example heat -- [large]`

use anyhow::{Result, ensure};
use gigabind::view::Halo;
use gigabind::{Gpu, GpuBindings, Slice, SliceMut, gpu};
use gigabind_examples::{sized, timed};
use rayon::prelude::*;

#[derive(GpuBindings)]
#[gpu(kernel = step, shape = size)]
struct Step<'a> {
    #[gpu(halo = 1, edge = zero)]
    u: Slice<'a, f32>,
    #[gpu(out)]
    next: SliceMut<'a, f32>,
    size: [u32; 3],
}

#[gpu]
fn step(u: &Halo<f32, 3>, next: &mut f32) {
    let beside = |d| u.at([d, 0, 0]) + u.at([0, d, 0]) + u.at([0, 0, d]);
    *next = 0.25 * u.get() + 0.125 * (beside(-1) + beside(1));
}

/// A reduction waits for the device, so it is a kernel of its own that runs now and then.
#[derive(GpuBindings)]
#[gpu(kernel = change)]
struct Residual<'a> {
    u: Slice<'a, f32>,
    before: Slice<'a, f32>,
    #[gpu(reduce = max)]
    residual: &'a mut f32,
}

#[gpu]
fn change(u: f32, before: f32, residual: &mut f32) {
    *residual = (u - before).abs();
}

#[derive(GpuBindings)]
#[gpu(kernel = paint)]
struct Paint<'a> {
    u: Slice<'a, f32>,
    #[gpu(out)]
    pixel: &'a mut [[u8; 3]],
    hottest: f32,
}

/// From black through red and yellow to white. The cast saturates.
#[gpu]
fn paint(u: f32, pixel: &mut [u8; 3], hottest: f32) {
    *pixel = [0.0, 1.0, 2.0].map(|dark| (255.0 * (3.0 * u / hottest - dark)) as u8);
}

fn main() -> Result<()> {
    let (side, steps): (usize, u32) = sized((24, 24), (256, 2000))?;
    let is_hot = |at: usize| {
        let cell = [at % side, at / side % side, at / side / side].map(|it| it * 8 / side);
        matches!(cell, [1..=2, 2, 3..=4] | [5, 1..=3, 3..=4] | [3, 5..=6, 3..=4])
    };
    let start = Vec::from_iter((0..side.pow(3)).map(|at| f32::from(is_hot(at))));

    let (gpu, size) = (Gpu::new()?, [side as u32; 3]);
    let u = timed(gpu.info(), || {
        let (mut u, mut before) = (gpu.upload(&start)?, gpu.zeros(start.len())?);
        for step in 1..=steps {
            (u, before) = (before, u);
            gpu.run(Step { u: (&before).into(), next: (&mut u).into(), size })?;
            if step.is_multiple_of(steps / 4) {
                let residual = &mut 0.0;
                gpu.run(Residual { u: (&u).into(), before: (&before).into(), residual })?;
                println!("step {step}: the residual is {residual:.3e}");
            }
        }
        anyhow::Ok(u)
    })?;

    let (slice, mut pixels) =
        (u.slice(side.pow(3) / 2..).slice(..side * side), vec![[0; 3]; side * side]);
    let hottest = gigabind_kernels::max(&gpu, slice)?.unwrap_or(1.0);
    gpu.run(Paint { u: slice, pixel: &mut pixels, hottest })?;
    let path = std::env::temp_dir().join("gigabind-heat.png");
    image::save_buffer(&path, pixels.as_flattened(), size[0], size[1], image::ColorType::Rgb8)?;

    let (mut expected, mut next) = (start.clone(), start);
    timed("rayon", || {
        for _ in 0..steps {
            let planes = next.par_chunks_mut(side * side).enumerate();
            planes.for_each(|(z, plane)| step_plane(&expected, side, z, plane));
            std::mem::swap(&mut expected, &mut next);
        }
    });
    let is_close = |(a, b): (&f32, f32)| (a - b).abs() <= 1e-3 * hottest;
    ensure!(u.to_vec()?.iter().zip(expected).all(is_close), "the field differs from the CPU's");
    println!("{side}³ cells, {steps} steps. The picture is {}", path.display());
    Ok(())
}

#[multiversion::multiversion(targets = "simd")]
fn step_plane(u: &[f32], side: usize, z: usize, plane: &mut [f32]) {
    let cold = vec![0.0; side];
    let row = |y: usize, z: usize| match y < side && z < side {
        true => &u[(z * side + y) * side..][..side],
        false => &cold[..side],
    };
    for (y, next) in plane.chunks_exact_mut(side).enumerate() {
        let (own, north, south) = (row(y, z), row(y.wrapping_sub(1), z), row(y + 1, z));
        let (below, above) = (row(y, z.wrapping_sub(1)), row(y, z + 1));
        let cell = |x: usize, beside: f32| {
            0.25 * own[x] + 0.125 * (beside + north[x] + south[x] + below[x] + above[x])
        };
        for x in 1..side - 1 {
            next[x] = cell(x, own[x - 1] + own[x + 1]);
        }
        (next[0], next[side - 1]) = (cell(0, own[1]), cell(side - 1, own[side - 2]));
    }
}
