//! What the elements of a header's arrays are written to.

use std::io;

/// A file, an archive or a folder of shards.
pub(super) trait Container: Send {
    /// Comes before the elements of each array, in order.
    fn begin(&mut self, _array: usize) -> io::Result<()> {
        Ok(())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Completes it and brings it to the disk, with nothing replaced yet.
    fn sync(&mut self) -> io::Result<()>;

    /// Then puts it in its place, which is quick.
    fn commit(self: Box<Self>) -> io::Result<()>;
}
