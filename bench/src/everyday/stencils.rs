//! Kernels with halos, in one, two and three dimensions.

use anyhow::Result;
use gigabind::{Slice, SliceMut};

use super::{Bench, SAMPLED, twins};
use crate::measure::generate;

/// Declares a kernel from the halo `u` to `y`.
macro_rules! stencil {
    ($name:ident, $kernel:ident, $axes:tt, $radius:tt, $wgsl:tt) => {
        twins! {
            #[gpu(kernel = $kernel, shape = size, wgsl = $wgsl)]
            struct $name<'a> {
                #[gpu(halo = $radius, edge = clamp)]
                u: Slice<'a, f32>,
                #[gpu(out)]
                y: SliceMut<'a, f32>,
                size: [u32; $axes],
            }
        }
    };
}

stencil!(
    FivePoint,
    five_point,
    2,
    1,
    "fn kernel() { y = 0.2 * (u + u_at(-1, 0) + u_at(1, 0) + u_at(0, -1) + u_at(0, 1)); }"
);

stencil!(
    Blur,
    blur,
    2,
    4,
    "
fn kernel() {
    for (var j = -4; j <= 4; j++) { for (var i = -4; i <= 4; i++) { y += u_at(i, j); } }
    y /= 81.0;
}"
);

stencil!(Heat, heat, 3, 1, "
fn kernel() {
    y = 0.25 * u + 0.125 * (u_at(-1, 0, 0) + u_at(1, 0, 0) + u_at(0, -1, 0) + u_at(0, 1, 0) + u_at(0, 0, -1) + u_at(0, 0, 1));
}");

stencil!(Cube, cube, 3, 1, "
fn kernel() {
    for (var k = -1; k <= 1; k++) { for (var j = -1; j <= 1; j++) { for (var i = -1; i <= 1; i++) { y += u_at(i, j, k); } } }
}");

twins! {
    #[gpu(kernel = filter, wgsl = "fn kernel() { for (var d = -radius; d <= radius; d++) { y += u_at(d) * taps_at(u32(d + radius)); } }")]
    struct Filter<'a> {
        #[gpu(halo = radius, edge = zero)]
        u: Slice<'a, f32>,
        #[gpu(whole)]
        taps: Slice<'a, f32>,
        #[gpu(out)]
        y: SliceMut<'a, f32>,
        radius: i32,
    }
}

twins! {
    #[gpu(kernel = life, shape = size, wgsl = "
fn kernel() {
    let around = u_at(-1, -1) + u_at(0, -1) + u_at(1, -1) + u_at(-1, 0) + u_at(1, 0) + u_at(-1, 1) + u_at(0, 1) + u_at(1, 1);
    next = u32((around | u) == 3u);
}")]
    struct Life<'a> {
        #[gpu(halo = 1, edge = wrap)]
        u: Slice<'a, u8>,
        #[gpu(out)]
        next: SliceMut<'a, u8>,
        size: [u32; 2],
    }
}

/// The sum of `values` at each of `offsets` from `at`, with the edges of `size` clamped.
fn sum_around<const N: usize>(
    values: &[f32],
    size: [u32; N],
    at: usize,
    offsets: &[[i64; N]],
) -> f64 {
    let neighbour = |offset: &[i64; N]| {
        let (mut index, mut stride) = (0, 1);
        for (extent, step) in size.map(i64::from).into_iter().zip(offset) {
            index += (at as i64 / stride % extent + step).clamp(0, extent - 1) * stride;
            stride *= extent;
        }
        f64::from(values[index as usize])
    };
    offsets.iter().map(neighbour).sum()
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let Bench { gpu, x, w, host_x, host_w, .. } = bench;
    let (u, len, mut y) = (x.into(), x.len(), gpu.zeros(x.len())?);
    let width = 1 << (len.ilog2() / 2);
    let size = [width, len as u32 / width];
    bench.time("5-point stencil", || bench.run(FivePoint { u, y: (&mut y).into(), size }))?;
    let cross = [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]];
    bench.check(&y, (7, 1e-6), |at| 0.2 * sum_around(host_x, size, at, &cross))?;
    bench.time("9 x 9 blur", || bench.run(Blur { u, y: (&mut y).into(), size }))?;
    let square = Vec::from_iter((0..81).map(|it| [it % 9 - 4, it / 9 - 4]));
    bench.check(&y, (SAMPLED, 1e-6), |at| sum_around(host_x, size, at, &square) / 81.0)?;

    let (cells, mut next) = (generate(len, |at| u8::from(host_x[at] < 0.4)), gpu.zeros(len)?);
    let board = gpu.upload(&cells)?;
    bench.time("game of life, in u8", || {
        bench.run(Life { u: (&board).into(), next: (&mut next).into(), size })
    })?;
    bench.check(&next, (7, 0.0), |at| {
        let width = width as usize;
        let cell = |it: usize| {
            cells[(at / width * width + len + it / 3 * width - width) % len
                + (at + width + it % 3 - 1) % width]
        };
        f64::from(((0..9).map(cell).sum::<u8>() - cells[at]) | cells[at] == 3)
    })?;

    let side = 1 << (len.ilog2() / 3);
    let size = [side, side, len as u32 / side / side];
    bench.time("7-point heat, in 3-D", || bench.run(Heat { u, y: (&mut y).into(), size }))?;
    let cube = Vec::from_iter((0..27).map(|it| [it % 3 - 1, it / 3 % 3 - 1, it / 9 - 1]));
    let faces =
        Vec::from_iter(cube.iter().copied().filter(|it| it.map(i64::abs).iter().sum::<i64>() == 1));
    bench.check(&y, (7, 1e-6), |at| {
        0.25 * f64::from(host_x[at]) + 0.125 * sum_around(host_x, size, at, &faces)
    })?;
    bench.time("3 x 3 x 3 sum", || bench.run(Cube { u, y: (&mut y).into(), size }))?;
    bench.check(&y, (SAMPLED, 1e-6), |at| sum_around(host_x, size, at, &cube))?;

    bench.time("filter of 33 taps", || {
        bench.run(Filter { u, taps: w.slice(..33), y: (&mut y).into(), radius: 16 })
    })?;
    let term = |at: usize, tap: usize| {
        f64::from(host_x.get((at + tap).wrapping_sub(16)).unwrap_or(&0.0) * host_w[tap])
    };
    bench.check(&y, (SAMPLED, 1e-6), |at| (0..33).map(|tap| term(at, tap)).sum())
}
