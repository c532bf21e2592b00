//! The options that say how to read a file, and which of its arrays.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gigabind::Error;
use gigabind::files::{ArrayFile, ArrayInfo, DType, FileProblem, Format};
use glob::Pattern;

use crate::terminal::inert;

/// Takes Rust's names and NumPy's, in any case.
pub(crate) fn parse_dtype(text: &str) -> Result<DType> {
    let name = text.to_lowercase().replace("uint", "u").replace("int", "i").replace("float", "f");
    let names = || DType::NUMBERS.iter().map(DType::to_string).collect::<Vec<_>>().join(", ");
    let dtype = DType::NUMBERS.iter().find(|dtype| dtype.to_string() == name);
    dtype.copied().with_context(|| format!("the dtypes are {}", names()))
}

/// The format that a file's name suggests.
pub(crate) fn named_format(path: &Path) -> Option<Format> {
    let extension = path.extension()?;
    [Format::Npy, Format::Safetensors]
        .into_iter()
        .find(|it| extension.eq_ignore_ascii_case(it.to_string()))
}

/// Opens a file as what it holds; or as `raw`, if that is given and it has no header.
pub(crate) fn open(path: &Path, raw: Option<DType>) -> Result<ArrayFile> {
    let outcome = ArrayFile::open(path);
    let Err(error @ Error::File { problem: FileProblem::Unrecognised, .. }) = outcome else {
        return Ok(outcome?);
    };
    match (named_format(path), raw) {
        (Some(format), _) => {
            bail!("{}: it has no {format} header, so it is truncated or damaged", path.display())
        }
        (None, Some(dtype)) => Ok(ArrayFile::open_raw(path, dtype)?),
        (None, None) => bail!("{error}; if it is raw numbers, give their type with --dtype"),
    }
}

/// Chooses tensors by name.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only the tensors whose names match, such as '*.mlp.*'. It may be repeated
    #[arg(long = "tensor", value_name = "GLOB")]
    globs: Vec<String>,
}

impl Selection {
    /// The arrays that are asked for by their full names.
    pub(crate) fn named_in<'a>(&self, file: &'a ArrayFile) -> impl Iterator<Item = &'a ArrayInfo> {
        file.header().arrays().iter().filter(|array| self.globs.contains(&array.name))
    }

    /// A test for the arrays of `file`. Every pattern must match one, which catches a misspelling.
    pub(crate) fn among(&self, file: &ArrayFile) -> Result<impl Fn(&ArrayInfo) -> bool> {
        let (format, arrays) = (file.header().format(), file.header().arrays());
        ensure!(
            self.globs.is_empty() || format == Format::Safetensors,
            "--tensor needs names, which a {format} file lacks"
        );
        // A name with brackets in it also matches itself.
        let matches = |(text, pattern): &(String, Option<Pattern>), array: &ArrayInfo| {
            array.name == *text || pattern.as_ref().is_some_and(|it| it.matches(&array.name))
        };
        let globs: Vec<_> =
            self.globs.iter().map(|text| (text.clone(), Pattern::new(text).ok())).collect();
        if let Some((text, _)) =
            globs.iter().find(|glob| !arrays.iter().any(|array| matches(glob, array)))
        {
            let some: Vec<_> = arrays.iter().take(3).map(|array| inert(&array.name)).collect();
            bail!(
                "no tensor matches '{text}'; the file has {}, such as {}",
                arrays.len(),
                some.join(", ")
            );
        }
        Ok(move |array: &ArrayInfo| {
            globs.is_empty() || globs.iter().any(|glob| matches(glob, array))
        })
    }
}
