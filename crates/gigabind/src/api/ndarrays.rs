//! ndarray's arrays and views as slices.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use super::argument::Shaped;
use super::slice::{Slice, SliceMut};
use crate::base::GpuType;
use crate::exec::Bytes;

/// Taking elements in the order of memory would pair up the wrong ones of two arrays.
const STANDARD_LAYOUT: &str =
    "contiguous, with its last axis the fastest: make it so with `as_standard_layout()`";

impl<'a, T: GpuType, D: Dimension> From<ArrayView<'a, T, D>> for Slice<'a, T> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        view.to_slice().map_or(Self::new(Bytes::Unusable(STANDARD_LAYOUT)), Self::from)
    }
}

impl<'a, T: GpuType, D: Dimension> From<ArrayViewMut<'a, T, D>> for SliceMut<'a, T> {
    fn from(view: ArrayViewMut<'a, T, D>) -> Self {
        view.into_slice().map_or(Self::new(Bytes::Unusable(STANDARD_LAYOUT)), Self::from)
    }
}

impl<'a, T: GpuType, D: Dimension> From<&'a ArrayRef<T, D>> for Slice<'a, T> {
    fn from(array: &'a ArrayRef<T, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: GpuType, D: Dimension> From<&'a mut ArrayRef<T, D>> for SliceMut<'a, T> {
    fn from(array: &'a mut ArrayRef<T, D>) -> Self {
        array.view_mut().into()
    }
}

impl<'a, T: GpuType, S: Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D>> for Slice<'a, T> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: GpuType, S: DataMut<Elem = T>, D: Dimension> From<&'a mut ArrayBase<S, D>>
    for SliceMut<'a, T>
{
    fn from(array: &'a mut ArrayBase<S, D>) -> Self {
        array.view_mut().into()
    }
}

impl<T, D: Dimension> Shaped for ArrayRef<T, D> {
    fn extents(&self) -> Vec<u64> {
        self.shape().iter().rev().map(|extent| *extent as u64).collect()
    }
}

impl<S: Data, D: Dimension> Shaped for ArrayBase<S, D> {
    fn extents(&self) -> Vec<u64> {
        ArrayRef::extents(self)
    }
}
