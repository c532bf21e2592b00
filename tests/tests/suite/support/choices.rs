//! Runs a test with each strategy forced, however small its job.

use std::sync::OnceLock;

use gigabind::{Gpu, Tuning, wgpu};

use super::{Case, builder, noise, rounds, tiny_limits};

/// How many devices a usual run takes. Between them they have every strategy, and every fallback.
const USUAL: usize = 7;

const ALL: usize = USUAL + Tuning::CANDIDATES as usize;

/// Few workgroups in a launch mean many rounds for each.
fn few_workgroups() -> wgpu::Limits {
    wgpu::Limits { max_compute_workgroups_per_dimension: 2, ..wgpu::Limits::default() }
}

fn device(number: usize) -> &'static Gpu {
    static OPEN: [OnceLock<Gpu>; ALL] = [const { OnceLock::new() }; ALL];
    let candidate = |number| builder().tuning(Tuning::Candidate(number));
    OPEN[number].get_or_init(|| {
        let gpu = match number {
            0 => candidate(0),
            1 => builder().tuning(Tuning::Plain),
            2 => candidate(3).limits(few_workgroups()),
            3 => candidate(2).limits(tiny_limits(4096)).shared_memory(false),
            4 => candidate(1).max_chunk_bytes(6000).shared_memory(false),
            5 => candidate(8).max_chunk_bytes(9000),
            6 => candidate(13).max_chunk_bytes(40_000).shared_memory(false),
            _ => candidate((number - USUAL) as u32),
        };
        gpu.build().unwrap()
    })
}

/// The device that gives a job of any size the planner's own strategies.
pub(crate) fn forcing() -> &'static Gpu {
    device(0)
}

/// The device that uses none.
pub(crate) fn plain() -> &'static Gpu {
    device(1)
}

/// Runs `test` on each of those devices, at a length up to `most` that is large, and at one that is small.
pub(crate) fn for_each_choice(most: usize, test: impl Fn(&Case)) {
    for round in 0..rounds() {
        for number in 0..if round == 0 { USUAL } else { ALL } {
            let seed = noise(number, round);
            for len in [most - seed as usize % (most / 2), 1 + seed as usize % 70] {
                println!("device {number}, length {len}, seed {seed}");
                test(&Case::new(device(number), len, seed));
            }
        }
    }
}
