//! The blocks of files that are being worked on, so that a job on one knows that it has only a part.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::sync::lock::lock;

/// One stretch of a file's array, in host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileBlock {
    pub address: usize,
    pub bytes: u64,
    /// The number of its first element, and the size of one.
    pub first: u64,
    pub element_bytes: u64,
    /// The elements from one block to the next, even if the array is too short to have two.
    pub stride: u64,
}

static OPEN: Mutex<Vec<FileBlock>> = Mutex::new(Vec::new());

/// Spares all other jobs the lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);

impl FileBlock {
    /// The open block that is exactly `bytes`.
    pub(crate) fn at(bytes: &[u8]) -> Option<Self> {
        Self::find(|it| (it.address, it.bytes) == (bytes.as_ptr().addr(), bytes.len() as u64))
    }

    pub(crate) fn find(is_wanted: impl Fn(&Self) -> bool) -> Option<Self> {
        let is_any_open = COUNT.load(Ordering::Relaxed) > 0;
        is_any_open.then(|| lock(&OPEN).iter().copied().find(is_wanted))?
    }

    /// Lets jobs find the block for as long as the result lives.
    #[cfg(feature = "files")]
    pub(crate) fn open(self) -> impl Drop {
        struct Open(FileBlock);
        impl Drop for Open {
            fn drop(&mut self) {
                lock(&OPEN).retain(|it| *it != self.0);
                COUNT.fetch_sub(1, Ordering::Relaxed);
            }
        }
        COUNT.fetch_add(1, Ordering::Relaxed);
        lock(&OPEN).push(self);
        Open(self)
    }
}
