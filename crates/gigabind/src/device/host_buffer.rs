//! Staging memory, which the host and the device take turns to use.

#![expect(unsafe_code, reason = "imported memory has no mapping that wgpu could guard")]

use wgpu::{BufferView, BufferViewMut, MapMode, WriteOnly};

use super::queue::Remap;
use super::{Device, Kind, Lease, Span, Tenure};
use crate::Result;

pub(crate) struct HostBuffer {
    lease: Lease,
    /// Whether it is the device's turn.
    busy: bool,
    mapped: bool,
}

pub(crate) enum Writer<'a> {
    Mapped(BufferViewMut),
    Imported(&'a mut [u8]),
}

pub(crate) enum Reader<'a> {
    Mapped(BufferView),
    Imported(&'a [u8]),
}

impl HostBuffer {
    pub(crate) fn new(device: &Device, kind: Kind, size: u64) -> Result<Self> {
        Ok(Self {
            lease: device.lease(kind, size, Tenure::Passing)?,
            busy: false,
            mapped: kind == Kind::Upload,
        })
    }

    pub(crate) fn span(&self, len: u64) -> Span {
        self.lease.span(0, len)
    }

    pub(crate) fn writer(&mut self, device: &Device) -> Result<Writer<'_>> {
        assert!(!self.busy, "staging memory was written on the device's turn");
        match self.lease.pages() {
            // SAFETY: the lease is the only way to these pages, and it is not the device's turn.
            Some(pages) => Ok(Writer::Imported(unsafe {
                std::slice::from_raw_parts_mut(pages.start(), pages.len() as usize)
            })),
            None => self
                .lease
                .buffer()
                .get_mapped_range_mut(..)
                .map(Writer::Mapped)
                .map_err(|it| device.lose(&it.to_string())),
        }
    }

    pub(crate) fn reader(&self, device: &Device) -> Result<Reader<'_>> {
        assert!(!self.busy, "staging memory was read on the device's turn");
        match self.lease.pages() {
            // SAFETY: as in `writer`.
            Some(pages) => Ok(Reader::Imported(unsafe {
                std::slice::from_raw_parts(pages.start(), pages.len() as usize)
            })),
            None => self
                .lease
                .buffer()
                .get_mapped_range(..)
                .map(Reader::Mapped)
                .map_err(|it| device.lose(&it.to_string())),
        }
    }

    /// Starts the device's turn. This must come before any command that uses the buffer.
    pub(crate) fn hand_over(&mut self, device: &Device) -> Result<()> {
        self.busy = true;
        if std::mem::take(&mut self.mapped) {
            device.guarded(|| self.lease.buffer().unmap())?;
        }
        Ok(())
    }

    /// What the submission that ends the device's turn must map.
    pub(crate) fn remap(&self) -> Option<Remap> {
        match self.lease.kind() {
            Kind::Upload => Some((self.lease.buffer().clone(), MapMode::Write)),
            Kind::Readback => Some((self.lease.buffer().clone(), MapMode::Read)),
            _ => None,
        }
    }

    /// Ends the device's turn. The ticket of the last command that uses it must have been redeemed.
    pub(crate) fn take_back(&mut self) {
        self.busy = false;
        self.mapped = self.lease.kind() != Kind::Imported;
    }

    /// Readies it for the pool. One that is dropped without this is not reused.
    pub(crate) fn put_away(&mut self, device: &Device) {
        if !self.busy && self.lease.kind() == Kind::Readback && self.hand_over(device).is_ok() {
            self.busy = false;
        }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        if self.busy || self.mapped != (self.lease.kind() == Kind::Upload) {
            self.lease.never_reuse();
        }
    }
}

impl Writer<'_> {
    pub(crate) fn bytes(&mut self) -> WriteOnly<'_, [u8]> {
        match self {
            Self::Mapped(view) => view.slice(..),
            Self::Imported(bytes) => WriteOnly::from_mut(bytes),
        }
    }
}

impl std::ops::Deref for Reader<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(view) => view,
            Self::Imported(bytes) => bytes,
        }
    }
}
