//! Data that stays on the device, and the cost of small jobs.

use std::time::Duration;

use anyhow::Result;
use gigabind::{Gpu, GpuVec};
use gigabind_kernels::Add;

use crate::measure::{RUNS, generate, median, medians, pattern, row, verify};
use crate::plain_wgpu::PlainWgpu;
use crate::round_trip;

/// The time of one of `count` launches that are queued together.
fn time_launches(gpu: &Gpu, values: &mut GpuVec<f32>, count: usize) -> Result<Duration> {
    let time = median(RUNS, || {
        (0..count).try_for_each(|_| {
            gpu.run(Add { value: (&mut *values).into(), amount: 1.0 }).map(drop)
        })?;
        Ok(gpu.wait()?)
    })?;
    verify(&values.to_vec()?, |index| pattern(index) + ((RUNS + 1) * count) as f32)?;
    Ok(time / count as u32)
}

pub(crate) fn add_one(gpu: &Gpu, len: usize) -> Result<()> {
    let mut host = generate(len, pattern);
    let mut values = gpu.zeros(len)?;
    row("upload", median(RUNS, || Ok(gpu.copy(&host, &mut values)?))?, 4 * len);
    host.fill(0.0);
    row("download", median(RUNS, || Ok(gpu.copy(&values, &mut host)?))?, 4 * len);
    verify(&host, pattern)?;
    let launches = if gpu.info().is_hardware() { 100 } else { 1 };
    row("add one, resident", time_launches(gpu, &mut values, launches)?, 4 * len);
    Ok(())
}

pub(crate) fn small_jobs(gpu: &Gpu, _: usize) -> Result<()> {
    const LEN: usize = 1024;
    const TRIPS: usize = 200;
    const LAUNCHES: usize = 4096;
    let print =
        |name: &str, time: Duration| println!("  {name:<48} {:>10.1} µs", time.as_secs_f64() * 1e6);
    let plain = PlainWgpu::beside(gpu)?;
    let buffers = plain.buffers(LEN);
    let (mut theirs, mut ours) = (generate(LEN, pattern), generate(LEN, pattern));
    // Each makes many round trips in a row, as the GPU is slow to switch between two devices.
    let times = medians(
        RUNS,
        [&mut || (0..TRIPS).try_for_each(|_| plain.careful(&buffers, &mut theirs)), &mut || {
            (0..TRIPS).try_for_each(|_| round_trip::add_one(gpu, &mut ours))
        }],
    )?;
    [theirs, ours].iter().try_for_each(|values| {
        verify(values, |index| pattern(index) + (2 * RUNS * TRIPS) as f32)
    })?;
    print("4 KiB round trip, plain wgpu", times[0] / TRIPS as u32);
    print("4 KiB round trip, gigabind", times[1] / TRIPS as u32);
    print(
        "queued launch, plain wgpu in one batch",
        median(RUNS, || plain.launch(&buffers, LAUNCHES))? / LAUNCHES as u32,
    );
    print(
        "queued launch, gigabind",
        time_launches(gpu, &mut gpu.upload(&generate(LEN, pattern))?, LAUNCHES)?,
    );
    Ok(())
}
