//! Where a checkpoint is to be written, and what it may replace there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::index::{self, Index};
use super::names::{check_no_linked_folder, final_name, indexes_in, is_index};
use crate::api::files::destination::{check_writable, parent};
use crate::api::files::header::Header;
use crate::base::{FileProblem, Result};

pub(super) struct Target {
    pub folder: PathBuf,
    pub exists: bool,
    /// Absent for a lone shard that came with no index.
    pub index: Option<String>,
    /// The shards of the checkpoint that is there now, which the new one has no use for.
    pub obsolete: Vec<String>,
}

impl Target {
    /// `path` is a folder or an index.
    pub(super) fn new(path: &Path, header: &Header) -> Result<Self, FileProblem> {
        let is_named = is_index(path) && !path.is_dir();
        let index = match header.checkpoint.as_ref().map(|it| &it.index) {
            _ if is_named => path.file_name().map(|name| name.to_string_lossy().into_owned()),
            Some(Some(index)) => Some(index.name.clone()),
            Some(None) if matches!(&header.shards[..], [only] if !only.name.contains("-of-")) => {
                None
            }
            _ => Some(index::DEFAULT_NAME.to_owned()),
        };
        let folder = if is_named { parent(path) } else { path }.to_owned();
        let mut target =
            Self { exists: folder.symlink_metadata().is_ok(), folder, index, obsolete: Vec::new() };
        let (mut files, mut tensors) = (HashSet::new(), HashSet::new());
        if let Some(name) = target.names(header).find(|it| !files.insert(Path::new(*it))) {
            return Err(FileProblem::checkpoint(format!(
                "two of its files would be named '{name}'"
            )));
        } else if let Some(array) = header.arrays.iter().find(|it| !tensors.insert(&it.name)) {
            return Err(array.problem("is in the header twice"));
        }
        if target.exists {
            target.obsolete = target.check_existing(header, is_named)?;
        }
        Ok(target)
    }

    /// Those of the files that are written.
    pub(super) fn names<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = &'a str> {
        header.shards.iter().map(|it| &*it.name).chain(self.index.as_deref())
    }

    /// The file that loaders look for before the index, such as `model.safetensors`.
    pub(super) fn unsharded_name(&self) -> Option<&str> {
        self.index.as_ref()?.strip_suffix(".index.json")
    }

    /// Refuses to replace any file but those of the checkpoint with the same index, and gives those that become obsolete.
    fn check_existing(&self, header: &Header, is_named: bool) -> Result<Vec<String>, FileProblem> {
        let refuse = |reason: &str| Err(FileProblem::checkpoint(reason));
        if !self.folder.is_dir() {
            return refuse("it is not a folder, which a sharded checkpoint needs");
        }
        let (own, others): (Vec<_>, _) =
            indexes_in(&self.folder)?.into_iter().partition(|it| Some(it) == self.index.as_ref());
        if let Some(other) = others.first().filter(|_| !is_named && own.is_empty()) {
            return refuse(&format!("it has another checkpoint, whose index is '{other}'"));
        }
        let earlier = self
            .index
            .as_ref()
            .map_or_else(Vec::new, |name| Index::shards_listed(&self.folder, name));
        let mut listed: HashSet<_> =
            earlier.iter().map(|it| final_name(it)).chain(self.index.as_deref()).collect();
        if let Some(name) =
            self.unsharded_name().filter(|it| !listed.contains(it) && self.folder.join(it).exists())
        {
            return refuse(&format!(
                "'{name}' is in the way: it would be loaded instead of the new shards"
            ));
        }
        for name in self.names(header) {
            check_no_linked_folder(&self.folder, name)?;
            let is_replaceable = listed.remove(name) || self.index.is_none();
            let Ok(existing) = self.folder.join(name).metadata() else { continue };
            if !existing.is_file() || !is_replaceable {
                return refuse(&format!(
                    "'{name}' is in the way, and is no part of a checkpoint that this would replace"
                ));
            }
            check_writable(&existing)
                .map_err(|error| FileProblem::checkpoint(format!("'{name}': {error}")))?;
        }
        // Another index may share them.
        let is_obsolete = |name: &&str| {
            others.is_empty()
                && name.ends_with(".safetensors")
                && check_no_linked_folder(&self.folder, name).is_ok()
        };
        Ok(listed.into_iter().filter(is_obsolete).map(str::to_owned).collect())
    }
}
