//! Opens the shards of a checkpoint as one set of tensors.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::checkpoint::{Checkpoint, Shard};
use super::index::Index;
use super::names::{check_no_linked_folder, final_name, indexes_in, is_index, names_in};
use crate::api::files::array::Array;
use crate::api::files::header::Header;
use crate::api::files::single::{Opened, contiguous, read_header};
use crate::api::files::source::{Source, resolve};
use crate::base::{FileProblem, Format, Result};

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
pub(crate) fn open(path: &Path) -> Result<Opened> {
    let (folder, name) = match path.is_dir() {
        true => (path, entry_of(path).map_err(|problem| problem.at(path))?),
        false => (
            path.parent().unwrap_or(path),
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        ),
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
        entry
            .with_shards(resolved.clone(), parts.iter().map(|it| Arc::clone(&it.source)).collect()),
    );
    // A writer changes the index before any shard, so this shows that they are all of one version.
    source.check_unchanged()?;
    let arrays = parts.iter().flat_map(|it| &it.arrays);
    let arrays = arrays.map(|it| Array { source: Arc::clone(&source), ..it.clone() }).collect();
    files.push(name.clone());
    header.checkpoint = Some(Arc::new(Checkpoint { folder: resolved, index, files }));
    Ok(Opened { header, arrays, source })
}

fn open_shard(folder: &Path, name: &str) -> Result<Opened> {
    let open = |source: Arc<Source>| {
        let header = read_header(&source)?;
        if header.format != Format::Safetensors {
            return Err(FileProblem::checkpoint("a shard must be a .safetensors file"));
        }
        contiguous(header, source)
    };
    check_no_linked_folder(folder, name).map_err(|problem| problem.at(folder))?;
    open(Arc::new(Source::open_in(folder, name)?)).map_err(|problem| problem.at(&folder.join(name)))
}

/// One header for the shards, which have these `names`.
fn join(names: &[String], parts: &[Opened], index: Option<&Index>) -> Result<Header, FileProblem> {
    let (mut arrays, mut shards, mut homes) = (Vec::new(), Vec::new(), HashMap::new());
    for (name, part) in names.iter().zip(parts) {
        let Header { arrays: own, metadata, original, .. } = &part.header;
        for array in own {
            if let Some(other) = homes.insert(&*array.name, &**name) {
                return Err(array.problem(format!("is in both {other:?} and {name:?}")));
            }
        }
        let (name, metadata, original) =
            (final_name(name).to_owned(), metadata.clone(), original.clone());
        shards.push(Shard {
            name,
            arrays: arrays.len()..arrays.len() + own.len(),
            metadata,
            original,
        });
        arrays.extend_from_slice(own);
    }
    index.map_or(Ok(()), |it| it.check(&homes))?;
    let metadata = shards.first().and_then(|it| it.metadata.clone());
    Ok(Header {
        format: Format::Sharded,
        metadata,
        shards,
        ..Header::new(Format::Safetensors, arrays)
    })
}
