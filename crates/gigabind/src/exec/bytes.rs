//! The memory of an array with its type erased, on either side of the bus.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::backend::{Device, Region, Storage};
use crate::base::{Error, Mismatch, Result};

/// The memory of a slice. `H` borrows it if it is the host's.
#[derive(Clone, Copy)]
pub(crate) enum Bytes<'a, H> {
    Host(H),
    Device {
        storage: &'a Arc<Storage>,
        offset: u64,
        len: u64,
    },
    /// A range that its array did not hold, reported when the slice is used.
    OutOfRange {
        start: u64,
        end: u64,
        len: u64,
    },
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
            Self::Device { len, .. } => *len,
            Self::OutOfRange { .. } => 0,
        }
    }

    pub(crate) fn all(storage: &'a Arc<Storage>) -> Self {
        Self::Device { storage, offset: 0, len: storage.len() }
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(H) -> U) -> Bytes<'a, U> {
        match self {
            Self::Host(bytes) => Bytes::Host(convert(bytes)),
            Self::Device { storage, offset, len } => Bytes::Device { storage, offset, len },
            Self::OutOfRange { start, end, len } => Bytes::OutOfRange { start, end, len },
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
        match self {
            Self::OutOfRange { .. } => self,
            _ if start > end || end > len => Self::OutOfRange { start, end, len },
            Self::Host(bytes) => {
                Self::Host(cut(bytes, (start * size) as usize..(end * size) as usize))
            }
            Self::Device { storage, offset, .. } => {
                Self::Device { storage, offset: offset + start * size, len: (end - start) * size }
            }
        }
    }

    /// Checks that `device` can use it as `field` of `operation`.
    pub(crate) fn locate(
        self,
        device: &Device,
        operation: &str,
        field: &str,
    ) -> Result<Located<H>> {
        let problem = match self {
            Self::Host(bytes) => return Ok(Located::Host(bytes)),
            Self::Device { storage, offset, len } if storage.is_on(&device.memory) => {
                return Ok(Located::Device(Region::new(Arc::clone(storage), offset, len)));
            }
            Self::Device { .. } => Mismatch::OtherDevice { field: field.to_owned() },
            Self::OutOfRange { start, end, len } => Mismatch::Range { start, end, len },
        };
        Err(Error::mismatch(operation, problem))
    }
}

impl Bytes<'_, &[u8]> {
    /// Only the elements in `range`, where each is `size` bytes.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, size: u64) -> Self {
        self.narrow(range, size, |bytes, range| &bytes[range])
    }
}

impl Bytes<'_, &mut [u8]> {
    /// Only the elements in `range`, where each is `size` bytes.
    pub(crate) fn part(self, range: impl RangeBounds<usize>, size: u64) -> Self {
        self.narrow(range, size, |bytes, range| &mut bytes[range])
    }

    pub(crate) fn to_read(&self) -> Bytes<'_, &[u8]> {
        match *self {
            Bytes::Host(ref bytes) => Bytes::Host(&**bytes),
            Bytes::Device { storage, offset, len } => Bytes::Device { storage, offset, len },
            Bytes::OutOfRange { start, end, len } => Bytes::OutOfRange { start, end, len },
        }
    }

    pub(crate) fn reborrow(&mut self) -> Bytes<'_, &mut [u8]> {
        match *self {
            Bytes::Host(ref mut bytes) => Bytes::Host(&mut **bytes),
            Bytes::Device { storage, offset, len } => Bytes::Device { storage, offset, len },
            Bytes::OutOfRange { start, end, len } => Bytes::OutOfRange { start, end, len },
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
