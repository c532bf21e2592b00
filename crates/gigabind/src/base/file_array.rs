//! An array in a file, as a job sees it.

use std::any::Any;
use std::sync::Arc;

use super::error::Result;

/// The open file that an array is read from.
pub(crate) type Origin = Arc<dyn Any + Send + Sync>;

/// Offsets count bytes from the start of the array, and elements are in the host's byte order.
pub(crate) trait FileArray: Send + Sync {
    /// Whether it holds anything before it is written.
    fn is_readable(&self) -> bool;

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()>;

    /// Starts to write `block`, and gives back an earlier block to fill next.
    fn write(&self, offset: u64, block: Vec<u8>) -> Result<Vec<u8>>;

    /// Waits for the writes so far.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Makes sure that what has been written never counts as a whole array.
    fn abandon(&self) {}

    fn origin(&self) -> Option<Origin> {
        None
    }

    /// Tells an array that is written of one that is read, which its file may come to replace.
    fn note_origin(&self, _: Origin) {}

    /// Zeros in a temporary file, for what has to be kept and may not fit memory.
    fn scratch(&self, len: u64) -> Result<Box<dyn FileArray>>;
}

/// Some bytes of such an array.
#[derive(Clone, Copy)]
pub(crate) struct FileRange<'a> {
    pub file: &'a dyn FileArray,
    pub offset: u64,
    pub len: u64,
}

/// Tells each of `files` that is written of each that is read.
pub(crate) fn note_origins<'a>(files: impl Iterator<Item = FileRange<'a>> + Clone) {
    for written in files.clone().filter(|it| !it.file.is_readable()) {
        files.clone().filter_map(|it| it.file.origin()).for_each(|it| written.file.note_origin(it));
    }
}
