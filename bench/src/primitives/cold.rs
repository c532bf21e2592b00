//! The first call of a primitive in a new process, with no compiled shader kept by gigabind or by the driver.

use std::process::Command;

use anyhow::{Result, bail, ensure};
use gigabind::Gpu;
use gigabind_kernels::{self as kernels, Keep, Shape};

use super::until_idle;

const NAMES: [&str; 9] =
    ["sum", "scan", "select", "histogram", "sort", "matmul", "softmax", "transpose", "random"];

/// Tells the child process which primitive to call.
const VARIABLE: &str = "GIGABIND_BENCH_FIRST_CALL";

pub(crate) fn run(_: &Gpu, _: usize) -> Result<()> {
    for name in NAMES {
        let (folder, mut child) = (tempfile::tempdir()?, Command::new(std::env::current_exe()?));
        // NVIDIA's driver, Mesa and gigabind all keep their caches under this folder.
        child
            .env(VARIABLE, name)
            .env("XDG_CACHE_HOME", folder.path())
            .env("__GL_SHADER_DISK_CACHE_PATH", folder.path());
        ensure!(
            child.env_remove("GIGABIND_CACHE_DIR").status()?.success(),
            "the first call of {name} failed"
        );
    }
    Ok(())
}

/// Makes that call and prints its time, if this is such a child.
pub(crate) fn first_call() -> Result<bool> {
    let Ok(name) = std::env::var(VARIABLE) else { return Ok(false) };
    let (gpu, shape) = (&Gpu::new()?, Shape::new(1024, 1024));
    let values = crate::measure::generate(shape.rows * shape.cols, crate::measure::pattern);
    let (data, mut work) = (&gpu.upload(&values)?, gpu.upload(&values)?);
    let (time, is_known) = until_idle(gpu, || {
        match &*name {
            "sum" => _ = kernels::sum(gpu, data)?,
            "scan" => kernels::inclusive_scan(gpu, &mut work)?,
            "select" => _ = kernels::select(gpu, data, Keep::Above(0.5), &mut work)?,
            "histogram" => _ = kernels::histogram(gpu, data, 0.0..=1e6, 256)?,
            "sort" => kernels::sort(gpu, &mut work)?,
            "matmul" => kernels::matmul(gpu, data, shape, data, shape, &mut work)?,
            "softmax" => kernels::softmax(gpu, &mut work, shape)?,
            "transpose" => kernels::transpose(gpu, data, shape, &mut work)?,
            "random" => kernels::random(gpu, 1, 0, &mut work)?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    if !is_known {
        bail!("there is no primitive `{name}`");
    }
    println!("  {name:<48} {:>10.0} ms, target 300", time.as_secs_f64() * 1e3);
    Ok(true)
}
