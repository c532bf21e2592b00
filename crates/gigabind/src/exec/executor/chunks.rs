//! What the chunk loop calls for each chunk of a job.

use std::time::Duration;

use super::Executor;
use crate::backend::{FaultRecords, Fence, Queue};
use crate::base::tuning::TRIAL_MARGIN;
use crate::base::{Boxed, Error, Result};
use crate::command::{ChunkCommands, CommandList};
use crate::exec::borrow::{submit_borrowing, undo_fault};
use crate::exec::chunk::Chunk;
use crate::exec::chunk_loop::{InFlight, Sink, Work};
use crate::exec::context::{Context, RunAlone};
use crate::exec::prints::PrintLog;
use crate::exec::roles::append::Replay;
use crate::exec::roles::{bind_buffers, split};
use crate::exec::slot::{HostCopy, Slot};

impl<'a> Executor<'_, 'a> {
    /// An estimate counts invocations, as the workgroups of different kernels differ so much.
    pub(super) fn threads(&self, items: u64) -> u64 {
        items.saturating_mul(self.shared.job.threads_per_item())
    }

    /// The most items that time and the print log allow a chunk.
    fn allowed_items(&self) -> u64 {
        let margin = if self.trial.is_some() { TRIAL_MARGIN } else { 1 };
        let limits = [
            self.estimate.map(|it| it.allowed() / margin),
            self.log.as_ref().and_then(PrintLog::allowed_threads),
        ];
        limits
            .into_iter()
            .flatten()
            .min()
            .map_or(u64::MAX, |threads| (threads / self.threads(1)).max(1))
    }

    /// Fails with the fault of a chunk that has run, or else adds it to the report.
    async fn account(
        &mut self,
        slot: &mut Slot,
        chunk: &Chunk<'a>,
        commands: &ChunkCommands,
        records: FaultRecords,
    ) -> Result<()> {
        let records = &mut records.into_iter();
        let fault = self.stages.iter().find_map(|it| it.fault(&self.context.plan, chunk, records));
        fault.map_or(Ok(()), Err)?;
        self.report.bytes_uploaded += commands.bytes_uploaded;
        self.report.bytes_downloaded += commands.bytes_downloaded;
        if let Some((total, timer)) = self.report.kernel.zip(slot.timer.as_mut()) {
            let time = timer.read(self.context.device, self.deadline).await?;
            self.report.kernel = time.map(|time| total + time);
        }
        Ok(())
    }

    /// Runs a chunk whose results did not fit again, in pieces that do, and copies those out.
    async fn replay(&mut self, done: &mut InFlight<Chunk<'a>>) -> Result<()> {
        let most_items = self.pushes.items_that_fit(&self.context.plan);
        let mut replay = Replay::new(std::mem::take(&mut done.chunk), most_items);
        while let Some((piece, commands)) = replay.next(self, &mut done.slot).await? {
            (done.chunk, done.commands) = (piece, commands);
            self.gather(done)?;
            let ((), times) =
                done.slot.copy(self.host_copies(Some(&mut done.chunk), None), || ())?;
            self.note_copy_times(times);
            self.commit(done).await?;
        }
        Ok(())
    }
}

impl<'a> Work for Executor<'_, 'a> {
    type Chunk = Chunk<'a>;

    /// While time sets the size of chunks, each runs alone to be measured. So does one that may print.
    fn depth(&self) -> usize {
        let plan = &self.context.plan;
        let most_items = plan.most_items().min(self.pushes.items_that_fit(plan));
        let may_print = self.log.as_ref().and_then(PrintLog::allowed_threads).is_some();
        if self.allowed_items() >= most_items && !may_print { usize::MAX } else { 1 }
    }

    fn is_duplex(&self) -> bool {
        self.context.plan.is_duplex()
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk<'a>>> {
        let plan = &self.context.plan;
        let cut =
            |start| plan.cut(start, self.allowed_items().min(self.pushes.items_that_fit(plan)));
        let Some(mut chunk) = self.shared.schedule.claim(plan.job, cut) else { return Ok(None) };
        chunk.pass.pushes_per_item = self.pushes.per_item;
        self.blocks.read(&self.context, &chunk).map(|()| Some(chunk))
    }

    fn host_copies<'c>(
        &'c self,
        outgoing: Option<&'c mut Chunk<'a>>,
        incoming: Option<&'c Chunk<'a>>,
    ) -> Vec<HostCopy<'c>> {
        split::host_copies(&self.context, &self.blocks, outgoing, incoming)
    }

    fn note_copy_times(&mut self, [time_in, time_out]: [Duration; 2]) {
        self.report.copy_in += time_in;
        self.report.copy_out += time_out;
    }

    fn commands(&self, slot: &Slot, chunk: &Chunk<'a>) -> ChunkCommands {
        let mut commands = ChunkCommands::default();
        let mut bindings = bind_buffers(&self.context, &self.tables, slot, chunk, &mut commands);
        self.stages.iter().for_each(|it| {
            it.add_launches(
                &self.context,
                (slot, chunk, self.log.as_ref()),
                &mut bindings,
                &mut commands,
            )
        });
        commands
            .download
            .extend(slot.timer.iter().flat_map(|it| it.download(self.context.device.caps())));
        if commands.writes_early {
            self.shared.schedule.set_uncommitted_writes(true);
        }
        commands
    }

    fn enqueue(&mut self, sink: &mut Sink, commands: CommandList, chunk: Chunk<'a>) -> Result<()> {
        let cost =
            self.estimate.map_or(Duration::ZERO, |it| it.time_for(self.threads(chunk.len())));
        self.shared.schedule.set_uncommitted_writes(true);
        sink.enqueue(&self.context.device.queue, commands, cost)?;
        self.shared.schedule.guard_for(chunk.items.start)?.commit(chunk.items.end);
        self.report.chunks += 1;
        Ok(())
    }

    fn submit(
        &self,
        queue: &Queue,
        commands: CommandList,
        slot: &mut Slot,
        chunk: &mut Chunk<'a>,
    ) -> Result<Fence> {
        match self.shared.job.borrows() && chunk.len() > 0 {
            true => submit_borrowing(&self.context, self.shared.schedule, commands, (slot, chunk)),
            false => queue.submit(commands, slot.remaps()),
        }
    }

    fn check<'s>(
        &'s mut self,
        done: &'s mut InFlight<Chunk<'a>>,
        records: FaultRecords,
    ) -> Boxed<'s, Result<bool>> {
        Box::pin(async move {
            let outcome = self.account(&mut done.slot, &done.chunk, &done.commands, records).await;
            if let Some(log) = &mut self.log {
                let subject = (self.context.device, self.shared.job, self.stages[0].interface());
                log.print(subject, done.chunk.items.start, outcome.as_ref().err(), self.deadline)
                    .await?;
            }
            if let Err(error) = outcome {
                if matches!(error, Error::Fault { .. }) {
                    let schedule = self.shared.schedule;
                    undo_fault(&self.context.plan, schedule, &done.slot, &mut done.chunk);
                    // Another device may have a fault in an earlier chunk.
                    schedule.guard_for(done.chunk.items.start)?;
                }
                return Err(error);
            }
            let (threads, time) = (self.threads(done.chunk.len()), done.submitted.elapsed());
            self.estimate.iter_mut().for_each(|estimate| match done.overlap {
                1 => estimate.measure(threads, time),
                overlap => estimate.slow_down(threads, time / overlap as u32),
            });
            let has_overflowed =
                self.pushes.observe(&self.context.plan, &done.slot, &done.chunk)?;
            if has_overflowed {
                self.replay(done).await?;
            }
            Ok(!has_overflowed)
        })
    }

    fn gather(&mut self, done: &mut InFlight<Chunk<'a>>) -> Result<()> {
        let guard = self.guard.insert(self.shared.schedule.guard_for(done.chunk.items.start)?);
        self.report.bytes_downloaded +=
            guard.results.gather(&self.context.plan, &done.slot, &done.chunk)?;
        self.blocks.lend(&self.context, &mut done.chunk)?;
        if !done.commands.commit.is_empty() {
            self.shared.schedule.set_uncommitted_writes(true);
            let commit = std::mem::take(&mut done.commands.commit);
            self.context.device.queue.enqueue(commit, Duration::ZERO)?;
        }
        Ok(())
    }

    fn commit<'s>(&'s mut self, done: &'s mut InFlight<Chunk<'a>>) -> Boxed<'s, Result<()>> {
        Box::pin(async move {
            let Some(mut guard) = self.guard.take() else { return Ok(()) };
            self.blocks.write(&self.context, &mut done.chunk)?;
            self.report.chunks += 1;
            guard.commit(done.chunk.items.end);
            guard.results.compact(self, &mut done.slot).await
        })
    }
}

impl<'a> RunAlone<'a> for Executor<'_, 'a> {
    fn context(&self) -> &Context<'_> {
        &self.context
    }

    fn run_alone<'s>(
        &'s mut self,
        slot: &'s mut Slot,
        chunk: &'s mut Chunk<'a>,
    ) -> Boxed<'s, Result<ChunkCommands>> {
        Box::pin(async move {
            let queue = &self.context.device.queue;
            self.deadline.check()?;
            self.blocks.read(&self.context, chunk)?;
            let ((), times) = slot.copy(self.host_copies(None, Some(chunk)), || ())?;
            self.note_copy_times(times);
            let mut commands = self.commands(slot, chunk);
            slot.hand_over()?;
            let fence = self.submit(queue, commands.take_run_and_download(), slot, chunk)?;
            let records = queue.wait(fence, self.deadline).await?;
            slot.take_back();
            self.account(slot, chunk, &commands, records).await.map(|()| commands)
        })
    }
}
