//! Jobs on one part of a larger array: those that are `numbered_from`, and those on a file's block.
//!
//! Such a job gives what the whole array would, or is refused. The refusal never depends on the array's
//! length, so a program that works on a small file works on a large one.

use gigabind_codegen::{Access, Field, Kind};

use super::argument::Extent;
use super::inputs::Input;
use crate::base::{Error, FileBlock, Mismatch, Result};
use crate::plan::{Buffer, Stage, offsets_of, role_of};

/// What `index()` gives for the job's first item.
pub(super) fn first_index(
    stages: &[Stage],
    buffers: &[Buffer],
    inputs: &[Input],
    extent: &Extent,
) -> Result<u64> {
    let (kernel, given) = (stages[0].kernel, extent.first_index);
    let block_of = |input: &Input| input.block.filter(|_| !extent.is_per_block);
    // A workgroup kernel is a function of whole arrays, such as a sort, unless it is declared not to be.
    let has_block =
        kernel.program.kind() == Kind::Items && inputs.iter().any(|it| block_of(it).is_some());
    if given.is_none() && !has_block {
        return Ok(0);
    }
    let refuse = |reason: &str| {
        Err(Error::mismatch(kernel.name(), Mismatch::Part { reason: reason.to_owned() }))
    };
    let profiles = || stages.iter().map(|stage| stage.program().profile());
    if kernel.program.kind() != Kind::Items {
        return refuse("a workgroup kernel cannot be numbered from another position");
    } else if profiles().any(|it| it.uses_coord) {
        return refuse("`coord()` would start again in each part");
    } else if given.is_none() && profiles().any(|it| it.uses_position) {
        return refuse(
            "`index()` would start again in each part; run it with `numbered_from(first)`",
        );
    }
    let origin = |(buffer, input): (&Buffer, &Input)| {
        // A copy of a block, such as one on the device, is known by its size and its number.
        let is_copied =
            |it: &FileBlock| Some(it.first) == given && it.bytes == buffer.len * buffer.size;
        let copied = || FileBlock::find(is_copied).filter(|_| !extent.is_per_block);
        block_of(input).or_else(copied).filter(|_| buffer.field.role.is_split())
    };
    let is_on_file = buffers.iter().zip(inputs).any(|it| origin(it).is_some());
    let mut first = given.unwrap_or(0);
    for (buffer, input) in buffers.iter().zip(inputs) {
        if let Some(reason) = objection(buffer.field, block_of(input).is_some(), is_on_file) {
            return refuse(&reason);
        }
        let Some(block) = origin((buffer, input)) else { continue };
        let item_bytes = buffer.extent.max(1).saturating_mul(buffer.size);
        if !(block.stride * block.element_bytes).is_multiple_of(item_bytes) {
            let (name, stride) = (&buffer.field.name, block.stride);
            return refuse(&format!(
                "blocks of {stride} elements would cut an item of `{name}` in two"
            ));
        }
        // Blocks are numbered in elements, and an item may have several.
        if given == Some(block.first) && item_bytes != block.element_bytes {
            first = block.first * block.element_bytes / item_bytes;
        }
    }
    Ok(first)
}

/// Why `field` cannot give the whole array's result part by part, if it cannot.
fn objection(field: &Field, is_block: bool, is_on_file: bool) -> Option<String> {
    let (name, role) = (&field.name, role_of(field));
    if role.reads_neighbours {
        Some(format!("the halo of `{name}` cannot reach into the next part"))
    } else if is_on_file && offsets_of(field).is_some() {
        Some(format!("a block may end inside a row of `{name}`"))
    } else if field.role.is_split() || role.concatenates && !is_on_file {
        // A part's results are its share of the whole, for a caller who has made the cuts.
        None
    } else if field.access == Access::Out {
        Some(format!(
            "each part would start `{name}` afresh; leave out `out`, and give it its first value yourself"
        ))
    } else {
        (is_block && field.role.is_table())
            .then(|| format!("the table `{name}` would be that part only"))
    }
}
