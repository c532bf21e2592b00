//! `#[gpu(reduce = …)]`: merges the partial results, one for each workgroup, in order.
//!
//! In a job whose data is all on the device, that does so for each chunk, and the host sees nothing.

use gigabind_codegen::{Access, CARRY_LEN, Field, Reduction, Store, Type, merge_fan_in};

use super::totals::Totals;
use crate::base::{Deadline, Number, Result, read_all, write_all};
use crate::command::{Binding, ChunkCommands};
use crate::exec::bytes::Located;
use crate::exec::chunk::{Chunk, Merge, Pass};
use crate::exec::context::{Context, RunAlone};
use crate::exec::ranks::peers::Peers;
use crate::exec::slot::Slot;
use crate::exec::transfer::transfer;
use crate::plan::Plan;

/// Partial results of a custom reduction are merged once they take this much host memory.
const MOST_UNMERGED_BYTES: usize = 4 << 20;

/// One reduction's progress.
pub(super) struct Reduced<'a> {
    buffer: usize,
    /// The user's value; empty if that lies on the device.
    target: &'a mut [u8],
    ty: Type,
    /// The type of a partial result.
    partial: Type,
    state: State,
    /// The partial results of the chunk that is about to be committed.
    gathered: Vec<u8>,
}

enum State {
    BuiltIn(Totals),
    /// Partial results that only the device can merge.
    Custom(Vec<u8>),
}

impl<'a> Reduced<'a> {
    pub(super) fn new(
        buffer: usize,
        field: &Field,
        reduction: &Reduction,
        target: &'a mut [u8],
    ) -> Self {
        let (ty, partial) = (field.ty.clone(), field.ty.widened());
        let state = match reduction {
            Reduction::Custom { .. } => State::Custom(Vec::new()),
            _ => State::BuiltIn(Totals::new(reduction, &ty)),
        };
        let mut reduced = Self { buffer, target, ty, partial, state, gathered: Vec::new() };
        if field.access == Access::ReadWrite && !reduced.target.is_empty() {
            let held = reduced.target.to_vec();
            reduced.start_from(&held);
        }
        reduced
    }

    /// Takes in the value that the field held.
    fn start_from(&mut self, value: &[u8]) {
        self.absorb(&write_all(&self.partial, &read_all(&self.ty, value)));
    }

    /// Takes out all that has been taken in.
    pub(super) fn take(&mut self) -> Vec<u8> {
        match &mut self.state {
            State::Custom(pending) => std::mem::take(pending),
            State::BuiltIn(totals) => (totals.take().numbers.into_iter())
                .flat_map(|total| match total {
                    Number::Integer(value) => value.to_le_bytes(),
                    Number::Float(value) => u128::from(value.to_bits()).to_le_bytes(),
                })
                .collect(),
        }
    }

    /// Takes in what [`take`](Self::take) gave, here or on another rank. Nothing is rounded on the way.
    fn restore(&mut self, taken: &[u8]) {
        let State::BuiltIn(totals) = &mut self.state else { return self.absorb(taken) };
        let share = totals.numbers.iter().zip(taken.as_chunks().0).map(|(total, bits)| {
            match (total, i128::from_le_bytes(*bits)) {
                (Number::Integer(_), value) => Number::Integer(value),
                (Number::Float(_), bits) => Number::Float(f64::from_bits(bits as u64)),
            }
        });
        totals.add(Vec::from_iter(share));
    }

    fn absorb(&mut self, partials: &[u8]) {
        match &mut self.state {
            State::Custom(pending) => pending.extend_from_slice(partials),
            State::BuiltIn(totals) => totals.absorb(&self.partial, partials),
        }
    }

    /// The partial results that the device has yet to merge, if they are not just one.
    fn unmerged(&self) -> Option<&Vec<u8>> {
        match &self.state {
            State::Custom(pending) if pending.len() as u64 != self.partial.size() => Some(pending),
            _ => None,
        }
    }

    /// Takes in the value that the field holds, if that lies on the device and the job builds on it.
    pub(super) async fn read_from_device(
        &mut self,
        context: &Context<'_>,
        deadline: Deadline,
    ) -> Result<()> {
        let builds_on = context.is_first_rank && context.plan.job.buffers[self.buffer].is_read();
        if let Some(region) = context.inputs[self.buffer].region.clone().filter(|_| builds_on) {
            let mut value = vec![0; region.len() as usize];
            let (from, to) = (Located::Device(region), Located::Host(&mut value[..]));
            transfer(context.device, from, to, deadline.nested()).await?;
            self.start_from(&value);
        }
        Ok(())
    }

    pub(super) fn gather(&mut self, plan: &Plan, slot: &Slot, chunk: &Chunk) -> Result<()> {
        let groups = chunk.groups(plan, plan.job.buffers[self.buffer].stage).unwrap_or(0);
        let groups = if plan.job.buffers[self.buffer].is_merged_by_device() { 1 } else { groups };
        self.gathered = slot.staging[self.buffer]
            .read(|it| it[..(groups * self.partial.size()) as usize].to_vec())?;
        Ok(())
    }

    pub(super) fn commit(&mut self) {
        let partials = std::mem::take(&mut self.gathered);
        self.absorb(&partials);
    }

    pub(super) async fn merge_if_large(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
    ) -> Result<()> {
        self.merge(runner, slot, MOST_UNMERGED_BYTES).await
    }

    /// Merges all of this rank's partial results, and then those of every rank.
    pub(super) async fn merge_all(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
        peers: Option<&Peers<'_>>,
    ) -> Result<()> {
        // Merging nothing gives the identity, which only the first rank starts from.
        let least = usize::from(!runner.context().is_first_rank);
        self.merge(runner, slot, least).await?;
        let Some(peers) = peers else { return Ok(()) };
        peers.gather(&self.take())?.iter().for_each(|share| self.restore(share));
        self.merge(runner, slot, least).await
    }

    /// Has the device merge a custom reduction's partial results, if they take `least` bytes.
    async fn merge(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
        least: usize,
    ) -> Result<()> {
        let (buffer, size) = (self.buffer, self.partial.size());
        while let Some(pending) = self.unmerged().filter(|it| it.len() >= least) {
            let capacity = (runner.context().plan.staging[buffer].bytes / size * size) as usize;
            let mut merged = Vec::new();
            for start in (0..pending.len().max(1)).step_by(capacity) {
                let partials = pending[start..pending.len().min(start + capacity)].to_vec();
                let merge = Merge { buffer, count: partials.len() as u64 / size, partials };
                let pass = Pass { merge: Some(merge), ..Pass::default() };
                runner.run_alone(slot, &mut Chunk { pass, ..Chunk::default() }).await?;
                slot.staging[buffer].read(|it| merged.extend_from_slice(&it[..size as usize]))?;
            }
            self.state = State::Custom(merged);
        }
        Ok(())
    }

    /// Writes the result to the user's value, wherever that lies. Nothing may be unmerged.
    pub(super) async fn store(&mut self, context: &Context<'_>, deadline: Deadline) -> Result<()> {
        let value = self.value();
        let region = context.inputs[self.buffer].region.clone();
        let to = region.map_or(Located::Host(&mut *self.target), Located::Device);
        transfer(context.device, Located::Host(&value), to, deadline.nested()).await
    }

    /// Writes the result so far to the user's value, and says whether that could be done with no device.
    pub(super) fn store_on_host(&mut self) -> bool {
        let can_store = self.unmerged().is_none() && !self.target.is_empty();
        if can_store {
            let value = self.value();
            self.target.copy_from_slice(&value);
        }
        can_store
    }

    /// The result in the field's own type. Nothing may be unmerged.
    fn value(&self) -> Vec<u8> {
        match &self.state {
            State::BuiltIn(totals) => totals.value(),
            State::Custom(merged) => write_all(&self.ty, &read_all(&self.partial, merged)),
        }
    }
}

/// One launch of a merge.
pub(in crate::exec) struct MergeStep {
    pub groups: u64,
    /// From each of its inputs to the next.
    pub stride: u32,
    pub store: Store,
}

/// How many partial results `chunk` leaves for the buffer at `index`, or brings to be merged, if it concerns that buffer.
fn partials(plan: &Plan, index: usize, chunk: &Chunk) -> Option<u64> {
    let buffer = &plan.job.buffers[index];
    let is_concerned = match &chunk.pass.merge {
        Some(merge) => merge.buffer == index,
        None => chunk.len() > 0 || buffer.is_gathered_on_device(),
    };
    chunk.groups(plan, buffer.stage).filter(|_| is_concerned)
}

/// The launches that leave one result in the place of the first of those.
pub(in crate::exec) fn merge_steps(
    plan: &Plan,
    index: usize,
    chunk: &Chunk,
) -> impl Iterator<Item = MergeStep> {
    let buffer = &plan.job.buffers[index];
    let per_group = u64::from(plan.merge_workgroup_size(buffer.stage) * merge_fan_in(buffer.field));
    let store = match chunk.items.start == plan.job.range.start {
        _ if !buffer.is_gathered_on_device() => Store::Nothing,
        false => Store::OntoCarry,
        true if buffer.is_read() => Store::OntoValue,
        true => Store::Fresh,
    };
    let count = partials(plan, index, chunk).filter(|count| *count != 1 || store != Store::Nothing);
    let strides = std::iter::successors(count.map(|_| 1), move |stride| {
        Some(stride * per_group).filter(|next| Some(*next) < count)
    });
    strides.map(move |stride| match count.unwrap_or(0).div_ceil(stride * per_group) {
        0 | 1 => MergeStep { groups: 1, stride: stride as u32, store },
        groups => MergeStep { groups, stride: stride as u32, store: Store::Nothing },
    })
}

pub(super) fn bind(
    context: &Context,
    index: usize,
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    let (plan, caps, buffer) = (&context.plan, context.plan.caps, &context.plan.job.buffers[index]);
    let Some(count) = partials(plan, index, chunk) else { return Binding::default() };
    let (staging, size) = (slot.spans(index), buffer.field.ty.widened().size());
    let mut binding = Binding::of(caps, staging.bound, 4);
    binding.starts =
        !buffer.is_read() && context.is_first_rank && chunk.items.start == plan.job.range.start;
    if let Some((Merge { partials, .. }, bound)) = chunk.pass.merge.as_ref().zip(staging.bound) {
        commands.run.write(caps, partials, bound);
    }
    if buffer.is_gathered_on_device() {
        let value = Binding::of(
            caps,
            context.inputs[index].region.iter().flat_map(|it| it.spans()).next(),
            4,
        );
        (binding.offset, binding.len) =
            (value.offset, (plan.staging[index].bytes / size - CARRY_LEN) as u32);
        binding.pages.extend(value.pages);
        commands.writes_early = true;
    } else {
        commands.download(
            caps,
            staging,
            if buffer.is_merged_by_device() { size } else { count * size },
        );
    }
    binding
}
