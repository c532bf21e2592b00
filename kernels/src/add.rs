use gigabind::{GpuBindings, GpuType, SliceMut};

/// Adds `amount` to every value, for `f32`, `u32` and `i32`. Integers wrap.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut values = [1, 2];
/// gpu.run(gigabind_kernels::Add { value: (&mut values).into(), amount: 10 })?;
/// assert_eq!(values, [11, 12]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Debug, GpuBindings)]
#[gpu(shader = "src/add.wgsl", types(T = [f32, u32, i32]))]
pub struct Add<'a, T: GpuType> {
    /// The values to add to.
    pub value: SliceMut<'a, T>,
    /// What to add.
    pub amount: T,
}
