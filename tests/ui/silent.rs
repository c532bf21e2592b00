//! What would otherwise build, and give a wrong result.
#![deny(dead_code)]

use gigabind::{GpuBindings, GpuType};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = u_at(2) + m_at(3u); }")]
pub struct Beyond<'a> {
    #[gpu(halo = 1, edge = clamp)]
    pub u: &'a [f32],
    #[gpu(rows = 3)]
    pub m: &'a [f32],
    pub y: &'a mut [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "override scale: f32 = 1.0; fn kernel() { y *= scale; }")]
pub struct Renamed<'a> {
    pub y: &'a mut [f32],
    pub factor: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let y = 2.0 * x; }")]
pub struct Hidden<'a> {
    pub x: &'a [f32],
    #[gpu(out)]
    pub y: &'a mut [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = 1.0; }")]
pub struct NothingToIndex<'a> {
    #[gpu(out_of_range = zero)]
    pub y: &'a mut [f32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { var all: array<f32, 200000000>; y = all[u32(y)]; }")]
pub struct Huge<'a> {
    pub y: &'a mut [f32],
}

pub trait Gives {
    type Output;
}

impl<T> Gives for fn() -> T {
    type Output = T;
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub struct Uninhabited {
    #[gpu(as = u32)]
    pub never: <fn() -> ! as Gives>::Output,
}

fn main() {}
