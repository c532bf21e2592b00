//! Where a writer's bytes go.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

pub(super) enum Destination {
    /// A temporary file beside its path. On Linux it has no name, so not even a kill leaves it behind.
    Atomic(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        match path.metadata() {
            // A device or a pipe must not be replaced.
            Ok(existing) if !existing.is_file() => {
                Ok(Self::Stream(Box::new(OpenOptions::new().write(true).open(path)?)))
            }
            // Renaming would get round the file's own protection.
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => AtomicWriteFile::open(behind_links(path)).map(Self::Atomic),
        }
    }

    pub(super) fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.write_all(bytes),
            Self::Stream(stream) => stream.write_all(bytes),
        }
    }

    /// Syncs a file, renames it, and syncs its folder.
    pub(super) fn finish(self) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.commit(),
            Self::Stream(mut stream) => stream.flush(),
        }
    }
}

/// What a symbolic link points to, even if that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
