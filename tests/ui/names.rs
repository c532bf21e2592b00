use gigabind::{GpuBindings, GpuType};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct Reserved {
    target: u32,
    filter: u32,
    r#type: u32,
    select: u32,
    #[gpu(name = "not a name")]
    a: u32,
    b: u32,
    #[gpu(name = "b")]
    c: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = min(index(), 3u); }")]
struct HidesFunctions<'a> {
    x: &'a mut [u32],
    min: u32,
    index: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "const scale = 2.0; fn kernel() {}")]
struct DeclaredTwice {
    scale: f32,
}

mod flat {
    #[derive(Clone, Copy, gigabind::GpuType)]
    #[repr(C)]
    pub struct Point {
        pub x: f32,
    }
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Point {
    x: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {}")]
struct TwoTypesOfOneName {
    a: Point,
    b: flat::Point,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct ReservedMember {
    filter: u32,
}

fn main() {}
