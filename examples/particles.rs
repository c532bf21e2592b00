//! Particles that push their neighbours away, found through a grid that a counting sort builds at every step.
//! The host waits only at the end. Positions are integers, so the result does not depend on the order in a cell.
//!
//! `cargo run --release --example particles -- [large]`

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut};
use gigabind_examples::{noise, sized, timed};
use gigabind_kernels::exclusive_scan;
use rayon::prelude::*;

/// The side of a cell, and how far a particle reaches.
const REACH: i32 = 256;
const STEPS: usize = 10;

/// Counts each cell's particles, and gives each particle its rank among them.
#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let cell = position / reach;
    rank = counts_fetch_add(u32(cell.y * side + cell.x), 1u);
}")]
struct Count<'a> {
    position: Slice<'a, [i32; 2]>,
    #[gpu(out, atomic, unordered)]
    counts: SliceMut<'a, u32>,
    #[gpu(out)]
    rank: SliceMut<'a, u32>,
    side: i32,
    reach: i32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let cell = position / reach;
    sorted_set(starts_at(u32(cell.y * side + cell.x)) + rank, position);
}")]
struct Scatter<'a> {
    position: Slice<'a, [i32; 2]>,
    rank: Slice<'a, u32>,
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    sorted: SliceMut<'a, [i32; 2]>,
    side: i32,
    reach: i32,
}

/// Three cells that lie side by side are one stretch of `sorted`.
#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let low = max(position / reach - 1, vec2(0));
    let high = min(position / reach + 1, vec2(side - 1));
    var push = vec2(0);
    for (var y = low.y; y <= high.y; y++) {
        let end = starts_at(u32(y * side + high.x + 1));
        for (var k = starts_at(u32(y * side + low.x)); k < end; k++) {
            let apart = position - sorted_at(k);
            push += apart * max(reach * reach - dot(apart, apart), 0) / (8 * reach * reach);
        }
    }
    position = clamp(position + push, vec2(0), vec2(side * reach - 1));
}")]
struct Repel<'a> {
    position: SliceMut<'a, [i32; 2]>,
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    sorted: Slice<'a, [i32; 2]>,
    side: i32,
    reach: i32,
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
    let (side, reach): (i32, _) = (sized(23, 512)?, REACH);
    let (cells, len) = ((side * side) as usize, 4 * (side * side) as usize);
    let start = Vec::from_iter(
        (0..len).map(|at| [0, len].map(|axis| (noise(at + axis) % (side * reach) as u32) as i32)),
    );

    let gpu = Gpu::new()?;
    let (mut positions, mut sorted) = (gpu.upload(&start)?, gpu.zeros(len)?);
    let (mut starts, mut ranks) = (gpu.zeros(cells + 1)?, gpu.zeros(len)?);
    let result = timed(gpu.info(), || {
        for _ in 0..STEPS {
            let position = (&positions).into();
            gpu.run(Count {
                position,
                counts: (&mut starts).into(),
                rank: (&mut ranks).into(),
                side,
                reach,
            })?;
            exclusive_scan(&gpu, &mut starts)?;
            let (rank, starts) = ((&ranks).into(), (&starts).into());
            gpu.run(Scatter { position, rank, starts, sorted: (&mut sorted).into(), side, reach })?;
            gpu.run(Repel {
                position: (&mut positions).into(),
                starts,
                sorted: (&sorted).into(),
                side,
                reach,
            })?;
        }
        positions.to_vec()
    })?;

    let expected = (0..STEPS).fold(start, |positions, _| step(&positions, side));
    ensure!(result == expected, "a position differs from the CPU's");
    println!("{len} particles are right after {STEPS} steps");
    Ok(())
}
