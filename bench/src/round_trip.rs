//! Add one, from host memory to host memory.

use anyhow::Result;
use gigabind::Gpu;
use gigabind_kernels::Add;
use rayon::prelude::*;

use crate::measure::{RUNS, time_add_one};
use crate::plain_wgpu::PlainWgpu;

pub(crate) fn add_one(gpu: &Gpu, values: &mut [f32]) -> Result<()> {
    Ok(gpu.run(Add { value: values.into(), amount: 1.0 }).map(drop)?)
}

pub(crate) fn baselines(gpu: &Gpu, len: usize) -> Result<()> {
    let values = &mut vec![0.0; len];
    let plain = PlainWgpu::beside(gpu)?;
    time_add_one("tutorial wgpu", 3, values, |values| plain.tutorial(values))?;
    let buffers = plain.buffers(len);
    time_add_one("careful wgpu", 5, values, |values| plain.careful(&buffers, values))?;
    let add = |values: &mut [f32]| values.iter_mut().for_each(|value| *value += 1.0);
    time_add_one("Rust loop, one thread", RUNS, values, |values| {
        add(values);
        Ok(())
    })?;
    time_add_one("rayon", RUNS, values, |values| {
        values.par_chunks_mut(1 << 16).for_each(add);
        Ok(())
    })?;
    Ok(())
}

pub(crate) fn gigabind(gpu: &Gpu, len: usize) -> Result<()> {
    let values = &mut vec![0.0; len];
    time_add_one("gigabind, Vec", RUNS, values, |values| add_one(gpu, values))?;
    let report = gpu.run(Add { value: (&mut *values).into(), amount: 1.0 })?;
    println!(
        "    {} chunks; the host copied for {:.1?} of {:.1?}",
        report.chunks(),
        report.copy_in_time() + report.copy_out_time(),
        report.elapsed()
    );

    let adopted = Gpu::from_device(gpu.device().clone())?;
    time_add_one("gigabind, Vec, with no imported memory", RUNS, values, |values| {
        add_one(&adopted, values)
    })?;
    time_add_one("gigabind, PinnedVec", RUNS, &mut gpu.pinned(len)?, |values| {
        add_one(gpu, values)
    })?;
    Ok(())
}
