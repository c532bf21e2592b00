//! Where a writer's bytes go.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};

use atomic_write_file::AtomicWriteFile;

pub(super) enum Destination {
    /// A temporary file beside its path. On Linux it has no name, so not even a kill leaves it behind.
    Atomic(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let is_descriptor =
            links(path).any(|it| it.starts_with("/dev/fd") || it.starts_with("/proc/self/fd"));
        match path.metadata() {
            // A device, a pipe, or a file that the process was started with, must not be replaced.
            Ok(existing) if is_descriptor || !existing.is_file() => {
                let stream = OpenOptions::new().write(true).append(is_descriptor).open(path)?;
                Ok(Self::Stream(Box::new(stream)))
            }
            // Renaming would get round the file's own protection.
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            Err(error) if path.to_string_lossy().ends_with(is_separator) => Err(error),
            _ => AtomicWriteFile::open(links(path).last().unwrap_or_default()).map(Self::Atomic),
        }
    }

    pub(super) fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.write_all(bytes),
            Self::Stream(stream) => stream.write_all(bytes),
        }
    }

    /// Does the slow part of [`finish`](Self::finish) ahead of it.
    pub(super) fn sync(&self) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.sync_all(),
            Self::Stream(_) => Ok(()),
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

/// `path`, and what it leads to through symbolic links. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}
