//! Sizes the chunks, and the buffers that carry them.

use gigabind_codegen::{
    APPEND_PREFIX_BYTES, Access, Edge, Field, MAX_MARKING_THREADS, MAX_REPORTING_ITEMS,
    MERGE_FAN_IN, Reduction, Role, Type,
};
use wgpu::Features;

use super::cut::largest;
use super::workload::MOST_HALO_EXTENT;
use super::{Home, Kind, Plan};
use crate::error::within;
use crate::tuning::{
    CHUNK_BYTES, IN_PLACE_BYTES, MIN_CHUNK_BYTES, PINNED_CHUNK_BYTES, SCATTERED_BYTES,
    SEARCH_STRETCH, SLOTS, STAGING_BYTES,
};
use crate::{Error, Result};

/// Keeps an item's position in its chunk, and that of every spare invocation, inside an `i32`.
const MOST_CHUNK_ITEMS: u64 = 1 << 30;

/// A small job still gets room for this many records or partial results, if limits allow.
const SPARE_RECORDS: u64 = 1 << 16;

/// The memory that the host copies a chunk through.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Staging {
    Mapped,
    /// Slow to set up, and so only for jobs of several chunks.
    Imported,
    /// Imported, with the kernel working in it where it can. A small job's time goes on commands
    /// rather than on bytes, and this takes the fewest.
    InPlace,
}

/// The buffers that one field has in a slot, each with its size.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    /// What they hold.
    pub bytes: u64,
    /// Where the host writes; and where it reads, if there is no `readback`.
    pub upload: Option<(Kind, u64)>,
    /// What the kernel binds. Without it, that is the first of the other two.
    pub device: Option<(Kind, u64)>,
    pub readback: Option<(Kind, u64)>,
    /// The field whose `upload` takes this one's results, if it has no host buffer of its own.
    pub lender: Option<usize>,
}

impl Room {
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes == 0 && self.upload.or(self.device).or(self.readback).is_none()
    }

    fn sizes(&self) -> impl Iterator<Item = u64> {
        [self.upload, self.device, self.readback].into_iter().flatten().map(|(_, size)| size)
    }
}

pub(super) fn footprint(rooms: &[Room]) -> u64 {
    rooms.iter().flat_map(Room::sizes).sum()
}

/// The size of one record in the log of an append of `ty`.
pub(crate) fn log_record_bytes(ty: &Type) -> u64 {
    4 * (1 + ty.words())
}

impl Plan<'_> {
    /// Whether downloads should travel beside the next chunk's upload.
    pub(crate) fn is_duplex(&self) -> bool {
        self.workload.split_fields().any(|(index, field, _)| {
            let Room { device, lender, .. } = self.rooms[index];
            field.is_writable()
                && device.is_some()
                && matches!(self.rooms[lender.unwrap_or(index)].upload, Some((Kind::Imported, _)))
        })
    }

    pub(super) fn size_rooms(&mut self, budget: u64) -> Result<()> {
        let items = self.workload.items();
        self.rooms = vec![Room::default(); self.workload.loads.len()];
        for (index, field, _) in self.workload.split_fields().filter(|_| items > 0) {
            let bytes = self.workload.item_bytes(index);
            within(bytes, self.caps.max_chunk_bytes, "max_chunk_bytes", || {
                self.one_item_of(field)
            })?;
        }
        let mut launchable =
            self.launchable_items()?.min(self.within_chunk_bytes(self.caps.max_chunk_bytes));
        if self.undoes_faults() {
            launchable = launchable.min(self.within_chunk_bytes(CHUNK_BYTES).max(1));
        }
        self.direct_items = self.rounded(launchable);
        self.staged_items = self.direct_items;
        if self.workload.fields().any(|(index, ..)| self.needs_room(index, launchable)) {
            if items > 0 {
                self.check_limits(1)?;
            }
            self.fit(launchable, budget)?;
        } else {
            self.is_in_place = self.workload.split_fields().all(|(.., load)| load.len > 0);
        }
        Ok(())
    }

    /// The most items in one launch.
    fn launchable_items(&self) -> Result<u64> {
        let groups = self.caps.grid_axis.saturating_pow(2);
        let Some(grid) = self.workload.grid.filter(|_| self.workload.items() > 0) else {
            let most = match self.variant.faults {
                faults if faults.marks_texture => MAX_MARKING_THREADS * self.granule(),
                faults if faults.any() => MAX_REPORTING_ITEMS,
                _ => MOST_CHUNK_ITEMS,
            };
            return Ok(groups.saturating_mul(self.items_per_group()).min(most));
        };
        // Each push is logged with its invocation's position in the chunk.
        let appends = self.workload.has_role(|role| matches!(role, Role::Append));
        let groups = groups.min(MOST_CHUNK_ITEMS / if appends { grid.threads } else { 1 });
        within(grid.groups_per_item, groups, "the workgroups of one launch", || {
            format!("one row of {}", self.subject())
        })?;
        Ok(groups / grid.groups_per_item.max(1))
    }

    /// Whether any chunk may need the slot for this field, if none has more than `capacity` items.
    fn needs_room(&self, index: usize, capacity: u64) -> bool {
        self.lent_with(index).any(|index| self.needs_room_alone(index, capacity))
    }

    fn needs_room_alone(&self, index: usize, capacity: u64) -> bool {
        let (workload, load) = (self.workload, self.workload.loads[index]);
        match &workload.field(index).role {
            // A custom reduction asks the device for its identity, even with no items.
            Role::Reduce(Reduction::Custom { .. }) => true,
            _ if workload.items() == 0 => false,
            Role::Reduce(_) | Role::Append => true,
            role if !role.is_split() || load.len == 0 => false,
            // Its first and last chunks wrap, though the job as a whole does not.
            Role::Halo(Edge::Wrap) => true,
            // A chunk may end inside a thread's tile, as one whose appends overflow is cut anywhere.
            _ if capacity < self.granule() || self.head_items > 0 => true,
            Role::Element if workload.has_role(|role| matches!(role, Role::Append)) => true,
            _ => {
                let stays_direct = match load.home {
                    Home::Lent(_) => workload.item_bytes(index).is_multiple_of(4),
                    home => matches!(home, Home::Device(_)),
                };
                !stays_direct || !self.is_direct(index, &workload.range)
            }
        }
    }

    /// Chooses the largest chunks that are worth having, and as many slots as memory allows.
    fn fit(&mut self, launchable: u64, budget: u64) -> Result<()> {
        let free = budget.saturating_sub(self.table_bytes());
        let wanted = launchable.min(self.worthwhile_items());
        let limited = largest(wanted, |items| self.check_limits(items).is_ok()).max(1);
        let size = |staging: Staging, slots: u64| {
            largest(limited, |items| {
                let rooms = self.rooms_for(items, staging);
                let fits_buffers =
                    rooms.iter().flat_map(Room::sizes).all(|size| size <= self.caps.buffer_bytes);
                fits_buffers && footprint(&rooms).saturating_mul(slots) <= free
            })
        };
        let alone = size(Staging::Mapped, 1);
        if alone == 0 {
            let needed = self.table_bytes() + footprint(&self.rooms_for(1, Staging::Mapped));
            return Err(Error::out_of_memory(needed, Some(budget)));
        }
        let imported = if self.caps.imports { Staging::Imported } else { Staging::Mapped };
        // A chunk that borrows has run by the time it is submitted.
        let overlaps =
            self.workload.items() > alone && !self.keeps_backups() && !self.workload.is_lent();
        let options = [imported, Staging::Mapped].into_iter().filter(|_| overlaps);
        let mut sized = options.map(|staging| (staging, SLOTS, size(staging, SLOTS)));
        let (staging, slots, items) =
            sized.find(|&(.., items)| items > alone / 8).unwrap_or_else(|| {
                let is_small = self.caps.imports
                    && footprint(&self.rooms_for(alone, Staging::InPlace))
                        <= free.min(IN_PLACE_BYTES);
                (if is_small { Staging::InPlace } else { Staging::Mapped }, 1, alone)
            });

        self.staged_items = self.rounded(items);
        self.rooms = self.rooms_for(self.staged_items, staging);
        let affordable = (STAGING_BYTES / footprint(&self.rooms).max(1)).max(1);
        self.slots =
            slots.min(affordable).min(self.workload.items().div_ceil(self.staged_items).max(1))
                as usize;

        let homes = || self.workload.split_fields().map(|(.., load)| load.home);
        let reduces = self.workload.has_role(|role| matches!(role, Role::Reduce(_)));
        let appends = self.workload.has_role(|role| *role == Role::Append);
        if appends && !reduces && homes().next().is_none() {
            // A search has only a log to fill, which has room to spare while pushes are rare.
            self.direct_items = self.direct_items.min(SEARCH_STRETCH * self.staged_items);
        } else if reduces
            || appends
            || homes().any(|home| matches!(home, Home::Host | Home::Crowded))
        {
            self.direct_items = self.staged_items;
        } else if homes().any(|home| matches!(home, Home::Pinned(_) | Home::Lent(_))) {
            self.direct_items =
                self.rounded(launchable.min(self.within_chunk_bytes(PINNED_CHUNK_BYTES).max(1)));
        }
        Ok(())
    }

    /// The most items whose share of each split field stays within `bytes`.
    fn within_chunk_bytes(&self, bytes: u64) -> u64 {
        let widest =
            self.workload.split_fields().map(|(index, ..)| self.workload.item_bytes(index)).max();
        bytes.checked_div(widest.unwrap_or(0)).unwrap_or(u64::MAX)
    }

    /// The items in a chunk beyond which a larger one would only take more memory.
    fn worthwhile_items(&self) -> u64 {
        let workload = self.workload;
        let (mut up, mut down, mut halo_bytes) = (0_u64, 0_u64, 0_u64);
        for (index, field, _) in
            workload.fields().filter(|(index, ..)| self.needs_room(*index, u64::MAX))
        {
            let bytes = match field.role {
                Role::Append => {
                    log_record_bytes(&field.ty).saturating_mul(workload.threads_per_item())
                }
                Role::Reduce(_) => field.ty.widened().size() / self.items_per_group(),
                _ => workload.item_bytes(index),
            };
            if field.role.is_split() && field.access != Access::Out {
                up = up.saturating_add(bytes);
            }
            if field.is_writable() {
                down = down.saturating_add(bytes);
            }
            halo_bytes += 2 * workload.reach(index) * field.ty.size();
        }
        let per_item = up.max(down);
        // Several chunks let copies overlap the bus, and a halo is sent with each.
        let share =
            (workload.items().saturating_mul(per_item) / 16).clamp(MIN_CHUNK_BYTES, CHUNK_BYTES);
        // Buffers of one size serve one kernel after another, so what comes with a chunk counts too.
        let prefix =
            if workload.has_role(|role| *role == Role::Append) { APPEND_PREFIX_BYTES } else { 0 };
        share
            .saturating_sub(halo_bytes + prefix)
            .max(2 * halo_bytes)
            .checked_div(per_item)
            .unwrap_or(u64::MAX)
            .max(self.granule())
    }

    /// What the field at `index` holds in a slot that could carry `capacity` items.
    fn room_bytes(&self, index: usize, capacity: u64) -> u64 {
        let field = self.workload.field(index);
        let items = capacity.min(self.workload.items());
        let spare = capacity.min(SPARE_RECORDS);
        match &field.role {
            Role::Append => {
                let (record, threads) =
                    (log_record_bytes(&field.ty), self.workload.threads_per_item());
                let records = match capacity {
                    // A lone item can run again for whatever does not fit.
                    1 => {
                        threads.min(SPARE_RECORDS).min(self.caps.binding_bytes / 2 / record).max(1)
                    }
                    _ => items.saturating_mul(threads).max(spare),
                };
                records.saturating_mul(record).min(1 << 48) + APPEND_PREFIX_BYTES
            }
            // Merging needs room for some inputs beside their result.
            Role::Reduce(Reduction::Custom { .. }) => {
                self.groups(items).max(spare / 4).max(u64::from(MERGE_FAN_IN) + 1)
                    * field.ty.widened().size()
            }
            Role::Reduce(_) => self.groups(items).max(1) * field.ty.widened().size(),
            role if role.is_split() => self.workload.window_bytes(index, items),
            _ => 0,
        }
    }

    fn one_item_of(&self, field: &Field) -> String {
        format!("one item of `{}` in {}", field.name, self.subject())
    }

    fn check_limits(&self, capacity: u64) -> Result<()> {
        for (index, field, _) in
            self.workload.fields().filter(|(index, ..)| self.needs_room(*index, capacity))
        {
            let subject = || self.one_item_of(field);
            let bytes = self.room_bytes(index, capacity);
            within(
                bytes.next_multiple_of(16),
                self.caps.binding_bytes,
                self.caps.binding_limit,
                subject,
            )?;
            if let Role::Halo(_) = field.role {
                within(bytes / field.ty.size(), MOST_HALO_EXTENT, "a halo's window", subject)?;
            }
        }
        Ok(())
    }

    fn rooms_for(&self, capacity: u64, staging: Staging) -> Vec<Room> {
        // A kernel on the bus uses both its directions only if it carries all the traffic.
        let all_stream = self.workload.split_fields().all(|(index, _, load)| {
            matches!(load.home, Home::Device(_) | Home::Crowded) || self.streams_over_bus(index)
        });
        let rooms = self.workload.fields().map(|(index, field, load)| {
            let is_split = field.role.is_split();
            if !self.needs_room(index, capacity) {
                return Room::default();
            }
            let bytes = self.room_bytes(index, capacity);
            let buffer =
                |kind, wanted: bool| wanted.then(|| (kind, self.caps.pooled_size(kind, bytes)));
            let device = |wanted| buffer(Kind::Device, wanted);
            match load.home {
                Home::Device(_) | Home::Crowded if is_split => {
                    Room { bytes, device: device(true), ..Room::default() }
                }
                _ if staging == Staging::InPlace && self.suits_the_bus(index, bytes) => {
                    Room { bytes, upload: buffer(Kind::Imported, true), ..Room::default() }
                }
                _ if staging == Staging::Imported => Room {
                    bytes,
                    upload: buffer(Kind::Imported, true),
                    device: device(!(self.caps.shares_memory || is_split && all_stream)),
                    ..Room::default()
                },
                _ => self.mapped_room(index, bytes),
            }
        });
        let mut rooms: Vec<_> = rooms.collect();
        self.pair(&mut rooms);
        rooms
    }

    /// Room for `bytes` of the field at `index` in mapped buffers, which every device has.
    pub(crate) fn mapped_room(&self, index: usize, bytes: u64) -> Room {
        let (field, caps) = (self.workload.field(index), self.caps);
        let maps = caps.shares_memory && caps.features.contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        let buffer = |kind, wanted: bool| wanted.then(|| (kind, caps.pooled_size(kind, bytes)));
        Room {
            bytes,
            upload: buffer(Kind::Upload, field.role.is_split() && field.access != Access::Out),
            device: buffer(Kind::Device, !maps),
            readback: buffer(Kind::Readback, field.is_writable()),
            lender: None,
        }
    }

    /// Whether a small job's kernel should reach the field's `bytes` in host memory.
    fn suits_the_bus(&self, index: usize, bytes: u64) -> bool {
        let (field, home) = (self.workload.field(index), self.workload.loads[index].home);
        // Nothing waits for a store, so a few may lie anywhere. Parts of words take atomics instead.
        let is_only_written = || match &field.role {
            Role::Reduce(reduction) => !matches!(reduction, Reduction::Custom { .. }),
            Role::Rows => {
                matches!(home, Home::Host)
                    && field.ty.size().is_multiple_of(4)
                    && !self.workload.program.reads_elements(field)
            }
            _ => false,
        };
        field.role.is_split() && self.streams_over_bus(index)
            || bytes <= SCATTERED_BYTES && is_only_written()
    }

    /// Lets each output return through the staging of an input, which the host then empties and
    /// refills in one sweep, as it does for a field that is updated in place.
    fn pair(&self, rooms: &mut [Room]) {
        let staged = |access| {
            let fields = self.workload.split_fields().filter(|(index, field, load)| {
                let is_moved = matches!(
                    rooms[*index],
                    Room { upload: Some((Kind::Imported, _)), device: Some(_), .. }
                );
                field.access == access
                    && field.role != Role::Halo(Edge::Wrap)
                    && matches!(load.home, Home::Host)
                    && is_moved
            });
            fields.map(|(index, ..)| index).collect::<Vec<_>>()
        };
        for (input, output) in staged(Access::Read).into_iter().zip(staged(Access::Out)) {
            let both = [rooms[input].upload, rooms[output].upload.take()];
            rooms[input].upload = both.into_iter().flatten().max_by_key(|(_, size)| *size);
            rooms[output].lender = Some(input);
        }
    }
}
