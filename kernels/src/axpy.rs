use gigabind::{GpuBindings, Slice, SliceMut};

/// `y += a * x`. A device may round the product and the sum together.
#[derive(Debug, GpuBindings)]
#[gpu(shader = "src/axpy.wgsl")]
pub struct Axpy<'a> {
    /// The factor.
    pub a: f32,
    /// The values to scale.
    pub x: Slice<'a, f32>,
    /// The values to add to, as many as `x`.
    pub y: SliceMut<'a, f32>,
}
