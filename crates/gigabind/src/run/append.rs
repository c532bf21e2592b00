//! Puts the pushes of a chunk, which the device logs in any order, into item order.

use gigabind_codegen::{APPEND_PREFIX_BYTES, Access, Field, Role};

use super::orders::{Binding, Orders, Pass, Station};
use super::slot::{Bay, Slot};
use crate::Result;
use crate::argument::Growable;
use crate::plan::log_record_bytes;

/// Room for pushes beyond those expected, as running a chunk again costs far more.
const HEADROOM: f64 = 1.5;
const SPARE_RECORDS: u64 = 4096;

/// One vector that items push onto.
pub(super) struct Appended<'a> {
    vector: &'a mut dyn Growable,
    /// Whether it has yet to be emptied.
    is_stale: bool,
    size: usize,
    record_bytes: usize,
    /// How many values this job has added.
    pub count: u64,
}

impl<'a> Appended<'a> {
    pub(super) fn new(field: &Field, vector: &'a mut dyn Growable) -> Self {
        let (size, record_bytes) = (field.ty.size() as usize, log_record_bytes(&field.ty) as usize);
        Self { vector, is_stale: field.access == Access::Out, size, record_bytes, count: 0 }
    }

    /// Empties a vector that starts afresh. This waits until the job is sure to write something.
    pub(super) fn begin(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            self.vector.clear();
        }
    }

    /// Adds the values of `records`, which came from `pushers` items or invocations. Returns how many.
    ///
    /// Each one's pushes are logged in order, so a stable sort is all it takes.
    pub(super) fn extend(&mut self, records: &[u8], pushers: u64) -> Result<usize> {
        self.begin();
        let (count, size) = (records.len() / self.record_bytes, self.size);
        let room = self.vector.grow(count * size)?;
        self.count += count as u64;
        let origins = records
            .chunks_exact(self.record_bytes)
            .map(|record| bytemuck::pod_read_unaligned::<u32>(&record[..4]));
        let mut place = |position: usize, record: usize| {
            room[position * size..][..size]
                .copy_from_slice(&records[record * self.record_bytes + 4..][..size]);
        };
        if (count as u64) < pushers / 16 {
            let mut order: Vec<_> =
                origins.zip(0..).map(|(item, record)| u64::from(item) << 32 | record).collect();
            order.sort_unstable();
            order
                .iter()
                .enumerate()
                .for_each(|(position, key)| place(position, *key as u32 as usize));
            return Ok(count);
        }
        let mut next = vec![0_u32; pushers as usize];
        origins.clone().for_each(|item| next[item as usize] += 1);
        next.iter_mut().fold(0, |before, pushes| before + std::mem::replace(pushes, before));
        for (record, item) in origins.enumerate() {
            place(next[item as usize] as usize, record);
            next[item as usize] += 1;
        }
        Ok(count)
    }

    /// Takes back the last `count` values.
    pub(super) fn retract(&mut self, count: usize) {
        self.vector.shrink(count * self.size);
        self.count -= count as u64;
    }
}

/// One field's log after one pass.
pub(super) struct Log {
    pub field: usize,
    /// The records that earlier passes over the same item have read.
    pub earlier: Vec<u8>,
    /// How many pushes there were, recorded or not; `u64::MAX` if too many to count.
    pub pushes: u64,
    /// How many of them this pass left out at the start, and had room for.
    skipped: u64,
    room: u64,
    record_bytes: u64,
}

impl Log {
    fn planned(station: &Station, field: usize, bay: &Bay, pass: &Pass) -> Self {
        let capacity = capacity(station, field, bay.bytes);
        let expected = |rate: f64| {
            (((pass.items.end - pass.items.start) as f64 * rate * HEADROOM) as u64)
                .saturating_add(SPARE_RECORDS)
        };
        let room = pass.pushes_per_item.map_or(capacity, expected).clamp(capacity / 8, capacity);
        let record_bytes = log_record_bytes(&station.plan.workload.field(field).ty);
        Self {
            field,
            earlier: Vec::new(),
            pushes: 0,
            skipped: pass.logs_read.saturating_mul(capacity),
            room,
            record_bytes,
        }
    }

    /// The logs that `pass` left in `slot`.
    pub(super) fn all(station: &Station, slot: &Slot, pass: &Pass) -> Result<Vec<Self>> {
        let fields =
            station.plan.workload.fields().filter(|(_, it, _)| matches!(it.role, Role::Append));
        let buffers = fields.filter_map(|(field, ..)| Some((field, slot.bays[field].results()?)));
        let read = |(field, buffer): (usize, &crate::device::HostBuffer)| {
            let [count, wrapped]: [u32; 2] = bytemuck::pod_read_unaligned(
                &buffer.reader(station.device)?[..APPEND_PREFIX_BYTES as usize],
            );
            Ok(Self {
                pushes: if wrapped == 0 { count.into() } else { u64::MAX },
                ..Self::planned(station, field, &slot.bays[field], pass)
            })
        };
        buffers.map(read).collect()
    }

    /// Whether pushes came after those that there was room for.
    pub(super) fn overflowed(&self) -> bool {
        self.pushes > self.skipped.saturating_add(self.room)
    }

    /// Gives `slot` a log with room for all these pushes, or for as many as memory and limits allow.
    pub(super) fn enlarge(&self, station: &Station, slot: &mut Slot) {
        let (bay, needed) =
            (&mut slot.bays[self.field], self.pushes.saturating_mul(self.record_bytes));
        // Twice as much spares the next item that pushes a few more.
        let wanted = needed.saturating_add(APPEND_PREFIX_BYTES).max(2 * bay.bytes);
        let most = wanted.min(station.device.caps.binding_bytes).next_multiple_of(16);
        let sizes = std::iter::successors(Some(most), |bytes| Some(bytes / 32 * 16));
        let allocate =
            |bytes| Bay::new(station.device, &station.plan.mapped_room(self.field, bytes)).ok();
        if let Some(larger) = sizes.take_while(|bytes| *bytes > bay.bytes).find_map(allocate) {
            *bay = larger;
        }
    }

    /// Whether twice as many items would most likely have fitted too.
    pub(super) fn is_sparse(&self) -> bool {
        self.earlier.is_empty() && self.pushes <= self.room / 4
    }

    /// Where its records lie in the buffer.
    pub(super) fn records(&self) -> std::ops::Range<usize> {
        let count = self.pushes.saturating_sub(self.skipped).min(self.room);
        APPEND_PREFIX_BYTES as usize..(APPEND_PREFIX_BYTES + count * self.record_bytes) as usize
    }
}

/// How many records of `field` fit a log of `bytes`.
fn capacity(station: &Station, field: usize, bytes: u64) -> u64 {
    let record_bytes = log_record_bytes(&station.plan.workload.field(field).ty);
    bytes.saturating_sub(APPEND_PREFIX_BYTES) / record_bytes
}

/// How many items are likely to fit every log, if each pushes `rate` values.
pub(super) fn items_that_fit(station: &Station, rate: Option<f64>) -> u64 {
    let plan = &station.plan;
    let logs = plan.workload.fields().filter(|(_, it, _)| matches!(it.role, Role::Append));
    let Some(least) =
        logs.map(|(field, ..)| capacity(station, field, plan.rooms[field].bytes)).min()
    else {
        return u64::MAX;
    };
    let Some(rate) = rate else { return plan.staged_items };
    let likely = (least as f64 / rate / HEADROOM) as u64;
    // Logs are sized for one push an invocation, so only a higher rate calls for caution.
    likely.max(if rate <= plan.workload.threads_per_item() as f64 { plan.staged_items } else { 1 })
}

pub(super) fn bind(
    station: &Station,
    index: usize,
    bay: &Bay,
    pass: &Pass,
    orders: &mut Orders,
) -> Result<Binding> {
    let log = Log::planned(station, index, bay, pass);
    station.device.clear(&mut orders.run, bay.bound(APPEND_PREFIX_BYTES))?;
    bay.fetch(
        station.device,
        &mut orders.download,
        APPEND_PREFIX_BYTES + log.room * log.record_bytes,
    )?;
    let lead = log.skipped.try_into().unwrap_or(u32::MAX);
    Ok(Binding {
        len: log.room as u32,
        lead,
        ..Binding::of(station.device, bay.bound(bay.bytes), 4)
    })
}
