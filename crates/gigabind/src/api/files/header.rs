//! What a file holds, apart from the elements.

use super::dtype::DType;
use crate::base::{FileProblem, Format, GpuType, Result};

/// What is known of an array without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// A tensor's name, which may hold any character. Other formats have none, and give `data`.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Its extent along each axis. With no axes it has one element.
    pub shape: Vec<u64>,
    /// Whether the first axis is the fastest, rather than the last.
    pub is_fortran: bool,
    /// Whether the file has it big-endian. Reading and writing convert.
    pub is_big_endian: bool,
}

impl ArrayInfo {
    pub(super) const NAMELESS: &str = "data";

    /// A little-endian array whose last axis is the fastest.
    pub fn new(name: &str, dtype: DType, shape: &[u64]) -> Self {
        let (name, shape) = (name.to_owned(), shape.to_vec());
        Self { name, dtype, shape, is_fortran: false, is_big_endian: false }
    }

    /// How many elements it has. It saturates.
    pub fn len(&self) -> u64 {
        self.shape.iter().fold(1, |len, extent| len.saturating_mul(*extent))
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many bytes it takes. It saturates.
    pub fn bytes(&self) -> u64 {
        (u128::from(self.len()) * u128::from(self.dtype.bits()) / 8).try_into().unwrap_or(u64::MAX)
    }

    /// Whether its elements lie in another order than if the last axis were the fastest.
    pub fn is_transposed(&self) -> bool {
        self.is_fortran
            && !self.is_empty()
            && self.shape.iter().filter(|extent| **extent > 1).count() > 1
    }

    pub(super) fn problem(&self, reason: impl ToString) -> FileProblem {
        FileProblem::Array { name: self.name.clone(), reason: reason.to_string() }
    }

    /// Its length in the units that it is read and written in.
    pub(super) fn units(&self) -> u64 {
        self.bytes() / self.dtype.unit() as u64
    }

    pub(super) fn check_view<T: GpuType>(&self) -> Result<(), FileProblem> {
        let reason = || format!("holds {}, and not {}", self.dtype, std::any::type_name::<T>());
        if self.dtype.is_viewed_as::<T>() { Ok(()) } else { Err(self.problem(reason())) }
    }

    pub(super) fn needs_swapping(&self) -> bool {
        self.is_big_endian != cfg!(target_endian = "big")
    }
}

/// A file's format, its arrays in the order of their elements, and its metadata.
///
/// One that was read and not changed is written back byte for byte.
#[derive(Clone, Debug)]
pub struct Header {
    pub(super) format: Format,
    pub(super) arrays: Vec<ArrayInfo>,
    /// The JSON of a `.safetensors` file's metadata, as the file has it.
    pub(super) metadata: Option<String>,
    pub(super) original: Option<Vec<u8>>,
}

impl Header {
    /// The header of a new file. What the format cannot hold is refused by the writer.
    pub fn new(format: Format, arrays: Vec<ArrayInfo>) -> Self {
        Self { format, arrays, metadata: None, original: None }
    }

    /// The kind of file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its arrays.
    pub fn arrays(&self) -> &[ArrayInfo] {
        &self.arrays
    }

    /// The metadata of a `.safetensors` file, as the JSON that the file has.
    pub fn metadata(&self) -> Option<&str> {
        self.metadata.as_deref()
    }

    /// The same arrays with other types. If any changes, the widest types move to the front, which
    /// keeps every array aligned.
    #[must_use]
    pub fn with_dtypes(mut self, mut dtype_of: impl FnMut(&ArrayInfo) -> DType) -> Self {
        let mut has_changed = false;
        for array in &mut self.arrays {
            let dtype = dtype_of(array);
            has_changed |= std::mem::replace(&mut array.dtype, dtype) != dtype;
        }
        if has_changed {
            self.arrays.sort_by_key(|array| std::cmp::Reverse(array.dtype.bits()));
            self.original = None;
        }
        self
    }

    /// The same arrays in another format. Only `.safetensors` keeps names and metadata.
    #[must_use]
    pub fn with_format(mut self, format: Format) -> Self {
        if format != self.format {
            self.arrays.iter_mut().for_each(|array| array.is_big_endian = false);
            (self.format, self.original) = (format, None);
        }
        self
    }
}
