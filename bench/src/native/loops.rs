//! Kernels in which each item loops, beside rayon calling the same function for one item after another.

use anyhow::Result;
use gigabind::view::{Item, Rows};
use gigabind::{GpuBindings, Rng, gpu};
use rayon::prelude::*;

use super::compare;
use crate::everyday::in_rust::{mandelbrot, n_body, nearest};
use crate::measure::{generate, verify};

#[derive(GpuBindings)]
#[gpu(kernel = mandelbrot, shape = size)]
struct Mandelbrot<'a> {
    #[gpu(out)]
    n: &'a mut [u32],
    size: [u32; 2],
}

#[derive(GpuBindings)]
#[gpu(kernel = n_body)]
struct NBody<'a> {
    p: &'a [[f32; 4]],
    #[gpu(whole)]
    bodies: &'a [[f32; 4]],
    #[gpu(out)]
    a: &'a mut [[f32; 4]],
}

#[derive(GpuBindings)]
#[gpu(kernel = nearest)]
struct Nearest<'a> {
    #[gpu(rows = 16)]
    point: &'a [f32],
    #[gpu(whole, rows = 16)]
    centres: &'a [f32],
    #[gpu(out)]
    nearest: &'a mut [u32],
}

#[derive(GpuBindings)]
#[gpu(kernel = walk)]
struct Walk<'a> {
    #[gpu(out)]
    steps: &'a mut [u32],
}

/// How many random steps it takes to get this far from the start.
#[gpu]
fn walk(item: Item, steps: &mut u32) {
    let (mut rng, mut at) = (Rng::new(1, item.index() as u32), 0.0_f32);
    while at.abs() < 4.0 {
        at += rng.uniform() - 0.5;
        *steps += 1;
    }
}

/// Sets each element from its position, on all cores.
fn by_rayon<T: Send>(results: &mut [T], result: impl Fn(usize, &mut T) + Sync) {
    #[multiversion::multiversion(targets("x86_64+avx2+fma"))]
    fn run_block<T, F: Fn(usize, &mut T)>(first: usize, block: &mut [T], result: &F) {
        (first..).zip(block).for_each(|(at, it)| result(at, it));
    }
    results
        .par_chunks_mut(64)
        .enumerate()
        .for_each(|(number, block)| run_block(64 * number, block, &result));
}

pub(super) fn run(len: usize) -> Result<()> {
    let side = (len.isqrt() / 16).max(16);
    let (size, mut expected, mut got) =
        ([side as u32; 2], vec![0; side * side], vec![0; side * side]);
    let escape = |at: usize, n: &mut u32| {
        mandelbrot(Item::new(at as u64, [at % side, at / side].map(|it| it as u32)), n, size)
    };
    compare("Mandelbrot", || by_rayon(&mut expected, escape), Mandelbrot { n: &mut got, size })?;
    verify(&got, |at| expected[at])?;

    let uniform = |at: usize| Rng::new(2, at as u32).uniform();
    let (points, centres) =
        (generate(16 * got.len(), uniform), generate(16 * 64, |at| uniform(!at)));
    let assign = |at: usize, number: &mut u32| {
        nearest(&points[16 * at..][..16], &Rows::new(&centres, 16), number)
    };
    compare(
        "nearest of 64 centres",
        || by_rayon(&mut expected, assign),
        Nearest { point: &points, centres: &centres, nearest: &mut got },
    )?;
    verify(&got, |at| expected[at])?;

    let count = |at: usize, steps: &mut u32| {
        *steps = 0;
        walk(Item::new(at as u64, [0]), steps);
    };
    compare("random walks", || by_rayon(&mut expected, count), Walk { steps: &mut got })?;
    verify(&got, |at| expected[at])?;

    let bodies = &points.as_chunks().0[..16 * side];
    let (mut expected, mut got) = (bodies.to_vec(), bodies.to_vec());
    compare(
        "n-body",
        || by_rayon(&mut expected, |at, a| n_body(bodies[at], bodies, a)),
        NBody { p: bodies, bodies, a: &mut got },
    )?;
    verify(&got, |at| expected[at])
}
