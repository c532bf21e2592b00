use gigabind::GpuBindings;

#[derive(GpuBindings)]
#[gpu(entry = "main")]
struct NoShader {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", shader = "kernel.wgsl")]
struct TwoShaders {}

#[derive(GpuBindings)]
#[gpu(shader = "missing.wgsl")]
struct MissingFile {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", entry = "other")]
struct MissingEntry {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", include = "one.wgsl")]
struct IncludeWithoutList {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", shape = size)]
struct MissingShape {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", shape = size)]
struct ShapeOfFloats {
    size: [f32; 2],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct UnlistedTypes<T> {
    x: T,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}", types(U = [u32]))]
struct NoSuchParameter {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
enum NotAStruct {}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Spelling<'a> {
    #[gpu(row = 4)]
    unknown: &'a [f32],
    #[gpu(whole, whole)]
    twice: &'a [f32],
    #[gpu(rows)]
    no_value: &'a [f32],
    #[gpu(out = true)]
    with_value: &'a mut [f32],
    #[gpu(out)]
    out_but_read_only: &'a [f32],
    #[gpu(whole, atomic)]
    two_roles: &'a mut [u32],
    #[gpu(halo = 1)]
    no_edge: &'a [f32],
    #[gpu(halo = 1, edge = repeat)]
    unknown_edge: &'a [f32],
    #[gpu(edge = wrap)]
    edge_alone: &'a [f32],
    #[gpu(reduce = product)]
    no_identity: &'a mut f32,
    #[gpu(reduce = sum, identity = "0.0")]
    needless_identity: &'a mut f32,
    #[gpu(reduce = sum)]
    reduce_into_slice: &'a mut [f32],
    #[gpu(append)]
    append_to_slice: &'a mut [f32],
    #[gpu(rows = 2)]
    rows_of_a_parameter: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct RowsFromAnArray<'a> {
    #[gpu(rows = other.len())]
    x: &'a [f32],
    other: &'a [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Access<'a> {
    #[gpu(halo = 1, edge = wrap)]
    written_halo: &'a mut [f32],
    #[gpu(atomic)]
    read_only_atomic: &'a [u32],
    #[gpu(atomic)]
    packed_atomic: &'a mut [u8],
    #[gpu(reduce = sum)]
    read_only_reduction: &'a f32,
    written_parameter: &'a mut f32,
}

fn main() {}
