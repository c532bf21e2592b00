//! Borrowed arrays that may lie on either side of the bus.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::gpu::Gpu;
use crate::base::{
    GpuType, Mode, Result, block_on, bytes_of, bytes_of_mut, element_bytes, zeroed_vec,
};
use crate::exec::{Bytes, copy_array, read_len};

/// Elements to read, in host or device memory or in a file.
///
/// It comes from `.into()` on a `&[T]`, `&Vec<T>`, `&GpuVec<T>`, `&GpuList<T>` or `&PinnedVec<T>`, or from
/// [`GpuVec::slice`](crate::GpuVec::slice).
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let on_device = gpu.upload(&[1, 2, 3])?;
/// let parts: [gigabind::Slice<u32>; 2] = [(&[1, 2]).into(), on_device.slice(1..)];
/// assert_eq!(parts.map(|part| (part.len(), part.is_on_device())), [(2, false), (2, true)]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) bytes: Bytes<'a, &'a [u8]>,
    /// Present if it lies on a device.
    gpu: Option<&'a Gpu>,
    element: PhantomData<&'a [T]>,
}

/// Elements to write, in host or device memory or in a file.
///
/// It comes from `.into()` on a `&mut [T]`, `&mut Vec<T>`, `&mut GpuVec<T>` or
/// `&mut PinnedVec<T>`, or from [`GpuVec::slice_mut`](crate::GpuVec::slice_mut).
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut on_device = gpu.upload(&[1, 2, 3, 4])?;
/// let (head, tail) = on_device.slice_mut(..).split_at_mut(2);
/// gpu.copy(head, tail)?;
/// assert_eq!(on_device.to_vec()?, [1, 2, 1, 2]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub struct SliceMut<'a, T> {
    pub(crate) bytes: Bytes<'a, &'a mut [u8]>,
    gpu: Option<&'a Gpu>,
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T: GpuType> Slice<'a, T> {
    pub(crate) fn new(bytes: Bytes<'a, &'a [u8]>) -> Self {
        Self { bytes, gpu: None, element: PhantomData }
    }

    pub(super) fn on(self, gpu: &'a Gpu) -> Self {
        Self { gpu: Some(gpu), ..self }
    }

    fn retyped<U>(self) -> Slice<'a, U> {
        Slice { bytes: self.bytes, gpu: self.gpu, element: PhantomData }
    }

    /// The number of elements. For a slice of a [`GpuList`](crate::GpuList), this is the list's
    /// capacity.
    pub fn len(&self) -> usize {
        (self.bytes.len() / element_bytes::<T>()) as usize
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it lies in a [`GpuVec`](crate::GpuVec) or a [`GpuList`](crate::GpuList).
    pub fn is_on_device(&self) -> bool {
        matches!(self.bytes, Bytes::Device { .. } | Bytes::List { .. })
    }

    /// Whether it lies in a file.
    pub fn is_in_file(&self) -> bool {
        self.bytes.file().is_some()
    }

    /// A subslice. If the range is out of bounds, the call that uses the subslice returns an error.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self { bytes: self.bytes.part(range, element_bytes::<T>()), ..self }
    }

    /// The same bits, as elements of another type. A type of another size fails the build.
    pub fn cast<U: GpuType>(self) -> Slice<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a cast keeps the size of an element") };
        self.retyped()
    }

    /// Views the same bytes as elements of `U`, of any size. Returns `None` if the bytes are not a
    /// whole number of `U`.
    ///
    /// A part of a device array must also start at a multiple of the size of `U`. The cast always
    /// succeeds if the size of `U` divides that of `T`, except that a list or an array of a chain
    /// cannot change its element size.
    ///
    /// ```
    /// let pairs = gigabind::Slice::from(&[[1, 2], [3, 4_u32]]);
    /// assert_eq!(pairs.try_cast::<u32>().map(|words| words.len()), Some(4));
    /// assert!(pairs.try_cast::<[u32; 3]>().is_none());
    /// ```
    pub fn try_cast<U: GpuType>(self) -> Option<Slice<'a, U>> {
        can_cast::<T, U>(&self.bytes).then(|| self.retyped())
    }

    /// Like [`try_cast`](Self::try_cast), but leaves any problem to the call that uses the slice.
    ///
    /// That call works on a copy if the slice is misaligned on the device. It returns an error in
    /// the other cases where `try_cast` gives `None`.
    pub fn reinterpret<U: GpuType>(self) -> Slice<'a, U> {
        Self { bytes: self.bytes.regrouped(element_bytes::<T>(), element_bytes::<U>()), ..self }
            .retyped()
    }

    /// Views every `N` elements as one array, with no copy. If the length is not a multiple of `N`,
    /// the call that uses the slice returns an error.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// let numbers = gpu.upload(&[1, 2, 3, 4, 5, 6_u32])?;
    /// let points = numbers.slice(..).as_arrays::<3>();
    /// assert_eq!(points.to_vec()?, [[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(points.slice(1..).as_flattened().to_vec()?, [4, 5, 6]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn as_arrays<const N: usize>(self) -> Slice<'a, [T; N]> {
        self.reinterpret()
    }

    /// Copies the elements into a `Vec`. For a slice on a device, this waits for the work queued so
    /// far.
    pub fn to_vec(self) -> Result<Vec<T>> {
        block_on(self.to_vec_async())
    }

    /// [`to_vec`](Self::to_vec), without blocking on a device.
    pub async fn to_vec_async(self) -> Result<Vec<T>> {
        let (size, mode) = (element_bytes::<T>(), Mode::current());
        let from = match (self.bytes, self.gpu) {
            (Bytes::List { list, is_whole: true }, Some(gpu)) => {
                let len = read_len(&gpu.device, list, size, mode).await?;
                Bytes::<&[u8]>::all(&list.elements).part(..len as usize, size)
            }
            (bytes, _) => bytes,
        };
        let mut values = zeroed_vec((from.len() / size) as usize)?;
        let to = bytes_of_mut(&mut values);
        match (from, self.gpu) {
            (_, Some(gpu)) => copy_array(&gpu.device, (from, Bytes::Host(to)), size, mode).await?,
            (Bytes::Host(bytes), _) => to.copy_from_slice(bytes),
            (Bytes::File(range), _) => range.file.read(range.offset, to)?,
            _ => return Err(from.refusal("to_vec", "self")),
        }
        Ok(values)
    }

    /// Returns an error if the slice is out of bounds, or on a device other than `gpu`.
    ///
    /// The error's message names `operation` and `field`. A function that runs several jobs can use
    /// this to reject its arguments before it writes anything.
    pub fn check(self, gpu: &Gpu, operation: &str, field: &str) -> Result<()> {
        self.bytes.check(&gpu.device, operation, field)
    }
}

impl<'a, T: GpuType> SliceMut<'a, T> {
    pub(crate) fn new(bytes: Bytes<'a, &'a mut [u8]>) -> Self {
        Self { bytes, gpu: None, element: PhantomData }
    }

    pub(super) fn on(self, gpu: &'a Gpu) -> Self {
        Self { gpu: Some(gpu), ..self }
    }

    fn retyped<U>(self) -> SliceMut<'a, U> {
        SliceMut { bytes: self.bytes, gpu: self.gpu, element: PhantomData }
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same elements, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice { gpu: self.gpu, ..Slice::new(self.bytes.to_read()) }
    }

    /// Reborrows the slice, so that it can be passed to a call and used again afterwards.
    pub fn reborrow(&mut self) -> SliceMut<'_, T> {
        SliceMut { gpu: self.gpu, ..SliceMut::new(self.bytes.reborrow()) }
    }

    /// A subslice. If the range is out of bounds, the call that uses the subslice returns an error.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Self {
        Self { bytes: self.bytes.part(range, element_bytes::<T>()), ..self }
    }

    /// The same bits, as elements of another type. A type of another size fails the build.
    pub fn cast<U: GpuType>(self) -> SliceMut<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a cast keeps the size of an element") };
        self.retyped()
    }

    /// See [`Slice::try_cast`].
    pub fn try_cast<U: GpuType>(self) -> Option<SliceMut<'a, U>> {
        can_cast::<T, U>(&self.bytes).then(|| self.retyped())
    }

    /// See [`Slice::reinterpret`].
    pub fn reinterpret<U: GpuType>(self) -> SliceMut<'a, U> {
        Self { bytes: self.bytes.regrouped(element_bytes::<T>(), element_bytes::<U>()), ..self }
            .retyped()
    }

    /// See [`Slice::as_arrays`].
    pub fn as_arrays<const N: usize>(self) -> SliceMut<'a, [T; N]> {
        self.reinterpret()
    }

    /// The elements before `mid`, and the rest. If `mid` is past the end, using either is an error.
    pub fn split_at_mut(self, mid: usize) -> (Self, Self) {
        let len = self.len();
        let twin = match self.bytes {
            Bytes::Host(bytes) if mid <= len => {
                let (head, tail) = bytes.split_at_mut(mid * size_of::<T>());
                return (Self::new(Bytes::Host(head)), Self::new(Bytes::Host(tail)));
            }
            Bytes::Host(_) => Bytes::OutOfRange { start: 0, end: mid as u64, len: len as u64 },
            ref other => other.with_host(|_| Default::default()),
        };
        (Self { bytes: twin, ..self }.slice_mut(..mid), self.slice_mut(mid..))
    }
}

impl<'a, T: GpuType, const N: usize> Slice<'a, [T; N]> {
    /// Views the arrays as one flat slice, with no copy. It undoes [`as_arrays`](Slice::as_arrays).
    pub fn as_flattened(self) -> Slice<'a, T> {
        self.reinterpret()
    }
}

impl<'a, T: GpuType, const N: usize> SliceMut<'a, [T; N]> {
    /// See [`Slice::as_flattened`].
    pub fn as_flattened(self) -> SliceMut<'a, T> {
        self.reinterpret()
    }
}

fn can_cast<T: GpuType, U: GpuType>(bytes: &Bytes<impl AsRef<[u8]>>) -> bool {
    size_of::<T>() == size_of::<U>() || bytes.holds_elements_of(element_bytes::<U>())
}

impl<T: GpuType> Default for Slice<'_, T> {
    fn default() -> Self {
        Self::new(Bytes::Host(&[]))
    }
}

impl<T: GpuType> Default for SliceMut<'_, T> {
    fn default() -> Self {
        Self::new(Bytes::Host(&mut []))
    }
}

impl<'a, T: GpuType> From<&'a [T]> for Slice<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self::new(Bytes::Host(bytes_of(values)))
    }
}

impl<'a, T: GpuType> From<&'a mut [T]> for SliceMut<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        Self::new(Bytes::Host(bytes_of_mut(values)))
    }
}

impl<'a, T: GpuType> From<&'a mut [T]> for Slice<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        Self::from(&*values)
    }
}

impl<'a, T: GpuType> From<SliceMut<'a, T>> for Slice<'a, T> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        Self { gpu: slice.gpu, ..Self::new(slice.bytes.map(|bytes| &*bytes)) }
    }
}

macro_rules! from_owner {
    ([$($extra:tt)*] $owner:ty, $it:ident => $read:expr, $write:expr) => {
        impl<'a, T: GpuType, $($extra)*> From<&'a $owner> for Slice<'a, T> {
            fn from($it: &'a $owner) -> Self {
                $read
            }
        }
        impl<'a, T: GpuType, $($extra)*> From<&'a mut $owner> for Slice<'a, T> {
            fn from($it: &'a mut $owner) -> Self {
                Self::from(&*$it)
            }
        }
        impl<'a, T: GpuType, $($extra)*> From<&'a mut $owner> for SliceMut<'a, T> {
            fn from($it: &'a mut $owner) -> Self {
                $write
            }
        }
    };
}
pub(super) use from_owner;

from_owner!([] Vec<T>, it => it[..].into(), (&mut it[..]).into());
from_owner!([const N: usize] [T; N], it => it[..].into(), (&mut it[..]).into());
from_owner!([] SliceMut<'_, T>, it => it.as_slice(), it.reborrow());

impl<'a, T: GpuType> From<&'a Slice<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a Slice<'_, T>) -> Self {
        *slice
    }
}

impl<T: GpuType> std::fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let on_device = self.is_on_device();
        f.debug_struct("Slice").field("len", &self.len()).field("on_device", &on_device).finish()
    }
}

impl<T: GpuType> std::fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("SliceMut").field(&self.as_slice()).finish()
    }
}
