//! `#[gpu(ragged = starts)]` and `#[gpu(offsets)]`: each item owns the elements between two offsets.
//!
//! Where the host has the offsets, the rows are cut along with the items. Otherwise they all lie in one binding,
//! as a table does, and the kernel checks the offsets.

use gigabind_codegen::{Columns, Field, Program, Role, Strategy};

use super::role::{RolePlanner, StrategyContext, Subject};
use crate::base::tuning::LINE_BYTES;
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, Residency, Split, TableUsage, Usage};

pub(super) const OFFSETS: RolePlanner = RolePlanner {
    usage: offsets_usage,
    elements_of: |items, _| Some(items + 1),
    ..RolePlanner::DEFAULT
};

pub(super) const RAGGED: RolePlanner = RolePlanner {
    usage,
    strategy,
    is_overwritten: |program, field, _| fills_its_rows(program, field),
    ..RolePlanner::DEFAULT
};

/// The index of the field that has the offsets of `field`, if that is ragged.
pub(crate) fn offsets_of(field: &Field) -> Option<usize> {
    if let Role::Ragged { offsets } = field.role { Some(offsets) } else { None }
}

/// Whether every item is sure to write all of its row of the ragged field at `index`.
pub(crate) fn fills_its_rows(program: &Program, index: usize) -> bool {
    let offsets = |field: usize| offsets_of(&program.signature().fields[field]);
    program.cover(index).is_some_and(
        |it| matches!(it.columns, Columns::Of(other) if offsets(other) == offsets(index)),
    )
}

fn offsets_usage(subject: &Subject) -> Result<Usage> {
    if subject.buffer.len == 0 {
        return subject.refuse(Mismatch::Length { field: subject.name(), len: 0, expected: 1 });
    }
    Ok(Usage::Split(Split { per_item: 1, reach: 1, surplus: 1, ..Split::default() }))
}

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { size, len, starts, .. } = *subject.buffer;
    let Some(starts) = starts else {
        let needs_undo = subject.buffer.is_written();
        return Ok(Usage::Table(TableUsage {
            size,
            binding_bytes: size * len.min(1),
            needs_undo,
            ..TableUsage::default()
        }));
    };
    match starts.at(starts.rows()) {
        end if end > len => subject.refuse(Mismatch::Offsets { field: subject.name(), len, end }),
        _ => Ok(Usage::Split(Split::default())),
    }
}

/// A window that is bound where it lies may start anywhere, and so not on a line.
fn strategy(context: &mut StrategyContext, _: usize, buffer: &Buffer) -> Strategy {
    let is_aligned =
        !buffer.is_split() || matches!(buffer.residency, Residency::Host | Residency::File);
    let is_cached = is_aligned
        && !buffer.is_written()
        && context.stage.program().profile().has_own_loops
        && context.suits_lines(buffer);
    if is_cached { Strategy::CachedLine { bytes: LINE_BYTES } } else { Strategy::Plain }
}
