//! Erases the types of a struct's fields, for the code that the derive writes.

use super::list::GpuList;
use super::slice::{Slice, SliceMut};
use crate::base::{GpuType, TextureSampler, bytes_of};
use crate::exec::{Argument, Bytes, Data};

/// An array that knows its shape.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field",
    note = "ndarray 0.17 needs gigabind's feature `ndarray`, and image 0.25 its feature `image`"
)]
pub trait Shaped {
    /// Its extent along each axis, fastest first.
    fn extents(&self) -> Vec<u64>;
}

#[expect(missing_docs, reason = "each takes the kind of field that it is named after")]
impl<'a> Argument<'a> {
    pub fn flag(value: &bool) -> Self {
        Self::new(Data::Read(Bytes::Host(if *value { &[1] } else { &[0] })))
    }

    pub fn value<T: GpuType>(value: &'a T) -> Self {
        Self::new(Data::Read(Bytes::Host(bytes_of(std::slice::from_ref(value)))))
    }

    pub fn value_mut<T: GpuType>(value: &'a mut T) -> Self {
        Self::array_mut::<T>(std::slice::from_mut(value))
    }

    pub fn array<T: GpuType>(array: impl Into<Slice<'a, T>>) -> Self {
        Self::new(Data::Read(array.into().bytes))
    }

    pub fn array_mut<T: GpuType>(array: impl Into<SliceMut<'a, T>>) -> Self {
        Self::new(Data::Write(array.into().bytes))
    }

    pub fn shaped<T: GpuType, A: Shaped + ?Sized>(array: &'a A) -> Self
    where
        &'a A: Into<Slice<'a, T>>,
    {
        Self { shape: array.extents(), ..Self::array(array) }
    }

    pub fn shaped_mut<T: GpuType, A: Shaped + ?Sized>(array: &'a mut A) -> Self
    where
        &'a mut A: Into<SliceMut<'a, T>>,
    {
        Self { shape: array.extents(), ..Self::array_mut(array) }
    }

    pub fn vector<T: GpuType>(vector: &'a mut Vec<T>) -> Self {
        Self::new(Data::Vector(vector))
    }

    pub fn list<T: GpuType>(list: &'a GpuList<T>) -> Self {
        Self::new(Data::List(&list.inner))
    }

    pub fn sampler(sampler: &TextureSampler) -> Self {
        Self::new(Data::Sampler(*sampler))
    }
}
