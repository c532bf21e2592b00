//! Arrays whose length stays on the device.

use std::marker::PhantomData;

use gigabind_codegen::LIST_COUNT_BYTES;

use super::gpu::Gpu;
use super::slice::Slice;
use crate::backend::{List, Region};
use crate::base::{GpuType, Mode, Result, block_on, bytes_of, element_bytes, within};
use crate::exec::{Bytes, clear_region, copy_array, read_len, zeroed_storage};

/// Positions in a list are 32 bits wide on the device, and the sum of two must not wrap.
const MAX_CAPACITY: u64 = 1 << 31;

/// An array in device memory that kernels push onto, and whose length the host need not know.
///
/// In a field such as `#[gpu(append)] next: &mut GpuList<T>`, the list receives a kernel's pushes
/// in item order. Passed as a [`Slice`], it gives a job one item for each element. Neither kind of
/// job waits for the device, if its other arrays are on the device too.
///
/// Pushing past its capacity is an [`Error::Limit`](crate::Error::Limit) that gives the capacity needed.
///
/// ```
/// use gigabind::{Gpu, GpuBindings, GpuList, Slice};
///
/// #[derive(GpuBindings)]
/// #[gpu(wgsl = "fn kernel() { if n % 2 == 0 { halves_push(n / 2); } }")]
/// struct Halve<'a> {
///     n: Slice<'a, u32>,
///     #[gpu(append, out)]
///     halves: &'a mut GpuList<u32>,
/// }
///
/// let gpu = Gpu::new()?;
/// let (mut once, mut twice) = (gpu.list(4)?, gpu.list(4)?);
/// gpu.run(Halve { n: (&[4, 5, 6, 8]).into(), halves: &mut once })?;
/// gpu.run(Halve { n: (&once).into(), halves: &mut twice })?;
/// assert_eq!(twice.to_vec()?, [1, 2]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub struct GpuList<T> {
    gpu: Gpu,
    pub(super) inner: List,
    element: PhantomData<T>,
}

impl Gpu {
    /// A new, empty list on the device with space for `capacity` elements, which is at most 2³¹.
    pub fn list<T: GpuType>(&self, capacity: usize) -> Result<GpuList<T>> {
        block_on(self.list_async(capacity))
    }

    /// [`list`](Self::list), without blocking.
    pub async fn list_async<T: GpuType>(&self, capacity: usize) -> Result<GpuList<T>> {
        within(capacity as u64, MAX_CAPACITY, "a list's capacity", || "a list".to_owned())?;
        let (device, mode) = (&self.device, Mode::current());
        // A job that is sized on the device may load, though never use, what lies past the end.
        let elements = zeroed_storage(device, element_bytes::<T>(), capacity as u64, mode).await?;
        let count = zeroed_storage(device, LIST_COUNT_BYTES, 1, mode).await?;
        Ok(GpuList { gpu: self.clone(), inner: List { elements, count }, element: PhantomData })
    }
}

impl<T: GpuType> GpuList<T> {
    /// How many elements it has space for.
    pub fn capacity(&self) -> usize {
        (self.inner.elements.len() / element_bytes::<T>()) as usize
    }

    /// The device it lives on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Waits for the work queued so far, and returns the number of elements.
    pub fn len(&self) -> Result<usize> {
        block_on(self.len_async())
    }

    /// [`len`](Self::len), without blocking.
    pub async fn len_async(&self) -> Result<usize> {
        let len = read_len(&self.gpu.device, &self.inner, element_bytes::<T>(), Mode::current());
        Ok(len.await? as usize)
    }

    /// Waits as [`len`](Self::len) does, and tells whether it has no elements.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Its length as one element on the device, for a `scalar` field. This does not wait.
    pub fn count(&self) -> Slice<'_, u32> {
        Slice::new(Bytes::all(&self.inner.count)).on(&self.gpu).slice(..1)
    }

    /// Waits as [`len`](Self::len) does, and gives its elements as an ordinary array on the device.
    pub fn as_slice(&self) -> Result<Slice<'_, T>> {
        Ok(Slice::new(Bytes::all(&self.inner.elements)).on(&self.gpu).slice(..self.len()?))
    }

    /// Waits for the work queued so far, and reads the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        block_on(self.to_vec_async())
    }

    /// [`to_vec`](Self::to_vec), without blocking.
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        Slice::from(self).to_vec_async().await
    }

    /// Removes every element, and resets the error from any overflow. This is queued, and does not
    /// wait.
    pub fn clear(&mut self) -> Result<()> {
        block_on(self.clear_async())
    }

    /// [`clear`](Self::clear), without blocking.
    pub async fn clear_async(&mut self) -> Result<()> {
        let (device, count) = (&self.gpu.device, Region::all(self.inner.count.clone()));
        clear_region(device, count, device.deadline(Mode::current())).await
    }

    /// Waits as [`len`](Self::len) does, and adds `values` at the end.
    pub fn extend_from_slice(&mut self, values: &[T]) -> Result<()> {
        block_on(self.extend_from_slice_async(values))
    }

    /// [`extend_from_slice`](Self::extend_from_slice), without blocking.
    pub async fn extend_from_slice_async(&mut self, values: &[T]) -> Result<()> {
        let (device, size, start) =
            (&self.gpu.device, element_bytes::<T>(), self.len_async().await?);
        let end = start + values.len();
        within(end as u64, self.capacity() as u64, "capacity", || "a list".to_owned())?;
        let tail = Bytes::<&mut [u8]>::all(&self.inner.elements).part(start..end, size);
        copy_array(device, (Bytes::Host(bytes_of(values)), tail), size, Mode::current()).await?;
        let count = [end as u32; 2];
        let ends = (Bytes::Host(bytes_of(&count)), Bytes::all(&self.inner.count));
        copy_array(device, ends, 1, Mode::current()).await
    }
}

impl<'a, T: GpuType> From<&'a GpuList<T>> for Slice<'a, T> {
    fn from(list: &'a GpuList<T>) -> Self {
        Self::new(Bytes::List { list: &list.inner, is_whole: true }).on(&list.gpu)
    }
}

impl<T: GpuType> std::fmt::Debug for GpuList<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuList").field("capacity", &self.capacity()).finish_non_exhaustive()
    }
}
