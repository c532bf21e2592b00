use gigabind::{GpuBindings, GpuType, Slice, SliceMut};

/// The cosine of every angle, for `f32`, `u32` and `i32`.
///
/// The absolute error is below 10⁻⁶, for angles of any size. NaN and infinities give NaN.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut cosine = [0.0];
/// gpu.run(gigabind_kernels::Cosine { angle: (&[3_u32]).into(), cosine: (&mut cosine).into() })?;
/// assert!((cosine[0] - 3_f32.cos()).abs() < 1e-6);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Debug, GpuBindings)]
#[gpu(shader = "src/cosine.wgsl", types(T = [f32, u32, i32]))]
pub struct Cosine<'a, T: GpuType> {
    /// The angles, in radians.
    pub angle: Slice<'a, T>,
    /// The output, as long as `angle`.
    #[gpu(out)]
    pub cosine: SliceMut<'a, f32>,
}
