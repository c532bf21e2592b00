//! A field that nothing uses gets the compiler's own warning, which the usual means silence.
#![deny(dead_code)]

use gigabind::GpuBindings;

#[derive(GpuBindings)]
#[gpu(wgsl = "override tile: u32 = 4u; fn kernel() { m_set(0u, tile); }")]
pub struct Spare<'a> {
    #[gpu(rows = cols)]
    pub m: &'a mut [u32],
    pub cols: u32,
    pub forgotten: &'a [f32],
    #[allow(dead_code)]
    pub allowed: &'a [f32],
    pub _marked: &'a [f32],
}

fn main() {}
