//! The files beside a checkpoint, such as `config.json`, which go with it to another folder.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::checkpoint::Checkpoint;
use super::names::{STAGING, indexes_in};

/// Each of them that the folder `to` lacks, and that is not among its `own` new files: its path, and its name from the folder.
///
/// Those in subfolders count, unless those are hidden, as `.git` is, or links, or sharded checkpoints of their own.
pub(super) fn missing(
    from: &Checkpoint,
    to: &Path,
    own: &[&str],
) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let (resolved, mut found) = (to.canonicalize().ok(), Vec::new());
    let excluded: HashSet<_> = from
        .files
        .iter()
        .map(String::as_str)
        .chain(own.iter().copied())
        .map(PathBuf::from)
        .collect();
    let mut folders = vec![(from.folder.clone(), PathBuf::new())];
    while let Some((folder, inside)) = folders.pop() {
        let is_subfolder = folder != from.folder;
        if Some(&folder) == resolved.as_ref()
            || is_subfolder && (to.join(&inside).is_symlink() || !indexes_in(&folder)?.is_empty())
        {
            continue;
        }
        for entry in folder.read_dir()? {
            let entry = entry?;
            let (path, name, text) =
                (entry.path(), inside.join(entry.file_name()), entry.file_name());
            let starts_with = |start| text.to_string_lossy().starts_with(start);
            if entry.file_type()?.is_dir() {
                folders.extend((!starts_with(".")).then_some((path, name)));
            } else if path.is_file()
                && !starts_with(STAGING)
                && !excluded.contains(&name)
                && to.join(&name).symlink_metadata().is_err()
            {
                found.push((path, name));
            }
        }
    }
    Ok(found)
}
