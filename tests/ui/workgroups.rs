use gigabind::formats::R32Float;
use gigabind::{GpuBindings, GpuType, Texture2d};

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Ray {
    length: f32,
    direction: [f32; 3],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "@compute @workgroup_size(1) fn main() {}")]
struct LayoutsDiffer<'a> {
    rays: &'a [Ray],
    points: &'a [[f32; 3]],
    bytes: &'a [u8],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "@compute @workgroup_size(1) fn main() { x[0] = 1.0; }")]
struct WritesReadOnly<'a> {
    x: &'a [f32],
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "@compute @workgroup_size(1) fn main() {}")]
struct ItemRoles<'a> {
    #[gpu(halo = 1, edge = zero)]
    u: &'a [f32],
    #[gpu(reduce = sum)]
    total: &'a mut f32,
    size: [u32; 2],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "@compute @workgroup_size(1) fn a() {} @compute @workgroup_size(1) fn b() {}")]
struct WhichEntry {}

#[derive(GpuBindings)]
#[gpu(wgsl = "@compute fn main() {}")]
struct NoSize {}

#[derive(GpuBindings)]
#[gpu(wgsl = "@compute @workgroup_size(1) fn main(count: u32) {}")]
struct NotABuiltin {}

#[derive(GpuBindings)]
#[gpu(wgsl = "override lanes: u32; @compute @workgroup_size(lanes) fn main() {}")]
struct OverrideType {
    lanes: f32,
}

#[derive(GpuBindings)]
struct RoleWithoutShader<'a> {
    #[gpu(whole)]
    table: &'a [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { image_store(vec2(0u), vec4(1.0)); }")]
struct StoresReadOnly<'a> {
    image: &'a Texture2d<R32Float>,
}

type Depth = R32Float;

#[derive(GpuBindings)]
struct TextureMistakes<'a> {
    owned: Texture2d<R32Float>,
    aliased: &'a Texture2d<Depth>,
    #[gpu(whole)]
    with_role: &'a Texture2d<R32Float>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { seen_push(image_load(vec2(0u)).r); }")]
struct UpdatesAndAppends<'a> {
    image: &'a mut Texture2d<R32Float>,
    #[gpu(append)]
    seen: &'a mut Vec<f32>,
}

fn main() {}
