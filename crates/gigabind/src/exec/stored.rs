//! An array that the runtime keeps for the length of a call.

use std::sync::Arc;

use super::bytes::Bytes;
use super::transfer::zeroed_storage;
use crate::backend::{Device, Storage};
use crate::base::{FileArray, FileRange, Mode, Result, zeroed_vec};

/// Each starts as zeros.
pub(super) enum Stored {
    Device(Arc<Storage>),
    Host(Vec<u8>),
    File(Box<dyn FileArray>, u64),
}

impl Stored {
    /// `bytes` of elements that have `size` bytes each.
    pub(super) async fn on_device(
        device: &Device,
        size: u64,
        bytes: u64,
        mode: Mode,
    ) -> Result<Self> {
        zeroed_storage(device, size, bytes / size, mode).await.map(Self::Device)
    }

    pub(super) fn on_host(bytes: u64) -> Result<Self> {
        zeroed_vec(bytes.try_into().unwrap_or(usize::MAX)).map(Self::Host)
    }

    pub(super) fn bytes_mut(&mut self) -> Bytes<'_, &mut [u8]> {
        match self {
            Self::Device(storage) => Bytes::all(storage),
            Self::Host(bytes) => Bytes::Host(bytes),
            Self::File(file, len) => Bytes::File(FileRange { file: &**file, offset: 0, len: *len }),
        }
    }

    pub(super) fn bytes(&self) -> Bytes<'_, &[u8]> {
        match self {
            Self::Device(storage) => Bytes::all(storage),
            Self::Host(bytes) => Bytes::Host(bytes),
            Self::File(file, len) => Bytes::File(FileRange { file: &**file, offset: 0, len: *len }),
        }
    }
}
