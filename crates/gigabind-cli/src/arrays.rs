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

/// The endings of raw files.
const RAW_EXTENSIONS: &[&str] = &["bin", "raw", "dat"];

/// The endings of formats that the command neither reads nor writes.
const FOREIGN_EXTENSIONS: &str = "npz zip gz bz2 xz zst tar 7z csv tsv txt json jsonl yaml yml toml xml md \
    pt pth ckpt pkl pickle onnx gguf pb tflite h5 hdf5 nc mat zarr parquet arrow feather fits nii xls xlsx \
    png jpg jpeg gif bmp tif tiff webp exr pgm ppm wav flac mp3 mp4 pdf wgsl rs py";

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_lowercase())
}

/// The format that a file's name gives it. A type's name, such as `.f32`, says raw too.
pub(crate) fn named_format(path: &Path) -> Option<Format> {
    match &*extension(path)? {
        "npy" => Some(Format::Npy),
        "safetensors" => Some(Format::Safetensors),
        other => {
            (RAW_EXTENSIONS.contains(&other) || named_dtype(path).is_some()).then_some(Format::Raw)
        }
    }
}

/// The type of a file whose name ends in one.
pub(crate) fn named_dtype(path: &Path) -> Option<DType> {
    parse_dtype(&extension(path)?).ok()
}

/// The ending of `path`, if that names a format which the command does not have.
pub(crate) fn foreign_extension(path: &Path) -> Option<String> {
    extension(path).filter(|it| FOREIGN_EXTENSIONS.split(' ').any(|known| known == it))
}

/// What the options say of files that have no header.
#[derive(Clone, Copy)]
pub(crate) struct RawTypes {
    /// `--raw`, which makes a file raw unless its name says that it has a header.
    pub declared: Option<DType>,
    /// `--dtype`, which only gives a type to a file whose name says that it is raw.
    pub default: Option<DType>,
}

/// Opens a file. It is raw only if its name or `--raw` says so, as any bytes can pass for numbers.
pub(crate) fn open(path: &Path, raw: RawTypes) -> Result<ArrayFile> {
    let format = named_format(path);
    if let (None | Some(Format::Raw), Some(dtype)) = (format, raw.declared) {
        return Ok(ArrayFile::open_raw(path, dtype)?);
    }
    let outcome = ArrayFile::open(path);
    let Err(error @ Error::File { problem: FileProblem::Unrecognised, .. }) = outcome else {
        return Ok(outcome?);
    };
    match (format, named_dtype(path).or(raw.default), foreign_extension(path)) {
        (Some(Format::Raw), Some(dtype), _) => Ok(ArrayFile::open_raw(path, dtype)?),
        (Some(Format::Raw), None, _) => {
            bail!("{error}; give the type of its numbers with --dtype or --raw")
        }
        (Some(format), ..) => {
            bail!("{}: it has no {format} header, so it is truncated or damaged", path.display())
        }
        (None, _, Some(extension)) => bail!("{error}, and gigabind cannot read .{extension} files"),
        (None, ..) => {
            bail!("{error}; if it is binary numbers with no header, give their type with --raw")
        }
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
