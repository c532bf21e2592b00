//! Host memory that the device reads and writes in place.

#![expect(unsafe_code, reason = "the elements live in a raw allocation that the driver shares")]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::gpu::Gpu;
use super::slice::{Slice, SliceMut, from_owner};
use crate::backend::{HostPages, Storage};
use crate::base::{GpuType, Result, element_bytes};

/// An array in pinned host memory. The device accesses it directly, which saves a staging copy each
/// way.
///
/// It derefs to a slice, and gigabind recognises any subslice as pinned by its address. Pinning
/// takes longer than uploading and downloading the same data, so use it for an array that is
/// transferred several times. If the driver cannot import host memory, or the device already has
/// 2,048 pinned arrays, the array goes through staging buffers like any slice, with the same
/// results.
pub struct PinnedVec<T> {
    /// The driver's view. The device knows it only weakly, so dropping this deregisters it.
    shared: Option<Arc<Storage>>,
    pages: Arc<HostPages>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: GpuType> PinnedVec<T> {
    pub(crate) fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() as u64 <= HostPages::ALIGN) };
        let pages = HostPages::zeroed(element_bytes::<T>().saturating_mul(len as u64))?;
        Ok(Self { shared: gpu.device.pin(&pages), pages, len, element: PhantomData })
    }

    /// Whether the device reaches it directly, rather than through staging.
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }
}

impl<T: GpuType> Deref for PinnedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the pages are aligned and large enough for `len` elements, and began as zeros,
        // which is a valid `GpuType`. The device writes them only within a blocking call that
        // holds a mutable borrow of those very bytes, and that call waits for it on every path.
        unsafe { std::slice::from_raw_parts(self.pages.start().cast(), self.len) }
    }
}

impl<T: GpuType> DerefMut for PinnedVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and `self` is the only way to the pages on the host.
        unsafe { std::slice::from_raw_parts_mut(self.pages.start().cast(), self.len) }
    }
}

impl<T: GpuType> std::fmt::Debug for PinnedVec<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shared = self.is_shared();
        f.debug_struct("PinnedVec").field("len", &self.len).field("shared", &shared).finish()
    }
}

from_owner!([] PinnedVec<T>, it => it[..].into(), (&mut it[..]).into());
