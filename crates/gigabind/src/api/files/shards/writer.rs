//! Writes a checkpoint, all or nothing.
//!
//! The new files are gathered in a hidden staging folder. For a new folder, that is then renamed. In one that exists, an
//! index that points into the staging folder is put in place, which is the moment of the change. Each shard is then linked to
//! its own name, and the final index follows. So the index names a whole checkpoint at every step, the old one or the new.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use tempfile::TempPath;

use super::names::STAGING;
use super::staging::{Staging, remove_abandoned};
use super::target::Target;
use super::{companions, index};
use crate::api::files::container::Container;
use crate::api::files::destination::parent;
use crate::api::files::header::Header;
use crate::api::files::safetensors;
use crate::base::{FileProblem, Result};

struct Folder {
    target: Target,
    /// Where the staging folder goes: in the target if that exists, and otherwise beside it.
    base: PathBuf,
    staging: Staging,
    header: Header,
    /// For each shard, its file and the temporary name that this will get. On Linux it has none until then.
    files: Vec<(AtomicWriteFile, TempPath)>,
    current: usize,
    /// The path of each file to copy, and its name from the folder.
    companions: Vec<(PathBuf, PathBuf)>,
}

/// `path` is a folder or an index.
pub(crate) fn create(path: &Path, header: &Header) -> Result<Box<dyn Container>, FileProblem> {
    let target = Target::new(path, header)?;
    let own = Vec::from_iter(target.names(header).chain(target.unsharded_name()));
    let companions = header
        .checkpoint
        .as_ref()
        .map_or(Ok(Vec::new()), |it| companions::missing(it, &target.folder, &own))?;
    let base = if target.exists { &target.folder } else { parent(&target.folder) }.to_owned();
    let (staging, mut files) = (Staging::new(&base)?, Vec::new());
    for (number, shard) in header.shards.iter().enumerate() {
        let encode =
            || safetensors::encode(&header.arrays[shard.arrays.clone()], shard.metadata.as_deref());
        let start = shard.original.clone().map_or_else(encode, Ok)?;
        let name = TempPath::try_from_path(base.join(format!("{}.{number}", staging.name)))?;
        let mut file = AtomicWriteFile::open(&name)?;
        keep_permissions(&target.folder.join(&shard.name), &file)?;
        file.write_all(&start)?;
        files.push((file, name));
    }
    Ok(Box::new(Folder {
        target,
        base,
        staging,
        header: header.clone(),
        files,
        current: 0,
        companions,
    }))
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
        self.staging.create(&self.base)?;
        let staging = &self.staging.path;
        for (from, name) in &self.companions {
            let copied = copy(from, with_parent(&staging.join(name))?);
            copied.map_err(|error| {
                io::Error::new(error.kind(), format!("copying {name:?}: {error}"))
            })?;
        }
        for ((file, temporary), shard) in self.files.drain(..).zip(&self.header.shards) {
            file.commit()?;
            fs::rename(&temporary, with_parent(&staging.join(&shard.name))?)?;
        }
        sync_folder(staging)
    }

    fn commit(mut self: Box<Self>) -> io::Result<()> {
        if self.target.exists {
            self.merge()?;
        } else {
            self.put_index(&self.staging.path, "")?;
            sync_folder(&self.staging.path)?;
            fs::rename(&self.staging.path, &self.target.folder)?;
            self.staging.keep();
            sync_folder(&self.base)?;
        }
        // The checkpoint is whole, so what cannot be tidied is no failure.
        let _ = remove_abandoned(&self.base);
        Ok(())
    }
}

impl Folder {
    /// Moves what has been staged to a folder that exists.
    fn merge(&mut self) -> io::Result<()> {
        let (folder, staging, mut added) =
            (&self.target.folder, &self.staging.path.clone(), Vec::new());
        for (_, name) in &self.companions {
            fs::rename(staging.join(name), with_parent(&folder.join(name))?)?;
            added.push(TempPath::try_from_path(folder.join(name))?);
        }
        match (&self.target.index, &self.header.shards[..]) {
            (None, [only]) => fs::rename(staging.join(&only.name), folder.join(&only.name))?,
            _ => self.put_index(folder, &format!("{}/", self.staging.name))?,
        }
        added.iter_mut().for_each(|it| it.disable_cleanup(true));
        self.staging.keep();
        self.settle().map_err(|error| {
            let message = format!(
                "the new checkpoint is whole, but its shards are still in {staging:?}: {error}"
            );
            io::Error::new(error.kind(), message)
        })?;
        self.target.obsolete.iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
        let _ = fs::remove_dir_all(staging);
        Ok(())
    }

    /// Gives the staged shards their own names, once the index points at them.
    fn settle(&self) -> io::Result<()> {
        let (folder, link) = (&self.target.folder, self.staging.path.join(STAGING));
        sync_folder(folder)?;
        for shard in self.header.shards.iter().filter(|_| self.target.index.is_some()) {
            let staged = self.staging.path.join(&shard.name);
            // FAT and some network drives have no links.
            fs::hard_link(&staged, &link).or_else(|_| copy(&staged, &link))?;
            fs::rename(&link, with_parent(&folder.join(&shard.name))?)?;
        }
        self.put_index(folder, "")?;
        sync_folder(folder)
    }

    /// Replaces the index in `folder`, once all that it names is on the disk. Each shard's name gets the `prefix`.
    fn put_index(&self, folder: &Path, prefix: &str) -> io::Result<()> {
        let (Some(name), header) = (&self.target.index, &self.header) else { return Ok(()) };
        let files = header.shards().flat_map(|(shard, arrays)| {
            arrays.iter().map(move |it| (it.name.clone(), format!("{prefix}{shard}")))
        });
        let earlier = header.checkpoint.as_ref().and_then(|it| it.index.as_ref());
        let (draft, target) = (self.staging.path.join(STAGING), folder.join(name));
        let mut file = File::create(&draft)?;
        file.write_all(&index::encode(
            earlier,
            files.collect(),
            header.arrays.iter().map(|it| it.bytes()).sum(),
        ))?;
        keep_permissions(&target, &file)?;
        file.sync_all()?;
        sync_folder(folder)?;
        fs::rename(draft, target)
    }
}

fn keep_permissions(original: &Path, file: &File) -> io::Result<()> {
    original.metadata().map_or(Ok(()), |it| file.set_permissions(it.permissions()))
}

/// Unlike `fs::copy`, it brings the copy to the disk.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut file = File::create(to)?;
    keep_permissions(from, &file)?;
    io::copy(&mut File::open(from)?, &mut file)?;
    file.sync_all()
}

/// `path`, once its folder exists.
fn with_parent(path: &Path) -> io::Result<&Path> {
    fs::create_dir_all(parent(path)).map(|()| path)
}

/// Brings the names in `folder` to the disk, where the system has a call for that.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
