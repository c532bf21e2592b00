//! An open input file, which notices if something else changes it.

use std::fs::{File, Metadata, TryLockError};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use same_file::Handle;

use crate::base::{FileProblem, Result, lock};

/// Bytes that an array lies in.
pub(super) trait Contents: std::fmt::Debug + Send + Sync {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()>;
}

#[derive(Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    /// Where `path` led when it was opened.
    resolved: PathBuf,
    file: Mutex<Handle>,
    opened: Version,
    /// Present if it stands for a checkpoint: that one's folder, and its shards.
    checkpoint: Option<(PathBuf, Vec<Arc<Source>>)>,
}

/// What a write to a file changes.
#[derive(Debug)]
struct Version {
    len: u64,
    modified: Option<SystemTime>,
    /// When its inode last changed, which tools that restore the time above cannot set.
    changed: Option<(i64, i64)>,
    /// Removing one changes the inode too, and leaves the contents alone.
    links: u64,
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (changed, links) = {
            use std::os::unix::fs::MetadataExt;
            (Some((metadata.ctime(), metadata.ctime_nsec())), metadata.nlink())
        };
        #[cfg(not(unix))]
        let (changed, links) = (None, 1);
        Self { len: metadata.len(), modified: metadata.modified().ok(), changed, links }
    }

    fn has_contents_of(&self, earlier: &Self) -> bool {
        (self.len, self.modified) == (earlier.len, earlier.modified)
            && (self.changed == earlier.changed || self.links != earlier.links)
    }
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self, FileProblem> {
        // Opening a pipe would wait for its other end.
        if !path.metadata()?.is_file() {
            return Err(FileProblem::NotRegular);
        }
        let file = File::open(path)?;
        Ok(Self {
            path: path.to_owned(),
            resolved: path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            opened: Version::of(&file.metadata()?),
            file: Mutex::new(Handle::from_file(file)?),
            checkpoint: None,
        })
    }

    /// Opens a file of a checkpoint. A writer replaces such a name even if it is a symbolic link.
    pub(super) fn open_in(folder: &Path, name: &str) -> Result<Self> {
        let path = folder.join(name);
        let open = || Ok(Self { resolved: resolve(folder)?.join(name), ..Self::open(&path)? });
        open().map_err(|problem: FileProblem| problem.at(&path))
    }

    /// Makes it stand for the checkpoint in `folder`, which is resolved.
    pub(super) fn with_shards(self, folder: PathBuf, shards: Vec<Arc<Self>>) -> Self {
        Self { checkpoint: Some((folder, shards)), ..self }
    }

    pub(super) fn shards(&self) -> impl Iterator<Item = &Self> {
        self.checkpoint.iter().flat_map(|it| &it.1).map(|shard| &**shard)
    }

    pub(super) fn first_bytes(&self, len: u64) -> Result<Vec<u8>, FileProblem> {
        let mut bytes = vec![0; len.min(self.len()) as usize];
        self.fill(0, &mut bytes).map(|()| bytes)
    }

    pub(super) fn len(&self) -> u64 {
        self.opened.len
    }

    /// Fills `bytes` with what the file held at `offset` when it was opened.
    pub(super) fn fill(&self, offset: u64, bytes: &mut [u8]) -> Result<(), FileProblem> {
        let handle = lock(&self.file);
        let mut file = handle.as_file();
        let outcome = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes));
        self.check_contents(file)?;
        Ok(outcome?)
    }

    fn check_contents(&self, file: &File) -> Result<(), FileProblem> {
        match Version::of(&file.metadata()?) {
            now if now.len < self.len() => {
                Err(FileProblem::Truncated { needed: self.len(), found: now.len })
            }
            now if !now.has_contents_of(&self.opened) => Err(FileProblem::Changed),
            _ => Ok(()),
        }
    }

    /// Fails if it or a shard has been written since it was opened, or if its path now leads to another file.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        let handle = lock(&self.file);
        self.check_contents(handle.as_file()).map_err(|problem| problem.at(&self.path))?;
        match Handle::from_path(&self.resolved) {
            Ok(there) if there != *handle => Err(FileProblem::Changed.at(&self.path)),
            _ => self.shards().try_for_each(Self::check_unchanged),
        }
    }

    /// Whether writing to `path` replaces this file, or one that has taken its place.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        let is_own = |it: &Self| it.resolved.canonicalize().is_ok_and(|own| own == path);
        match &self.checkpoint {
            // A lone shard stands in for the index that its folder lacks.
            Some((folder, _)) => *folder == path || is_own(self) && !self.shards().any(is_own),
            None => is_own(self),
        }
    }

    /// Runs `replace` unless the file has changed, while others that would replace it wait.
    pub(super) fn replace(&self, replace: impl FnOnce() -> Result<()>) -> Result<()> {
        /// Others hold the lock for a few renames. One that is held longer is not theirs, and may be
        /// that of a `flock` command round this very process.
        const LONGEST_WAIT: Duration = Duration::from_secs(2);
        let file = lock(&self.file).as_file().try_clone();
        let (file, started) =
            (file.map_err(|error| FileProblem::from(error).at(&self.path))?, Instant::now());
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            && started.elapsed() < LONGEST_WAIT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        let outcome = self.check_unchanged().and_then(|()| replace());
        let _ = file.unlock();
        outcome
    }
}

impl Contents for Source {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.fill(offset, bytes).map_err(|problem| problem.at(&self.path))
    }
}

/// The absolute path of `folder`, which is empty if it is the current one.
pub(super) fn resolve(folder: &Path) -> std::io::Result<PathBuf> {
    Path::new(".").join(folder).canonicalize()
}
