//! The CPU backend in particular, whichever device the other tests use.

mod builtins;
mod checking;
mod cooperation;
#[cfg(feature = "lavapipe")]
mod differential;
mod in_place;
mod language;
mod own_wgpu;
mod races;

use std::sync::LazyLock;

use gigabind::Gpu;

use crate::support::builder;

fn cpu() -> &'static Gpu {
    static CPU: LazyLock<Gpu> = LazyLock::new(|| builder().device("cpu").build().unwrap());
    &CPU
}

/// What every shader here may use without declaring it.
const BINDINGS: &str = "
@group(0) @binding(0) var<storage> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;";

/// The `len` words of output that `wgsl` leaves, over a grid of `workgroups`.
#[track_caller]
fn run_on(gpu: &Gpu, wgsl: &str, input: &[u32], len: usize, workgroups: [u32; 3]) -> Vec<u32> {
    let wgsl = format!("{wgsl}{BINDINGS}");
    let task = gpu.shader_task(&wgsl).input(input).output::<u32>(len).grid(workgroups);
    task.run().and_then(|done| done.to_vec(0)).unwrap_or_else(|error| panic!("{error}"))
}
