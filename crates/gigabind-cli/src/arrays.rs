//! The options that say how to read a file, and which of its arrays.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gigabind::Error;
use gigabind::files::{ArrayFile, ArrayInfo, DType, FileProblem, Format};
use glob::Pattern;

use crate::terminal::inert;

/// Takes Rust's names, NumPy's and PyTorch's, in any case.
pub(crate) fn parse_dtype(text: &str) -> Result<DType> {
    const SHORTER: [(&str, &str); 6] =
        [("uint", "u"), ("int", "i"), ("float", "f"), ("complex", "c"), ("m3fn", "m3"), ("_", "")];
    let short =
        |name: String| SHORTER.iter().fold(name, |name, (long, short)| name.replace(long, short));
    let all = || DType::NUMBERS.iter().copied().chain([DType::Bool, DType::C64, DType::C128]);
    let name = short(text.to_lowercase());
    let name = if name.starts_with('e') { format!("f8{name}") } else { name };
    all().find(|dtype| short(dtype.to_string()) == name).with_context(|| {
        format!("the dtypes are {}", Vec::from_iter(all().map(|it| it.to_string())).join(", "))
    })
}

/// The endings of raw files.
const RAW_EXTENSIONS: &[&str] = &["bin", "raw", "dat"];

/// The endings of formats that the command neither reads nor writes.
const FOREIGN_EXTENSIONS: &str = "zip gz bz2 xz zst tar 7z csv tsv txt json jsonl yaml yml toml xml md \
    pt pth ckpt pkl pickle onnx gguf pb tflite h5 hdf5 nc mat zarr parquet arrow feather fits nii xls xlsx \
    png jpg jpeg gif bmp tif tiff webp exr pgm ppm wav flac mp3 mp4 pdf wgsl rs py";

/// Whether `path` is a folder, or is written as one.
pub(crate) fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension().filter(|_| !is_folder(path))?.to_str()?.to_lowercase())
}

/// The format that a file's name gives it. A type's name, such as `.f32`, says raw too.
pub(crate) fn named_format(path: &Path) -> Option<Format> {
    match &*extension(path)? {
        "json" if path.file_name()?.to_string_lossy().contains(".index.") => Some(Format::Sharded),
        "npz" => Some(Format::Npz),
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

/// The same options, for a command that only reads.
#[derive(clap::Args)]
pub(crate) struct RawOptions {
    /// The element type of a .bin, .raw or .dat file
    #[arg(long, value_parser = parse_dtype)]
    dtype: Option<DType>,
    /// Read the inputs as raw numbers of this type, except .npy, .npz and .safetensors files and
    /// checkpoints
    #[arg(long, value_name = "DTYPE", value_parser = parse_dtype)]
    raw: Option<DType>,
}

impl RawOptions {
    pub(crate) fn open(&self, path: &Path) -> Result<ArrayFile> {
        open(path, self.types())
    }

    pub(crate) fn types(&self) -> RawTypes {
        RawTypes { declared: self.raw, default: self.dtype }
    }
}

impl RawTypes {
    /// Refuses one of several inputs whose name has a type of its own, as `--raw` may be meant for the others alone.
    pub(crate) fn check_among_several(self, path: &Path) -> Result<()> {
        match named_dtype(path).zip(self.declared) {
            Some((named, declared)) if named != declared => bail!(
                "{}: its name says {named}, and --raw says {declared}; end each raw input's name in its type, and leave out --raw",
                path.display()
            ),
            _ => Ok(()),
        }
    }
}

/// Refuses a member of an archive that would be refused as a file of its own.
pub(crate) fn check_not_opaque(array: &ArrayInfo) -> Result<()> {
    ensure!(
        array.dtype != DType::OPAQUE,
        "the array '{}' holds text, Python objects or another type that is not supported; choose others with --tensor",
        inert(&array.name)
    );
    Ok(())
}

/// Opens a file. It is raw only if its name or `--raw` says so, as any bytes can pass for numbers.
pub(crate) fn open(path: &Path, raw: RawTypes) -> Result<ArrayFile> {
    let format = named_format(path);
    if path.is_dir() || format == Some(Format::Sharded) {
        return Ok(ArrayFile::open(path)?);
    }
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
    /// Use only the tensors whose names match, such as '*.mlp.*'. It may be repeated
    #[arg(long = "tensor", value_name = "GLOB")]
    globs: Vec<String>,
}

impl Selection {
    /// Whether `array` is asked for by its full name.
    pub(crate) fn names(&self, array: &ArrayInfo) -> bool {
        self.globs.contains(&array.name)
    }

    /// A test for the arrays of `files`. Every pattern must match one, which catches a misspelling.
    pub(crate) fn among(
        &self,
        files: &[&ArrayFile],
    ) -> Result<impl Fn(&ArrayInfo) -> bool + use<>> {
        let named = || files.iter().map(|it| it.header()).filter(|it| it.format().has_names());
        let (format, arrays) =
            (files[0].header().format(), Vec::from_iter(named().flat_map(|it| it.arrays())));
        ensure!(
            self.globs.is_empty() || named().count() > 0,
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
            let arrays = named().next().map_or(&[][..], |it| it.arrays());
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
