//! What a header keeps of a checkpoint, so that a writer can make one like it.

use std::ops::Range;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::index::Index;

#[derive(Clone, Debug)]
pub(crate) struct Shard {
    /// Its path from the folder.
    pub name: String,
    /// Which of the header's arrays it has.
    pub arrays: Range<usize>,
    pub metadata: Option<String>,
    /// The bytes before its elements, while those hold.
    pub original: Option<Vec<u8>>,
}

/// Where a checkpoint was read from.
#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub(super) folder: PathBuf,
    /// Absent if the folder has one shard and no index.
    pub(super) index: Option<Index>,
    /// The names of the index and the shards.
    pub(super) files: Vec<String>,
}

impl Checkpoint {
    /// What its index says but the files and their size, if that is anything.
    pub(crate) fn metadata(&self) -> Option<Value> {
        let rest = self.index.as_ref()?.metadata();
        (rest != json!({}) && rest != json!({ "metadata": {} })).then_some(rest)
    }
}
