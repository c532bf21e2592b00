use gigabind::{GpuBindings, GpuType, Slice, SliceMut};

/// The cosine of every angle, for `f32`, `u32` and `i32`.
///
/// WGSL allows an absolute error of 2⁻¹¹. Angles are first brought within half a turn of zero,
/// where that holds.
#[derive(Debug, GpuBindings)]
#[gpu(shader = "src/cosine.wgsl", types(T = [f32, u32, i32]))]
pub struct Cosine<'a, T: GpuType> {
    /// The angles, in radians.
    pub angle: Slice<'a, T>,
    /// Takes the results, as many as `angle`.
    #[gpu(out)]
    pub cosine: SliceMut<'a, f32>,
}
