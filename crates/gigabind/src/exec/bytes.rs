//! The memory of an array with its type erased, on either side of the bus or in a file.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::backend::{Device, List, Region, Storage};
use crate::base::{Error, FileRange, Mismatch, Result};

/// The memory of a slice. `H` borrows it if it is the host's.
#[derive(Clone, Copy)]
pub(crate) enum Bytes<'a, H> {
    Host(H),
    Device {
        storage: &'a Arc<Storage>,
        offset: u64,
        len: u64,
    },
    /// The elements of a list, of which only the device knows the number. A part of them is no use.
    List {
        list: &'a List,
        is_whole: bool,
    },
    File(FileRange<'a>),
    Chained(Chained),
    /// A range that its array did not hold, reported when the slice is used.
    OutOfRange {
        start: u64,
        end: u64,
        len: u64,
    },
    /// Something else that no job can use, with what it should have been.
    Unusable(&'static str),
}

/// Some bytes of an array of a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chained {
    pub chain: u64,
    pub array: usize,
    pub offset: u64,
    pub len: u64,
}

/// The memory of a slice, once known to be usable.
pub(crate) enum Located<H> {
    Host(H),
    Device(Region),
}

impl<'a, H: AsRef<[u8]>> Bytes<'a, H> {
    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Host(bytes) => bytes.as_ref().len() as u64,
            Self::Device { len, .. }
            | Self::File(FileRange { len, .. })
            | Self::Chained(Chained { len, .. }) => *len,
            Self::List { list, .. } => list.elements.len(),
            Self::OutOfRange { .. } | Self::Unusable(_) => 0,
        }
    }

    pub(crate) fn all(storage: &'a Arc<Storage>) -> Self {
        Self::Device { storage, offset: 0, len: storage.len() }
    }

    pub(crate) fn file(&self) -> Option<FileRange<'a>> {
        if let Self::File(range) = self { Some(*range) } else { None }
    }

    /// The same bytes, with `host` in the place of any host memory.
    pub(crate) fn with_host<'s, U>(&'s self, host: impl FnOnce(&'s H) -> U) -> Bytes<'a, U> {
        match *self {
            Self::Host(ref bytes) => Bytes::Host(host(bytes)),
            Self::Device { storage, offset, len } => Bytes::Device { storage, offset, len },
            Self::List { list, is_whole } => Bytes::List { list, is_whole },
            Self::File(range) => Bytes::File(range),
            Self::Chained(chained) => Bytes::Chained(chained),
            Self::OutOfRange { start, end, len } => Bytes::OutOfRange { start, end, len },
            Self::Unusable(expected) => Bytes::Unusable(expected),
        }
    }

    pub(crate) fn map<U: Default>(self, convert: impl FnOnce(H) -> U) -> Bytes<'a, U> {
        match self {
            Self::Host(bytes) => Bytes::Host(convert(bytes)),
            other => other.with_host(|_| U::default()),
        }
    }

    fn narrow(
        self,
        range: impl RangeBounds<usize>,
        size: u64,
        cut: impl FnOnce(H, Range<usize>) -> H,
    ) -> Self {
        let len = self.len() / size;
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u64,
            Bound::Excluded(&start) => (start as u64).saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => (end as u64).saturating_add(1),
            Bound::Excluded(&end) => end as u64,
            Bound::Unbounded => len,
        };
        let (skip, bytes) =
            (start.saturating_mul(size), end.saturating_sub(start).saturating_mul(size));
        match self {
            Self::OutOfRange { .. } | Self::Unusable(_) => self,
            _ if start > end || end > len => Self::OutOfRange { start, end, len },
            Self::Host(bytes) => {
                Self::Host(cut(bytes, (start * size) as usize..(end * size) as usize))
            }
            Self::Device { storage, offset, .. } => {
                Self::Device { storage, offset: offset + skip, len: bytes }
            }
            Self::List { list, is_whole } => {
                Self::List { list, is_whole: is_whole && end - start == len }
            }
            Self::File(it) => Self::File(FileRange { offset: it.offset + skip, len: bytes, ..it }),
            Self::Chained(it) => {
                Self::Chained(Chained { offset: it.offset + skip, len: bytes, ..it })
            }
        }
    }

    /// Whether it is whole elements of `size` bytes, none of which lies in two pages.
    pub(crate) fn holds_elements_of(&self, size: u64) -> bool {
        self.len().is_multiple_of(size)
            && match self {
                Self::Device { storage, offset, .. } => {
                    offset.is_multiple_of(size) && storage.is_cut_at_multiples_of(size)
                }
                // A list or a chain records its length in elements, so their size cannot change.
                Self::List { .. } | Self::Chained(_) => false,
                Self::Host(_) | Self::File(_) | Self::OutOfRange { .. } | Self::Unusable(_) => true,
            }
    }

    /// The same bytes, for elements of `size` bytes in place of those of `old_size`.
    pub(crate) fn regrouped(self, old_size: u64, size: u64) -> Self {
        match self {
            _ if size == old_size => self,
            Self::List { .. } | Self::Chained(_) => {
                Self::Unusable("of its own element type, as it is a list or an array of a chain")
            }
            _ if !self.len().is_multiple_of(size) => {
                Self::Unusable("a whole number of the arrays or other elements that it was cast to")
            }
            _ => self,
        }
    }

    /// Checks that `device` can use it as `field` of `operation`.
    pub(crate) fn check(&self, device: &Device, operation: &str, field: &str) -> Result<()> {
        match self.file() {
            Some(_) => Ok(()),
            None => self.with_host(|_| [0; 0]).locate(device, operation, field).map(drop),
        }
    }

    /// The same for what has to be memory.
    pub(crate) fn locate(
        self,
        device: &Device,
        operation: &str,
        field: &str,
    ) -> Result<Located<H>> {
        match self {
            Self::Host(bytes) => Ok(Located::Host(bytes)),
            Self::Device { storage, offset, len } if storage.is_on(&device.memory) => {
                Ok(Located::Device(Region::new(Arc::clone(storage), offset, len)))
            }
            other => Err(other.refusal(operation, field)),
        }
    }

    /// Why it cannot be used as memory, given that it is not.
    pub(crate) fn refusal(&self, operation: &str, field: &str) -> Error {
        let needs = |expected: &str| Mismatch::Value {
            field: field.to_owned(),
            expected: expected.to_owned(),
        };
        let problem = match *self {
            Self::Host(_) | Self::Device { .. } => {
                Mismatch::OtherDevice { field: field.to_owned() }
            }
            Self::List { .. } => {
                needs("an array whose length the host knows, such as `list.as_slice()?`")
            }
            Self::File(_) => needs("in memory, and not in a file"),
            Self::Chained(_) => {
                needs("in memory: an array of a chain serves only the kernels of that chain")
            }
            Self::OutOfRange { start, end, len } => Mismatch::Range { start, end, len },
            Self::Unusable(expected) => needs(expected),
        };
        Error::mismatch(operation, problem)
    }
}

impl Bytes<'_, &[u8]> {
    /// Only the elements in `range`, where each is `size` bytes.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, size: u64) -> Self {
        self.narrow(range, size, |bytes, range| &bytes[range])
    }

    /// Whether both are the very same bytes.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.len() == other.len()
            && match (self, other) {
                (Bytes::Host(a), Bytes::Host(b)) => a.as_ptr() == b.as_ptr(),
                (
                    Bytes::Device { storage: a, offset: x, .. },
                    Bytes::Device { storage: b, offset: y, .. },
                ) => Arc::ptr_eq(a, b) && x == y,
                (Bytes::File(a), Bytes::File(b)) => {
                    std::ptr::addr_eq(a.file, b.file) && a.offset == b.offset
                }
                _ => false,
            }
    }
}

impl Bytes<'_, &mut [u8]> {
    /// Only the elements in `range`, where each is `size` bytes.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, size: u64) -> Self {
        self.narrow(range, size, |bytes, range| &mut bytes[range])
    }

    pub(crate) fn to_read(&self) -> Bytes<'_, &[u8]> {
        self.with_host(|bytes| &**bytes)
    }

    pub(crate) fn reborrow(&mut self) -> Bytes<'_, &mut [u8]> {
        match self {
            Bytes::Host(bytes) => Bytes::Host(bytes),
            other => other.with_host(|_| Default::default()),
        }
    }
}

impl<H: AsRef<[u8]>> Located<H> {
    pub(crate) fn region(&self) -> Option<&Region> {
        if let Self::Device(region) = self { Some(region) } else { None }
    }

    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Host(bytes) => bytes.as_ref().len() as u64,
            Self::Device(region) => region.len(),
        }
    }
}
