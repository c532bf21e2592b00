//! `#[gpu(rows = n)]`: each item owns `n` elements.

use gigabind_codegen::{Access, Columns, KnownBound, Program, Strategy};

use super::ragged::offsets_of;
use super::role::{Domain, RolePlanner, StrategyContext, Subject};
use crate::base::tuning::{LINE_BYTES, UNROLLED_ROW_BYTES};
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, Split, Usage};

pub(super) const ROWS: RolePlanner = RolePlanner {
    usage,
    strategy,
    is_overwritten,
    elements_of: u64::checked_mul,
    // The host zeroes `out` rows, and would not know where to stop.
    allows_indirect: |field| field.access != Access::Out,
    can_share: true,
    can_repeat: true,
    has_bound: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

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

fn is_overwritten(program: &Program, field: usize, buffers: &[Buffer]) -> bool {
    let len = buffers[field].extent;
    program.cover(field).is_some_and(|cover| match cover.columns {
        Columns::Constant(columns) => columns >= len,
        Columns::Of(other) => {
            offsets_of(buffers[other].field).is_none()
                && buffers[other].length() >= len.cast_signed()
        }
    })
}

fn strategy(context: &mut StrategyContext, field: usize, buffer: &Buffer) -> Strategy {
    let is_cached = context.suits_lines(buffer) && buffer.item_bytes().is_multiple_of(16);
    let is_constant = matches!(context.variant.known_bound(field), Some(KnownBound::Constant(_)));
    match buffer.item_bytes() {
        bytes if bytes == 0 || !is_cached => Strategy::Plain,
        ..=UNROLLED_ROW_BYTES if is_constant && !buffer.is_written() => Strategy::WholeRow,
        row => Strategy::CachedLine { bytes: LINE_BYTES.min(1 << row.trailing_zeros()) },
    }
}
