//! A finished plan: where each chunk ends, and how each split buffer reaches the kernel.

use std::ops::Range;

use gigabind_codegen::{Strategy, Variant};

use crate::base::Tuning;

use super::buffer::{Buffer, MAX_SIGNED_WINDOW, Residency, TableUsage};
use super::caps::Caps;
use super::choice::Choice;
use super::job::Job;
use super::layout::{BufferKind, Paged, StagingLayout, footprint};
use super::stage::PerStage;
use super::transfer::TransferPlan;

/// How one job runs on one device.
#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub job: &'a Job<'a>,
    pub caps: &'a Caps,
    pub(super) choice: Choice,
    pub variants: PerStage<Variant>,
    pub tables: Vec<TableLayout>,
    /// For each buffer, its part of a slot. A slot carries one chunk.
    pub staging: Vec<StagingLayout>,
    /// How many chunks may be in flight at once.
    pub slots: usize,
    /// The most items in a chunk that uses its slot for a split buffer.
    pub staged_items: u64,
    /// The most items in a chunk whose split buffers are all bound where they lie.
    pub(super) direct_items: u64,
    /// How many items come before the first at which pinned buffers are aligned.
    pub(super) head_items: u64,
    /// Chunks of a multiple of this many items keep every aligned buffer aligned.
    pub(super) granule: u64,
    /// Whether the job as one chunk is known to be bound where it lies, which spares a launch the checks.
    pub(super) is_in_place: bool,
}

/// Where a buffer lies that stays on the device for the whole job.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableLayout {
    pub buffer: usize,
    pub usage: TableUsage,
    pub len: u64,
    pub placement: Placement,
    pub paged: Paged,
    /// Whether a second copy is kept, to undo a chunk that must run again.
    pub has_backup: bool,
    /// Absent where nothing crosses the bus, or so little that it travels with the commands.
    pub upload: Option<TransferPlan>,
    pub download: Option<TransferPlan>,
    /// The memory of its copy and its backup.
    pub(super) copies_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    /// The kernel binds the user's `GpuVec`.
    InPlace,
    /// The device borrows the user's host memory.
    Borrowed,
    /// The kernel works on a copy.
    Copy,
}

/// How one chunk of a split buffer reaches the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// It is bound where it lies.
    Direct,
    /// The device borrows it where it lies.
    Borrowed,
    /// The device copies it to the slot and back.
    CopiedByDevice,
    /// The host copies it to the slot and back.
    CopiedByHost,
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
    /// The memory that the job takes, beyond its arguments.
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.table_bytes() + self.slots as u64 * footprint(&self.staging)
    }

    pub(super) fn table_bytes(&self) -> u64 {
        let transfers = self.tables.iter().flat_map(|it| [&it.upload, &it.download]).flatten();
        transfers.map(|it| it.footprint()).chain(self.tables.iter().map(|it| it.copies_bytes)).sum()
    }

    /// Whether a fault must be undone in the host's memory, because the job writes only split buffers
    /// and the device borrows them.
    pub(crate) fn undoes_faults(&self) -> bool {
        let mut written = self.job.buffers.iter().filter(|it| it.is_written());
        self.variants.iter().any(|it| it.faults.any())
            && written.all(|it| it.is_split() && it.is_borrowed())
    }

    /// Whether downloads should travel beside the next chunk's upload.
    pub(crate) fn is_duplex(&self) -> bool {
        self.job.split_buffers().any(|(index, buffer)| {
            let StagingLayout { device, returns_through, .. } = self.staging[index];
            let host = self.staging[returns_through.unwrap_or(index)].upload;
            buffer.is_written()
                && device.is_some()
                && matches!(host, Some((BufferKind::Imported, _)))
        })
    }

    /// The buffer whose staging carries the results of the one at `index` to the host.
    pub(crate) fn returns_through(&self, index: usize) -> usize {
        self.staging.get(index).and_then(|it| it.returns_through).unwrap_or(index)
    }

    /// The strategy of the buffer at `index`, in the first stage that uses it.
    pub(crate) fn strategy(&self, index: usize) -> Strategy {
        let buffer = &self.job.buffers[index];
        self.variants[buffer.stage].strategy(buffer.field_index)
    }

    /// Whether the kernel writes all of the `out` buffer at `index`, whatever that holds.
    pub(crate) fn is_overwritten(&self, index: usize) -> bool {
        let buffer = &self.job.buffers[index];
        buffer.split().is_tiled
            || self.job.is_shared(index)
            || self.variants[buffer.stage].overwritten.contains(&buffer.field_index)
    }

    pub(crate) fn items_per_thread(&self, stage: usize) -> u32 {
        self.job.stages[stage].program().items_per_thread(&self.variants[stage])
    }

    /// The most items that any chunk takes.
    pub(crate) fn most_items(&self) -> u64 {
        self.staged_items.max(self.direct_items).min(self.job.items())
    }

    /// The chunks of a kernel that is too quick for time to matter.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = Range<u64>> {
        let Range { mut start, end } = self.job.range;
        std::iter::from_fn(move || {
            let items = (start < end).then(|| self.cut(start, u64::MAX))?;
            start += items;
            Some(start - items..start)
        })
    }

    /// How many items the chunk at `start` takes, given that time allows it `allowed`.
    pub(crate) fn cut(&self, start: u64, allowed: u64) -> u64 {
        let items = self.within_ragged_rows(start, self.longest_cut(start, allowed));
        let ends_short = |it: &Buffer| (start + items).saturating_mul(it.split().per_item) > it.len;
        let is_isolated = self.caps.is_browser && items > 1;
        items - u64::from(is_isolated && self.job.buffers.iter().any(ends_short))
    }

    /// As many of `items` as have their ragged rows fit. Any one row does.
    fn within_ragged_rows(&self, start: u64, items: u64) -> u64 {
        let mut ragged = self.job.indexed().filter(|(_, it)| it.starts.is_some()).peekable();
        if ragged.peek().is_none() {
            return items;
        }
        let fits = |count: u64| {
            ragged.clone().all(|(index, buffer)| {
                let staged =
                    Some(self.staging[index].bytes).filter(|it| *it > 0).unwrap_or(u64::MAX);
                buffer.window(&(start..start + count)).bytes()
                    <= staged.min(self.caps.max_chunk_bytes)
            })
        };
        match largest(items, fits) {
            fewer if fewer < items => self.rounded(fewer).min(self.staged_items),
            _ => items,
        }
    }

    /// The items from `start` on that read what other ranks have sent, if the rest could be bound where they lie.
    fn edge_items(&self, start: u64) -> Option<u64> {
        let halos = self.job.split_buffers().map(|(_, buffer)| buffer);
        let at_edge = halos.filter(|it| {
            let is_reachable =
                matches!(it.residency, Residency::Device(_) | Residency::Borrowed(_));
            is_reachable && it.window(&(start..start + 1)).ranges[0].start < it.own_bytes[0]
        });
        at_edge.map(|it| it.split().reach.max(1).next_multiple_of(self.granule)).max()
    }

    fn longest_cut(&self, start: u64, allowed: u64) -> u64 {
        let (range, granule) = (&self.job.range, self.granule);
        let left = range.end - start;
        let allowed = self.rounded(allowed.max(granule)).min(left);
        let allowed = if left - allowed < granule { left } else { allowed };
        if start - range.start < self.head_items {
            return allowed.min(self.head_items - (start - range.start)).min(self.staged_items);
        }
        // Another device, or a lack of memory, may have ended a chunk inside the items of one invocation.
        let per_thread = self.box_tile(0).map_or(1, |_| granule);
        let allowed = match start % per_thread {
            0 => allowed,
            inside => allowed.min(per_thread - inside),
        };
        let most = allowed.min(self.direct_items);
        let split = || self.job.split_buffers().map(|(index, _)| index);
        let is_direct = |items| split().all(|index| self.is_direct(index, &(start..start + items)));
        if self.is_in_place && most == self.job.items() || is_direct(most) {
            return most;
        }
        match largest(most / granule, |granules| is_direct(granules * granule)) {
            0 => allowed.min(self.staged_items).min(self.edge_items(start).unwrap_or(u64::MAX)),
            granules => granules * granule,
        }
    }

    pub(super) fn rounded(&self, items: u64) -> u64 {
        if items < self.granule { items.max(1) } else { items / self.granule * self.granule }
    }

    pub(crate) fn route(&self, index: usize, items: &Range<u64>) -> Route {
        let buffer = &self.job.buffers[index];
        let is_whole_words = |paged: Paged| {
            buffer.window(items).ranges.iter().all(|it| paged.is_whole_words(it.start | it.end))
        };
        let is_direct = self.is_in_place && *items == self.job.range
            || self.borrowed_with(index).all(|index| self.is_direct(index, items));
        match buffer.residency {
            Residency::Borrowed(_) if is_direct => Route::Borrowed,
            _ if is_direct => Route::Direct,
            Residency::Pinned(paged) if is_whole_words(paged) => Route::CopiedByDevice,
            _ if buffer.is_on_host() => Route::CopiedByHost,
            _ => Route::CopiedByDevice,
        }
    }

    /// The buffer at `index`, and those that a chunk borrows only together with it. If it wrote some in
    /// place and staged others, a failure between the two would leave no exact place to resume from.
    pub(super) fn borrowed_with(&self, index: usize) -> impl Iterator<Item = usize> {
        let buffers = &self.job.buffers;
        let is_written_in_place =
            |it: &Buffer| it.is_borrowed() && it.is_split() && it.is_written();
        let all =
            if is_written_in_place(&buffers[index]) { 0..buffers.len() } else { index..index + 1 };
        all.filter(move |other| *other == index || is_written_in_place(&buffers[*other]))
    }

    /// The bytes in which kernels read and write the buffer at `index`.
    pub(crate) fn unit(&self, index: usize) -> u64 {
        let buffer = &self.job.buffers[index];
        let (program, variant) =
            (self.job.stages[buffer.stage].program(), &self.variants[buffer.stage]);
        match buffer.split().is_tiled {
            true => program.access_bytes(buffer.field_index, variant).max(4),
            false => program.vector_bytes(buffer.field_index, variant).unwrap_or(4).max(4),
        }
    }

    pub(super) fn is_direct(&self, index: usize, items: &Range<u64>) -> bool {
        let buffer = &self.job.buffers[index];
        let can_reach = match buffer.residency {
            Residency::Pinned(_) => self.streams_over_bus(index),
            residency => matches!(residency, Residency::Device(_) | Residency::Borrowed(_)),
        };
        if !can_reach || buffer.is_written() && self.job.can_overflow {
            return false;
        }
        let (window, split) = (buffer.window(items), buffer.split());
        let (bytes, [own_start, own_end]) = (window.bytes(), buffer.own_bytes);
        let first = window.ranges[0]
            .start
            .checked_sub(own_start)
            .filter(|_| window.ranges[0].end <= own_end);
        let Some(first) = first else { return false };
        let (start, page_bytes) = match buffer.residency {
            Residency::Device(paged) | Residency::Pinned(paged) => {
                ((paged.offset + first) % paged.page_bytes, paged.page_bytes)
            }
            _ => (0, self.caps.binding_bytes),
        };
        let is_aligned = match buffer.residency {
            Residency::Borrowed(lead) => ((lead + first) | bytes).is_multiple_of(4),
            // The device must not so much as rewrite a byte that the host may be using.
            Residency::Pinned(_) => (start | bytes).is_multiple_of(self.unit(index)),
            Residency::Device(paged) if self.job.is_shared(index) => paged.is_in_vectors(16),
            _ => !split.is_tiled || start.is_multiple_of(self.unit(index)),
        };
        let is_indexable = !split.is_signed || bytes / buffer.size <= MAX_SIGNED_WINDOW;
        is_aligned && is_indexable && !window.wraps() && start + bytes <= page_bytes
    }

    /// Whether kernels can work on the buffer in host memory without wasting the bus: they must
    /// touch each byte once, with neighbouring threads touching neighbouring bytes.
    pub(super) fn streams_over_bus(&self, index: usize) -> bool {
        let buffer = &self.job.buffers[index];
        self.caps.shares_memory
            || buffer.split().is_tiled && buffer.item_bytes() * self.granule == self.unit(index)
    }

    /// Has kernels take the buffer word by word unless it lies in whole vectors: in `paged` if it is
    /// bound there, and with rows of `row_bytes`.
    pub(super) fn align_vectors(&mut self, index: usize, paged: Option<Paged>, row_bytes: u64) {
        let Buffer { stage, field_index: field, len, .. } = self.job.buffers[index];
        let (program, variant) = (self.job.stages[stage].program(), &mut self.variants[stage]);
        let Some(bytes) = program.vector_bytes(field, variant) else { return };
        let is_aligned =
            row_bytes.is_multiple_of(bytes) && paged.is_none_or(|it| it.is_in_vectors(bytes));
        if !is_aligned || self.caps.tuning == Tuning::Plain {
            variant.misaligned.push(field);
        } else if program.is_in_quads(field) && !len.is_multiple_of(4) {
            variant.has_short_quads = true;
        }
    }
}
