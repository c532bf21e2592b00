//! A product of square matrices, in tiles of 16 by 16.

use anyhow::Result;
use gigabind::view::{Group, Scatter};
use gigabind::{Gpu, GpuBindings, GpuVec, Slice, SliceMut, gpu};

use super::{Run, compare};
use crate::measure::{generate, verify};

#[derive(GpuBindings)]
#[gpu(wgsl = "
var<workgroup> tile_a: array<array<f32, 16>, 16>;
var<workgroup> tile_b: array<array<f32, 16>, 16>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) lane: vec3u) {
    var sum = 0.0;
    for (var k = 0u; k < n; k += 16u) {
        var cells = vec2(0.0);
        if id.y < n && k + lane.x < n { cells.x = a[id.y * n + k + lane.x]; }
        if k + lane.y < n && id.x < n { cells.y = b[(k + lane.y) * n + id.x]; }
        tile_a[lane.y][lane.x] = cells.x;
        tile_b[lane.y][lane.x] = cells.y;
        workgroupBarrier();
        for (var i = 0u; i < 16u; i++) { sum += tile_a[lane.y][i] * tile_b[i][lane.x]; }
        workgroupBarrier();
    }
    if id.y < n && id.x < n { c[id.y * n + id.x] = sum; }
}")]
struct InWgsl<'a> {
    a: Slice<'a, f32>,
    b: Slice<'a, f32>,
    c: SliceMut<'a, f32>,
    n: u32,
}

#[derive(GpuBindings)]
#[gpu(kernel = matmul)]
struct InRust<'a> {
    a: Slice<'a, f32>,
    b: Slice<'a, f32>,
    c: SliceMut<'a, f32>,
    n: u32,
}

#[derive(GpuBindings)]
#[gpu(kernel = matmul, fast_math)]
struct WithFastMath<'a> {
    a: Slice<'a, f32>,
    b: Slice<'a, f32>,
    c: SliceMut<'a, f32>,
    n: u32,
}

#[gpu]
fn matmul(group: Group<16, 16>, a: &[f32], b: &[f32], c: &Scatter<f32>, n: u32) {
    let (n, left, top) = (n as usize, group.id()[0] * 16, group.id()[1] * 16);
    let cell = |matrix: &[f32], row: usize, col: usize| {
        if row < n && col < n { matrix[row * n + col] } else { 0.0 }
    };
    let mut tile_a = [[0.0; 16]; 16];
    let mut tile_b = [[0.0; 16]; 16];
    let mut sum = group.per_lane(0.0);
    for k in (0..n).step_by(16) {
        group.each(|lane| {
            tile_a[lane.y][lane.x] = cell(a, top + lane.y, k + lane.x);
            tile_b[lane.y][lane.x] = cell(b, k + lane.y, left + lane.x);
        });
        group.each(|lane| {
            for i in 0..16 {
                sum[lane] += tile_a[lane.y][i] * tile_b[i][lane.x];
            }
        });
    }
    group.each(|lane| {
        let (row, col) = (top + lane.y, left + lane.x);
        if row < n && col < n {
            c.set(row * n + col, sum[lane]);
        }
    });
}

pub(super) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let side = len.isqrt() / 4;
    let [host_a, host_b] = [7, 11].map(|period| generate(side * side, |at| (at % period) as f32));
    let (a, b, n) = (&gpu.upload(&host_a)?, &gpu.upload(&host_b)?, side as u32);
    let grid = [n.div_ceil(16), n.div_ceil(16), 1];
    // Rows repeat after seven, and small whole numbers add up exactly.
    let rows = generate(7 * side, |at| {
        (0..side).map(|k| host_a[at / side * side + k] * host_b[k * side + at % side]).sum::<f32>()
    });
    let twins: [(_, Run<GpuVec<f32>>); 2] = [
        ("", &|c| gpu.dispatch(InRust { a: a.into(), b: b.into(), c: c.into(), n }, grid)),
        (", with fast_math", &|c| {
            gpu.dispatch(WithFastMath { a: a.into(), b: b.into(), c: c.into(), n }, grid)
        }),
    ];
    for (remark, in_rust) in twins {
        let mut results = [gpu.zeros(side * side)?, gpu.zeros(side * side)?];
        let in_wgsl: Run<GpuVec<f32>> =
            &|c| gpu.dispatch(InWgsl { a: a.into(), b: b.into(), c: c.into(), n }, grid);
        compare(gpu, &format!("tiled product, {n} wide{remark}"), &mut results, in_wgsl, in_rust)?;
        results.iter().try_for_each(|it| verify(&it.to_vec()?, |at| rows[at % (7 * side)]))?;
    }
    Ok(())
}
