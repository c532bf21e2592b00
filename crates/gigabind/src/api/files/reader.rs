//! Opens a file, and checks its header against its size.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::array::Array;
use super::dtype::DType;
use super::header::Header;
use super::info::ArrayInfo;
use super::source::Source;
use super::{archive, npy, safetensors, shards};
use crate::base::{FileProblem, Format, Result};

/// An open file of arrays, whose size agrees with its header. It may be a checkpoint of several files.
///
/// A read fails if the file has been written since it was opened, as far as its size and times show.
#[derive(Debug)]
pub struct ArrayFile {
    header: Header,
    arrays: Vec<Array>,
    /// Where each name is among those.
    positions: HashMap<String, usize>,
    source: Arc<Source>,
}

impl ArrayFile {
    /// Opens a `.npy`, `.npz` or `.safetensors` file, which is told by its content and not by its name.
    ///
    /// A checkpoint is opened by its folder, or by its index, such as `model.safetensors.index.json`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() || shards::is_index(path) {
            return shards::open(path);
        }
        Self::open_with(path, |source| match archive::is_start(&source.first_bytes(4)?) {
            true => archive::open(source),
            false => Self::contiguous(read_header(&source)?, source),
        })
    }

    /// Opens a file as one array of little-endian elements, whatever it holds.
    pub fn open_raw(path: impl AsRef<Path>, dtype: DType) -> Result<Self> {
        Self::open_with(path.as_ref(), |source| {
            let (bytes, size) = (source.len(), dtype.unit() as u64);
            if dtype.element().is_none() {
                return Err(FileProblem::UnsupportedType { name: dtype.to_string() });
            } else if !bytes.is_multiple_of(size) {
                return Err(FileProblem::RawSize { bytes, size });
            }
            let array = ArrayInfo::new(ArrayInfo::NAMELESS, dtype, &[bytes / size]);
            Self::contiguous(Header::new(Format::Raw, vec![array]), source)
        })
    }

    fn open_with(
        path: &Path,
        open: impl FnOnce(Arc<Source>) -> Result<Self, FileProblem>,
    ) -> Result<Self> {
        Source::open(path).map(Arc::new).and_then(open).map_err(|problem| problem.at(path))
    }

    /// A file in which the arrays follow the header, one behind the other.
    pub(super) fn contiguous(header: Header, source: Arc<Source>) -> Result<Self, FileProblem> {
        let (mut end, mut arrays) =
            (header.original.as_ref().map_or(0, Vec::len) as u64, Vec::new());
        for info in &header.arrays {
            let (source, contents) = (Arc::clone(&source), Arc::clone(&source));
            arrays.push(Array { info: info.clone(), source, contents, offset: end });
            end = end.saturating_add(info.bytes());
        }
        let (found, mut next) = (source.len(), [0; npy::MAGIC.len()]);
        if end > found {
            Err(FileProblem::Truncated { needed: end, found })
        } else if end == found {
            Ok(Self::new(header, arrays, source))
        } else if source.fill(end, &mut next).is_ok() && next == npy::MAGIC {
            Err(FileProblem::SeveralArrays)
        } else {
            Err(FileProblem::Surplus { needed: end, found })
        }
    }

    pub(super) fn new(header: Header, arrays: Vec<Array>, source: Arc<Source>) -> Self {
        let positions = arrays.iter().map(|it| it.info.name.clone()).zip(0..).collect();
        Self { header, arrays, positions, source }
    }

    /// What it holds. An [`ArrayWriter`](super::ArrayWriter) takes this to make a file like it.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Its arrays, in the order of the header.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// The array of this name.
    pub fn array(&self, name: &str) -> Option<&Array> {
        self.positions.get(name).map(|position| &self.arrays[*position])
    }

    /// Fails if the file has been written since it was opened, or another has taken its place.
    pub fn check_unchanged(&self) -> Result<()> {
        self.source.check_unchanged()
    }

    /// Whether what is written to `path` replaces this file, or all of this checkpoint.
    pub fn is_at(&self, path: impl AsRef<Path>) -> bool {
        self.source.is_at(path.as_ref())
    }

    /// Whether a file that is written to `path` replaces one of this checkpoint's shards.
    pub fn has_shard_at(&self, path: impl AsRef<Path>) -> bool {
        self.source.shards().any(|shard| shard.is_at(path.as_ref()))
    }
}

/// The header of a `.npy` or `.safetensors` file.
pub(super) fn read_header(source: &Source) -> Result<Header, FileProblem> {
    const FOREIGN: [(&[u8], &str); 4] = [
        (b"PK\x03\x04", "a zip archive, as PyTorch's files are"),
        (b"version https://git-lfs", "a Git LFS pointer"),
        (b"\x89HDF\r\n", "an HDF5 file"),
        (b"GGUF", "a GGUF file"),
    ];
    let start = &source.first_bytes(256)?;
    let (bytes, header);
    if start.starts_with(npy::MAGIC) {
        bytes = source.first_bytes(npy::header_len(start, source.len())?)?;
        header = Header::new(Format::Npy, vec![npy::decode(&bytes)?]);
    } else if safetensors::is_start(start) {
        bytes = source.first_bytes(safetensors::header_len(start, source.len())?)?;
        header = safetensors::decode(&bytes)?;
    } else {
        let foreign = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic));
        return Err(
            foreign.map_or(FileProblem::Unrecognised, |(_, kind)| FileProblem::Foreign { kind })
        );
    }
    Ok(Header { original: Some(bytes), ..header })
}
