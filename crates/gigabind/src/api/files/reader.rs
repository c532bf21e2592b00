//! An open file of arrays, in any format.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::array::Array;
use super::dtype::DType;
use super::header::Header;
use super::info::ArrayInfo;
use super::single::{Opened, contiguous, read_header};
use super::source::Source;
use super::{archive, shards};
use crate::base::{FileProblem, Format, Result};

/// An open file of arrays, or a checkpoint of several files. Opening it checks its size against its
/// header.
///
/// A read fails if the file's size or timestamps show that it has been written since it was opened.
#[derive(Debug)]
pub struct ArrayFile {
    header: Header,
    arrays: Vec<Array>,
    /// Where each name is among those.
    positions: HashMap<String, usize>,
    source: Arc<Source>,
}

impl ArrayFile {
    /// Opens a `.npy`, `.npz` or `.safetensors` file. The format is detected from the content, not
    /// the name.
    ///
    /// A checkpoint is opened by its folder, or by its index, such as `model.safetensors.index.json`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() || shards::names::is_index(path) {
            return shards::reader::open(path).map(Self::new);
        }
        Self::open_with(path, |source| match archive::reader::is_start(&source.first_bytes(4)?) {
            true => archive::reader::open(source),
            false => contiguous(read_header(&source)?, source),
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
            contiguous(Header::new(Format::Raw, vec![array]), source)
        })
    }

    fn open_with(
        path: &Path,
        open: impl FnOnce(Arc<Source>) -> Result<Opened, FileProblem>,
    ) -> Result<Self> {
        Source::open(path)
            .map(Arc::new)
            .and_then(open)
            .map(Self::new)
            .map_err(|problem| problem.at(path))
    }

    fn new(Opened { header, arrays, source }: Opened) -> Self {
        let positions = arrays.iter().map(|it| it.info.name.clone()).zip(0..).collect();
        Self { header, arrays, positions, source }
    }

    /// The file's header. Pass a clone to an [`ArrayWriter`](super::ArrayWriter) to write a file
    /// with the same arrays.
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
