//! The output file: its format, and that writing it loses nothing.

use std::io::{IsTerminal, stdout};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use gigabind::files::{Array, ArrayInfo, ArrayWriter, Format, Header};

use super::inputs::Inputs;
use crate::arrays::{foreign_extension, is_folder, named_dtype, named_format};
use crate::interrupt;
use crate::terminal::inert;

/// The format that the output's name gives it, or else the first input's. So has an input that is mapped in
/// place, whatever its name.
pub(super) fn format(inputs: &Inputs, output: &Path) -> Result<Format> {
    let own = inputs.leader().header().format();
    if inputs.leader().is_at(output) && named_dtype(output).is_none() {
        return Ok(own);
    }
    ensure!(
        !inputs.files().any(|it| it.has_shard_at(output)),
        "{}: it is one shard of an input; name the checkpoint's folder to replace that",
        output.display()
    );
    ensure!(
        own == Format::Sharded || !is_folder(output),
        "{}: it is a folder, and the result is one file; give that a name",
        output.display()
    );
    let foreign = foreign_extension(output).filter(|it| {
        own == Format::Sharded || Some(it) != foreign_extension(inputs.leader_path()).as_ref()
    });
    Ok(match (named_format(output), foreign) {
        (Some(format), _) => format,
        (None, Some(extension)) => bail!(
            "{}: gigabind cannot write .{extension} files; end the name in .npy, .npz, .safetensors or .bin",
            output.display()
        ),
        // Standard output, a device or a pipe takes one file.
        _ if own == Format::Sharded && is_stream(output) => Format::Safetensors,
        _ => own,
    })
}

fn is_stream(output: &Path) -> bool {
    output == Path::new("-") || output.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Refuses a name such as `out.f32` for a result of another type.
pub(super) fn check_named_dtype(header: &Header, output: &Path) -> Result<()> {
    match named_dtype(output).zip(header.arrays().first()) {
        Some((named, ArrayInfo { dtype, .. }))
            if named != *dtype && header.format() == Format::Raw =>
        {
            bail!("{}: its name says {named}, and the result is {dtype}", output.display())
        }
        _ => Ok(()),
    }
}

/// Refuses to replace an input with a file that lacks some of it. All that `is_mapped` leaves out is
/// copied from the first input, so another must have the same.
pub(super) fn check_replaced(
    inputs: &Inputs,
    output: &Path,
    header: &Header,
    is_mapped: impl Fn(&ArrayInfo) -> bool,
) -> Result<()> {
    let leader = inputs.leader();
    ensure!(
        !leader.is_at(output) || header.arrays().len() == leader.arrays().len(),
        "{}: the result is one tensor of it, and would replace them all",
        output.display()
    );
    let Some(replaced) =
        inputs.files().find(|it| it.is_at(output)).filter(|_| !leader.is_at(output))
    else {
        return Ok(());
    };
    let refuse = |what: String| {
        bail!(
            "{}: the result has only the first input's tensors and metadata, so this file would lose {what}; name this input first, or write another file",
            output.display()
        )
    };
    let has_names = [header, replaced.header()].iter().all(|it| it.format().has_names());
    for array in replaced.arrays() {
        let name = if has_names { Some(array.info()) } else { header.arrays().first() };
        let counterpart = name.and_then(|it| leader.array(&it.name));
        let is_kept = match counterpart {
            Some(it) if is_mapped(it.info()) => {
                has_names || replaced.arrays().len() == 1 || it.info().name == array.info().name
            }
            Some(it) => is_same(it, array)?,
            None => false,
        };
        if !is_kept {
            return refuse(format!("its tensor '{}'", inert(&array.info().name)));
        }
    }
    if header.has_metadata_of(replaced.header()) {
        Ok(())
    } else {
        refuse("its metadata".to_owned())
    }
}

fn is_same(one: &Array, other: &Array) -> Result<bool> {
    let (mut is_same, mut theirs) = (one.info() == other.info(), Vec::new());
    if is_same {
        one.for_each_block(|first, ours: &[u8]| {
            theirs.resize(ours.len(), 0);
            other.read(first, &mut theirs).map(|()| is_same &= ours == theirs)
        })?;
    }
    Ok(is_same)
}

pub(super) fn create(output: &Path, header: Header) -> Result<ArrayWriter> {
    if output == Path::new("-") {
        ensure!(!stdout().is_terminal(), "the result is binary; redirect it, or give -o a path");
        return Ok(ArrayWriter::to_stream("standard output", stdout(), header)?);
    }
    interrupt::watch()?;
    Ok(ArrayWriter::create(output, header)?)
}
