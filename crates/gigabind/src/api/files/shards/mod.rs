//! Sharded checkpoints: a folder of `.safetensors` files, and an index that says which has each tensor.

mod companions;
mod index;
mod writer;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::array::Array;
use super::header::Header;
use super::reader::{ArrayFile, read_header};
use super::source::{Source, resolve};
use crate::base::{FileProblem, Format, Result};
use index::Index;
pub(super) use writer::create;

/// How the name of the folder starts in which a writer gathers new files.
const STAGING: &str = ".gigabind-";

#[derive(Clone, Debug)]
pub(super) struct Shard {
    /// Its path from the folder.
    pub name: String,
    /// Which of the header's arrays it has.
    pub arrays: Range<usize>,
    pub metadata: Option<String>,
    /// The bytes before its elements, while those hold.
    pub original: Option<Vec<u8>>,
}

/// Where a checkpoint was read from.
#[derive(Debug)]
pub(super) struct Checkpoint {
    folder: PathBuf,
    /// Absent if the folder has one shard and no index.
    index: Option<Index>,
    /// The names of the index and the shards.
    files: Vec<String>,
}

/// Whether `path` is named as an index is.
pub(super) fn is_index(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".json") && name.contains("index")
}

/// The names in `folder` that pass `test`, in order. Hidden files, such as those of macOS, are left out.
fn names_in(folder: &Path, test: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
    let names =
        folder.read_dir()?.map(|entry| Ok(entry?.file_name().into_string().unwrap_or_default()));
    let names = names.collect::<io::Result<BTreeSet<_>>>()?;
    Ok(names.into_iter().filter(|name| !name.starts_with('.') && test(name)).collect())
}

fn indexes_in(folder: &Path) -> io::Result<Vec<String>> {
    names_in(folder, |name| name.contains(".safetensors.index.") && name.ends_with(".json"))
}

/// The name of the index in `folder`, or else of its only shard.
fn entry_of(folder: &Path) -> Result<String, FileProblem> {
    let (indexes, shards) =
        (indexes_in(folder)?, names_in(folder, |it| it.ends_with(".safetensors"))?);
    Err(FileProblem::checkpoint(match (&indexes[..], &shards[..]) {
        ([index], _) => return Ok(index.clone()),
        ([], [only]) if !only.contains("-of-") => return Ok(only.clone()),
        ([], []) => "it is not a regular file, nor a folder with .safetensors files".to_owned(),
        ([], _) => {
            "it has no model.safetensors.index.json, which would say what files belong together"
                .to_owned()
        }
        _ => format!("it has several indexes, so name one: {}", indexes.join(", ")),
    }))
}

/// `path` is a folder or an index.
pub(super) fn open(path: &Path) -> Result<ArrayFile> {
    let (folder, name) = match path.is_dir() {
        true => (path, entry_of(path).map_err(|problem| problem.at(path))?),
        false => {
            (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().to_string_lossy().into_owned())
        }
    };
    let entry = Source::open_in(folder, &name)?;
    let refuse = |problem: FileProblem| problem.at(&folder.join(&name));
    let index =
        is_index(name.as_ref()).then(|| Index::read(&name, &entry)).transpose().map_err(refuse)?;
    let mut files = index.as_ref().map_or_else(|| vec![name.clone()], Index::shards);
    let parts = files.iter().map(|name| open_shard(folder, name)).collect::<Result<Vec<_>>>()?;
    let mut header = join(&files, &parts, index.as_ref()).map_err(refuse)?;

    let resolved = resolve(folder).map_err(|error| refuse(error.into()))?;
    let source = Arc::new(
        entry.with_shards(resolved.clone(), parts.iter().map(|it| Arc::clone(&it.0)).collect()),
    );
    // A writer changes the index before any shard, so this shows that they are all of one version.
    source.check_unchanged()?;
    let arrays = parts.iter().flat_map(|it| it.1.arrays());
    let arrays = arrays.map(|it| Array { source: Arc::clone(&source), ..it.clone() }).collect();
    files.push(name.clone());
    header.checkpoint = Some(Arc::new(Checkpoint { folder: resolved, index, files }));
    Ok(ArrayFile::new(header, arrays, source))
}

fn open_shard(folder: &Path, name: &str) -> Result<(Arc<Source>, ArrayFile)> {
    let open = |source: Arc<Source>| {
        let header = read_header(&source)?;
        if header.format != Format::Safetensors {
            return Err(FileProblem::checkpoint("a shard must be a .safetensors file"));
        }
        Ok((Arc::clone(&source), ArrayFile::contiguous(header, source)?))
    };
    check_no_linked_folder(folder, name).map_err(|problem| problem.at(folder))?;
    open(Arc::new(Source::open_in(folder, name)?)).map_err(|problem| problem.at(&folder.join(name)))
}

/// A file may be a link, as in the Hub's cache, since a writer replaces the link. It would follow one to a folder.
fn check_no_linked_folder(folder: &Path, name: &str) -> Result<(), FileProblem> {
    let mut between = Path::new(name).ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
    match between.any(|it| folder.join(it).is_symlink()) {
        true => Err(FileProblem::checkpoint(format!(
            "'{name}' leads outside the folder, through a link"
        ))),
        false => Ok(()),
    }
}

/// One header for the shards, which have these `names`.
fn join(
    names: &[String],
    parts: &[(Arc<Source>, ArrayFile)],
    index: Option<&Index>,
) -> Result<Header, FileProblem> {
    let (mut arrays, mut shards, mut homes) = (Vec::new(), Vec::new(), HashMap::new());
    for (name, (_, file)) in names.iter().zip(parts) {
        let Header { arrays: own, metadata, original, .. } = file.header();
        for array in own {
            if let Some(other) = homes.insert(&*array.name, &**name) {
                return Err(array.problem(format!("is in both {other:?} and {name:?}")));
            }
        }
        let (name, metadata, original) =
            (index::final_name(name).to_owned(), metadata.clone(), original.clone());
        shards.push(Shard {
            name,
            arrays: arrays.len()..arrays.len() + own.len(),
            metadata,
            original,
        });
        arrays.extend_from_slice(own);
    }
    index.map_or(Ok(()), |it| it.check(&homes))?;
    let (metadata, original) =
        (shards.first().and_then(|it| it.metadata.clone()), index.map(|it| it.bytes.clone()));
    Ok(Header {
        format: Format::Sharded,
        metadata,
        original,
        shards,
        ..Header::new(Format::Safetensors, arrays)
    })
}
