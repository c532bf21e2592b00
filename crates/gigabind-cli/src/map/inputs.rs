//! The input files, and which of their arrays go together.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gigabind::files::{Array, ArrayFile, DType, Format};

use crate::arrays::{self, RawTypes};
use crate::shader::{X, X_IN, is_name};
use crate::terminal::inert;

struct Input {
    name: String,
    path: PathBuf,
    file: ArrayFile,
}

/// At least one. The first leads: it starts `x`, and gives the output its arrays.
pub(super) struct Inputs(Vec<Input>);

impl Inputs {
    pub(super) fn open(words: &[OsString], raw: RawTypes) -> Result<Self> {
        ensure!(!words.is_empty(), "no input was given; write `gigabind map WGSL IN -o OUT`");
        let mut inputs: Vec<Input> = Vec::new();
        for word in words {
            let (name, path) = name_and_path(word);
            ensure!(
                inputs.iter().all(|other| other.name != name),
                "{}: each input needs a name of its own, as in a=one.npy b=two.npy",
                path.display()
            );
            if words.len() > 1 {
                raw.check_among_several(path)?;
            }
            inputs.push(Input {
                name: name.to_owned(),
                path: path.to_owned(),
                file: arrays::open(path, raw)?,
            });
        }
        inputs.sort_by_key(|input| input.name != X_IN);
        Ok(Self(inputs))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|input| &*input.name)
    }

    pub(super) fn leader(&self) -> &ArrayFile {
        &self.0[0].file
    }

    pub(super) fn leader_path(&self) -> &Path {
        &self.0[0].path
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &ArrayFile> {
        self.0.iter().map(|input| &input.file)
    }

    /// For `array` of the leader, each input's name and its matching array.
    pub(super) fn partners<'a>(&'a self, array: &'a Array) -> Result<Vec<(&'a str, &'a Array)>> {
        let (leader, info) = (&self.0[0], array.info());
        let mut partners = vec![(&*leader.name, array)];
        for Input { name, path, file } in &self.0[1..] {
            let formats = [&leader.file, file].map(|file| file.header().format());
            let partner = match file.arrays() {
                [only] if !formats.iter().all(|it| it.has_names()) => Some(only),
                _ => file.array(&info.name),
            };
            let (path, leader, tensor) = (path.display(), leader.path.display(), inert(&info.name));
            let partner = partner
                .with_context(|| format!("{path}: it has no tensor '{tensor}', as {leader} has"))?;
            let other = partner.info();
            let is_alike = if formats.contains(&Format::Raw) {
                other.len() == info.len()
            } else {
                other.shape == info.shape
            };
            ensure!(
                is_alike,
                "{path}: '{tensor}' has the shape {:?}, and in {leader} {:?}",
                other.shape,
                info.shape
            );
            partners.push((name, partner));
        }
        let mut units = partners.iter().filter_map(|(name, it)| match it.info().dtype {
            DType::DateTime(unit) | DType::TimeDelta(unit) => Some((name, unit)),
            _ => None,
        });
        if let Some((name, unit)) = units.next()
            && let Some((other, other_unit)) = units.find(|it| it.1 != unit)
        {
            bail!(
                "`{name}` counts time in {unit} and `{other}` in {other_unit}; give them one unit, or convert one with --dtype i64 first"
            );
        }
        Ok(partners)
    }
}

/// A path that exists is taken whole, even with `=` in it.
fn name_and_path(word: &OsString) -> (&str, &Path) {
    let named = word.to_str().and_then(|text| text.split_once('='));
    match named.filter(|(name, _)| is_name(name) && !Path::new(word).exists()) {
        Some((X, path)) => (X_IN, path.as_ref()),
        Some((name, path)) => (name, path.as_ref()),
        None => (X_IN, word.as_ref()),
    }
}
