//! The running sums of each 256 elements.

use anyhow::Result;
use gigabind::view::{Group, Scatter};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut, gpu, wgpu};

use super::compare;
use crate::measure::{generate, verify};

#[derive(GpuBindings)]
#[gpu(wgsl = "
var<workgroup> totals: array<u32, 64>;

@compute @workgroup_size(256)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
) {
    var sum = subgroupInclusiveAdd(x[id.x]);
    if lane == size - 1u { totals[subgroup] = sum; }
    workgroupBarrier();
    for (var first = 0u; first < subgroup; first += size) {
        sum += subgroupAdd(select(0u, totals[first + lane], first + lane < subgroup));
    }
    y[id.x] = sum;
}")]
struct InWgsl<'a> {
    x: Slice<'a, u32>,
    y: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(kernel = scan)]
struct InRust<'a> {
    x: Slice<'a, u32>,
    y: SliceMut<'a, u32>,
}

#[gpu]
fn scan(group: Group<256>, x: &[u32], y: &Scatter<u32>) {
    let first = 256 * group.id()[0];
    let (sums, _) = group.inclusive_scan(|lane| x[first + lane.x]);
    group.each(|lane| y.set(first + lane.x, sums[lane]));
}

pub(super) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    if !gpu.device().features().contains(wgpu::Features::SUBGROUP) {
        println!("  the scan was not measured: its twin in WGSL needs subgroups");
        return Ok(());
    }
    let mut sums = generate(len, |at| (at % 1009) as u32);
    let (x, grid) = (&gpu.upload(&sums)?, [(len / 256) as u32, 1, 1]);
    let mut results = [gpu.zeros(len)?, gpu.zeros(len)?];
    compare(
        gpu,
        "scan of each 256",
        &mut results,
        &|y| gpu.dispatch(InWgsl { x: x.into(), y: y.into() }, grid),
        &|y| gpu.dispatch(InRust { x: x.into(), y: y.into() }, grid),
    )?;
    (0..len).filter(|at| at % 256 > 0).for_each(|at| sums[at] += sums[at - 1]);
    results.iter().try_for_each(|it| verify(&it.to_vec()?, |at| sums[at]))
}
