//! Which part of a split field a chunk needs.

use std::ops::Range;

use gigabind_codegen::{Edge, Role};

use super::Workload;

/// Consecutive elements of an array, which may carry on from its end to its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    /// Its bytes in the array. The second stretch is empty unless it wraps.
    pub stretches: [Range<u64>; 2],
    /// How many of its elements come before the first item's.
    pub lead: u64,
}

impl Window {
    pub(crate) fn bytes(&self) -> u64 {
        self.stretches.iter().map(|it| it.end - it.start).sum()
    }

    pub(crate) fn wraps(&self) -> bool {
        !self.stretches[1].is_empty()
    }
}

impl Workload<'_> {
    /// What `items` need of the split field at `index`.
    pub(crate) fn window(&self, index: usize, items: &Range<u64>) -> Window {
        let (field, len, reach) = (self.field(index), self.loads[index].len, self.reach(index));
        let per_item = self.elements_per_item(index);
        let (start, end) = (items.start * per_item, items.end * per_item);
        let (first, second, lead) = match field.role {
            Role::Halo(Edge::Wrap) if end - start + 2 * reach >= len => (0..len, 0..0, start),
            Role::Halo(Edge::Wrap) if start < reach => {
                (len + start - reach..len, 0..end + reach, reach)
            }
            Role::Halo(Edge::Wrap) if end + reach > len => {
                (start - reach..len, 0..end + reach - len, reach)
            }
            _ => (start.saturating_sub(reach)..len.min(end + reach), 0..0, reach.min(start)),
        };
        let (size, skipped) = (field.ty.size(), self.loads[index].first);
        let here = |elements: Range<u64>| {
            let start = match elements.start.checked_sub(skipped) {
                Some(start) => start,
                None if elements.is_empty() => 0,
                // What a rank has of a halo may carry on round the end too.
                None => elements.start + len - skipped,
            };
            start * size..(start + elements.end - elements.start) * size
        };
        Window { stretches: [first, second].map(here), lead }
    }

    /// The most bytes that the window of any `items` consecutive items has.
    pub(super) fn window_bytes(&self, index: usize, items: u64) -> u64 {
        let elements = items
            .saturating_mul(self.elements_per_item(index))
            .saturating_add(2 * self.reach(index));
        elements.min(self.loads[index].len) * self.field(index).ty.size()
    }

    /// The bytes of a split field that belong to one item.
    pub(crate) fn item_bytes(&self, index: usize) -> u64 {
        self.elements_per_item(index).saturating_mul(self.field(index).ty.size())
    }

    fn elements_per_item(&self, index: usize) -> u64 {
        if matches!(self.field(index).role, Role::Rows) { self.loads[index].extent } else { 1 }
    }

    /// How far from its own an item may read, counting round the ends of the array if it wraps.
    pub(super) fn reach(&self, index: usize) -> u64 {
        let Role::Halo(edge) = self.field(index).role else { return 0 };
        let (len, radius) = (self.loads[index].len, self.loads[index].extent);
        let extents = if self.shape.is_empty() { std::slice::from_ref(&len) } else { &self.shape };
        let (mut reach, mut stride) = (0_u64, 1_u64);
        for (axis, &extent) in extents.iter().enumerate() {
            let steps = match edge {
                Edge::Wrap if axis + 1 == extents.len() => radius,
                // Wrapping round a faster axis jumps from one of its ends to the other.
                Edge::Wrap if radius > 0 => extent.saturating_sub(1),
                _ => radius.min(extent.saturating_sub(1)),
            };
            reach = reach.saturating_add(steps.saturating_mul(stride));
            stride = stride.saturating_mul(extent);
        }
        reach.min(len)
    }
}
