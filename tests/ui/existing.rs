use gigabind::formats::Rgba8Unorm;
use gigabind::{GpuBindings, GpuType, Texture2d};

#[derive(GpuBindings)]
#[gpu(wgsl = "
@group(0) @binding(0) var<storage, read> retyped: array<u32>;
@group(0) @binding(1) var<storage, read_write> written: array<f32>;
@group(0) @binding(2) var<storage, read> unwritten: array<f32>;
@group(0) @binding(3) var<uniform> count: u32;
@group(0) @binding(4) var image: texture_storage_2d<rgba16float, write>;
@compute @workgroup_size(1) fn main() {}")]
struct TypesAndAccess<'a> {
    retyped: &'a [f32],
    written: &'a [f32],
    unwritten: &'a mut [f32],
    count: i32,
    image: &'a mut Texture2d<Rgba8Unorm>,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Body {
    mass: f32,
    position: [f32; 3],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
struct Aligned { mass: f32, position: vec3<f32> }
struct Swapped { position: vec3<f32>, mass: f32 }
struct Longer { mass: f32, position: vec3<f32>, charge: f32 }
@group(0) @binding(0) var<storage> aligned: array<Aligned>;
@group(0) @binding(1) var<storage> swapped: array<Swapped>;
@group(0) @binding(2) var<uniform> longer: Longer;
@compute @workgroup_size(1) fn main() {}")]
struct Layouts<'a> {
    aligned: &'a [Body],
    swapped: &'a [Body],
    longer: Body,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@group(0) @binding(0) var<storage, read> weights: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main() { y[0] = weights[0]; }")]
struct MissingField<'a> {
    weight: &'a [f32],
    y: &'a mut [f32],
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Window {
    stride: u32,
    pad: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
struct Params { stride: u32, padding: u32 }
@group(0) @binding(0) var<uniform> params: Params;
@compute @workgroup_size(1) fn main() { _ = params.padding; }")]
struct PaddingThatIsRead {
    params: Window,
}

fn main() {}
