//! `#[gpu(scalar)]`: a table of one element, which a queued job can take along from the host.

use super::role::{RolePlanner, Subject};
use crate::base::tuning::INLINE_WRITE_BYTES;
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, TableUsage, Usage};

pub(super) const SCALAR: RolePlanner = RolePlanner { usage, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { size, len, .. } = *subject.buffer;
    if len != 1 {
        return subject.refuse(Mismatch::Length { field: subject.name(), len, expected: 1 });
    }
    Ok(Usage::Table(TableUsage {
        is_queueable: size <= INLINE_WRITE_BYTES,
        ..subject.indexed_table()?
    }))
}
