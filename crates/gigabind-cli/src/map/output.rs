//! The output file: its format, and that writing it loses nothing.

use std::io::{IsTerminal, stdout};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use gigabind::files::{Array, ArrayFile, ArrayInfo, ArrayWriter, Format, Header};

use super::inputs::Inputs;
use crate::arrays::{foreign_extension, named_dtype, named_format};
use crate::interrupt;
use crate::terminal::inert;

/// The output has the format that its name gives it, or else the first input's. So does an input
/// that is mapped in place, whatever its name.
pub(super) fn in_named_format(header: Header, inputs: &Inputs, output: &Path) -> Result<Header> {
    if inputs.leader().is_at(output) && named_dtype(output).is_none() {
        return Ok(header);
    }
    let foreign = foreign_extension(output)
        .filter(|it| Some(it) != foreign_extension(inputs.leader_path()).as_ref());
    if let Some(extension) = foreign {
        bail!(
            "{}: gigabind cannot write .{extension} files; end the name in .npy, .safetensors or .bin",
            output.display()
        );
    }
    if let Some((named, array)) = named_dtype(output).zip(header.arrays().first()) {
        let dtype = array.dtype;
        ensure!(
            named == dtype,
            "{}: its name says {named}, and the result is {dtype}",
            output.display()
        );
    }
    Ok(match named_format(output) {
        Some(format) => header.with_format(format),
        None => header,
    })
}

/// Refuses to replace an input with a file that lacks some of it. All that `is_mapped` leaves out is
/// copied from the first input, so another must have the same.
pub(super) fn check_replaced(
    inputs: &Inputs,
    output: &Path,
    is_mapped: impl Fn(&ArrayInfo) -> bool,
) -> Result<()> {
    let leader = inputs.leader();
    let Some(replaced) =
        inputs.files().find(|it| it.is_at(output)).filter(|_| !leader.is_at(output))
    else {
        return Ok(());
    };
    let refuse = |what: String| {
        bail!(
            "{}: the result takes after the first input, and would lose {what}; name this input first, or write another file",
            output.display()
        )
    };
    let has_names = [leader, replaced].iter().all(|it| it.header().format() == Format::Safetensors);
    for array in replaced.arrays() {
        let counterpart =
            if has_names { leader.array(&array.info().name) } else { leader.arrays().first() };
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
    let metadata = |file: &ArrayFile| {
        serde_json::from_str::<serde_json::Value>(file.header().metadata()?).ok()
    };
    match metadata(replaced) {
        Some(own) if Some(&own) != metadata(leader).as_ref() => refuse("its metadata".to_owned()),
        _ => Ok(()),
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
