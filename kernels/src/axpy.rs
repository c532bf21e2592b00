use gigabind::{GpuBindings, Slice, SliceMut};

/// `y += a * x`. A device may fuse the multiplication and the addition, and round only once.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut y = [1.0, 2.0];
/// gpu.run(gigabind_kernels::Axpy { a: 0.5, x: (&[4.0, 8.0]).into(), y: (&mut y).into() })?;
/// assert_eq!(y, [3.0, 6.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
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
