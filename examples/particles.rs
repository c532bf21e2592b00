//! Particles that push their neighbours away, found through a grid that a counting sort builds at every step.
//! The host waits only at the end. Positions are integers, so the result does not depend on the order in a cell.
//!
//! `cargo run --release --example particles -- [large]`

use anyhow::{Result, ensure};
use gigabind::view::{Scatter, Unordered};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut, gpu};
use gigabind_examples::{noise, sized, timed};
use gigabind_kernels::exclusive_scan;
use glam::IVec2;
use rayon::prelude::*;

/// The side of a cell, and how far a particle reaches.
#[gpu]
const REACH: i32 = 256;
const STEPS: usize = 10;

/// The number of the cell at `x` and `y`, in a grid that is `side` cells wide.
#[gpu]
fn cell([x, y]: [i32; 2], side: i32) -> usize {
    (y * side + x) as usize
}

/// Counts each cell's particles, and gives each particle its rank among them.
#[derive(GpuBindings)]
#[gpu(new, kernel = count)]
struct Count<'a> {
    position: Slice<'a, [i32; 2]>,
    #[gpu(out, atomic, unordered)]
    counts: SliceMut<'a, u32>,
    #[gpu(out)]
    rank: SliceMut<'a, u32>,
    side: i32,
}

#[gpu]
fn count(position: [i32; 2], counts: &Unordered<u32>, rank: &mut u32, side: i32) {
    *rank = counts.fetch_add(cell(position.map(|it| it / REACH), side), 1);
}

#[derive(GpuBindings)]
#[gpu(new, kernel = place)]
struct Place<'a> {
    position: Slice<'a, [i32; 2]>,
    rank: Slice<'a, u32>,
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    sorted: SliceMut<'a, [i32; 2]>,
    side: i32,
}

#[gpu]
fn place(position: [i32; 2], rank: u32, starts: &[u32], sorted: &Scatter<[i32; 2]>, side: i32) {
    let start = starts[cell(position.map(|it| it / REACH), side)];
    sorted.set((start + rank) as usize, position);
}

#[derive(GpuBindings)]
#[gpu(new, kernel = repel)]
struct Repel<'a> {
    position: SliceMut<'a, [i32; 2]>,
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    sorted: Slice<'a, [i32; 2]>,
    side: i32,
}

#[gpu]
fn repel(position: &mut [i32; 2], starts: &[u32], sorted: &[[i32; 2]], side: i32) {
    let (own, mut push) = (IVec2::from(*position), IVec2::ZERO);
    let low = (own / REACH - 1).max(IVec2::ZERO);
    let high = (own / REACH + 1).min(IVec2::splat(side - 1));
    for y in low.y..=high.y {
        // Cells that lie side by side are one stretch of `sorted`.
        let (start, end) = (starts[cell([low.x, y], side)], starts[cell([high.x + 1, y], side)]);
        for &other in &sorted[start as usize..end as usize] {
            let apart = own - IVec2::from(other);
            push += apart * (REACH * REACH - apart.length_squared()).max(0) / (8 * REACH * REACH);
        }
    }
    *position = (own + push).clamp(IVec2::ZERO, IVec2::splat(side * REACH - 1)).into();
}

/// One step on the CPU, which finds neighbours by sorting along x.
fn step(positions: &[[i32; 2]], side: i32) -> Vec<[i32; 2]> {
    let mut by_x = positions.to_vec();
    by_x.par_sort_unstable();
    let moved = |&[x, y]: &[i32; 2]| {
        let [first, end] = [x - REACH, x + REACH].map(|x| by_x.partition_point(|it| it[0] < x));
        let mut position = [x, y];
        for other in by_x[first..end].iter().filter(|it| (it[1] - y).abs() < REACH) {
            let apart = [x - other[0], y - other[1]];
            let weight = (REACH * REACH - apart[0].pow(2) - apart[1].pow(2)).max(0);
            position =
                [0, 1].map(|axis| position[axis] + apart[axis] * weight / (8 * REACH * REACH));
        }
        position.map(|it| it.clamp(0, side * REACH - 1))
    };
    positions.par_iter().map(moved).collect()
}

fn main() -> Result<()> {
    let side: i32 = sized(23, 512)?;
    let (cells, len) = ((side * side) as usize, 4 * (side * side) as usize);
    let start = Vec::from_iter(
        (0..len).map(|at| [0, len].map(|axis| (noise(at + axis) % (side * REACH) as u32) as i32)),
    );

    let gpu = Gpu::new()?;
    let (mut positions, mut sorted) = (gpu.upload(&start)?, gpu.zeros(len)?);
    let (mut starts, mut ranks) = (gpu.zeros(cells + 1)?, gpu.zeros(len)?);
    let result = timed(gpu.info(), || {
        for _ in 0..STEPS {
            gpu.run(Count::new(&positions, &mut starts, &mut ranks, side))?;
            exclusive_scan(&gpu, &mut starts)?;
            gpu.run(Place::new(&positions, &ranks, &starts, &mut sorted, side))?;
            gpu.run(Repel::new(&mut positions, &starts, &sorted, side))?;
        }
        positions.to_vec()
    })?;

    let expected = (0..STEPS).fold(start, |positions, _| step(&positions, side));
    ensure!(result == expected, "a position differs from the CPU's");
    println!("{len} particles are right after {STEPS} steps");
    Ok(())
}
