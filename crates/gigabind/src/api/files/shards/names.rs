//! The names of the files in a checkpoint's folder.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use crate::base::FileProblem;

/// How the name of the folder starts in which a writer gathers new files.
pub(crate) const STAGING: &str = ".gigabind-";

/// A shard's name without the staging folder, where an interrupted writer may have left it.
pub(crate) fn final_name(name: &str) -> &str {
    name.strip_prefix(STAGING).and_then(|it| it.split_once('/')).map_or(name, |it| it.1)
}

/// Whether `path` is named as an index is.
pub(crate) fn is_index(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".json") && name.contains("index")
}

/// The names in `folder` that pass `test`, in order. Hidden files, such as those of macOS, are left out.
pub(crate) fn names_in(folder: &Path, test: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let names =
        folder.read_dir()?.map(|entry| Ok(entry?.file_name().into_string().unwrap_or_default()));
    let names = names.collect::<io::Result<BTreeSet<_>>>()?;
    Ok(names.into_iter().filter(|name| !name.starts_with('.') && test(name)).collect())
}

pub(crate) fn indexes_in(folder: &Path) -> io::Result<Vec<String>> {
    names_in(folder, |name| name.contains(".safetensors.index.") && name.ends_with(".json"))
}

/// A file may be a link, as in the Hub's cache, since a writer replaces the link. It would follow one to a folder.
pub(crate) fn check_no_linked_folder(folder: &Path, name: &str) -> Result<(), FileProblem> {
    let mut between = Path::new(name).ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
    match between.any(|it| folder.join(it).is_symlink()) {
        true => Err(FileProblem::checkpoint(format!(
            "'{name}' leads outside the folder, through a link"
        ))),
        false => Ok(()),
    }
}
