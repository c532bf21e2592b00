//! What a job gathers on the host from all its chunks and devices.

use gigabind_codegen::Role;

use super::append::Appended;
use super::reduce::Reduced;
use crate::base::{Deadline, Result};
use crate::exec::chunk::Chunk;
use crate::exec::context::{Context, RunAlone};
use crate::exec::inputs::Output;
use crate::exec::ranks::peers::Peers;
use crate::exec::slot::Slot;
use crate::plan::{Job, Plan, Usage};

#[derive(Default)]
pub(in crate::exec) struct Results<'a> {
    reductions: Vec<Reduced<'a>>,
    appends: Vec<Appended<'a>>,
    /// The host memory of the tables that are written, each with its buffer's index.
    pub tables: Vec<(usize, &'a mut [u8])>,
}

impl<'a> Results<'a> {
    /// Also gives, for each buffer, the host memory that the job's items write if it is split. That
    /// list ends with the last buffer that has any.
    pub(in crate::exec) fn new(job: &Job, outputs: Vec<Output<'a>>) -> (Self, Vec<&'a mut [u8]>) {
        let (mut results, mut shares) = (Self::default(), Vec::new());
        for ((index, buffer), output) in job.indexed().zip(outputs) {
            let mut share: &mut [u8] = &mut [];
            match (output, &buffer.field.role) {
                (Output::Vector(vector), _) => {
                    results.appends.push(Appended::new(index, buffer.field, vector))
                }
                (Output::Bytes(bytes), Role::Reduce(how)) if buffer.needs_host() => {
                    results.reductions.push(Reduced::new(index, buffer.field, how, bytes))
                }
                (Output::Bytes([]), _) => {}
                (Output::Bytes(bytes), _) if buffer.is_split() => {
                    let [start, end] =
                        [job.range.start, job.range.end].map(|it| buffer.bytes_before(it) as usize);
                    // A rank's range may be empty, and then lie anywhere.
                    share = if start < end { &mut bytes[start..end] } else { &mut [] };
                }
                (Output::Bytes(bytes), _) => results.tables.push((index, bytes)),
            }
            if !share.is_empty() {
                shares.resize_with(index, Default::default);
                shares.push(share);
            }
        }
        (results, shares)
    }

    /// The host memory of the table at `index`, which is empty unless the job writes that.
    pub(in crate::exec) fn table(&mut self, index: usize) -> &mut [u8] {
        let found = self.tables.iter_mut().find(|(table, _)| *table == index);
        found.map_or(&mut [], |(_, bytes)| bytes)
    }

    /// Starts from nothing, as another rank builds on what the fields hold.
    pub(in crate::exec) fn forget_held_values(&mut self) {
        self.reductions.iter_mut().for_each(|it| drop(it.take()));
    }

    /// Whether any result of `job` builds on a value that lies on the device.
    pub(in crate::exec) fn start_on_device(job: &Job) -> bool {
        job.buffers
            .iter()
            .any(|it| matches!(it.usage, Usage::Gathered(_)) && !it.is_on_host() && it.needs_host())
    }

    pub(in crate::exec) async fn read_from_device(
        &mut self,
        context: &Context<'_>,
        deadline: Deadline,
    ) -> Result<()> {
        for reduced in &mut self.reductions {
            reduced.read_from_device(context, deadline).await?;
        }
        Ok(())
    }

    /// Takes in what `chunk` has left in `slot`, until [`commit`](Self::commit) or
    /// [`roll_back`](Self::roll_back). Returns the bytes that count as downloaded.
    pub(in crate::exec) fn gather(
        &mut self,
        plan: &Plan,
        slot: &Slot,
        chunk: &Chunk,
    ) -> Result<u64> {
        self.reductions.iter_mut().try_for_each(|it| it.gather(plan, slot, chunk))?;
        self.appends.iter_mut().map(|it| it.gather(plan, slot, chunk)).sum()
    }

    /// Keeps what has been gathered. Returns how many values the job has appended so far.
    pub(in crate::exec) fn commit(&mut self) -> u64 {
        self.reductions.iter_mut().for_each(Reduced::commit);
        self.appends.iter_mut().map(Appended::commit).sum()
    }

    /// Drops what has been gathered since the last commit.
    pub(in crate::exec) fn roll_back(&mut self) {
        self.appends.iter_mut().for_each(Appended::roll_back);
    }

    /// Keeps the host memory that they take bounded.
    pub(in crate::exec) async fn compact(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
    ) -> Result<()> {
        for reduced in &mut self.reductions {
            reduced.merge_if_large(runner, slot).await?;
        }
        Ok(())
    }

    /// Stores what needs no device, for a job that has failed. Says whether that was everything.
    pub(in crate::exec) fn store_on_host(&mut self) -> bool {
        self.reductions.iter_mut().fold(true, |all, it| it.store_on_host() & all)
    }

    /// Whether [`finish_on_device`](Self::finish_on_device) has anything to do.
    pub(in crate::exec) fn need_device(&self) -> bool {
        !self.reductions.is_empty()
    }

    pub(in crate::exec) async fn finish_on_device(
        &mut self,
        runner: &mut dyn RunAlone<'a>,
        slot: &mut Slot,
        peers: Option<&Peers<'_>>,
        deadline: Deadline,
    ) -> Result<()> {
        for reduced in &mut self.reductions {
            reduced.merge_all(runner, slot, peers).await?;
        }
        for reduced in &mut self.reductions {
            reduced.store(runner.context(), deadline).await?;
        }
        Ok(())
    }

    pub(in crate::exec) fn finish(&mut self) {
        self.appends.iter_mut().for_each(Appended::clear_if_stale);
    }
}
