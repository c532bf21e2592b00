//! Sizes the chunks, and the staging buffers that carry them.

use gigabind_codegen::{Access, MAX_MARKING_THREADS, MAX_REPORTING_ITEMS};
use wgpu::Features;

use super::buffer::{Buffer, ChunkSize, MAX_SIGNED_WINDOW, Residency, Usage};

use super::chunks::{Plan, largest};
use super::layout::{BufferKind, StagingLayout, footprint};
use super::roles::role_of;
use super::stage::Stage;
use crate::base::tuning::{
    CHUNK_BYTES, IN_PLACE_BYTES, MIN_CHUNK_BYTES, PINNED_CHUNK_BYTES, SCATTERED_BYTES,
    SEARCH_CHUNK_FACTOR, SLOTS, STAGING_BYTES,
};
use crate::base::{Error, Result, within};

/// Keeps an item's position in its chunk, and that of every spare invocation, inside an `i32`.
const MOST_CHUNK_ITEMS: u64 = 1 << 30;

/// The temporaries of a chunk take at most this many times what it carries each way.
const TEMPORARY_CHUNKS: u64 = 4;

/// The memory that the host copies a chunk through.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StagingMemory {
    Mapped,
    /// Slow to set up, and so only for jobs of several chunks.
    Imported,
    /// Imported, with the kernel working in it where it can. A small job's time goes on commands
    /// rather than on bytes, and this takes the fewest.
    InPlace,
}

pub(super) fn size_staging(plan: &mut Plan, budget: u64) -> Result<()> {
    let (job, max_chunk_bytes) = (plan.job, plan.caps.max_chunk_bytes);
    for (_, buffer) in job.split_buffers().filter(|_| job.items() > 0) {
        within(buffer.longest_item_bytes(), max_chunk_bytes, "max_chunk_bytes", || {
            plan.one_item_of(buffer)
        })?;
    }
    let mut launchable = plan.launchable_items()?.min(plan.within_chunk_bytes(max_chunk_bytes));
    if plan.undoes_faults() {
        launchable = launchable.min(plan.within_chunk_bytes(CHUNK_BYTES).max(1));
    }
    plan.direct_items = plan.rounded(launchable);
    plan.staged_items = plan.direct_items;
    if plan.staged_buffers(launchable).next().is_none() {
        plan.is_in_place = job.split_buffers().all(|(_, buffer)| buffer.len > 0);
        return Ok(());
    }
    if job.items() > 0 {
        plan.check_limits(1)?;
    }
    plan.fit(launchable, budget)?;
    plan.direct_items = plan.longest_direct_chunk(launchable);
    Ok(())
}

impl Plan<'_> {
    /// The most items in one launch of every stage.
    fn launchable_items(&self) -> Result<u64> {
        let groups = self.caps.grid_axis.saturating_pow(2);
        let Some(grid) = self.job.grid.filter(|_| self.job.items() > 0) else {
            let of_stages = self.variants.iter().enumerate().map(|(stage, variant)| {
                let most = match variant.faults {
                    faults if faults.marks_texture => {
                        MAX_MARKING_THREADS * u64::from(self.items_per_thread(stage))
                    }
                    faults if faults.any() => MAX_REPORTING_ITEMS / u64::from(variant.team_size()),
                    _ => MOST_CHUNK_ITEMS,
                };
                let Stage { scale, margin, .. } = self.job.stages[stage];
                largest((most / scale).saturating_sub(2 * margin), |items| {
                    self.most_groups(stage, items) <= groups
                })
            });
            let items = of_stages.fold(u64::MAX, u64::min);
            let subject = || format!("one chunk of `{}`", self.job.name());
            return within(self.job.items().min(1), items, "the items of one launch", subject)
                .map(|()| items);
        };
        // Results that can overflow are logged with their invocation's position in the chunk.
        let positions = if self.job.keeps_order { grid.threads } else { 1 };
        let reporting = match self.variants[0].faults {
            faults if faults.indices && !self.job.is_indirect => {
                (if faults.marks_texture { MAX_MARKING_THREADS } else { MAX_REPORTING_ITEMS })
                    / grid.threads
            }
            _ => u64::MAX,
        };
        let groups = groups.min(MOST_CHUNK_ITEMS / positions).min(reporting);
        let subject = || format!("one row of `{}`", self.job.name());
        within(grid.groups_per_item, groups, "the workgroups of one launch", subject)?;
        Ok(groups / grid.groups_per_item.max(1))
    }

    /// The buffers that any chunk may need staging for, if none has more than `capacity` items.
    fn staged_buffers(&self, capacity: u64) -> impl Iterator<Item = (usize, &Buffer<'_>)> {
        self.job.indexed().filter(move |(index, _)| {
            self.borrowed_with(*index).any(|index| self.needs_staging(index, capacity))
        })
    }

    fn needs_staging(&self, index: usize, capacity: u64) -> bool {
        let (job, buffer) = (self.job, &self.job.buffers[index]);
        let split = match buffer.usage {
            Usage::Gathered(gathered) => return job.items() > 0 || gathered.is_always_needed(),
            Usage::Split(split) if job.items() > 0 && buffer.len > 0 => split,
            _ => return false,
        };
        // A chunk that overflows, or has ragged rows, may end inside a thread's tile too.
        let is_cut_anywhere =
            || job.can_overflow || job.buffers.iter().any(|it| it.starts.is_some());
        let may_cut_a_tile =
            capacity < self.granule || self.head_items > 0 || split.is_tiled && is_cut_anywhere();
        let stays_direct = match buffer.residency {
            Residency::Borrowed(_) => buffer.item_alignment().is_multiple_of(4),
            residency => matches!(residency, Residency::Device(_)),
        };
        // The first and last chunks of a buffer may wrap, though the job as a whole does not.
        split.wraps || may_cut_a_tile || !stays_direct || !self.is_direct(index, &job.range)
    }

    /// Chooses the largest chunks that are worth having, and as many slots as memory allows.
    fn fit(&mut self, launchable: u64, budget: u64) -> Result<()> {
        use StagingMemory::{Imported, InPlace, Mapped};
        let free = budget.saturating_sub(self.table_bytes());
        let wanted = launchable.min(self.worthwhile_items());
        let limited = largest(wanted, |items| self.check_limits(items).is_ok()).max(1);
        let fits = |items: u64, memory: StagingMemory, bytes: u64| {
            let slot = self.slot_for(items, memory);
            let mut sizes = slot.iter().flat_map(StagingLayout::sizes);
            sizes.all(|size| size <= self.caps.buffer_bytes) && footprint(&slot) <= bytes
        };
        let most_items =
            |memory, slots| largest(limited, |items| fits(items, memory, free / slots));
        let alone = most_items(Mapped, 1);
        if alone == 0 {
            let needed = self.table_bytes() + footprint(&self.slot_for(1, Mapped));
            return Err(Error::out_of_memory(needed, Some(budget)));
        }
        // A chunk that borrows has run by the time it is submitted.
        let overlaps = self.job.items() > alone
            && !self.tables.iter().any(|table| table.has_backup)
            && !(self.job.borrows() || self.job.is_resident);
        let options = [if self.caps.imports { Imported } else { Mapped }, Mapped];
        let mut sized =
            options.into_iter().filter(|_| overlaps).map(|it| (it, SLOTS, most_items(it, SLOTS)));
        let (memory, slots, items) =
            sized.find(|&(.., items)| items > alone / 8).unwrap_or_else(|| {
                let is_small = self.caps.imports && fits(alone, InPlace, free.min(IN_PLACE_BYTES));
                (if is_small { InPlace } else { Mapped }, 1, alone)
            });
        self.staged_items = self.rounded(items);
        self.staging = self.slot_for(self.staged_items, memory);
        // It is the host's memory that is scarce.
        let is_free =
            |index: usize| self.job.buffers[index].is_temporary() && !self.caps.shares_memory;
        let counted = (0..self.staging.len())
            .filter(|it| !is_free(*it))
            .flat_map(|it| self.staging[it].sizes());
        let affordable = (STAGING_BYTES / counted.sum::<u64>().max(1)).max(1);
        let chunks = self.job.items().div_ceil(self.staged_items).max(1);
        self.slots = slots.min(affordable).min(chunks) as usize;
        Ok(())
    }

    /// The most items in a chunk that stages no split buffer, in a job that has staging.
    fn longest_direct_chunk(&self, launchable: u64) -> u64 {
        let residencies = || self.job.split_buffers().map(|(_, buffer)| buffer.residency);
        let gathered =
            || self.job.buffers.iter().filter(|it| matches!(it.usage, Usage::Gathered(_)));
        let is_search = self.job.can_overflow
            && self
                .job
                .split_buffers()
                .all(|(_, it)| !it.is_written() && matches!(it.residency, Residency::Device(_)))
            && gathered().all(|it| role_of(it.field).can_overflow);
        if is_search {
            // A search only reads what is on the device. It has just a log to fill, which has space to spare while pushes are rare.
            self.direct_items.min(SEARCH_CHUNK_FACTOR * self.staged_items)
        } else if gathered().next().is_some()
            || residencies().any(|it| {
                matches!(
                    it,
                    Residency::Host | Residency::File | Residency::Aliased | Residency::Temporary
                )
            })
        {
            self.staged_items
        } else if residencies()
            .any(|it| matches!(it, Residency::Pinned(_) | Residency::Borrowed(_)))
        {
            self.rounded(launchable.min(self.within_chunk_bytes(PINNED_CHUNK_BYTES).max(1)))
        } else {
            self.direct_items
        }
    }

    /// The most items whose share of each split buffer stays within `bytes`.
    fn within_chunk_bytes(&self, bytes: u64) -> u64 {
        let widest = self.job.buffers.iter().map(Buffer::item_bytes).max();
        bytes.checked_div(widest.unwrap_or(0)).unwrap_or(u64::MAX)
    }

    /// The items in a chunk beyond which a larger one would only take more memory.
    fn worthwhile_items(&self) -> u64 {
        let (mut up, mut down, mut halo_bytes, mut prefix) = (0_u64, 0_u64, 0_u64, 0_u64);
        let mut temporary = 0_u64;
        for (_, buffer) in self.staged_buffers(u64::MAX) {
            let mut bytes = buffer.item_bytes();
            if buffer.is_temporary() {
                temporary = temporary.saturating_add(bytes);
                halo_bytes = halo_bytes.max(2 * buffer.split().reach * buffer.size);
                continue;
            }
            if let Usage::Gathered(gathered) = buffer.usage {
                bytes =
                    gathered.bytes_per_item(&buffer.field.ty, self.chunk_size(buffer, u64::MAX));
                prefix = prefix.max(gathered.prefix_bytes());
            }
            up = up.saturating_add(if buffer.is_read() { buffer.item_bytes() } else { 0 });
            down = down.saturating_add(if buffer.is_written() { bytes } else { 0 });
            halo_bytes += 2 * buffer.split().reach * buffer.size;
        }
        let per_item = up.max(down).max(temporary.div_ceil(TEMPORARY_CHUNKS));
        // Several chunks let copies overlap the bus, and a halo is sent with each.
        let share =
            (self.job.items().saturating_mul(per_item) / 16).clamp(MIN_CHUNK_BYTES, CHUNK_BYTES);
        // Buffers of one size serve one kernel after another, so what comes with a chunk counts too.
        let bytes = share.saturating_sub(halo_bytes + prefix).max(2 * halo_bytes);
        bytes.checked_div(per_item).unwrap_or(u64::MAX).max(self.granule)
    }

    fn chunk_size(&self, buffer: &Buffer, capacity: u64) -> ChunkSize<'_> {
        let groups = |items: u64| {
            self.most_groups(buffer.stage, items.min(self.job.items()).min(MOST_CHUNK_ITEMS))
        };
        ChunkSize {
            capacity,
            items: capacity.min(self.job.items()),
            groups: groups(capacity),
            most_groups: groups(capacity.saturating_mul(SEARCH_CHUNK_FACTOR)),
            program: self.job.stages[buffer.stage].program(),
            variant: &self.variants[buffer.stage],
            field_index: buffer.field_index,
            items_per_group: self.items_per_group(buffer.stage),
            threads_per_item: self.job.threads_per_item(),
            len: buffer.len,
            binding_bytes: self.caps.binding_bytes,
        }
    }

    /// What a slot that could carry `capacity` items holds of `buffer`.
    fn staged_bytes(&self, buffer: &Buffer, capacity: u64) -> u64 {
        match buffer.usage {
            Usage::Gathered(it) => it.bytes(&buffer.field.ty, self.chunk_size(buffer, capacity)),
            _ => buffer.window_bytes(capacity.min(self.job.items())),
        }
    }

    /// The scratch memory of such a slot, if it holds `bytes` of `buffer`.
    fn scratch_bytes(&self, buffer: &Buffer, capacity: u64, bytes: u64) -> Option<u64> {
        let Usage::Gathered(gathered) = buffer.usage else { return None };
        gathered.scratch_bytes(bytes, self.chunk_size(buffer, capacity))
    }

    fn scratch(&self, buffer: &Buffer, capacity: u64, bytes: u64) -> Option<(BufferKind, u64)> {
        let bytes = self.scratch_bytes(buffer, capacity, bytes)?;
        Some((BufferKind::Device, self.caps.pooled_size(BufferKind::Device, bytes)))
    }

    /// Staging for `bytes` of the buffer at `index` in place of what a slot has, if it is within the limits.
    pub(crate) fn enlarged_staging(&self, index: usize, bytes: u64) -> Option<StagingLayout> {
        let (buffer, capacity) = (&self.job.buffers[index], self.staged_items);
        let fits = self
            .scratch_bytes(buffer, capacity, bytes)
            .is_none_or(|it| it <= self.caps.binding_bytes);
        fits.then(|| StagingLayout {
            scratch: self.scratch(buffer, capacity, bytes),
            ..self.mapped_staging(buffer, bytes)
        })
    }

    fn one_item_of(&self, buffer: &Buffer) -> String {
        let kernel = self.job.stages[buffer.stage].kernel;
        format!("one item of `{}` in `{}`", buffer.field.name, kernel.name())
    }

    fn check_limits(&self, capacity: u64) -> Result<()> {
        self.staged_buffers(capacity).try_for_each(|(_, buffer)| {
            let (bytes, subject) =
                (self.staged_bytes(buffer, capacity), || self.one_item_of(buffer));
            let bound = self.scratch_bytes(buffer, capacity, bytes).unwrap_or(0).max(bytes);
            self.caps.within_binding(bound.next_multiple_of(16), subject)?;
            let signed_len = if buffer.split().is_signed { bytes / buffer.size } else { 0 };
            within(signed_len, MAX_SIGNED_WINDOW, "a halo's window", subject)
        })
    }

    fn slot_for(&self, capacity: u64, memory: StagingMemory) -> Vec<StagingLayout> {
        // A kernel on the bus uses both its directions only if it carries all the traffic.
        let all_stream = (self.job.split_buffers())
            .all(|(index, buffer)| !buffer.is_on_host() || self.streams_over_bus(index));
        let mut slot = vec![StagingLayout::default(); self.job.buffers.len()];
        for (index, buffer) in self.staged_buffers(capacity) {
            let bytes = self.staged_bytes(buffer, capacity);
            let sized = |kind| Some((kind, self.caps.pooled_size(kind, bytes)));
            let (device, upload) = (sized(BufferKind::Device), sized(BufferKind::Imported));
            let scratch = self.scratch(buffer, capacity, bytes);
            let empty = StagingLayout { bytes, scratch, ..StagingLayout::default() };
            slot[index] = match memory {
                _ if buffer.is_split() && !buffer.is_on_host()
                    || buffer.is_gathered_on_device() =>
                {
                    StagingLayout { device, ..empty }
                }
                StagingMemory::InPlace if self.suits_the_bus(index, bytes) => {
                    StagingLayout { upload, ..empty }
                }
                StagingMemory::Imported => {
                    // What is filled from scratch memory is written once and in order.
                    let is_bound = self.caps.shares_memory
                        || scratch.is_some()
                        || buffer.is_split() && all_stream;
                    StagingLayout { upload, device: device.filter(|_| !is_bound), ..empty }
                }
                _ => StagingLayout { scratch, ..self.mapped_staging(buffer, bytes) },
            };
        }
        self.pair(&mut slot);
        slot
    }

    /// Staging for `bytes` of `buffer` in mapped memory, which every device has.
    fn mapped_staging(&self, buffer: &Buffer, bytes: u64) -> StagingLayout {
        let caps = self.caps;
        let binds_mapped =
            caps.shares_memory && caps.features.contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        let sized =
            |kind, is_wanted: bool| is_wanted.then(|| (kind, caps.pooled_size(kind, bytes)));
        StagingLayout {
            bytes,
            upload: sized(BufferKind::Upload, buffer.is_split() && buffer.is_read()),
            device: sized(BufferKind::Device, !binds_mapped),
            readback: sized(BufferKind::Readback, buffer.is_written()),
            ..StagingLayout::default()
        }
    }

    /// Whether a small job's kernel should reach `bytes` of the buffer at `index` in host memory.
    fn suits_the_bus(&self, index: usize, bytes: u64) -> bool {
        let buffer = &self.job.buffers[index];
        let is_write_only = match (buffer.usage, buffer.residency) {
            (Usage::Gathered(gathered), _) => gathered.is_write_only(),
            (_, Residency::Host | Residency::File) => buffer.split().is_write_only,
            _ => false,
        };
        // Nothing waits for a store, so a few may lie anywhere.
        buffer.is_split() && self.streams_over_bus(index)
            || is_write_only && bytes <= SCATTERED_BYTES
    }

    /// Lets each output return through the staging of an input, which the host then empties and
    /// refills in one sweep, as it does for a buffer that is updated in place.
    fn pair(&self, slot: &mut [StagingLayout]) {
        let staged = |access| {
            let buffers = self.job.split_buffers().filter(|(index, buffer)| {
                let StagingLayout { upload, device, .. } = slot[*index];
                buffer.access == access
                    && !buffer.split().wraps
                    && matches!(buffer.residency, Residency::Host | Residency::File)
                    && matches!((upload, device), (Some((BufferKind::Imported, _)), Some(_)))
            });
            buffers.map(|(index, _)| index).collect::<Vec<_>>()
        };
        for (input, output) in staged(Access::Read).into_iter().zip(staged(Access::Out)) {
            let both = [slot[input].upload, slot[output].upload.take()];
            slot[input].upload = both.into_iter().flatten().max_by_key(|(_, size)| *size);
            slot[output].returns_through = Some(input);
        }
    }
}
