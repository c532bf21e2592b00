use gigabind::GpuBindings;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { workgroupBarrier(); }")]
struct Barrier {}

#[derive(GpuBindings)]
#[gpu(wgsl = "var<workgroup> tile: u32; fn kernel() { tile = 1u; }")]
struct WorkgroupMemory {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let n = subgroupAdd(1u); }")]
struct Subgroup {}

#[derive(GpuBindings)]
#[gpu(wgsl = "var<private> seen: u32; fn kernel() { seen++; }")]
struct PrivateState {}

#[derive(GpuBindings)]
#[gpu(wgsl = "@group(1) @binding(0) var<storage> raw: u32; fn kernel() { _ = raw; }")]
struct OwnBinding {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let n = gb_item; }")]
struct GeneratedName {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { if true { }")]
struct Unclosed {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let a = 1 }")]
struct Syntax {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn blur() {} fn sharpen() {}")]
struct NoKernel {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel(i: u32) {}")]
struct KernelWithParameters {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let at = coord(); }")]
struct CoordWithoutShape {}

#[derive(GpuBindings)]
#[gpu(wgsl = "override n: u32; fn kernel() { _ = n; }")]
struct OverrideWithoutValue {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { b_add(0u, 1u); b_max(1u, 1u); }")]
struct MixedAtomics<'a> {
    #[gpu(atomic)]
    b: &'a mut [u32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn join(a: u32, b: u32) -> u32 { return a + b + index(); } fn kernel() {}")]
struct ReductionUsesAnItem<'a> {
    #[gpu(reduce = join, identity = "0u")]
    s: &'a mut u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn join(a: u32, b: u32) -> u32 { return a + b; } fn kernel() {}")]
struct IdentityOfAnotherType<'a> {
    #[gpu(reduce = join, identity = "0.5f")]
    s: &'a mut u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct ReductionMissing<'a> {
    #[gpu(reduce = join, identity = "0u")]
    s: &'a mut u32,
}

fn main() {}
