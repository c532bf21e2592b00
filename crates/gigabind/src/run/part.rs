//! Jobs on one part of a larger array: those that are `numbered_from`, and those on a file's block.
//!
//! Such a job gives what the whole array would, or is refused. The refusal never depends on the array's
//! length, so a program that works on a small file works on a large one.

use gigabind_codegen::{Access, Field, Kind, Program, Role};

use super::Extent;
use super::fields::Inputs;
use crate::data::file_block::FileBlock;
use crate::plan::Load;
use crate::{Error, Mismatch, Result};

/// What `index()` gives for the job's first item.
pub(super) fn first_index(
    program: &Program,
    loads: &[Load],
    inputs: &Inputs,
    extent: &Extent,
) -> Result<u64> {
    let (fields, given) = (&program.signature().fields, extent.first_index);
    let block_of = |index: usize| inputs[index].block.filter(|_| !extent.is_per_block);
    // A workgroup kernel is a function of whole arrays, such as a sort, unless it is declared not to be.
    let has_block =
        program.kind() == Kind::Items && (0..fields.len()).any(|it| block_of(it).is_some());
    if given.is_none() && !has_block {
        return Ok(0);
    }
    let refuse =
        |reason: String| Err(Error::mismatch(&program.signature().name, Mismatch::Part { reason }));
    if program.kind() != Kind::Items {
        return refuse("a workgroup kernel cannot be numbered from another position".to_owned());
    } else if program.profile().uses_coord {
        return refuse("`coord()` would start again in each part".to_owned());
    } else if given.is_none() && program.profile().uses_position {
        return refuse(
            "`index()` would start again in each part; run it with `numbered_from(first)`"
                .to_owned(),
        );
    }
    let origin = |index: usize| {
        // A copy of a block, such as one on the device, is known by its size and its number.
        let bytes = loads[index].len * fields[index].ty.size();
        let is_copied = |it: &FileBlock| Some(it.first) == given && it.bytes == bytes;
        let copied = || FileBlock::find(is_copied).filter(|_| !extent.is_per_block);
        block_of(index).or_else(copied).filter(|_| fields[index].role.is_split())
    };
    let is_on_file = (0..fields.len()).any(|index| origin(index).is_some());
    let mut first = given.unwrap_or(0);
    for (index, (field, load)) in fields.iter().zip(loads).enumerate() {
        if let Some(reason) = objection(field, block_of(index).is_some(), is_on_file) {
            return refuse(reason);
        }
        let Some(block) = origin(index) else { continue };
        let row = if matches!(field.role, Role::Rows) { load.extent } else { 1 };
        let item_bytes = row.saturating_mul(field.ty.size());
        if !(block.stride * block.element_bytes).is_multiple_of(item_bytes) {
            let (name, stride) = (&field.name, block.stride);
            return refuse(format!(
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
    let Field { name, role, access, .. } = field;
    Some(match role {
        Role::Halo(_) => format!("the halo of `{name}` cannot reach into the next part"),
        _ if role.is_split() => return None,
        // A part's pushes are its share of the whole result, for a caller who has made the cuts.
        Role::Append if !is_on_file => return None,
        _ if *access == Access::Out => {
            format!(
                "each part would start `{name}` afresh; leave out `out`, and give it its first value yourself"
            )
        }
        _ if is_block && role.is_table() => format!("the table `{name}` would be that part only"),
        _ => return None,
    })
}
