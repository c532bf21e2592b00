//! `#[gpu(append)]`: adds the pushes of a chunk to the user's vector, and sorts them if the device has not.
//!
//! A chunk whose pushes do not fit its logs is dropped, and runs again in smaller pieces.

use std::ops::Range;

use gigabind_codegen::{APPEND_PREFIX_BYTES, Access, Field, Role, Strategy};

use crate::base::{Error, Result, copy_on_host, within};
use crate::command::{Binding, Builtin, ChunkCommands, PushLog};
use crate::exec::argument::Growable;
use crate::exec::chunk::{Chunk, Pass};
use crate::exec::context::{Context, RunAlone};
use crate::exec::ranks::parts::Parts;
use crate::exec::slot::{Slot, StagingBuffers};
use crate::plan::{Plan, is_unordered, log_record_bytes};

/// Space for pushes beyond those expected, as running a chunk again costs far more.
const HEADROOM: f64 = 1.5;
const EXTRA_RECORDS: u64 = 4096;

/// One vector that items push onto.
pub(super) struct Appended<'a> {
    buffer: usize,
    vector: &'a mut dyn Growable,
    /// Whether it has yet to be emptied.
    is_stale: bool,
    size: usize,
    /// How many values this job has added: for good, and since the last commit.
    committed: u64,
    uncommitted: usize,
}

impl<'a> Appended<'a> {
    pub(super) fn new(buffer: usize, field: &Field, vector: &'a mut dyn Growable) -> Self {
        let (is_stale, size) = (field.access == Access::Out, field.ty.size() as usize);
        Self { buffer, vector, is_stale, size, committed: 0, uncommitted: 0 }
    }

    /// Empties a vector that starts afresh. This waits until the job is sure to write something.
    pub(super) fn clear_if_stale(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            self.vector.clear();
        }
    }

    /// Adds what `chunk` has pushed, and returns the bytes of its records.
    pub(super) fn gather(&mut self, plan: &Plan, slot: &Slot, chunk: &Chunk) -> Result<u64> {
        let pushers = chunk.len().saturating_mul(plan.job.threads_per_item());
        let earlier = chunk.pass.earlier_pushes.get(self.buffer).map_or(&[][..], Vec::as_slice);
        slot.staging[self.buffer].read(|bytes| {
            let log = Log::planned(plan, self.buffer, slot, chunk).counted(bytes);
            let (records, record_bytes) = (&bytes[log.records()], log.record_bytes as usize);
            match earlier {
                _ if plan.strategy(self.buffer) == Strategy::OrderedOnDevice => {
                    [earlier, records]
                        .into_iter()
                        .try_for_each(|it| self.copy(it, record_bytes))?;
                }
                [] => self.extend(records, record_bytes, pushers)?,
                _ => self.extend(&[earlier, records].concat(), record_bytes, pushers)?,
            }
            Ok((earlier.len() + records.len()) as u64)
        })?
    }

    pub(super) fn commit(&mut self) -> u64 {
        self.committed += std::mem::take(&mut self.uncommitted) as u64;
        self.committed
    }

    pub(super) fn roll_back(&mut self) {
        self.vector.shrink(std::mem::take(&mut self.uncommitted) * self.size);
    }

    /// Adds the values of `records`, which are in order, each padded to whole words.
    fn copy(&mut self, records: &[u8], record_bytes: usize) -> Result<()> {
        self.clear_if_stale();
        let (count, size) = (records.len() / record_bytes, self.size);
        let values = self.vector.grow(count * size)?;
        self.uncommitted += count;
        if size == record_bytes {
            copy_on_host(records, values);
        } else {
            let pairs = values.chunks_exact_mut(size).zip(records.chunks_exact(record_bytes));
            pairs.for_each(|(value, record)| value.copy_from_slice(&record[..size]));
        }
        Ok(())
    }

    /// Adds the values of `records`, which came from `pushers` items or invocations.
    ///
    /// Each one's pushes are logged in order, so a stable sort is all it takes.
    fn extend(&mut self, records: &[u8], record_bytes: usize, pushers: u64) -> Result<()> {
        self.clear_if_stale();
        let (count, size) = (records.len() / record_bytes, self.size);
        let values = self.vector.grow(count * size)?;
        self.uncommitted += count;
        let origin = |record: &[u8]| bytemuck::pod_read_unaligned::<u32>(&record[..4]);
        let origins = records.chunks_exact(record_bytes).map(origin);
        let mut place = |position: usize, record: usize| {
            values[position * size..][..size]
                .copy_from_slice(&records[record * record_bytes + 4..][..size]);
        };
        if (count as u64) < pushers / 16 {
            let keys = origins.zip(0..).map(|(item, record)| u64::from(item) << 32 | record);
            let mut order = Vec::from_iter(keys);
            order.sort_unstable();
            (0..).zip(order).for_each(|(position, key)| place(position, key as u32 as usize));
            return Ok(());
        }
        let mut next = vec![0_u32; pushers as usize];
        origins.clone().for_each(|item| next[item as usize] += 1);
        next.iter_mut().fold(0, |before, pushes| before + std::mem::replace(pushes, before));
        for (record, item) in origins.enumerate() {
            place(next[item as usize] as usize, record);
            next[item as usize] += 1;
        }
        Ok(())
    }
}

/// One buffer's log in one pass.
struct Log {
    buffer: usize,
    /// How many pushes there were, recorded or not; `u64::MAX` if too many to count.
    pushes: u64,
    /// How many of them this pass leaves out at the start, and how many it records at most.
    skipped: u64,
    capacity: u64,
    record_bytes: u64,
}

impl Log {
    fn planned(plan: &Plan, buffer: usize, slot: &Slot, chunk: &Chunk) -> Self {
        let record_bytes = record_bytes(plan, buffer);
        let most = slot.staging[buffer].bytes.saturating_sub(APPEND_PREFIX_BYTES) / record_bytes;
        let expected = |rate: f64| {
            ((chunk.len() as f64 * rate * HEADROOM) as u64).saturating_add(EXTRA_RECORDS)
        };
        // The capacity is what gets copied back, unless the device writes the host's buffer itself.
        let spans = slot.staging[buffer].spans();
        let rate = chunk
            .pass
            .pushes_per_item
            .filter(|_| spans.scratch.is_none() || spans.bound != spans.output);
        let capacity = rate.map_or(most, expected).clamp(most / 8, most);
        let skipped = chunk.pass.logs_read.saturating_mul(most);
        Self { buffer, pushes: 0, skipped, capacity, record_bytes }
    }

    /// The same log, now that it holds `bytes`.
    fn counted(self, bytes: &[u8]) -> Self {
        let [count, wrapped]: [u32; 2] =
            bytemuck::pod_read_unaligned(&bytes[..APPEND_PREFIX_BYTES as usize]);
        Self { pushes: if wrapped == 0 { count.into() } else { u64::MAX }, ..self }
    }

    /// The logs that `chunk` has left in `slot`.
    fn all(plan: &Plan, slot: &Slot, chunk: &Chunk) -> Result<Vec<Self>> {
        let read = |buffer: usize| {
            slot.staging[buffer].read(|it| Self::planned(plan, buffer, slot, chunk).counted(it))
        };
        append_buffers(plan).map(read).collect()
    }

    /// Whether pushes came after those that it could record.
    fn has_overflowed(&self) -> bool {
        self.pushes > self.skipped.saturating_add(self.capacity)
    }

    /// Where its records lie in the buffer.
    fn records(&self) -> Range<usize> {
        let count = self.pushes.saturating_sub(self.skipped).min(self.capacity);
        APPEND_PREFIX_BYTES as usize..(APPEND_PREFIX_BYTES + count * self.record_bytes) as usize
    }

    /// Gives `slot` a log that holds all these pushes, or as many as memory and limits allow.
    fn enlarge(&self, Context { device, plan, .. }: &Context, slot: &mut Slot) {
        let staging = &mut slot.staging[self.buffer];
        let needed = self.pushes.saturating_mul(self.record_bytes);
        // Twice as much spares the next item that pushes a few more.
        let wanted = needed.saturating_add(APPEND_PREFIX_BYTES).max(2 * staging.bytes);
        let most = wanted.min(plan.caps.binding_bytes).next_multiple_of(16);
        let sizes = std::iter::successors(Some(most), |bytes| Some(bytes / 32 * 16));
        let allocate = |bytes| {
            StagingBuffers::new(&device.memory, &plan.enlarged_staging(self.buffer, bytes)?).ok()
        };
        if let Some(larger) = sizes.take_while(|bytes| *bytes > staging.bytes).find_map(allocate) {
            *staging = larger;
        }
    }
}

fn record_bytes(plan: &Plan, index: usize) -> u64 {
    log_record_bytes(&plan.job.buffers[index].field.ty, plan.strategy(index))
}

fn append_buffers(plan: &Plan) -> impl Iterator<Item = usize> {
    plan.job.indexed().filter(|(_, it)| it.field.role == Role::Append).map(|(index, _)| index)
}

pub(super) fn bind(
    plan: &Plan,
    index: usize,
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    let (log, staging) = (Log::planned(plan, index, slot, chunk), slot.staging[index].spans());
    let (buffer, mut bound) = (&plan.job.buffers[index], staging.bound);
    if let Some((scratch, output)) = staging.scratch.zip(staging.bound) {
        let (program, groups) = (
            plan.job.stages[buffer.stage].program(),
            chunk.groups(plan, buffer.stage).unwrap_or(0),
        );
        let ordered = program.ordered_log(buffer.field_index, &plan.variants[buffer.stage], groups);
        let scratch = scratch.part(0, ordered.bytes(log.capacity));
        commands.run.clear(plan.caps, [scratch.part(0, ordered.cleared_bytes())]);
        commands.download.order_pushes(
            plan.caps,
            PushLog { layout: ordered, capacity: log.capacity, span: scratch },
            output,
        );
        bound = Some(scratch);
    } else {
        commands.run.clear(plan.caps, staging.bound(APPEND_PREFIX_BYTES));
    }
    commands.download(plan.caps, staging, APPEND_PREFIX_BYTES + log.capacity * log.record_bytes);
    let lead = log.skipped.try_into().unwrap_or(u32::MAX);
    Binding { len: log.capacity as u32, lead, ..Binding::of(plan.caps, bound, 4) }
}

/// The runtime's own kernels that the appends of `plan` need.
pub(in crate::exec) fn builtins(plan: &Plan) -> Option<Builtin> {
    append_buffers(plan)
        .any(|it| plan.strategy(it) == Strategy::OrderedOnDevice)
        .then_some(Builtin::OrderPushes)
}

/// The most pushes for each item that recent chunks made to any buffer.
#[derive(Default)]
pub(in crate::exec) struct PushRate {
    pub per_item: Option<f64>,
}

impl PushRate {
    /// Takes in the logs that `chunk` has left in `slot`, and says whether any has overflowed.
    pub(in crate::exec) fn observe(
        &mut self,
        plan: &Plan,
        slot: &Slot,
        chunk: &Chunk,
    ) -> Result<bool> {
        let logs = Log::all(plan, slot, chunk)?;
        // Matches often come in bursts, so a high rate is forgotten slowly.
        let earlier = self.per_item.unwrap_or(0.0) * 0.9;
        let pushes = logs.iter().map(|log| log.pushes).max();
        self.per_item = pushes.map(|pushes| (pushes as f64 / chunk.len() as f64).max(earlier));
        Ok(logs.iter().any(Log::has_overflowed))
    }

    /// How many items are likely to fit every log.
    pub(in crate::exec) fn items_that_fit(&self, plan: &Plan) -> u64 {
        let capacity = |index: usize| {
            plan.staging[index].bytes.saturating_sub(APPEND_PREFIX_BYTES)
                / record_bytes(plan, index)
        };
        let Some(least) = append_buffers(plan).map(capacity).min() else { return u64::MAX };
        let Some(rate) = self.per_item else { return plan.staged_items };
        let likely = (least as f64 / rate / HEADROOM) as u64;
        // Logs are sized for one push an invocation, so only a higher rate calls for caution.
        likely.max(if rate <= plan.job.threads_per_item() as f64 { plan.staged_items } else { 1 })
    }
}

/// Runs a chunk whose pushes did not fit again, in pieces that do.
pub(in crate::exec) struct Replay<'a> {
    rest: Chunk<'a>,
    /// Those that have been halved. Later ones come first, so that the next is on top.
    pieces: Vec<Chunk<'a>>,
    most_items: u64,
    undoes: bool,
}

impl<'a> Replay<'a> {
    pub(in crate::exec) fn new(rest: Chunk<'a>, most_items: u64) -> Self {
        Self { rest, pieces: Vec::new(), most_items, undoes: true }
    }

    /// Runs the next piece, and leaves its results in `slot`.
    pub(in crate::exec) async fn next(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
    ) -> Result<Option<(Chunk<'a>, ChunkCommands)>> {
        loop {
            // A piece may start anywhere, and then needs staging for its split buffers.
            let plan = &runner.context().plan;
            let staged = plan.job.split_buffers().next().map_or(u64::MAX, |_| plan.staged_items);
            let mut piece =
                match (self.pieces.pop(), self.most_items.min(staged).min(self.rest.len())) {
                    (Some(piece), _) => piece,
                    (None, 0) => return Ok(None),
                    (None, count) => self.rest.take(count, runner.context().plan.job),
                };
            piece.pass = Pass { is_replay: true, undoes: self.undoes, ..Pass::default() };
            let mut commands = runner.run_alone(slot, &mut piece).await?;
            let logs = Log::all(&runner.context().plan, slot, &piece)?;
            self.undoes = logs.iter().any(Log::has_overflowed);
            if self.undoes && piece.len() > 1 {
                self.most_items = self.most_items.min(piece.len() / 2);
                let first = piece.take(piece.len() / 2, runner.context().plan.job);
                self.pieces.extend([piece, first]);
                continue;
            }
            if std::mem::take(&mut self.undoes) {
                // Each further log's worth of pushes means running the whole item once more.
                let overflowed = logs.iter().filter(|log| log.has_overflowed());
                overflowed.for_each(|log| log.enlarge(runner.context(), slot));
                commands = drain_item(runner, slot, &mut piece).await?;
            } else if logs.iter().all(|log| log.pushes <= log.capacity / 4) {
                self.most_items = self.most_items.saturating_mul(2);
            }
            return Ok(Some((piece, commands)));
        }
    }
}

/// Gathers the pushes of one item that makes more than its logs hold.
///
/// Only a single invocation pushes in a repeatable order. So this halves the invocations that
/// count until their pushes fit, and runs a lone one again for each log's worth.
async fn drain_item<'a>(
    runner: &mut dyn RunAlone<'a>,
    slot: &mut Slot,
    item: &mut Chunk<'a>,
) -> Result<ChunkCommands> {
    let mut earlier = vec![Vec::new(); slot.staging.len()];
    let (mut pushers, mut logs_read) = (0..runner.context().plan.job.threads_per_item() as u32, 0);
    let mut later = Vec::new();
    loop {
        let replay = Pass { is_replay: true, undoes: true, ..Pass::default() };
        item.pass = Pass { pushers: Some(pushers.clone()), logs_read, ..replay };
        let commands = runner.run_alone(slot, item).await?;
        let plan = &runner.context().plan;
        let logs = Log::all(plan, slot, item)?;
        let has_overflowed = logs.iter().any(Log::has_overflowed);
        // With unordered atomics, no two runs of an item need push the same values.
        for log in logs.iter().filter(|_| is_unordered(plan.job.stages[0].program())) {
            let subject =
                || format!("one item pushing to `{}`", plan.job.buffers[log.buffer].field.name);
            within(log.pushes, log.capacity, "the pushes that one binding holds", subject)?;
        }
        if has_overflowed && pushers.len() > 1 {
            let middle = pushers.start.midpoint(pushers.end);
            later.push(middle..std::mem::replace(&mut pushers.end, middle));
            continue;
        }
        if has_overflowed {
            logs_read += 1;
        } else if let Some(next) = later.pop() {
            (pushers, logs_read) = (next, 0);
        } else {
            item.pass.earlier_pushes = earlier;
            return Ok(commands);
        }
        for log in logs {
            let subject =
                || format!("one item pushing to `{}`", plan.job.buffers[log.buffer].field.name);
            within(log.pushes, u32::MAX.into(), "the range of u32", subject)?;
            slot.staging[log.buffer]
                .read(|bytes| earlier[log.buffer].extend_from_slice(&bytes[log.records()]))?;
        }
    }
}

/// Gives `vector` what every rank has `pushed`, in rank order.
pub(super) fn merge_ranks(
    parts: &Parts,
    index: usize,
    pushed: &[u8],
    vector: &mut dyn Growable,
) -> Result<()> {
    let shares = parts.peers.exchange(&vec![pushed; parts.peers.ranks()])?;
    let buffer = &parts.whole.buffers[index];
    if !buffer.is_read() {
        vector.clear();
    }
    for (rank, share) in shares.into_iter().enumerate() {
        if !(share.len() as u64).is_multiple_of(buffer.size) {
            return Err(Error::rank(rank, "its message is damaged"));
        }
        vector.grow(share.len())?.copy_from_slice(&share);
    }
    Ok(())
}
