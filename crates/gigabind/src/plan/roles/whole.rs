//! `#[gpu(whole)]`: a table that every item sees in full.

use gigabind_codegen::Role;

use super::role::{RolePlanner, Subject};
use crate::base::Result;
use crate::plan::buffer::{TableUsage, Usage};

pub(super) const WHOLE: RolePlanner = RolePlanner { usage, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    if subject.buffer.field.role == (Role::Whole { rows: true }) {
        subject.check_rows()?;
    }
    let needs_undo = subject.buffer.is_written();
    Ok(Usage::Table(TableUsage { needs_undo, ..subject.indexed_table()? }))
}
