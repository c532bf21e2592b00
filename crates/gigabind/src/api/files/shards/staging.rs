//! The hidden folder in which a writer gathers the files of a checkpoint.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::index::Index;
use super::names::{STAGING, is_index, names_in};

const RANDOM_LETTERS: usize = 8;

pub(super) struct Staging {
    pub name: String,
    pub path: PathBuf,
    /// Absent until there is something to put in it. It is locked while its writer lives, where the system can lock a folder.
    folder: Option<(TempDir, Option<File>)>,
}

impl Staging {
    /// Chooses a name in `base`, and makes nothing yet.
    pub(super) fn new(base: &Path) -> io::Result<Self> {
        let unused = tempfile::Builder::new()
            .prefix(STAGING)
            .rand_bytes(RANDOM_LETTERS)
            .make_in(base, |_| Ok(()))?;
        let name = unused.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { path: base.join(&name), name, folder: None })
    }

    pub(super) fn create(&mut self, base: &Path) -> io::Result<()> {
        let folder = tempfile::Builder::new().prefix(&self.name).rand_bytes(0).tempdir_in(base)?;
        self.folder = Some((folder, lock(&self.path)));
        Ok(())
    }

    /// From now on it is not removed when this is dropped.
    pub(super) fn keep(&mut self) {
        self.folder.iter_mut().for_each(|it| it.0.disable_cleanup(true));
    }
}

fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|it| it.try_lock().is_ok())
}

/// Removes from `base` the staging folders of writers that were killed, and the files named after those, unless an index needs them.
pub(super) fn remove_abandoned(base: &Path) -> io::Result<()> {
    let names = base.read_dir()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let names = Vec::from_iter(names.filter(|name| name.contains(STAGING)));
    for name in names
        .iter()
        .filter(|it| it.starts_with(STAGING) && it.len() == STAGING.len() + RANDOM_LETTERS)
    {
        let Some(_lock) = lock(&base.join(name)) else { continue };
        let mut listed = names_in(base, |it| is_index(it.as_ref()))?
            .into_iter()
            .flat_map(|it| Index::shards_listed(base, &it));
        if !listed.any(|shard| shard.starts_with(name)) {
            let mut files = names.iter().filter(|it| *it != name && it.contains(name));
            files.try_for_each(|it| fs::remove_file(base.join(it)))?;
            fs::remove_dir_all(base.join(name))?;
        }
    }
    Ok(())
}
