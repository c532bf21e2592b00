//! A struct's fields with their types erased, as the derive hands them to the runtime.

use crate::data::element::{bytes_of, bytes_of_mut, zero};
use crate::data::slice::Bytes;
use crate::{Error, GpuType, Result, Slice, SliceMut};

/// One for each field, in order.
pub type Arguments<'a> = Vec<Argument<'a>>;

/// One field's data.
pub struct Argument<'a> {
    pub(crate) data: Data<'a>,
    /// The value of `rows` or `halo`; `None` if that is negative.
    pub(crate) extent: Option<u64>,
}

pub(crate) enum Data<'a> {
    Read(Bytes<'a, &'a [u8]>),
    Write(Bytes<'a, &'a mut [u8]>),
    Vector(&'a mut dyn Growable),
}

/// A `Vec` of any element type.
pub(crate) trait Growable: Send {
    fn clear(&mut self);

    /// Adds `count` zeros, and returns their bytes.
    fn grow(&mut self, count: usize) -> Result<&mut [u8]>;

    /// Removes the last `count` elements.
    fn shrink(&mut self, count: usize);
}

impl<T: GpuType> Growable for Vec<T> {
    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn grow(&mut self, count: usize) -> Result<&mut [u8]> {
        let len = self.len();
        self.try_reserve(count)
            .map_err(|_| Error::out_of_memory((count * size_of::<T>()) as u64, None))?;
        self.resize(len + count, zero());
        Ok(bytes_of_mut(&mut self[len..]))
    }

    fn shrink(&mut self, count: usize) {
        self.truncate(self.len() - count);
    }
}

#[expect(missing_docs, reason = "each takes the kind of field that it is named after")]
impl<'a> Argument<'a> {
    pub(crate) fn new(data: Data<'a>) -> Self {
        Self { data, extent: Some(0) }
    }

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

    pub fn vector<T: GpuType>(vector: &'a mut Vec<T>) -> Self {
        Self::new(Data::Vector(vector))
    }

    pub fn with_extent(self, extent: impl Count) -> Self {
        Self { extent: extent.count(), ..self }
    }
}

/// The value of a `rows` or `halo` expression.
#[diagnostic::on_unimplemented(
    message = "`rows` and `halo` take an integer, not `{Self}`",
    label = "convert this with `as u32`"
)]
pub trait Count {
    /// The number, unless it is negative.
    fn count(self) -> Option<u64>;
}

macro_rules! counts {
    ($($integer:ty),*) => {$(
        impl Count for $integer {
            fn count(self) -> Option<u64> {
                u64::try_from(self as i128).ok()
            }
        }
    )*};
}
counts!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Argument").field("extent", &self.extent).finish_non_exhaustive()
    }
}
