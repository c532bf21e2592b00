//! `#[gpu(atomic, unordered)]`: a table whose old values the items see, so that no update can be left out or repeated.

use gigabind_codegen::{Program, Role};

use super::role::RolePlanner;
use crate::plan::buffer::{TableUsage, Usage};

pub(super) const UNORDERED: RolePlanner = RolePlanner {
    usage: |subject| Ok(Usage::Table(TableUsage { needs_undo: true, ..subject.indexed_table()? })),
    depends_on_grouping: |_, _| true,
    forbids_replay: |_| true,
    ..RolePlanner::DEFAULT
};

/// Whether two runs of an item from the same data may do different things.
pub(crate) fn is_unordered(program: &Program) -> bool {
    program.signature().fields.iter().any(|it| it.role == Role::Unordered)
}
