//! A struct's fields with their types erased, as the derive hands them to the runtime.

use std::sync::Arc;

use crate::data::element::{bytes_of, bytes_of_mut, zero};
use crate::data::slice::Bytes;
use crate::device::Image;
use crate::extent::Integer;
use crate::formats::TextureFormat;
use crate::kernel::Kernel;
use crate::{Error, GpuType, Result, Slice, SliceMut, Texture, TextureSampler};

/// One for each field, in order.
pub type Arguments<'a> = Vec<Argument<'a>>;

/// A kernel, and the data for one run of it.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) kernel: &'a Arc<Kernel>,
    pub(crate) arguments: Arguments<'a>,
}

/// One field's data.
pub struct Argument<'a> {
    pub(crate) data: Data<'a>,
    /// The value of `rows` or `halo`; `None` if that is negative or overflows.
    pub(crate) extent: Option<u64>,
}

pub(crate) enum Data<'a> {
    Read(Bytes<'a, &'a [u8]>),
    Write(Bytes<'a, &'a mut [u8]>),
    Vector(&'a mut dyn Growable),
    Texture { image: &'a Image, is_mutable: bool },
    Sampler(TextureSampler),
}

/// A `Vec` of any element type.
pub(crate) trait Growable: Send + 'static {
    fn clear(&mut self);

    /// Adds `bytes` zeros, which make whole elements, and returns them.
    fn grow(&mut self, bytes: usize) -> Result<&mut [u8]>;

    /// Removes the last `bytes`.
    fn shrink(&mut self, bytes: usize);
}

impl<T: GpuType> Growable for Vec<T> {
    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn grow(&mut self, bytes: usize) -> Result<&mut [u8]> {
        let (len, count) = (self.len(), bytes / size_of::<T>());
        self.try_reserve(count).map_err(|_| Error::out_of_memory(bytes as u64, None))?;
        self.resize(len + count, zero());
        Ok(bytes_of_mut(&mut self[len..]))
    }

    fn shrink(&mut self, bytes: usize) {
        self.truncate(self.len() - bytes / size_of::<T>());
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

    pub fn texture<F: TextureFormat, const D: usize>(texture: &'a Texture<F, D>) -> Self {
        Self::new(Data::Texture { image: &texture.image, is_mutable: false })
    }

    pub fn sampler(sampler: &TextureSampler) -> Self {
        Self::new(Data::Sampler(*sampler))
    }

    /// The same data, to look at.
    pub(crate) fn inspect(&self) -> Argument<'_> {
        let data = match self.data {
            Data::Read(bytes) => Data::Read(bytes),
            Data::Write(ref bytes) => Data::Read(bytes.to_read()),
            Data::Vector(_) => Data::Read(Bytes::Host(&[])),
            Data::Texture { image, is_mutable } => Data::Texture { image, is_mutable },
            Data::Sampler(sampler) => Data::Sampler(sampler),
        };
        Argument { data, extent: self.extent }
    }

    /// The same data for a shorter time.
    pub(crate) fn lend(&mut self) -> Argument<'_> {
        let extent = self.extent;
        match self.data {
            Data::Write(ref mut bytes) => Argument { data: Data::Write(bytes.reborrow()), extent },
            Data::Vector(ref mut vector) => Argument { data: Data::Vector(&mut **vector), extent },
            _ => self.inspect(),
        }
    }

    pub fn with_extent<T: Integer>(self, extent: impl FnOnce() -> Option<T>) -> Self {
        Self { extent: extent().and_then(|it| it.widened().try_into().ok()), ..self }
    }
}

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Argument").field("extent", &self.extent).finish_non_exhaustive()
    }
}
