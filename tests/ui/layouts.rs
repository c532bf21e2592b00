// Mistakes that only the compiler can see, as the derive reads names and not meanings.

use gigabind::{GpuBindings, GpuType};

#[derive(Clone, Copy, GpuType)]
#[repr(C, align(16))]
struct Overaligned {
    x: f32,
}

#[allow(non_camel_case_types)]
type f16 = u16;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Impostor<'a> {
    x: &'a [f16],
}

type Count = u32;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct WrongAs {
    #[gpu(as = f32)]
    count: Count,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct FractionalRows<'a> {
    #[gpu(rows = width)]
    x: &'a [f32],
    width: f32,
}

fn main() {}
