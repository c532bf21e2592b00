use gigabind::{GpuBindings, GpuList, Slice};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { rank = counts_add(0u, 1u); }")]
struct ValueOfAPlainAtomic<'a> { #[gpu(atomic)] counts: &'a mut [u32], rank: &'a mut [u32] }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { rank = counts_fetch_add(0u, 1u); }")]
struct FetchOnAPlainAtomic<'a> { #[gpu(atomic)] counts: &'a mut [u32], rank: &'a mut [u32] }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { sums_add(0u, 1.0); }")]
struct UnorderedFloats<'a> { #[gpu(atomic, unordered)] sums: &'a mut [f32] }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = v_len(); }")]
struct NoOffsets<'a> { starts: &'a [u32], #[gpu(ragged = starts)] v: &'a [u32], y: &'a mut [u32] }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { a = 1.0; }")]
struct ScalarAssigned<'a> { #[gpu(scalar)] a: Slice<'a, f32> }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { list = 1u; }")]
struct ListAssigned<'a> { list: &'a mut GpuList<u32> }

fn main() {}
