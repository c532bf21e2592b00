//! Borrowed arrays that may lie on either side of the bus.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::gpu::Gpu;
use crate::base::{GpuType, Result, bytes_of, bytes_of_mut, element_bytes};
use crate::exec::Bytes;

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
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T: GpuType> Slice<'a, T> {
    pub(crate) fn new(bytes: Bytes<'a, &'a [u8]>) -> Self {
        Self { bytes, element: PhantomData }
    }

    /// How many elements it has. For a [`GpuList`](crate::GpuList), how many it may have.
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

    /// A part of it. A range that is out of bounds is an error in the call that uses the part.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(self.bytes.part(range, element_bytes::<T>()))
    }

    /// The same bits, as elements of another type. A type of another size fails the build.
    pub fn cast<U: GpuType>(self) -> Slice<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a cast keeps the size of an element") };
        Slice::new(self.bytes)
    }

    /// The same bytes as elements of any size, if they are a whole number of those.
    ///
    /// It always works if the size of `U` divides that of `T`, except on a list or an array of a chain. A part
    /// of a device array must also start at a multiple of the new size.
    ///
    /// ```
    /// let pairs = gigabind::Slice::from(&[[1, 2], [3, 4_u32]]);
    /// assert_eq!(pairs.try_cast::<u32>().map(|words| words.len()), Some(4));
    /// assert!(pairs.try_cast::<[u32; 3]>().is_none());
    /// ```
    pub fn try_cast<U: GpuType>(self) -> Option<Slice<'a, U>> {
        can_cast::<T, U>(&self.bytes).then(|| Slice::new(self.bytes))
    }

    /// Gives the error that `gpu` would give for it as `field` of `operation`, if it is out of bounds
    /// or on another device. A function of several jobs can so refuse before it writes.
    pub fn check(self, gpu: &Gpu, operation: &str, field: &str) -> Result<()> {
        self.bytes.check(&gpu.device, operation, field)
    }
}

impl<'a, T: GpuType> SliceMut<'a, T> {
    pub(crate) fn new(bytes: Bytes<'a, &'a mut [u8]>) -> Self {
        Self { bytes, element: PhantomData }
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
        Slice::new(self.bytes.to_read())
    }

    /// The same elements for a shorter time, so that this slice can be used again.
    pub fn reborrow(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.bytes.reborrow())
    }

    /// A part of it. A range that is out of bounds is an error in the call that uses the part.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(self.bytes.part(range, element_bytes::<T>()))
    }

    /// The same bits, as elements of another type. A type of another size fails the build.
    pub fn cast<U: GpuType>(self) -> SliceMut<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>(), "a cast keeps the size of an element") };
        SliceMut::new(self.bytes)
    }

    /// See [`Slice::try_cast`].
    pub fn try_cast<U: GpuType>(self) -> Option<SliceMut<'a, U>> {
        can_cast::<T, U>(&self.bytes).then(|| SliceMut::new(self.bytes))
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
        (Self::new(twin).slice_mut(..mid), self.slice_mut(mid..))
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
        Self::new(slice.bytes.map(|bytes| &*bytes))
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
