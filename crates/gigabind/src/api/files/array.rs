//! Reads one array of an open file.

use std::path::Path;
use std::sync::Arc;

use super::blocks::{self, BlockSource};
use super::info::ArrayInfo;
use super::scratch::Scratch;
use super::source::{Contents, Source};
use super::transpose::reverse_axes;
use crate::api::slice::Slice;
use crate::base::{
    Error, FileArray, FileRange, GpuType, Origin, Result, bytes_of_mut, elements_of_mut, zeroed_vec,
};
use crate::exec::Bytes;

/// One array of an open file. Its elements come in the order of the file, and in the host's byte order.
///
/// Read the elements as their own type, or as `u8` to get the bytes of any type.
#[derive(Clone, Debug)]
pub struct Array {
    pub(super) info: ArrayInfo,
    /// What was opened.
    pub(super) source: Arc<Source>,
    /// The file, shard or member that has the elements, and where they start in that.
    pub(super) contents: Arc<dyn Contents>,
    pub(super) offset: u64,
}

impl Array {
    /// Its name, type and shape.
    pub fn info(&self) -> &ArrayInfo {
        &self.info
    }

    /// Its elements in C order, as a kernel's field or for whatever else takes a [`Slice`]. A job
    /// reads them chunk by chunk.
    ///
    /// An array that is stored in another order is refused, as a kernel would take its columns for
    /// rows. Convert it with [`in_c_order`](Self::in_c_order) first.
    pub fn as_slice<T: GpuType>(&self) -> Result<Slice<'_, T>> {
        let remedy = "is in Fortran order; convert it with `in_c_order`, or use `as_stored_slice`";
        match self.info.is_transposed() {
            true => Err(self.info.problem(remedy).at(&self.source.path)),
            false => self.as_stored_slice(),
        }
    }

    /// Like [`as_slice`](Self::as_slice), but in the order in which the file stores the elements,
    /// whichever that is.
    pub fn as_stored_slice<T: GpuType>(&self) -> Result<Slice<'_, T>> {
        self.check_view::<T>()?;
        Ok(Slice::new(Bytes::File(FileRange { file: self, offset: 0, len: self.info.bytes() })))
    }

    /// Fills `values` with the elements that start at index `first`.
    pub fn read<T: GpuType>(&self, first: u64, values: &mut [T]) -> Result<()> {
        self.check_view::<T>()?;
        let (bytes, unit) = (bytes_of_mut(values), self.info.dtype.unit());
        let start = first.saturating_mul(unit as u64);
        if start.saturating_add(bytes.len() as u64) > self.info.bytes()
            || !bytes.len().is_multiple_of(unit)
        {
            let reason =
                format!("has no {} bytes of whole elements from element {first} on", bytes.len());
            return Err(self.info.problem(reason).at(&self.source.path));
        }
        self.contents.read_at(self.offset + start, bytes)?;
        self.info.swap_if_needed(bytes);
        Ok(())
    }

    /// All its elements, in the order in which the file stores them.
    pub fn to_vec<T: GpuType>(&self) -> Result<Vec<T>> {
        self.check_view::<T>()?;
        let len = self.info.bytes() / size_of::<T>() as u64;
        let mut values = zeroed_vec(len.try_into().unwrap_or(usize::MAX))?;
        self.read(0, &mut values).map(|()| values)
    }

    /// Calls `work` for each block in turn, with the index of the block's first element. Another
    /// thread reads the next blocks meanwhile.
    pub fn for_each_block<T: GpuType, E: From<Error>>(
        &self,
        mut work: impl FnMut(u64, &[T]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_view::<T>()?;
        let work = |first, buffers: &mut [&mut [u8]]| work(first, elements_of_mut(buffers[0]));
        blocks::stream(&[self], None, |_| Ok(()), work)
    }

    /// The same array with its last axis the fastest, as from `np.ascontiguousarray`.
    ///
    /// If that changes the order of the elements, this call copies the whole array to a nameless
    /// temporary file in the folder `scratch`.
    pub fn in_c_order(&self, scratch: impl AsRef<Path>) -> Result<Self> {
        self.in_order(false, scratch.as_ref())
    }

    pub(super) fn in_order(&self, is_fortran: bool, scratch: &Path) -> Result<Self> {
        let info = ArrayInfo { is_fortran, ..self.info.clone() };
        if info.is_transposed() == self.info.is_transposed() {
            return Ok(Self { info, ..self.clone() });
        }
        let mut extents = Vec::from_iter(info.shape.iter().copied().filter(|extent| *extent > 1));
        if is_fortran {
            extents.reverse();
        }
        let copy = Scratch::create(scratch.to_owned(), info.bytes())?;
        let read = |offset, bytes: &mut [u8]| self.contents.read_at(self.offset + offset, bytes);
        reverse_axes(&extents, info.dtype.unit(), read, |offset, bytes| {
            copy.write_at(offset, bytes)
        })?;
        Ok(Self { info, source: Arc::clone(&self.source), contents: Arc::new(copy), offset: 0 })
    }

    pub(super) fn check_view<T: GpuType>(&self) -> Result<()> {
        self.info.check_view::<T>().map_err(|problem| problem.at(&self.source.path))
    }
}

impl BlockSource for Array {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn read_bytes(&self, first: u64, bytes: &mut [u8]) -> Result<()> {
        self.read(first, bytes)
    }
}

impl FileArray for Array {
    fn is_readable(&self) -> bool {
        true
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let unit = self.info.dtype.unit();
        let (first, lead) = (offset / unit as u64, (offset % unit as u64) as usize);
        if lead == 0 && bytes.len().is_multiple_of(unit) {
            return Self::read(self, first, bytes);
        }
        // A view as bytes can cut an element in two.
        let mut whole = zeroed_vec::<u8>((lead + bytes.len()).next_multiple_of(unit))?;
        Self::read(self, first, &mut whole)?;
        bytes.copy_from_slice(&whole[lead..][..bytes.len()]);
        Ok(())
    }

    fn write(&self, _: u64, _: Vec<u8>) -> Result<Vec<u8>> {
        Err(self.info.problem("is open only for reading").at(&self.source.path))
    }

    fn origin(&self) -> Option<Origin> {
        Some(self.source.clone())
    }

    fn scratch(&self, len: u64) -> Result<Box<dyn FileArray>> {
        Ok(Box::new(Scratch::create(std::env::temp_dir(), len)?))
    }
}
