//! Other roles and element types, streamed from and to ordinary memory.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, GpuType};
use rayon::prelude::*;

use crate::measure::{RUNS, generate, medians, pattern, row, verify};
use crate::round_trip::add_one;

/// The row length of the stencil's grid.
pub(crate) const WIDTH: usize = 1 << 14;

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { v = u_at(-1, 0) + u_at(1, 0) + u_at(0, -1) + u_at(0, 1) - 4.0 * u; }")]
pub(crate) struct Laplace<'a> {
    #[gpu(halo = 1, edge = clamp)]
    pub u: &'a [f32],
    #[gpu(out)]
    pub v: &'a mut [f32],
    pub size: [u32; 2],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { total = x; }")]
struct Sum<'a> {
    x: &'a [f32],
    #[gpu(out, reduce = sum)]
    total: &'a mut f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { byte += 1u; }")]
struct Brighten<'a> {
    byte: &'a mut [u8],
}

#[derive(Clone, Copy, PartialEq, GpuType)]
#[repr(C)]
struct Sample {
    position: [f32; 2],
    hits: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { point.position += 1.0; point.hits += 1u; }")]
struct Step<'a> {
    point: &'a mut [Sample],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { if x < 10000.0 { kept_push(x); } }")]
struct Select<'a> {
    x: &'a [f32],
    #[gpu(out, append)]
    kept: &'a mut Vec<f32>,
}

/// The rate is that of the input, as for add-one.
pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let (bytes, passes, width) = (4 * len, 2 * RUNS, WIDTH);
    let sample = |i: usize, steps: usize| Sample {
        position: [pattern(i), pattern(i + 7)].map(|it| it + steps as f32),
        hits: (i + steps) as u32,
    };
    let (u, size) = (&generate(len, pattern), [width as u32, (len / width) as u32]);
    let (mut added, mut v, mut total, mut kept) = (u.clone(), vec![0.0; len], 0.0, Vec::new());
    let mut image = generate(bytes, |i| (i % 251) as u8);
    let mut points = generate(bytes / size_of::<Sample>(), |i| sample(i, 0));
    let names = [
        "add one",
        "u8 kernel",
        "12-byte struct kernel",
        "5-point stencil",
        "sum",
        "append 1 in 100",
    ];
    let times = medians(
        RUNS,
        [
            &mut || add_one(gpu, &mut added),
            &mut || Ok(gpu.run(Brighten { byte: &mut image }).map(drop)?),
            &mut || Ok(gpu.run(Step { point: &mut points }).map(drop)?),
            &mut || Ok(gpu.run(Laplace { u, v: &mut v, size }).map(drop)?),
            &mut || Ok(gpu.run(Sum { x: u, total: &mut total }).map(drop)?),
            &mut || Ok(gpu.run(Select { x: u, kept: &mut kept }).map(drop)?),
        ],
    )?;
    verify(&added, |i| pattern(i) + passes as f32)?;
    verify(&image, |i| (i % 251 + passes) as u8)?;
    verify(&points, |i| sample(i, passes))?;
    verify(&v, |i| {
        let (left, right) =
            (i - usize::from(i % width > 0), i + usize::from(i % width < width - 1));
        let (up, down) =
            (i.checked_sub(width).unwrap_or(i), if i + width < len { i + width } else { i });
        u[left] + u[right] + u[up] + u[down] - 4.0 * u[i]
    })?;
    let expected: f64 = u.par_iter().map(|value| f64::from(*value)).sum();
    ensure!((f64::from(total) / expected - 1.0).abs() < 1e-6, "the sum is {total}, not {expected}");
    ensure!(
        kept == u.par_iter().copied().filter(|x| *x < 10000.0).collect::<Vec<_>>(),
        "the selection is wrong"
    );
    names.into_iter().zip(times).for_each(|(name, time)| row(name, time, bytes));
    Ok(())
}
