//! Kernels in Rust on the CPU backend, beside rayon loops that are written with care and for the host's own vectors.

mod loops;

use anyhow::{Result, ensure};
use gigabind::view::{Atomic, Halo};
use gigabind::{Engine, Gpu, GpuBindings, gpu};
use rayon::prelude::*;

use crate::cpu::{RUNS, laplace_rows};
use crate::measure::{generate, medians, pattern, verify};
use crate::roles::WIDTH;

#[derive(GpuBindings)]
#[gpu(kernel = add_one)]
struct AddOne<'a> {
    value: &'a mut [f32],
}

#[gpu]
fn add_one(value: &mut f32) {
    *value += 1.0;
}

#[derive(GpuBindings)]
#[gpu(kernel = laplace, shape = size)]
struct Laplace<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: &'a [f32],
    #[gpu(out)]
    v: &'a mut [f32],
    size: [u32; 2],
}

#[gpu]
fn laplace(u: &Halo<f32, 2>, v: &mut f32) {
    *v = u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]) - 4.0 * u.get();
}

#[derive(GpuBindings)]
#[gpu(kernel = heat, shape = size)]
struct Heat<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: &'a [f32],
    #[gpu(out)]
    next: &'a mut [f32],
    size: [u32; 3],
}

#[gpu]
fn heat(u: &Halo<f32, 3>, next: &mut f32) {
    let mut around = 0.0;
    for d in [-1, 1] {
        around += u.at([d, 0, 0]) + u.at([0, d, 0]) + u.at([0, 0, d]);
    }
    *next = 0.25 * u.get() + 0.125 * around;
}

#[derive(GpuBindings)]
#[gpu(kernel = sum)]
struct Sum<'a> {
    x: &'a [f32],
    #[gpu(out, reduce = sum)]
    total: &'a mut f32,
}

#[gpu]
fn sum(x: f32, total: &mut f32) {
    *total = x;
}

#[derive(GpuBindings)]
#[gpu(kernel = count)]
struct Histogram<'a> {
    x: &'a [f32],
    #[gpu(out, atomic)]
    bins: &'a mut [u32],
}

#[gpu]
fn count(x: f32, bins: &Atomic<u32>) {
    bins.add((x * bins.len() as f32) as usize, 1);
}

/// Prints the times of `by_rayon` and of `job`, which runs natively and then in the interpreter.
fn compare(name: &str, mut by_rayon: impl FnMut(), mut job: impl GpuBindings) -> Result<()> {
    let [native, interpreter] =
        [true, false].map(|it| Gpu::builder().device("cpu").native(it).build());
    let (native, interpreter) = (native?, interpreter?);
    let [interpreted] = medians(1, [&mut || Ok(interpreter.run(&mut job).map(drop)?)])?;
    let mut natively = || {
        ensure!(native.run(&mut job)?.engine() == Engine::Native, "it was interpreted");
        Ok(())
    };
    let mut baseline = || {
        by_rayon();
        Ok(())
    };
    let [rayon, ours] =
        medians(RUNS, [&mut baseline, &mut natively])?.map(|it| it.as_secs_f64() * 1e3);
    println!(
        "  {name:<24} {rayon:>9.2} {ours:>9.2} {:>7.2} {:>12.2}",
        ours / rayon,
        interpreted.as_secs_f64() * 1e3
    );
    Ok(())
}

/// It opens its own devices, whichever the other sections use.
pub(crate) fn run(_: &Gpu, len: usize) -> Result<()> {
    println!("  {:<24} {:>9} {:>9} {:>7} {:>12}", "ms", "rayon", "native", "ratio", "interpreter");
    let (mut expected, mut got) = (generate(len, pattern), generate(len, pattern));
    compare(
        "add one",
        || expected.par_chunks_mut(1 << 16).for_each(add_ones),
        AddOne { value: &mut got },
    )?;
    verify(&got, |at| expected[at] + 2.0)?;

    let u = generate(len, pattern);
    for width in [WIDTH, 1920] {
        let (len, size) = (len / width * width, [width, len / width].map(|it| it as u32));
        let job = Laplace { u: &u[..len], v: &mut got[..len], size };
        compare(
            &format!("stencil {width} wide"),
            || laplace_rows(&u[..len], width, &mut expected[..len]),
            job,
        )?;
        verify(&got[..len], |at| expected[at])?;
    }

    for side in [1 << (len.ilog2() / 3), 64] {
        let (len, size) =
            (len / side / side * side * side, [side, side, len / side / side].map(|it| it as u32));
        let planes = || {
            expected[..len]
                .par_chunks_mut(side * side)
                .enumerate()
                .for_each(|(z, it)| heat_plane(&u[..len], side, z, it))
        };
        compare(
            &format!("heat, {side} wide"),
            planes,
            Heat { u: &u[..len], next: &mut got[..len], size },
        )?;
        verify(&got[..len], |at| expected[at])?;
    }

    let (mut exact, mut total) = (0.0, 0.0);
    compare(
        "sum",
        || exact = u.par_chunks(1 << 14).map(sum_of).sum(),
        Sum { x: &u, total: &mut total },
    )?;
    ensure!((f64::from(total) / exact - 1.0).abs() < 1e-5, "the sum is {total}, not {exact}");

    let x =
        generate(len, |at| ((at as u32).wrapping_mul(0x9e37_79b9) >> 8) as f32 / (1 << 24) as f32);
    let (mut counts, mut bins) = (Vec::new(), [0; 256]);
    let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let by_rayon =
        || counts = x.par_chunks(1 << 18).map(|it| counts_of(it, 256)).reduce(|| vec![0; 256], add);
    compare("histogram, 256 bins", by_rayon, Histogram { x: &x, bins: &mut bins })?;
    verify(&bins, |bin| counts[bin])?;
    loops::run(len)
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn add_ones(values: &mut [f32]) {
    values.iter_mut().for_each(|it| *it += 1.0);
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn heat_plane(u: &[f32], side: usize, z: usize, plane: &mut [f32]) {
    let row = |y: usize, z: usize| {
        &u[(z.min(u.len() / side / side - 1) * side + y.min(side - 1)) * side..][..side]
    };
    for (y, next) in plane.chunks_exact_mut(side).enumerate() {
        let (own, north, south) = (row(y, z), row(y.saturating_sub(1), z), row(y + 1, z));
        let (below, above) = (row(y, z.saturating_sub(1)), row(y, z + 1));
        let cell = |x: usize, west: f32, east: f32| {
            0.25 * own[x] + 0.125 * ((west + north[x] + below[x]) + (east + south[x] + above[x]))
        };
        for x in 1..side - 1 {
            next[x] = cell(x, own[x - 1], own[x + 1]);
        }
        (next[0], next[side - 1]) =
            (cell(0, own[0], own[1]), cell(side - 1, own[side - 2], own[side - 1]));
    }
}

/// Separate sums fill the lanes of the host's vectors.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn sum_of(values: &[f32]) -> f64 {
    let (mut sums, (rows, rest)) = ([0.0_f32; 32], values.as_chunks::<32>());
    for row in rows {
        sums = std::array::from_fn(|lane| sums[lane] + row[lane]);
    }
    sums.iter().chain(rest).map(|it| f64::from(*it)).sum()
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn counts_of(values: &[f32], len: usize) -> Vec<u32> {
    let mut counts = vec![0; len];
    values.iter().for_each(|x| counts[(x * len as f32) as usize] += 1);
    counts
}
