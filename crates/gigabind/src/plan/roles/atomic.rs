//! `#[gpu(atomic)]`: a table that items update in any order.
//!
//! It needs no undo, as the shader leaves its updates out when a chunk runs again.

use super::role::{RolePlanner, Subject};
use crate::base::Result;
use crate::plan::buffer::{Buffer, TableUsage, Usage};

pub(super) const ATOMIC: RolePlanner =
    RolePlanner { usage, merges_across_ranks: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, len, .. } = *subject.buffer;
    // A sum of floats gathers each element's rounding errors behind the table.
    let scratch_len = if subject.program.is_compensated(field) { len } else { 0 };
    Ok(Usage::Table(TableUsage { scratch_len, ..subject.indexed_table()? }))
}
