use gigabind::{GpuBindings, GpuType, SliceMut};

/// Adds `amount` to every value, for `f32`, `u32` and `i32`. Integers wrap.
#[derive(Debug, GpuBindings)]
#[gpu(shader = "src/add.wgsl", types(T = [f32, u32, i32]))]
pub struct Add<'a, T: GpuType> {
    /// The values to add to.
    pub value: SliceMut<'a, T>,
    /// What to add.
    pub amount: T,
}
