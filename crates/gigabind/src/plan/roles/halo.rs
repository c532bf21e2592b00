//! `#[gpu(halo = r)]`: each item owns one element, and reads those within `r` of it along each axis.

use gigabind_codegen::{Edge, Role};

use super::role::{Domain, RolePlanner, Subject};
use crate::base::Result;
use crate::plan::buffer::{Buffer, MAX_SIGNED_WINDOW, Split, Usage};

const MAX_RADIUS: u64 = MAX_SIGNED_WINDOW / 2;

pub(super) const HALO: RolePlanner =
    RolePlanner { usage, reads_neighbours: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, len, extent: radius, .. } = *subject.buffer;
    let shape = if let Domain::Items { shape } = subject.domain { &shape[..] } else { &[] };
    let longest = shape.iter().copied().max().unwrap_or(0);
    subject.within("the halo of", "a halo's radius", radius, MAX_RADIUS)?;
    subject.within("the halo of", "a halo's axis", longest, MAX_SIGNED_WINDOW)?;
    let wraps = field.role == Role::Halo(Edge::Wrap);
    let shape = if shape.is_empty() { std::slice::from_ref(&len) } else { shape };
    let reach = reach(shape, radius, wraps).min(len);
    Ok(Usage::Split(Split { per_item: 1, reach, wraps, is_signed: true, ..Split::default() }))
}

/// How far from its own element an item may read, counting round the ends of the array if it wraps.
fn reach(shape: &[u64], radius: u64, wraps: bool) -> u64 {
    let (mut reach, mut stride) = (0_u64, 1_u64);
    for (axis, &extent) in shape.iter().enumerate() {
        let steps = match wraps {
            true if axis + 1 == shape.len() => radius,
            // Wrapping round a faster axis jumps from one of its ends to the other.
            true if radius > 0 => extent.saturating_sub(1),
            _ => radius.min(extent.saturating_sub(1)),
        };
        reach = reach.saturating_add(steps.saturating_mul(stride));
        stride = stride.saturating_mul(extent);
    }
    reach
}
