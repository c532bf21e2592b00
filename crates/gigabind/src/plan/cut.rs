//! Where each chunk ends, and how each split field reaches the kernel.

















use std::ops::{Range};

use gigabind_codegen::{Field, Role};

use super::buffer::{Residency};
use super::chunks::{Plan};
use super::layout::{Paged};

/// How one chunk of a split field reaches the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// It is bound where it lies.
    Direct,
    /// The device borrows it where it lies.
    Lent,
    /// The device copies it to the slot and back.
    Moved,
    /// The host copies it to the slot and back.
    Staged,
}

/// The greatest number up to `most` that `fits`, if `fits` only ever turns false; or zero.
pub(super) fn largest(most: u64, mut fits: impl FnMut(u64) -> bool) -> u64 {
    if most == 0 || fits(most) {
        return most;
    }
    let (mut good, mut bad) = (0, most);
    while bad - good > 1 {
        let middle = good + (bad - good) / 2;
        *(if fits(middle) { &mut good } else { &mut bad }) = middle;
    }
    good
}

impl Plan<'_> {
    /// How many items the chunk at `start` takes, given that time allows it `allowed`.
    pub(crate) fn cut(&self, start: u64, allowed: u64) -> u64 {
        let items = self.longest_cut(start, allowed);
        let ends_short = |(_, field, load): (usize, &Field, Load)| {
            matches!(field.role, Role::Rows)
                && (start + items).saturating_mul(load.extent) > load.len
        };
        let is_isolated = self.variant.isolates_short_row && items > 1;
        items - u64::from(is_isolated && self.workload.fields().any(ends_short))
    }

    fn longest_cut(&self, start: u64, allowed: u64) -> u64 {
        let range = &self.workload.range;
        let left = range.end - start;
        let allowed = self.rounded(allowed.max(self.granule())).min(left);
        let allowed = if left - allowed < self.granule() { left } else { allowed };
        if start - range.start < self.head_items {
            return allowed.min(self.head_items - (start - range.start)).min(self.staged_items);
        }
        let most = allowed.min(self.direct_items);
        if self.is_in_place && most == range.end - range.start {
            return most;
        }
        let is_direct = |items| self.is_all_direct(&(start..start + items));
        if is_direct(most) {
            return most;
        }
        match largest(most / self.granule(), |granules| is_direct(granules * self.granule())) {
            0 => allowed.min(self.staged_items),
            granules => granules * self.granule(),
        }
    }

    /// The most items that any chunk takes.
    pub(crate) fn most_items(&self) -> u64 {
        self.staged_items.max(self.direct_items).min(self.workload.items())
    }

    /// The chunks of a kernel that is too quick for time to matter.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = Range<u64>> {
        let Range { mut start, end } = self.workload.range;
        std::iter::from_fn(move || {
            let items = (start < end).then(|| self.cut(start, u64::MAX))?;
            start += items;
            Some(start - items..start)
        })
    }

    pub(crate) fn route(&self, field: usize, items: &Range<u64>) -> Route {
        let is_whole_words = |paged: Paged| {
            let window = self.workload.window(field, items);
            window.stretches.iter().all(|it| paged.is_whole_words(it.start | it.end))
        };
        let is_direct = self.is_in_place && *items == self.workload.range
            || self.lent_with(field).all(|field| self.is_direct(field, items));
        match self.workload.loads[field].home {
            Residency::Borrowed(_) if is_direct => Route::Lent,
            _ if is_direct => Route::Direct,
            Residency::Device(_) | Residency::Aliased => Route::Moved,
            Residency::Pinned(paged) if is_whole_words(paged) => Route::Moved,
            Residency::Pinned(_) | Residency::Borrowed(_) | Residency::Host => Route::Staged,
        }
    }

    /// The field at `index`, and those that a chunk lends only together with it. If it wrote some in place
    /// and staged others, a failure between the two would leave no exact place to resume from.
    pub(super) fn lent_with(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_lent_to_write = |index: usize| {
            let field = self.workload.field(index);
            matches!(self.workload.loads[index].home, Residency::Borrowed(_))
                && field.role.is_split()
                && field.is_writable()
        };
        let fields =
            if is_lent_to_write(index) { 0..self.workload.loads.len() } else { index..index + 1 };
        fields.filter(move |other| *other == index || is_lent_to_write(*other))
    }

    /// The bytes in which the kernel reads and writes an array.
    pub(crate) fn unit(&self, field: usize) -> u64 {
        match self.workload.field(field).role {
            Role::Element => self.workload.program.access_bytes(field, &self.variant),
            _ => self.workload.program.quad_bytes(field, &self.variant).unwrap_or(4),
        }
    }

    pub(super) fn rounded(&self, items: u64) -> u64 {
        if items < self.granule() { items.max(1) } else { items / self.granule() * self.granule() }
    }

    fn is_all_direct(&self, items: &Range<u64>) -> bool {
        self.workload.split_fields().all(|(field, ..)| self.is_direct(field, items))
    }

    pub(super) fn is_direct(&self, index: usize, items: &Range<u64>) -> bool {
        let (field, home) = (self.workload.field(index), self.workload.loads[index].home);
        let can_reach = match home {
            Residency::Host | Residency::Aliased => false,
            Residency::Pinned(_) => self.streams_over_bus(index),
            Residency::Device(_) | Residency::Borrowed(_) => true,
        };
        if !can_reach {
            return false;
        }
        // A chunk whose appends overflow runs again, so its writes must be ones that can be dropped.
        if field.is_writable() && self.workload.has_role(|role| *role == Role::Append) {
            return false;
        }
        let window = self.workload.window(index, items);
        let (first, bytes) = (window.stretches[0].start, window.bytes());
        let (start, room) = match home {
            Residency::Device(paged) | Residency::Pinned(paged) => {
                ((paged.offset + first) % paged.page_bytes, paged.page_bytes)
            }
            _ => (0, self.caps.binding_bytes),
        };
        let is_aligned = match (home, &field.role) {
            (Residency::Borrowed(lead), _) => ((lead + first) | bytes).is_multiple_of(4),
            // The device must not so much as rewrite a byte that the host may be using.
            (Residency::Pinned(_), _) => (start | bytes).is_multiple_of(self.unit(index)),
            (_, Role::Element) => start.is_multiple_of(self.unit(index)),
            _ => true,
        };
        let is_indexable =
            !matches!(field.role, Role::Halo(_)) || bytes / field.ty.size() <= MOST_HALO_EXTENT;
        is_aligned && is_indexable && !window.wraps() && start + bytes <= room
    }

    /// Whether the kernel can work on the field in host memory without wasting the bus: it must
    /// touch each byte once, with neighbouring threads touching neighbouring bytes.
    pub(super) fn streams_over_bus(&self, index: usize) -> bool {
        let is_element = matches!(self.workload.field(index).role, Role::Element);
        self.caps.shares_memory
            || is_element && self.workload.item_bytes(index) * self.granule() == self.unit(index)
    }

    /// Notes the field as misaligned unless it lies in whole quads: in `paged` if it is bound there, and
    /// with rows of `row_bytes`.
    pub(super) fn align_quads(&mut self, field: usize, paged: Option<Paged>, row_bytes: u64) {
        let Some(quad) = self.workload.program.quad_bytes(field, &self.variant) else { return };
        let suits = |it: Paged| it.is_padded && (it.offset | it.page_bytes).is_multiple_of(quad);
        if !row_bytes.is_multiple_of(quad) || !paged.is_none_or(suits) {
            self.variant.misaligned.push(field);
        } else if !self.workload.loads[field].len.is_multiple_of(4) {
            self.variant.has_short_quads = true;
        }
    }

    /// Chooses between a short first chunk and narrow accesses, for fields that start unaligned.
    pub(super) fn align(&mut self) {
        let workload = self.workload;
        let elements =
            || workload.split_fields().filter(|(_, field, _)| matches!(field.role, Role::Element));
        let offset_of = |index: usize, item: u64| {
            item.saturating_sub(workload.loads[index].first) * workload.item_bytes(index)
        };
        let is_aligned = |index, paged: Paged, item: u64| {
            let start = (paged.offset + offset_of(index, item)) % paged.page_bytes;
            paged.is_padded
                && start.is_multiple_of(workload.program.access_bytes(index, &self.variant))
        };
        let start = workload.range.start;
        // Narrow accesses would waste the bus, so pinned memory gets a head that is staged.
        let head = elements().find_map(|(index, _, load)| match load.home {
            Residency::Pinned(paged) => {
                (0..self.granule()).find(|head| is_aligned(index, paged, start + head))
            }
            Residency::Borrowed(lead) => (0..self.granule())
                .find(|head| (lead + offset_of(index, start + head)).is_multiple_of(4))
                .filter(|head| *head > 0),
            _ => None,
        });
        self.head_items = head.unwrap_or(0).min(workload.items());
        self.variant.aligned = elements().all(|(index, _, load)| match load.home {
            Residency::Device(paged) => is_aligned(index, paged, start + self.head_items),
            _ => true,
        });
        for (index, _, load) in workload.split_fields().filter(|it| matches!(it.1.role, Role::Rows))
        {
            let paged = if let Residency::Device(paged) = load.home { Some(paged) } else { None };
            self.align_quads(index, paged, workload.item_bytes(index));
        }
    }
}
