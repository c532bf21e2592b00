//! Opens a file, checks its header against its size, and reads its arrays.

use std::path::Path;
use std::sync::Arc;

use super::blocks::{self, BlockSource};
use super::dtype::DType;
use super::header::{ArrayInfo, Header};
use super::scratch::Scratch;
use super::source::Source;
use super::{npy, safetensors};
use crate::api::slice::Slice;
use crate::base::{
    Error, FileArray, FileProblem, FileRange, Format, GpuType, Origin, Result, bytes_of_mut,
    elements_of_mut, zeroed_vec,
};
use crate::exec::Bytes;

/// An open file of arrays, whose size agrees with its header.
///
/// A read fails if the file has been written since it was opened, as far as its size and times show.
#[derive(Debug)]
pub struct ArrayFile {
    header: Header,
    arrays: Vec<Array>,
    source: Arc<Source>,
}

/// One array of an open file. Its elements come in the order of the file, and in the host's byte order.
///
/// They are read as their own type, or as `u8`, which gives the bytes of any type.
#[derive(Clone, Debug)]
pub struct Array {
    info: ArrayInfo,
    pub(super) source: Arc<Source>,
    offset: u64,
}

impl ArrayFile {
    /// Opens a `.npy` or `.safetensors` file, which is told by its content and not by its name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_header(path.as_ref(), Source::read_header)
    }

    /// Opens a file as one array of little-endian elements, whatever it holds.
    pub fn open_raw(path: impl AsRef<Path>, dtype: DType) -> Result<Self> {
        Self::with_header(path.as_ref(), |source| {
            let (bytes, size) = (source.len(), dtype.unit() as u64);
            if dtype.element().is_none() {
                return Err(FileProblem::UnsupportedType { name: dtype.to_string() });
            } else if !bytes.is_multiple_of(size) {
                return Err(FileProblem::RawSize { bytes, size });
            }
            let array = ArrayInfo::new(ArrayInfo::NAMELESS, dtype, &[bytes / size]);
            Ok(Header::new(Format::Raw, vec![array]))
        })
    }

    fn with_header(
        path: &Path,
        read: impl FnOnce(&Source) -> Result<Header, FileProblem>,
    ) -> Result<Self> {
        let open = || {
            let source = Arc::new(Source::open(path)?);
            let header = read(&source)?;
            let mut end = header.original.as_ref().map_or(0, Vec::len) as u64;
            let mut arrays = Vec::new();
            for info in &header.arrays {
                arrays.push(Array { info: info.clone(), source: Arc::clone(&source), offset: end });
                end = end.saturating_add(info.bytes());
            }
            source.require(end)?;
            if source.len() > end {
                return Err(FileProblem::Surplus { needed: end, found: source.len() });
            }
            Ok(Self { header, arrays, source })
        };
        open().map_err(|problem| problem.at(path))
    }

    /// What it holds. An [`ArrayWriter`](super::ArrayWriter) takes this to make a file like it.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its arrays, in the order of the header.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// Fails if the file has been written since it was opened, or another has taken its place.
    pub fn check_unchanged(&self) -> Result<()> {
        self.source.check_unchanged().map_err(|problem| problem.at(&self.source.path))
    }

    /// Whether a file that is written to `path` replaces this one.
    pub fn is_at(&self, path: impl AsRef<Path>) -> bool {
        self.source.is_at(path.as_ref())
    }

    /// The array of this name.
    pub fn array(&self, name: &str) -> Option<&Array> {
        self.arrays.iter().find(|array| array.info.name == name)
    }
}

impl Array {
    /// Its name, type and shape.
    pub fn info(&self) -> &ArrayInfo {
        &self.info
    }

    /// Its elements as a kernel's field, or for whatever else takes a [`Slice`]. A job reads them chunk by chunk.
    pub fn as_slice<T: GpuType>(&self) -> Result<Slice<'_, T>> {
        self.check_view::<T>()?;
        Ok(Slice::new(Bytes::File(FileRange { file: self, offset: 0, len: self.info.bytes() })))
    }

    /// Fills `values` with the elements from number `first` on.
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
        self.source
            .read_at(self.offset + start, bytes)
            .map_err(|problem| problem.at(&self.source.path))?;
        blocks::swap_if_needed(&self.info, bytes);
        Ok(())
    }

    /// All its elements.
    pub fn to_vec<T: GpuType>(&self) -> Result<Vec<T>> {
        self.check_view::<T>()?;
        let len = self.info.bytes() / size_of::<T>() as u64;
        let mut values = zeroed_vec(len.try_into().unwrap_or(usize::MAX))?;
        self.read(0, &mut values).map(|()| values)
    }

    /// Calls `work` with each block in turn, and the number of its first element. The next blocks are
    /// read meanwhile.
    pub fn for_each_block<T: GpuType, E: From<Error>>(
        &self,
        mut work: impl FnMut(u64, &[T]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_view::<T>()?;
        let work = |first, buffers: &mut [&mut [u8]]| work(first, elements_of_mut(buffers[0]));
        blocks::stream(&[self], None, |_| Ok(()), work)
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
        Scratch::create(std::env::temp_dir(), len)
    }
}

impl Source {
    fn require(&self, needed: u64) -> Result<(), FileProblem> {
        if needed > self.len() {
            Err(FileProblem::Truncated { needed, found: self.len() })
        } else {
            Ok(())
        }
    }

    fn first_bytes(&self, len: u64) -> Result<Vec<u8>, FileProblem> {
        let mut bytes = vec![0; len as usize];
        self.read_at(0, &mut bytes).map(|()| bytes)
    }

    fn read_header(&self) -> Result<Header, FileProblem> {
        /// The bound that safetensors sets.
        const MOST_HEADER_BYTES: u64 = 100_000_000;
        const FOREIGN: [(&[u8], &str); 4] = [
            (b"PK\x03\x04", "a zip archive, as .npz and PyTorch's files are"),
            (b"version https://git-lfs", "a Git LFS pointer"),
            (b"\x89HDF\r\n", "an HDF5 file"),
            (b"GGUF", "a GGUF file"),
        ];
        let start = &self.first_bytes(self.len().min(256))?;
        let (format, [first, end]) = if start.starts_with(npy::MAGIC) {
            (Format::Npy, npy::extent(start)?)
        } else if safetensors::is_start(start) {
            (Format::Safetensors, safetensors::extent(start))
        } else {
            let foreign = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic));
            return Err(foreign
                .map_or(FileProblem::Unrecognised, |(_, kind)| FileProblem::Foreign { kind }));
        };
        self.require(end)?;
        if end > MOST_HEADER_BYTES {
            let reason = format!("it claims {end} bytes, and may have {MOST_HEADER_BYTES}");
            return Err(FileProblem::header(format, reason));
        }
        let bytes = self.first_bytes(end)?;
        let decode = if format == Format::Npy { npy::decode } else { safetensors::decode };
        let header = decode(&bytes[first as usize..])?;
        Ok(Header { original: Some(bytes), ..header })
    }
}
