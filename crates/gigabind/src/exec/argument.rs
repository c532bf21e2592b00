//! What a caller hands over: kernels, and their arguments with the types erased.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::Field;

use super::bytes::{Bytes, Chained};
use crate::backend::{Device, Image, List};
use crate::base::{Error, FileRange, GpuType, Integer, Result, TextureSampler, bytes_of_mut, zero};
use crate::kernel::Kernel;
use crate::plan::Stage;

/// One for each buffer: those of the fields in order, and then any arrays that stages share.
pub type Arguments<'a> = Vec<Argument<'a>>;

/// Kernels, and the data for one run of them.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) stages: Vec<Stage<'a>>,
    pub(crate) arguments: Arguments<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(kernel: &'a Arc<Kernel>, arguments: Arguments<'a>) -> Self {
        Self { stages: vec![Stage::new(kernel, 0)], arguments }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &'a str {
        self.stages[0].kernel.name()
    }

    /// Those of all its stages, in order.
    pub(super) fn fields(&self) -> impl Iterator<Item = &'a Field> {
        self.stages.iter().flat_map(|it| &it.program().signature().fields)
    }
}

/// Which items to run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extent {
    pub range: Option<Range<u64>>,
    pub grid: Option<[u32; 3]>,
    /// Present if the job is declared to be one part of a larger one.
    pub first_index: Option<u64>,
    /// Whether a file's block is to be taken as a whole array.
    pub is_per_block: bool,
}

/// One field's data.
pub struct Argument<'a> {
    pub(crate) data: Data<'a>,
    /// The value of `rows` or `halo`; `None` if that is negative or overflows.
    pub(crate) extent: Option<u64>,
    /// The extents of an array that knows them, fastest first.
    pub(crate) shape: Vec<u64>,
}

/// The value of a `rows` or `halo` expression, unless that is negative or overflows.
pub fn extent<T: Integer>(expression: impl FnOnce() -> Option<T>) -> Option<u64> {
    expression()?.widened().try_into().ok()
}

pub(crate) enum Data<'a> {
    Read(Bytes<'a, &'a [u8]>),
    Write(Bytes<'a, &'a mut [u8]>),
    Vector(&'a mut dyn Growable),
    /// A list to push onto.
    List(&'a List),
    /// The array that is the argument at this index, and that several stages share.
    View(usize),
    /// This many bytes of zeros, which exist only chunk by chunk.
    Temporary(u64),
    Texture {
        image: &'a Image,
        is_mutable: bool,
    },
    Sampler(TextureSampler),
}

impl Data<'_> {
    /// Only `len` of its bytes, from `offset` on.
    pub(super) fn part(self, offset: u64, len: u64) -> Self {
        let range = offset as usize..(offset + len) as usize;
        match self {
            Self::Read(bytes) => Self::Read(bytes.part(range, 1)),
            Self::Write(bytes) => Self::Write(bytes.part(range, 1)),
            Self::Temporary(_) => Self::Temporary(len),
            other => other,
        }
    }
}

/// A `Vec` of any element type.
pub(crate) trait Growable: Send + Sync + 'static {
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

impl<'a> Argument<'a> {
    pub(crate) fn new(data: Data<'a>) -> Self {
        Self { data, extent: Some(0), shape: Vec::new() }
    }

    /// Adds the value of `rows` or `halo`.
    pub fn with_extent(self, extent: Option<u64>) -> Self {
        Self { extent, ..self }
    }

    /// The same data, to look at.
    pub(crate) fn inspect(&self) -> Argument<'_> {
        let data = match self.data {
            Data::Read(bytes) => Data::Read(bytes),
            Data::Write(ref bytes) => Data::Read(bytes.to_read()),
            Data::Vector(_) => Data::Read(Bytes::Host(&[])),
            Data::List(list) => Data::List(list),
            Data::View(array) => Data::View(array),
            Data::Temporary(len) => Data::Temporary(len),
            Data::Texture { image, is_mutable } => Data::Texture { image, is_mutable },
            Data::Sampler(sampler) => Data::Sampler(sampler),
        };
        Argument { data, extent: self.extent, shape: self.shape.clone() }
    }

    /// The same data for a shorter time.
    pub(crate) fn reborrow(&mut self) -> Argument<'_> {
        let data = match self.data {
            Data::Write(ref mut bytes) => Data::Write(bytes.reborrow()),
            Data::Vector(ref mut vector) => Data::Vector(&mut **vector),
            _ => return self.inspect(),
        };
        Argument { data, extent: self.extent, shape: self.shape.clone() }
    }

    /// Its array, if it is one.
    pub(super) fn bytes(&self) -> Option<Bytes<'_, &[u8]>> {
        match &self.data {
            Data::Read(bytes) => Some(*bytes),
            Data::Write(bytes) => Some(bytes.to_read()),
            _ => None,
        }
    }

    /// The bytes of that.
    pub(super) fn len(&self) -> u64 {
        self.bytes().map_or(0, |it| it.len())
    }

    pub(super) fn file(&self) -> Option<FileRange<'a>> {
        match &self.data {
            Data::Read(bytes) => bytes.file(),
            Data::Write(bytes) => bytes.file(),
            _ => None,
        }
    }

    pub(super) fn chained(&self) -> Option<Chained> {
        if let Bytes::Chained(chained) = self.bytes()? { Some(chained) } else { None }
    }

    /// The list that it reads.
    pub(super) fn read_list(&self) -> Option<&'a List> {
        if let Data::Read(Bytes::List { list, is_whole: true }) = self.data {
            Some(list)
        } else {
            None
        }
    }

    /// Leaves out any bytes of its array from `len` on.
    pub(super) fn truncate(&mut self, len: u64) {
        if self.len() > len {
            self.data = std::mem::replace(&mut self.data, Data::Temporary(0)).part(0, len);
        }
    }

    /// Whether it lies on `device`, if it lies on any.
    pub(super) fn is_on(&self, device: &Device) -> Option<bool> {
        match self.inspect().data {
            Data::Read(Bytes::Device { storage, .. }) => Some(storage.is_on(&device.memory)),
            Data::Read(Bytes::List { list, .. }) | Data::List(list) => {
                Some(list.count.is_on(&device.memory))
            }
            Data::Texture { image, .. } => Some(image.is_on(&device.memory)),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Argument").field("extent", &self.extent).finish_non_exhaustive()
    }
}
