//! Searches 2⁴⁰ numbers for the one that has a given hash, and stops as soon as it has it.
//!
//! `cargo run --release --example hash -- [large]`

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use gigabind::{Error, Gpu, GpuBindings, Progress};
use gigabind_examples::{sized, timed};
use rayon::prelude::*;

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    var h = index64();
    for (var round = 0u; round < 32u; round++) {
        h.x = (((h.x >> 8u) | (h.x << 24u)) + h.y) ^ round;
        h.y = ((h.y << 3u) | (h.y >> 29u)) ^ h.x;
    }
    if all(h == wanted) { found_push(index64()); }
}")]
struct Search<'a> {
    wanted: [u32; 2],
    #[gpu(append)]
    found: &'a mut Vec<[u32; 2]>,
}

fn main() -> Result<()> {
    let (start, secret): (u64, u64) =
        sized(((1 << 32) - 50_000, (1 << 32) + 50_000), (0, 10_000_000_019))?;
    let (end, wanted) = (1_u64 << 40, (0..32).fold([secret as u32, (secret >> 32) as u32], mix));

    let (gpu, mut found, mut shown) = (Gpu::new()?, Vec::new(), 0);
    let watch = |progress: Progress| {
        if progress.done >> 30 > std::mem::replace(&mut shown, progress.done >> 30) {
            eprintln!("{} of {} tried", progress.done, progress.total);
        }
        if progress.appended > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let job = gpu.job(Search { wanted, found: &mut found }).range(start..end).on_progress(watch);
    let stopped_at = match timed(gpu.info(), || job.run()) {
        Err(error @ Error::Cancelled { .. }) => error.resume_at().unwrap_or(end),
        outcome => outcome.map(|_| end)?,
    };
    let found =
        Vec::from_iter(found.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low)));

    let expected = timed("rayon", || {
        let blocks =
            (0..((end - start) / BLOCK) as usize).into_par_iter().by_uniform_blocks(1 << 10);
        blocks.find_map_any(|block| search(start + block as u64 * BLOCK, wanted))
    });
    ensure!(found == [secret] && expected == Some(secret), "{found:?} is not {expected:?}");
    println!("found {secret}, and stopped after {} candidates", stopped_at - start);
    Ok(())
}

/// Each round can be undone, so no two numbers have one hash.
#[inline(always)]
fn mix([x, y]: [u32; 2], round: u32) -> [u32; 2] {
    let x = x.rotate_right(8).wrapping_add(y) ^ round;
    [x, y.rotate_left(3) ^ x]
}

const BLOCK: u64 = 1 << 12;

/// Takes 64 numbers through each round at once, so that it vectorises.
#[multiversion::multiversion(targets = "simd")]
fn search(first: u64, wanted: [u32; 2]) -> Option<u64> {
    for first in (first..first + BLOCK).step_by(64) {
        let (mut x, mut y) = ([0; 64], [0; 64]);
        for k in 0..64 {
            (x[k], y[k]) = ((first + k as u64) as u32, ((first + k as u64) >> 32) as u32);
        }
        for round in 0..32 {
            for k in 0..64 {
                [x[k], y[k]] = mix([x[k], y[k]], round);
            }
        }
        if x.contains(&wanted[0])
            && let Some(k) = (0..64).find(|&k| [x[k], y[k]] == wanted)
        {
            return Some(first + k as u64);
        }
    }
    None
}
