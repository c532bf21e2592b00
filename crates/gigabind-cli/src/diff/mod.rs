//! `gigabind diff`: how far the arrays of two files are apart.

mod difference;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use gigabind::files::{Array, ArrayFile, ArrayInfo, DType, Format};
use indicatif::ProgressBar;

use crate::arrays::{RawOptions, Selection};
use crate::columns::Column;
use crate::{is_closed_pipe, terminal};
use difference::{Difference, Tolerance, is_exact};

#[derive(clap::Args)]
#[command(
    after_help = "It exits with 0 if all arrays are close, with 1 if any differs, and with 2 on an error."
)]
pub(crate) struct Options {
    /// A file of arrays, or a checkpoint's folder or index
    a: PathBuf,
    /// The file to compare with, which is the reference for relative differences
    b: PathBuf,
    #[command(flatten)]
    tolerance: Tolerance,
    #[command(flatten)]
    raw: RawOptions,
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// An array or one member of its elements, and how it differs. An error says why it could not be compared.
type Entry = (ArrayInfo, Result<Difference, String>);

/// What is said of a type that cannot be read as numbers.
const BYTES_DIFFER: &str = "the bytes differ";

fn is_close((_, outcome): &Entry) -> bool {
    outcome.as_ref().is_ok_and(|it| it.outside == 0)
}

pub(crate) fn run(options: &Options) -> ExitCode {
    let report = |entries: Vec<Entry>| match report::print(&entries, options.json) {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => Ok(entries.iter().all(is_close)),
    };
    match compare_files(options).and_then(report) {
        Ok(is_close) => u8::from(!is_close).into(),
        Err(error) => {
            terminal::tell(&format!("error: {error:#}"));
            2.into()
        }
    }
}

fn compare_files(options: &Options) -> Result<Vec<Entry>> {
    [&options.a, &options.b]
        .iter()
        .try_for_each(|it| options.raw.types().check_among_several(it))?;
    let files = [&options.raw.open(&options.a)?, &options.raw.open(&options.b)?];
    let pairs = pairs(files, &options.selection)?;
    let bar = terminal::progress(
        pairs.iter().filter_map(|[a, _]| Some(a.as_ref()?.info().bytes())).sum(),
    );
    let has_shapes = files.iter().all(|it| it.header().format() != Format::Raw);
    let mut entries = Vec::new();
    for pair in pairs {
        match pair {
            [Some(a), Some(b)] => {
                entries.append(&mut compare([a, b], has_shapes, &options.tolerance, &bar)?)
            }
            [Some(only), None] => {
                entries.push((only.info().clone(), Err("only in the first file".to_owned())))
            }
            [None, only] => entries.extend(
                only.map(|it| (it.info().clone(), Err("only in the second file".to_owned()))),
            ),
        }
    }
    Ok(entries)
}

/// The arrays that go together: by name, or else the only two.
fn pairs<'a>(
    files: [&'a ArrayFile; 2],
    selection: &Selection,
) -> Result<Vec<[Option<&'a Array>; 2]>> {
    let (is_selected, has_names) =
        (selection.among(&files)?, |it: &ArrayFile| it.header().format().has_names());
    let [a, b] = files.map(|file| {
        Vec::from_iter(file.arrays().iter().filter(|it| !has_names(file) || is_selected(it.info())))
    });
    if !files.into_iter().all(has_names) {
        let (&[a], &[b]) = (&a[..], &b[..]) else {
            bail!(
                "the files have {} and {} arrays, and one has no names; choose an array with --tensor",
                a.len(),
                b.len()
            );
        };
        return Ok(vec![[Some(a), Some(b)]]);
    }
    let extra = b.into_iter().filter(|it| files[0].array(&it.info().name).is_none());
    let partner = |it: &'a Array| [Some(it), files[1].array(&it.info().name)];
    Ok(a.into_iter().map(partner).chain(extra.map(|it| [None, Some(it)])).collect())
}

fn compare(
    arrays: [&Array; 2],
    has_shapes: bool,
    tolerance: &Tolerance,
    bar: &ProgressBar,
) -> Result<Vec<Entry>> {
    let ([a, b], columns) = (arrays.map(Array::info), arrays.map(|it| Column::all(it.info())));
    let mut pairs = columns[0].iter().zip(&columns[1]);
    let problem = if columns[0].len() != columns[1].len()
        || pairs.clone().any(|(a, b)| (&a.path, &a.shape) != (&b.path, &b.shape))
    {
        let [own, other] = columns.each_ref().map(|all| {
            String::from_iter(all.iter().take(8).map(|it| format!(" {}{:?}", it.path, it.shape)))
        });
        format!("the members differ: {}{own} and {}{other}", a.dtype, b.dtype).replace("[]", "")
    } else if let Some((a, b)) =
        pairs.find(|(a, b)| a.dtype != b.dtype && (is_exact(a.dtype) || is_exact(b.dtype)))
    {
        format!("the types differ: {} and {}", a.dtype, b.dtype)
    } else if matches!(a.dtype, DType::OPAQUE | DType::FILE) && a.len() != b.len() {
        BYTES_DIFFER.to_owned()
    } else if a.len() != b.len() || has_shapes && a.shape != b.shape {
        format!("the shapes differ: {:?} and {:?}", a.shape, b.shape)
    } else {
        let lined_up = |it: &Array| match a.is_transposed() == b.is_transposed() {
            true => Ok(it.clone()),
            false => it.in_c_order(std::env::temp_dir()),
        };
        let differences = difference::of(
            [&lined_up(arrays[0])?, &lined_up(arrays[1])?],
            &columns,
            tolerance,
            bar,
        )?;
        let entry = |(column, it): (&Column, Difference)| match column.dtype {
            DType::Other(_) if it.outside > 0 => (a.clone(), Err(BYTES_DIFFER.to_owned())),
            _ => (column.info(a), Ok(it)),
        };
        return Ok(columns[0].iter().zip(differences).map(entry).collect());
    };
    Ok(vec![(a.clone(), Err(problem))])
}
