use gigabind::GpuBindings;

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= count { return; }
    workgroupBarrier();
}")]
struct AfterAReturn {
    count: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn wait() { storageBarrier(); }
fn half(x: u32) -> u32 { return x / 2u; }
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    wait();
    switch half(lane) { case 0u: { wait(); } default: {} }
}")]
struct UnderABranchThroughCalls {}

#[derive(GpuBindings)]
#[gpu(wgsl = "
var<private> lane: u32;
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) local: vec3<u32>) {
    lane = local.x;
    for (var i = 0u; i < 100u; i += lane) { workgroupBarrier(); }
}")]
struct InALoopOfVaryingLength {}

#[derive(GpuBindings)]
#[gpu(wgsl = "
diagnostic(off, gigabind.barrier_uniformity);
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) { if lane < 64u { workgroupBarrier(); } }")]
struct Allowed {}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn early(lane: u32) { if lane > 0u { return; } }
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if group.x >= count { return; }
    early(lane);
    var i = lane;
    loop { if i > 9u { break; } i++; }
    for (i = 0u; i < count; i++) { workgroupBarrier(); if lane == i { continue; } }
}")]
struct Uniform {
    count: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32 }
@compute @workgroup_size(64)
fn main(ids: Ids) {
    if ids.group.x > 0u { workgroupBarrier(); }
    if ids.lane > 0u { workgroupBarrier(); }
}")]
struct ByOneMemberOnly {}

fn main() {}
