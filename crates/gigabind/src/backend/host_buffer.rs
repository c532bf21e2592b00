//! Staging memory, which belongs to either the host or the device at any time.

#![expect(unsafe_code, reason = "imported memory has no mapping that wgpu could guard")]

use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::Arc;

use wgpu::{BufferView, BufferViewMut, MapMode};

use super::memory::{Lifetime, Memory, PooledBuffer};
use crate::base::{Error, Result};
use crate::command::Span;
use crate::plan::BufferKind;

/// A buffer to map once a submission is done.
pub(crate) type Remap = (wgpu::Buffer, MapMode);

pub(crate) struct HostBuffer {
    buffer: PooledBuffer,
    is_with_device: bool,
    is_mapped: bool,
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
    pub(crate) fn new(memory: &Arc<Memory>, kind: BufferKind, size: u64) -> Result<Self> {
        let buffer = memory.allocate(kind, size, Lifetime::Call)?;
        Ok(Self { buffer, is_with_device: false, is_mapped: kind == BufferKind::Upload })
    }

    pub(crate) fn span(&self, len: u64) -> Span {
        self.buffer.span(0, len)
    }

    pub(crate) fn writer(&mut self) -> Result<Writer<'_>> {
        assert!(!self.is_with_device, "staging memory was written while the device had it");
        let Some(pages) = self.buffer.pages() else {
            let view = self.buffer.raw().get_mapped_range_mut(..);
            return view.map(Writer::Mapped).map_err(|it| self.lose(it));
        };
        // SAFETY: this buffer is the only way to these pages, and the device does not have it.
        Ok(Writer::Imported(unsafe { from_raw_parts_mut(pages.start(), pages.len() as usize) }))
    }

    pub(crate) fn reader(&self) -> Result<Reader<'_>> {
        assert!(!self.is_with_device, "staging memory was read while the device had it");
        let Some(pages) = self.buffer.pages() else {
            let view = self.buffer.raw().get_mapped_range(..);
            return view.map(Reader::Mapped).map_err(|it| self.lose(it));
        };
        // SAFETY: as in `writer`.
        Ok(Reader::Imported(unsafe { from_raw_parts(pages.start(), pages.len() as usize) }))
    }

    fn lose(&self, error: impl ToString) -> Error {
        self.buffer.driver().health.lose(&error.to_string())
    }

    /// Gives it to the device. This must come before any command that uses it is submitted.
    pub(crate) fn hand_over(&mut self) -> Result<()> {
        self.is_with_device = true;
        match std::mem::take(&mut self.is_mapped) {
            true => self.buffer.driver().guarded(|| self.buffer.raw().unmap()),
            false => Ok(()),
        }
    }

    /// What the last submission that uses it must map.
    pub(crate) fn remap(&self) -> Option<Remap> {
        match self.buffer.kind() {
            BufferKind::Upload => Some((self.buffer.raw().clone(), MapMode::Write)),
            BufferKind::Readback => Some((self.buffer.raw().clone(), MapMode::Read)),
            _ => None,
        }
    }

    /// Gives it to the host. The fence of the last submission that uses it must have been waited for.
    pub(crate) fn take_back(&mut self) {
        (self.is_with_device, self.is_mapped) = (false, self.buffer.kind() != BufferKind::Imported);
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // The pool keeps readback buffers unmapped.
        let is_readback = self.buffer.kind() == BufferKind::Readback;
        if self.is_with_device || is_readback && self.hand_over().is_err() {
            self.buffer.never_reuse();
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
