//! A checkpoint's index: JSON whose `weight_map` gives the file of each tensor.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Value, json};

use super::names::{STAGING, final_name};
use crate::api::files::destination::stays_inside;
use crate::api::files::source::Source;
use crate::base::{FileProblem, Result};

pub(super) const DEFAULT_NAME: &str = "model.safetensors.index.json";

/// That is about a million tensors.
const MOST_BYTES: u64 = 100_000_000;

#[derive(Debug)]
pub(super) struct Index {
    pub name: String,
    bytes: Vec<u8>,
    /// All but the `weight_map`.
    rest: serde_json::Map<String, Value>,
    files: BTreeMap<String, String>,
}

fn invalid(reason: impl std::fmt::Display) -> FileProblem {
    FileProblem::checkpoint(format!("it is not a valid index of a checkpoint: {reason}"))
}

impl Index {
    pub(super) fn read(name: &str, source: &Source) -> Result<Self, FileProblem> {
        if source.len() > MOST_BYTES {
            return Err(invalid(format!(
                "it has {} bytes, and may have {MOST_BYTES}",
                source.len()
            )));
        }
        let bytes = source.first_bytes(source.len())?;
        let text = str::from_utf8(&bytes).map_err(|_| invalid("it is not text in UTF-8"))?;
        let mut rest: serde_json::Map<_, _> =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(invalid)?;
        let files = rest.remove("weight_map").ok_or_else(|| invalid("it has no `weight_map`"))?;
        let mut files: BTreeMap<String, String> = serde_json::from_value(files).map_err(invalid)?;
        if files.is_empty() {
            return Err(invalid("its `weight_map` is empty"));
        }
        for file in files.values_mut() {
            *file = file.trim_start_matches("./").to_owned();
            if !stays_inside(file)
                || file.contains(char::is_control)
                || final_name(file).starts_with(STAGING)
            {
                return Err(invalid(format!(
                    "'{file}' is outside its folder, or no name of a file"
                )));
            }
        }
        Ok(Self { name: name.to_owned(), bytes, rest, files })
    }

    /// The files that the index `name` in `folder` lists, if it can be read.
    pub(super) fn shards_listed(folder: &Path, name: &str) -> Vec<String> {
        let index = Source::open(&folder.join(name)).and_then(|it| Self::read(name, &it));
        index.map_or_else(|_| Vec::new(), |it| it.shards())
    }

    /// All that it says but the files and their size.
    pub(super) fn metadata(&self) -> Value {
        let mut rest = Value::from(self.rest.clone());
        rest.get_mut("metadata").and_then(Value::as_object_mut).map(|it| it.remove("total_size"));
        rest
    }

    /// The names of its files, in order.
    pub(super) fn shards(&self) -> Vec<String> {
        let names = BTreeSet::from_iter(self.files.values().map(|name| (final_name(name), name)));
        names.into_iter().map(|it| it.1.clone()).collect()
    }

    /// Checks it against the file in which each tensor was found.
    pub(super) fn check(&self, homes: &HashMap<&str, &str>) -> Result<(), FileProblem> {
        match self
            .files
            .iter()
            .find(|(tensor, file)| homes.get(tensor.as_str()) != Some(&file.as_str()))
        {
            Some((tensor, file)) => {
                Err(invalid(format!("it puts '{tensor}' in '{file}', which has no such tensor")))
            }
            None => Ok(()),
        }
    }
}

/// An index that is like any `earlier` one, with these `files` for the tensors. Those have `total` bytes.
///
/// If neither has changed, it is the earlier one byte for byte.
pub(super) fn encode(
    earlier: Option<&Index>,
    mut files: BTreeMap<String, String>,
    total: u64,
) -> Vec<u8> {
    // A loader may refuse a tensor that it was not told of before. But a shard that no entry names would be lost.
    let was_listed = |tensor: &str| earlier.is_none_or(|it| it.files.contains_key(tensor));
    let listed = files.iter().filter(|(tensor, _)| was_listed(tensor));
    let named = BTreeSet::from_iter(listed.map(|(_, file)| file.clone()));
    files.retain(|tensor, file| was_listed(tensor) || !named.contains(file));
    let mut json =
        earlier.map_or(json!({ "metadata": { "total_size": 0 } }), |it| it.rest.clone().into());
    if let Some(size) = json.pointer_mut("/metadata/total_size") {
        *size = total.into();
    }
    if let Some(same) = earlier.filter(|it| it.files == files && json.as_object() == Some(&it.rest))
    {
        return same.bytes.clone();
    }
    json["weight_map"] = json!(files);
    format!("{json:#}\n").into_bytes()
}
