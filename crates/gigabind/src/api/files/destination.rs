//! One file or stream that is being written.

use std::fs::{Metadata, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf, is_separator};

use atomic_write_file::AtomicWriteFile;

use super::container::Container;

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
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            Err(error) if path.to_string_lossy().ends_with(is_separator) => Err(error),
            existing => {
                existing.iter().try_for_each(check_writable)?;
                AtomicWriteFile::open(links(path).last().unwrap_or_default()).map(Self::Atomic)
            }
        }
    }

    pub(super) fn is_file(&self) -> bool {
        matches!(self, Self::Atomic(_))
    }

    pub(super) fn seek(&mut self, position: u64) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.seek(SeekFrom::Start(position)).map(drop),
            Self::Stream(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}

impl Container for Destination {
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.write_all(bytes),
            Self::Stream(stream) => stream.write_all(bytes),
        }
    }

    fn sync(&mut self) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.sync_all(),
            Self::Stream(stream) => stream.flush(),
        }
    }

    fn commit(self: Box<Self>) -> io::Result<()> {
        match *self {
            Self::Atomic(file) => file.commit(),
            Self::Stream(_) => Ok(()),
        }
    }
}

/// Renaming would get round a file's own protection.
pub(super) fn check_writable(existing: &Metadata) -> io::Result<()> {
    match existing.permissions().readonly() {
        true => Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only")),
        false => Ok(()),
    }
}

/// The folder that `path` is in.
pub(super) fn parent(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether `name`, joined to a folder, is inside that folder on every system.
pub(super) fn stays_inside(name: &str) -> bool {
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    !has_drive && name.split(['/', '\\']).all(|part| !matches!(part, "" | ".."))
}

/// `path`, and what it leads to through symbolic links. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}
