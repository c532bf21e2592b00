//! What a file holds, apart from the elements.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::dtype::DType;
use super::info::ArrayInfo;
use super::shards::checkpoint::{Checkpoint, Shard};
use crate::base::Format;

/// Where the Hugging Face Hub's own library starts another shard.
const SHARD_BYTES: u64 = 5_000_000_000;

/// A file's format, its arrays in the order of their elements, and its metadata.
///
/// A header that was read and not changed is written back byte for byte, except in an `.npz`
/// archive.
#[derive(Clone, Debug)]
pub struct Header {
    pub(super) format: Format,
    pub(super) arrays: Vec<ArrayInfo>,
    /// The JSON of a `.safetensors` file's metadata, as the file has it.
    pub(super) metadata: Option<String>,
    /// The bytes before the elements, while those hold.
    pub(super) original: Option<Vec<u8>>,
    pub(super) is_compressed: bool,
    /// Each takes the next few of the arrays.
    pub(super) shards: Vec<Shard>,
    /// The folder that those were read from.
    pub(super) checkpoint: Option<Arc<Checkpoint>>,
}

impl Header {
    /// The header of a new file. If the format cannot hold these arrays, creating the writer fails.
    pub fn new(format: Format, arrays: Vec<ArrayInfo>) -> Self {
        let header = Self {
            format,
            arrays,
            metadata: None,
            original: None,
            is_compressed: false,
            shards: Vec::new(),
            checkpoint: None,
        };
        if format == Format::Sharded { header.with_shard_bytes(SHARD_BYTES) } else { header }
    }

    /// The kind of file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its arrays.
    pub fn arrays(&self) -> &[ArrayInfo] {
        &self.arrays
    }

    /// The metadata of a `.safetensors` file or of the first shard, as the JSON that the file has.
    pub fn metadata(&self) -> Option<&str> {
        self.metadata.as_deref()
    }

    /// Whether it has all the metadata that `other` has, in any shard or in an index.
    pub fn has_metadata_of(&self, other: &Self) -> bool {
        let all = |it: &Self| {
            let texts =
                it.shards.iter().map(|shard| &shard.metadata).chain([&it.metadata]).flatten();
            let values = texts.filter_map(|text| serde_json::from_str::<Value>(text).ok());
            let values =
                values.chain(it.checkpoint.as_ref().and_then(|checkpoint| checkpoint.metadata()));
            HashSet::<Value>::from_iter(values)
        };
        all(self).is_superset(&all(other))
    }

    /// Whether it is an archive with compressed members.
    pub fn is_compressed(&self) -> bool {
        self.is_compressed && self.format == Format::Npz
    }

    /// The name of each shard of a checkpoint, with its arrays.
    pub fn shards(&self) -> impl Iterator<Item = (&str, &[ArrayInfo])> {
        self.shards.iter().map(|shard| (&*shard.name, &self.arrays[shard.arrays.clone()]))
    }

    /// Gives each array the type that `dtype_of` returns for it.
    ///
    /// If a type changes in a `.safetensors` file or a shard, its arrays are reordered with the
    /// widest types first, which keeps every array aligned.
    #[must_use]
    pub fn with_dtypes(mut self, mut dtype_of: impl FnMut(&ArrayInfo) -> DType) -> Self {
        let mut retype = |array: &mut ArrayInfo| {
            let dtype = dtype_of(array);
            let has_changed = std::mem::replace(&mut array.dtype, dtype) != dtype;
            array.members.retain(|_| !has_changed);
            has_changed
        };
        let changed = Vec::from_iter(self.arrays.iter_mut().map(&mut retype));
        if changed.contains(&true) {
            self.original = None;
            if self.format == Format::Safetensors {
                put_widest_first(&mut self.arrays);
            }
        }
        for shard in self.shards.iter_mut().filter(|it| changed[it.arrays.clone()].contains(&true))
        {
            shard.original = None;
            put_widest_first(&mut self.arrays[shard.arrays.clone()]);
        }
        self
    }

    /// The same arrays in another format. Only `.safetensors` files and shards keep metadata.
    ///
    /// If tensors would be misaligned in the new format, they are reordered with the widest types
    /// first.
    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        if format == self.format {
            return self;
        }
        let Self { mut arrays, metadata, .. } = self;
        arrays.iter_mut().for_each(make_little_endian);
        if format == Format::Safetensors {
            align(&mut arrays);
        }
        let header = Self { metadata, ..Self::new(Format::Npy, arrays) };
        if format == Format::Sharded {
            header.with_shard_bytes(SHARD_BYTES)
        } else {
            Self { format, ..header }
        }
    }

    /// The same arrays as a sharded checkpoint, with at most `most` bytes of tensors in each shard.
    /// A larger tensor gets a shard of its own.
    #[must_use]
    pub fn with_shard_bytes(mut self, most: u64) -> Self {
        let (mut starts, mut bytes) = (vec![0], 0_u64);
        for (index, array) in self.arrays.iter().enumerate() {
            bytes = bytes.saturating_add(array.bytes());
            if bytes > most && index > 0 {
                starts.push(index);
                bytes = array.bytes();
            }
        }
        let ends = starts.iter().copied().skip(1).chain([self.arrays.len()]);
        let shard = |(number, (start, end)): (usize, (&usize, usize))| Shard {
            name: format!("model-{number:05}-of-{:05}.safetensors", starts.len()),
            arrays: *start..end,
            metadata: self.metadata.clone(),
            original: None,
        };
        self.shards = (1..).zip(starts.iter().zip(ends)).map(shard).collect();
        self.shards.iter().for_each(|shard| align(&mut self.arrays[shard.arrays.clone()]));
        Self { format: Format::Sharded, original: None, ..self }
    }

    /// Sets whether the members of an `.npz` archive are compressed. Other formats ignore this.
    #[must_use]
    pub fn with_compression(self, is_compressed: bool) -> Self {
        Self { is_compressed, ..self }
    }

    /// The same arrays, each with its last axis the fastest. See [`Array::in_c_order`](super::Array::in_c_order).
    #[must_use]
    pub fn in_c_order(self) -> Self {
        self.in_c_order_where(|_| true)
    }

    /// Like [`in_c_order`](Self::in_c_order), for only the arrays that pass `test`.
    #[must_use]
    pub fn in_c_order_where(mut self, test: impl Fn(&ArrayInfo) -> bool) -> Self {
        for array in self.arrays.iter_mut().filter(|it| it.is_fortran && test(it)) {
            (array.is_fortran, self.original) = (false, None);
        }
        self
    }
}

fn make_little_endian(array: &mut ArrayInfo) {
    array.is_big_endian = false;
    array.members.iter_mut().for_each(make_little_endian);
}

fn put_widest_first(arrays: &mut [ArrayInfo]) {
    arrays.sort_by_key(|array| Reverse(array.dtype.bits()));
}

/// PyTorch cannot map a tensor that does not start at a multiple of its element's size.
fn align(arrays: &mut [ArrayInfo]) {
    let next = |start: u64, it: &ArrayInfo| {
        start.is_multiple_of(it.dtype.unit() as u64).then(|| start.wrapping_add(it.bytes()))
    };
    if arrays.iter().try_fold(0, next).is_none() {
        put_widest_first(arrays);
    }
}
