//! Writes a checkpoint, all or nothing.
//!
//! The new files are gathered in a hidden staging folder. For a new checkpoint, that is then renamed. To replace one, an
//! index that points into the staging folder is put in place, which is the moment of the change. Each shard is then linked to
//! its own name, and the final index follows. So the index names a whole checkpoint at every step, the old one or the new.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use tempfile::{TempDir, TempPath};

use super::companions;
use super::index::{self, Index};
use super::names::{STAGING, check_no_linked_folder, final_name, indexes_in, is_index};
use crate::api::files::container::Container;
use crate::api::files::destination::{check_writable, parent};
use crate::api::files::header::Header;
use crate::api::files::safetensors;
use crate::api::files::source::Source;
use crate::base::{FileProblem, Result};

struct Folder {
    path: PathBuf,
    /// Where the staging folder goes: in that one if it exists, and otherwise beside it.
    base: PathBuf,
    header: Header,
    /// Absent for a lone shard that came with no index.
    index: Option<String>,
    /// The shards that the folder's index lists now.
    earlier: Vec<String>,
    /// For each shard, its file and the temporary name that this will get. On Linux it has none until then.
    files: Vec<(AtomicWriteFile, TempPath)>,
    current: usize,
    companions: Vec<(PathBuf, PathBuf)>,
    staging: Option<TempDir>,
}

/// `path` is a folder or an index.
pub(crate) fn create(path: &Path, header: &Header) -> Result<Box<dyn Container>, FileProblem> {
    let is_named = is_index(path) && !path.is_dir();
    let (folder, origin) =
        (if is_named { parent(path) } else { path }, header.checkpoint.as_deref());
    let index = match origin.map(|it| &it.index) {
        _ if is_named => path.file_name().map(|name| name.to_string_lossy().into_owned()),
        Some(Some(index)) => Some(index.name.clone()),
        Some(None) if matches!(&header.shards[..], [only] if !only.name.contains("-of-")) => None,
        _ => Some(index::DEFAULT_NAME.to_owned()),
    };
    let earlier = match folder.symlink_metadata() {
        Ok(_) => check_existing(folder, header, index.as_deref(), is_named)?,
        Err(_) => Vec::new(),
    };
    let names = Vec::from_iter(header.shards.iter().map(|it| it.name.clone()).chain(index.clone()));
    check_distinct(header, &names)?;
    let companions = origin.map_or(Ok(Vec::new()), |it| companions::missing(it, folder, &names))?;
    let (base, mut files) = (if folder.exists() { folder } else { parent(folder) }, Vec::new());
    for shard in &header.shards {
        let encode =
            || safetensors::encode(&header.arrays[shard.arrays.clone()], shard.metadata.as_deref());
        let start = shard.original.clone().map_or_else(encode, Ok)?;
        let name =
            tempfile::Builder::new().prefix(STAGING).make_in(base, |_| Ok(()))?.into_temp_path();
        let mut file = AtomicWriteFile::open(&name)?;
        if let Ok(replaced) = folder.join(&shard.name).metadata() {
            file.set_permissions(replaced.permissions())?;
        }
        file.write_all(&start)?;
        files.push((file, name));
    }
    let (path, base, header) = (folder.to_owned(), base.to_owned(), header.clone());
    Ok(Box::new(Folder {
        path,
        base,
        header,
        index,
        earlier,
        files,
        current: 0,
        companions,
        staging: None,
    }))
}

fn check_distinct(header: &Header, files: &[String]) -> Result<(), FileProblem> {
    let (mut seen, mut tensors) = (HashSet::new(), HashSet::new());
    if let Some(name) = files.iter().find(|it| !seen.insert(Path::new(*it))) {
        Err(FileProblem::checkpoint(format!("two of its files would be named '{name}'")))
    } else if let Some(array) = header.arrays.iter().find(|it| !tensors.insert(&it.name)) {
        Err(array.problem("is in the header twice"))
    } else {
        Ok(())
    }
}

/// Refuses to replace any file in `folder` but those of the checkpoint with this `index`. Gives the shards which that lists.
fn check_existing(
    folder: &Path,
    header: &Header,
    index: Option<&str>,
    is_named: bool,
) -> Result<Vec<String>, FileProblem> {
    if !folder.is_dir() {
        return Err(FileProblem::checkpoint(
            "it is not a folder, which a sharded checkpoint needs",
        ));
    }
    let others = indexes_in(folder)?;
    if let Some(other) =
        others.first().filter(|_| !is_named && !others.iter().any(|it| Some(&**it) == index))
    {
        return Err(FileProblem::checkpoint(format!(
            "it has another checkpoint, whose index is '{other}'"
        )));
    }
    let read = |name: &str| Index::read(name, &Source::open(&folder.join(name))?);
    let earlier = index.and_then(|name| read(name).ok()).map_or_else(Vec::new, |it| it.shards());
    let listed: HashSet<_> = earlier.iter().map(|it| final_name(it)).chain(index).collect();
    for name in header.shards.iter().map(|it| &*it.name).chain(index) {
        check_no_linked_folder(folder, name)?;
        let Ok(existing) = folder.join(name).metadata() else { continue };
        if !existing.is_file() || index.is_some() && !listed.contains(name) {
            let reason = format!(
                "'{name}' is in the way, and is no part of a checkpoint that this would replace"
            );
            return Err(FileProblem::checkpoint(reason));
        }
        check_writable(&existing)
            .map_err(|error| FileProblem::checkpoint(format!("'{name}': {error}")))?;
    }
    Ok(earlier)
}

impl Container for Folder {
    fn begin(&mut self, array: usize) -> io::Result<()> {
        self.current = self.header.shards.partition_point(|shard| shard.arrays.end <= array);
        Ok(())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.files[self.current].0.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        // This takes longest, and a kill still leaves nothing behind.
        self.files.iter().try_for_each(|(file, _)| file.sync_all())?;
        let staging = self
            .staging
            .insert(tempfile::Builder::new().prefix(STAGING).tempdir_in(&self.base)?)
            .path();
        for (from, name) in &self.companions {
            let mut copy = File::create(with_parent(&staging.join(name))?)?;
            let mut original = File::open(from)
                .map_err(|error| io::Error::new(error.kind(), format!("{name:?}: {error}")))?;
            copy.set_permissions(original.metadata()?.permissions())?;
            io::copy(&mut original, &mut copy).and_then(|_| copy.sync_all())?;
        }
        for ((file, temporary), shard) in self.files.drain(..).zip(&self.header.shards) {
            file.commit()?;
            fs::rename(&temporary, with_parent(&staging.join(&shard.name))?)?;
        }
        sync_folder(staging)
    }

    fn commit(mut self: Box<Self>) -> io::Result<()> {
        let Some(mut staging) = self.staging.take() else { return Ok(()) };
        if self.base == self.path {
            return self.merge(staging);
        }
        self.put_index(staging.path(), staging.path(), str::to_owned)?;
        sync_folder(staging.path())?;
        fs::rename(&staging, &self.path)?;
        staging.disable_cleanup(true);
        sync_folder(&self.base)
    }
}

impl Folder {
    /// Moves what is in `staging` to a folder that exists.
    fn merge(&self, mut staging: TempDir) -> io::Result<()> {
        let shards = self.header.shards.iter().map(|it| &*it.name);
        let (taken, free): (HashSet<_>, _) =
            shards.partition(|name| self.path.join(name).symlink_metadata().is_ok());
        let mut added = Vec::new();
        for name in self.companions.iter().map(|it| &*it.1).chain(free.iter().map(Path::new)) {
            let target = self.path.join(name);
            fs::rename(staging.path().join(name), with_parent(&target)?)?;
            added.push(TempPath::try_from_path(target)?);
        }
        let hidden = staging.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        match (&self.index, taken.iter().next()) {
            (None, Some(only)) => fs::rename(staging.path().join(only), self.path.join(only))?,
            _ => {
                let place = |name: &str| {
                    if taken.contains(name) { format!("{hidden}/{name}") } else { name.to_owned() }
                };
                self.put_index(staging.path(), &self.path, place)?;
            }
        }
        added.iter_mut().for_each(|it| it.disable_cleanup(true));
        staging.disable_cleanup(true);
        self.settle(staging.path(), &taken).map_err(|error| {
            let message = format!(
                "the new checkpoint is whole, but its shards are still in '{hidden}': {error}"
            );
            io::Error::new(error.kind(), message)
        })?;
        // One that an interrupted writer has left is out of use now too.
        let stale = self
            .earlier
            .iter()
            .filter(|it| final_name(it) != *it)
            .filter_map(|it| it.split('/').next());
        stale.chain([&*hidden]).for_each(|name| drop(fs::remove_dir_all(self.path.join(name))));
        Ok(())
    }

    /// Gives the shards in `staging` the names that the old ones have `taken`.
    fn settle(&self, staging: &Path, taken: &HashSet<&str>) -> io::Result<()> {
        sync_folder(&self.path)?;
        if self.index.is_none() || taken.is_empty() {
            return Ok(());
        }
        let link = staging.join(STAGING);
        for name in taken {
            let shard = staging.join(name);
            // FAT and some network drives have no links.
            let copy = |_| {
                fs::copy(&shard, &link)
                    .and_then(|_| File::options().write(true).open(&link)?.sync_all())
            };
            fs::hard_link(&shard, &link).or_else(copy)?;
            fs::rename(&link, self.path.join(name))?;
        }
        self.put_index(staging, &self.path, str::to_owned)?;
        sync_folder(&self.path)
    }

    /// Replaces the index in `folder`, once all that it names is on the disk. `place` gives the path of each shard.
    fn put_index(
        &self,
        staging: &Path,
        folder: &Path,
        place: impl Fn(&str) -> String,
    ) -> io::Result<()> {
        let Some(name) = &self.index else { return Ok(()) };
        let (draft, target) = (staging.join(STAGING), folder.join(name));
        let mut file = File::create(&draft)?;
        let (header, place) = (&self.header, &place);
        let files = header.shards().flat_map(|(shard, arrays)| {
            arrays.iter().map(move |it| (it.name.clone(), place(shard)))
        });
        let (earlier, total) = (
            header.checkpoint.as_ref().and_then(|it| it.index.as_ref()),
            header.arrays.iter().map(|it| it.bytes()).sum(),
        );
        file.write_all(&index::encode(earlier, files.collect(), total))?;
        target.metadata().map_or(Ok(()), |it| file.set_permissions(it.permissions()))?;
        file.sync_all()?;
        sync_folder(folder)?;
        fs::rename(draft, target)
    }
}

/// `path`, once its folder exists.
fn with_parent(path: &Path) -> io::Result<&Path> {
    fs::create_dir_all(parent(path)).map(|()| path)
}

/// Brings the names in `folder` to the disk, where the system has a call for that.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
