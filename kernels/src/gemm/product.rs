//! A product whose arguments have been checked.

use gigabind::{GpuType, Slice};

use super::Layout;
use crate::Factor;

/// An array, and the layout in which it is seen.
#[derive(Clone, Copy)]
pub(super) struct View<A> {
    pub data: A,
    pub layout: Layout,
}

/// `alpha * a * b + beta * out + bias`. Both factors have the batches of `out`.
#[derive(Clone, Copy)]
pub(super) struct Product<'a, T: GpuType, S: GpuType> {
    pub a: View<Slice<'a, T>>,
    pub b: View<Slice<'a, T>>,
    pub alpha: S,
    pub beta: S,
    /// Empty, or one for each column.
    pub bias: Slice<'a, S>,
}

impl<T: Factor> Product<'_, T, T::Sum> {
    pub(super) fn depth(&self) -> usize {
        self.a.layout.extents[1]
    }

    /// With a `beta` of zero, not even a NaN in `out` shows.
    pub(super) fn reads_out(&self) -> bool {
        self.beta != T::Sum::default()
    }
}
