//! Workgroup kernels in Rust, beside the same written by hand in WGSL. Only those in Rust check their indices.

mod blur;
mod matmul;
mod scan;

use anyhow::Result;
use gigabind::{Gpu, Report};

use crate::measure::medians;

type Run<'a, T> = &'a dyn Fn(&mut T) -> gigabind::Result<Report>;

/// Times each twin on a result of its own, from the call until the device is idle.
fn compare<T>(
    gpu: &Gpu,
    name: &str,
    [first, second]: &mut [T; 2],
    in_wgsl: Run<T>,
    in_rust: Run<T>,
) -> Result<()> {
    let finish = |outcome: gigabind::Result<Report>| Ok(outcome.and_then(|_| gpu.wait())?);
    let runs = if gpu.info().is_hardware() { 31 } else { 1 };
    let [wgsl, rust] =
        medians(runs, [&mut || finish(in_wgsl(first)), &mut || finish(in_rust(second))])?
            .map(|it| it.as_secs_f64() * 1e3);
    println!("  {name:<44} {wgsl:>9.3} {rust:>9.3} {:>7.3}", rust / wgsl);
    Ok(())
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    println!("  {:<44} {:>9} {:>9} {:>7}", "ms", "WGSL", "Rust", "ratio");
    [matmul::run, scan::run, blur::run].into_iter().try_for_each(|run| run(gpu, len))
}
