//! `#[gpu(rows = n)]`: each item owns `n` elements.

use super::role::{Domain, RolePlanner, Subject};
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, Split, Usage};

pub(super) const ROWS: RolePlanner =
    RolePlanner { usage, merges_across_ranks: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, size, len, extent, .. } = *subject.buffer;
    match subject.domain {
        // A workgroup kernel's last row may be short.
        Domain::Grid { workgroups: [x, ..], .. } if extent > 0 => {
            let (rows, workgroups) = (len.div_ceil(extent), u64::from(*x));
            if rows != workgroups {
                return subject.refuse(Mismatch::Grid { field: subject.name(), rows, workgroups });
            }
        }
        _ => subject.check_rows()?,
    }
    // Parts of words are stored with atomics, which read too.
    let is_write_only =
        field.is_writable() && size.is_multiple_of(4) && !subject.program.reads_elements(field);
    Ok(Usage::Split(Split { per_item: extent, is_write_only, ..Split::default() }))
}
