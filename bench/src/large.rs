//! Sizes at which 32-bit indices and single bindings give out. They are too slow for a test.

use std::time::Instant;

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut};
use rayon::prelude::*;

use crate::measure::{row, time_add_one, verify};
use crate::round_trip::add_one;

/// 20 GiB of four-byte elements.
const HUGE: usize = 5 << 30;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let i = index64(); value = i.x * 2654435761u + i.y; }")]
struct Number<'a> {
    #[gpu(out)]
    value: SliceMut<'a, u32>,
}

fn number(index: usize) -> u32 {
    (index as u32).wrapping_mul(2_654_435_761).wrapping_add((index >> 32) as u32)
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { count = 1lu; }")]
struct Count<'a> {
    #[gpu(reduce = sum)]
    count: &'a mut u64,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { v = u_at(-1) ^ (u_at(1) >> 3u); }")]
struct Mix<'a> {
    #[gpu(halo = 1, edge = wrap)]
    u: Slice<'a, u32>,
    #[gpu(out)]
    v: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { total = u64(x); }")]
struct Total<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = sum)]
    total: &'a mut u64,
}

pub(crate) fn run(gpu: &Gpu, _: usize) -> Result<()> {
    for len in [(1 << 29) - 1, 1 << 29, (1 << 30) + 1] {
        let mut host = vec![0; len];
        gpu.run(Number { value: (&mut host).into() })?;
        verify(&host, number)?;
        let mut resident = gpu.zeros(len)?;
        gpu.run(Number { value: (&mut resident).into() })?;
        verify(&resident.to_vec()?, number)?;
        println!("  {len} values set from their index: exact, on the host and on the device");
    }
    let mut count = 0;
    let report = gpu.run_range(Count { count: &mut count }, 0..(1 << 32) + 5)?;
    ensure!(count == (1 << 32) + 5, "counted {count}");
    println!("  counted {count} items in {:.1?}", report.elapsed());

    resident(gpu)?;
    let frugal = Gpu::builder().memory_budget(256 << 20).build()?;
    time_add_one("20 GiB streamed under a 256 MiB budget", 1, &mut vec![0.0; HUGE], |values| {
        add_one(&frugal, values)
    })?;
    Ok(())
}

fn resident(gpu: &Gpu) -> Result<()> {
    let (mut u, mut v, mut total) = (gpu.zeros(HUGE)?, gpu.zeros(HUGE)?, 0);
    gpu.run(Number { value: (&mut u).into() })?;
    gpu.wait()?;
    let started = Instant::now();
    gpu.run(Mix { u: (&u).into(), v: (&mut v).into() })?;
    gpu.run(Total { x: (&v).into(), total: &mut total })?;
    let time = started.elapsed();
    let mixed = |i: usize| number((i + HUGE - 1) % HUGE) ^ (number((i + 1) % HUGE) >> 3);
    verify(&v.to_vec()?, mixed)?;
    ensure!(
        total == (0..HUGE).into_par_iter().map(|i| u64::from(mixed(i))).sum::<u64>(),
        "the sum is wrong"
    );
    row("20 GiB GpuVec through a halo and a sum, cold", time, 4 * HUGE);
    Ok(())
}
