use gigabind::{GpuBindings, GpuType};

#[derive(Clone, Copy)]
struct Plain {
    x: f32,
}

type Real = f32;
const N: usize = 4;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Unsupported<'a> {
    count: usize,
    label: String,
    plain: &'a [Plain],
    alias: Real,
    owned: Vec<f32>,
    pair: (u32, u32),
    taps: [f32; N],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Flags<'a> {
    flags: &'a [bool],
}

#[derive(Clone, Copy, GpuType)]
struct NoRepr {
    x: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct SaysNothingMore {
    broken: NoRepr,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Hole {
    small: u8,
    large: u32,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct HoleAtTheEnd {
    large: u32,
    small: u16,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C, packed)]
struct Packed {
    x: u32,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct WithBool {
    on: bool,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Tuple(f32);

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Generic<T> {
    x: T,
}

fn main() {
    // A kernel that failed to derive adds no errors where it is used.
    let _ = gigabind::Gpu::new().unwrap().run(Flags { flags: &[] });
}
