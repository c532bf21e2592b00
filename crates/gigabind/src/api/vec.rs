//! Arrays that stay on the device.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::gpu::Gpu;
use super::slice::{Slice, SliceMut, from_owner};
use crate::backend::{Lifetime, Storage};
use crate::base::{GpuType, Result, block_on, element_bytes};
use crate::exec::Bytes;

/// An array in device memory, of any length. It never spills to the host.
///
/// A call that runs a kernel on device arrays may return once the kernel is queued. Every later
/// call sees the kernel's effect.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// let mut values = gpu.upload(&[1, 2, 3, 4_u32])?;
/// gpu.fill(values.slice_mut(1..3), 0)?;
/// assert_eq!(values.to_vec()?, [1, 0, 0, 4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub struct GpuVec<T> {
    gpu: Gpu,
    storage: Arc<Storage>,
    element: PhantomData<T>,
}

impl<T: GpuType> GpuVec<T> {
    pub(super) fn new(gpu: &Gpu, storage: Arc<Storage>) -> Self {
        Self { gpu: gpu.clone(), storage, element: PhantomData }
    }

    /// A vector that holds whatever its buffers last did.
    pub(crate) fn unwritten(gpu: &Gpu, len: usize) -> Result<Self> {
        let size = element_bytes::<T>();
        let storage = Storage::allocate(&gpu.device.memory, size, len as u64, Lifetime::Resident)?;
        Ok(Self::new(gpu, storage))
    }

    /// Wraps all of `buffer` as an array, with no copy. It does not count towards the memory
    /// budget.
    ///
    /// The buffer must come from [`Gpu::device`], with the usages `STORAGE`, `COPY_SRC` and
    /// `COPY_DST`, and must be neither mapped nor destroyed while the vector is in use.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// let buffer = gpu.upload(&[1, 2, 3, 4_u32])?.buffer()?;
    /// let pairs = gigabind::GpuVec::<[u32; 2]>::from_buffer(&gpu, buffer)?;
    /// assert_eq!(pairs.to_vec()?, [[1, 2], [3, 4]]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn from_buffer(gpu: &Gpu, buffer: wgpu::Buffer) -> Result<Self> {
        let storage = Storage::adopt(&gpu.device.memory, buffer, element_bytes::<T>())?;
        Ok(Self::new(gpu, storage))
    }

    /// The wgpu buffer that holds the elements, from offset 0. It may be a few bytes longer than
    /// the array.
    ///
    /// The buffer can be used as storage, for vertices, indices and indirect arguments, and in
    /// copies.
    ///
    /// This submits all queued work, so that whatever the caller submits next sees its effect.
    /// A vector that is larger than one binding has no single buffer, and gives an error.
    pub fn buffer(&self) -> Result<wgpu::Buffer> {
        let buffer = self.storage.export(&self.gpu.device.memory)?;
        self.gpu.flush().map(|()| buffer)
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        (self.storage.len() / element_bytes::<T>()) as usize
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device it lives on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// A subslice to read. If the range is out of bounds, the call that uses it returns an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        Slice::new(Bytes::all(&self.storage)).on(&self.gpu).slice(range)
    }

    /// A subslice to write. If the range is out of bounds, the call that uses it returns an error.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut::new(Bytes::all(&self.storage)).on(&self.gpu).slice_mut(range)
    }

    /// The elements before `mid`, and the rest. Both can go to one kernel.
    pub fn split_at_mut(&mut self, mid: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
        self.slice_mut(..).split_at_mut(mid)
    }

    /// Waits for the work queued so far, and reads the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        block_on(self.to_vec_async())
    }

    /// [`to_vec`](Self::to_vec), without blocking.
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        self.slice(..).to_vec_async().await
    }
}

impl<T: GpuType> std::fmt::Debug for GpuVec<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuVec").field("len", &self.len()).finish_non_exhaustive()
    }
}

from_owner!([] GpuVec<T>, it => it.slice(..), it.slice_mut(..));
