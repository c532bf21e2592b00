//! `#[gpu(whole)]`: a table that every item sees in full.

use gigabind_codegen::{Role, Strategy};

use super::role::{RolePlanner, StrategyContext, Subject};
use crate::base::Result;
use crate::base::tuning::LINE_BYTES;
use crate::plan::buffer::{Buffer, TableUsage, Usage};

pub(super) const WHOLE: RolePlanner =
    RolePlanner { usage, strategy, has_bound: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    if subject.buffer.field.role == (Role::Whole { rows: true }) {
        subject.check_rows()?;
    }
    let needs_undo = subject.buffer.is_written();
    Ok(Usage::Table(TableUsage { needs_undo, ..subject.indexed_table()? }))
}

fn strategy(context: &mut StrategyContext, field: usize, buffer: &Buffer) -> Strategy {
    let is_cached = context.stage.program().is_walked(field)
        && !buffer.is_written()
        && context.variant.paging.iter().all(|it| it.field != field)
        && context.suits_lines(buffer);
    if is_cached { Strategy::CachedLine { bytes: LINE_BYTES } } else { Strategy::Plain }
}
