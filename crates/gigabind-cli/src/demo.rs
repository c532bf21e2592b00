//! `gigabind demo`: the job that gigabind is named for.

use anyhow::{Result, ensure};
use gigabind::GpuBindings;
use rayon::prelude::*;

use crate::{Device, terminal};

/// In mebibytes.
pub(crate) const GIBIBYTE: u32 = 1024;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The size of the array, in MiB
    #[arg(long, default_value_t = GIBIBYTE, value_parser = clap::value_parser!(u32).range(1..))]
    mib: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += amount; }")]
pub(crate) struct Add<'a> {
    pub value: &'a mut [f32],
    pub amount: f32,
}

/// They take no memory until they are written.
pub(crate) fn zeroed_floats(mebibytes: u32) -> Result<Vec<f32>> {
    Ok(gigabind::zeroed_vec((mebibytes as usize).saturating_mul(1 << 18))?)
}

pub(crate) fn run(Options { mib }: &Options, device: &Device) -> Result<()> {
    // Small enough to stay exact in f32, and different from chunk to chunk.
    let start = |index: usize| (index % 1_000_003) as f32;
    let (gpu, mut values) = (device.open()?, zeroed_floats(*mib)?);
    terminal::print(&format!("device: {}", gpu.info()))?;
    values.par_iter_mut().enumerate().for_each(|(index, value)| *value = start(index));
    for (added, round) in [(1.0, "first run"), (2.0, "warm run")] {
        let report = gpu.run(Add { value: &mut values, amount: 1.0 })?;
        let wrong = values
            .par_iter()
            .enumerate()
            .filter(|(index, value)| **value != start(*index) + added)
            .count();
        ensure!(wrong == 0, "{wrong} elements are wrong");
        let (chunks, time) = (report.chunks(), report.elapsed());
        let rate = size_of_val(&values[..]) as f64 / 1e9 / time.as_secs_f64();
        let noun = if chunks == 1 { "chunk" } else { "chunks" };
        terminal::print(&format!(
            "{round}: {mib} MiB in {chunks} {noun}, {time:.1?}, {rate:.1} GB/s each way, every element right"
        ))?;
    }
    Ok(())
}
