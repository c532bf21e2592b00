//! The one loop that takes chunks through a device: copy in, submit, wait, copy out.
//!
//! One thread drives it. With a few chunks in flight, all cores copy the oldest out of its slot and the
//! next into it, while that thread submits the one before and the device works on those between.

use std::collections::VecDeque;
use std::time::Duration;

use web_time::Instant;

use super::slot::{HostCopy, Slot};
use crate::backend::{FaultRecords, Fence, Queue};
use crate::base::tuning::FULL_DEPTH;
use crate::base::{Boxed, Deadline, Result};
use crate::command::{ChunkCommands, CommandList};

/// Where the commands of a chunk go.
pub(super) enum Sink<'s> {
    /// To the device, and the loop waits for them.
    Awaited,
    /// To the queue, where nobody waits for them.
    Queued,
    /// To a list that the user will submit.
    Recorded(&'s mut CommandList),
}

impl Sink<'_> {
    /// Hands over `commands` that nobody will wait for, and that are expected to take `cost`.
    pub(super) fn enqueue(
        &mut self,
        queue: &Queue,
        mut commands: CommandList,
        cost: Duration,
    ) -> Result<()> {
        match self {
            Self::Recorded(list) => list.append(&mut commands),
            _ if commands.is_empty() => {}
            _ => queue.enqueue(commands, cost)?,
        }
        Ok(())
    }
}

/// What the loop runs: a job's kernels, or a copy. The methods are in the order that a chunk meets them.
pub(super) trait Work: Send + Sync {
    type Chunk: Send + Sync;

    /// How many chunks may be in flight now.
    fn depth(&self) -> usize {
        usize::MAX
    }

    /// Whether each download should wait, and travel beside the next chunk's upload.
    fn is_duplex(&self) -> bool {
        false
    }

    /// The chunk is copied in before this is called again.
    fn next_chunk(&mut self) -> Result<Option<Self::Chunk>>;

    /// For each buffer of a slot, what the host copies out for one chunk and in for another.
    fn host_copies<'c>(
        &'c self,
        outgoing: Option<&'c mut Self::Chunk>,
        incoming: Option<&'c Self::Chunk>,
    ) -> Vec<HostCopy<'c>>;

    /// Takes in the time that went on copying in, and on copying out.
    fn note_copy_times(&mut self, _: [Duration; 2]) {}

    fn commands(&self, slot: &Slot, chunk: &Self::Chunk) -> ChunkCommands;

    /// Hands over a chunk that nobody will wait for, which is the end of it.
    fn enqueue(&mut self, sink: &mut Sink, commands: CommandList, chunk: Self::Chunk)
    -> Result<()>;

    fn submit(
        &self,
        queue: &Queue,
        commands: CommandList,
        slot: &mut Slot,
        _: &mut Self::Chunk,
    ) -> Result<Fence> {
        queue.submit(commands, slot.remaps())
    }

    /// Looks at a chunk that has run, and says whether its results are still to be copied out.
    fn check<'s>(
        &'s mut self,
        _: &'s mut InFlight<Self::Chunk>,
        _: FaultRecords,
    ) -> Boxed<'s, Result<bool>> {
        Box::pin(async { Ok(true) })
    }

    /// Does all else that can fail before a chunk's arrays are copied out, as that cannot be undone.
    fn gather(&mut self, _: &mut InFlight<Self::Chunk>) -> Result<()> {
        Ok(())
    }

    /// Counts a chunk that has been copied out as done.
    fn commit<'s>(&'s mut self, _: &'s mut InFlight<Self::Chunk>) -> Boxed<'s, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

/// Runs every chunk of `work` through `idle` slots, of which there is at least one.
pub(super) async fn run_chunks<W: Work>(
    work: &mut W,
    queue: &Queue,
    idle: &mut Vec<Slot>,
    sink: &mut Sink<'_>,
    deadline: Deadline,
) -> Result<()> {
    let mut ring =
        Ring { slots: idle.len(), in_flight: VecDeque::new(), filled: None, is_drained: false };
    while !ring.is_drained || ring.len() > 0 {
        // Copy in.
        if let Some(chunk) = ring.next_chunk(work)? {
            if !matches!(sink, Sink::Awaited) {
                // Its data is all on the device, so there is nothing to copy or to wait for.
                if matches!(sink, Sink::Queued) {
                    queue.throttle(deadline).await?;
                }
                let ChunkCommands { mut run, mut commit, .. } = work.commands(&idle[0], &chunk);
                run.append(&mut commit);
                work.enqueue(sink, run, chunk)?;
                continue;
            }
            deadline.check()?;
            let mut slot = idle.swap_remove(0);
            ring.copy_and_submit(work, queue, &mut slot, None, Some(&chunk))??;
            ring.filled = Some((slot, chunk));
        }

        // Submit. With enough chunks in flight, that is left until the next copy can hide its cost.
        let depth = ring.depth(work);
        if ring.is_drained || depth < FULL_DEPTH {
            ring.submit(work, queue)?;
        }

        // Wait.
        let Some((mut oldest, fence)) = ring.take_oldest_if_due(depth) else { continue };
        let faults = Box::pin(queue.wait(fence, deadline)).await?;
        oldest.slot.take_back();
        if !work.check(&mut oldest, faults).await? {
            idle.push(oldest.slot);
            continue;
        }

        // Copy out, and refill the slot in the same sweep.
        let next = ring.next_chunk(work)?;
        next.iter().try_for_each(|_| deadline.check())?;
        work.gather(&mut oldest)?;
        let (slot, outgoing) = (&mut oldest.slot, Some(&mut oldest.chunk));
        let submitted = ring.copy_and_submit(work, queue, slot, outgoing, next.as_ref())?;
        work.commit(&mut oldest).await?;
        submitted?;
        match next {
            Some(chunk) => ring.filled = Some((oldest.slot, chunk)),
            None => idle.push(oldest.slot),
        }
    }
    Ok(())
}

/// A chunk that the device has been given.
pub(super) struct InFlight<C> {
    pub slot: Slot,
    pub chunk: C,
    /// What has not been submitted yet.
    pub commands: ChunkCommands,
    pub submitted: Instant,
    /// How many chunks shared the device with it, counting itself.
    pub overlap: usize,
    /// Absent until its download has been submitted too.
    fence: Option<Fence>,
}

/// The chunks that have a slot.
struct Ring<C> {
    slots: usize,
    /// Oldest first.
    in_flight: VecDeque<InFlight<C>>,
    /// The one that has been copied in, and not submitted yet.
    filled: Option<(Slot, C)>,
    /// Whether the work has no more chunks to give.
    is_drained: bool,
}

impl<C> Ring<C> {
    fn len(&self) -> usize {
        self.in_flight.len() + usize::from(self.filled.is_some())
    }

    fn depth(&self, work: &impl Work<Chunk = C>) -> usize {
        if self.slots == 1 { 1 } else { work.depth().min(self.slots) }
    }

    /// The next chunk, if one more may be in flight.
    fn next_chunk(&mut self, work: &mut impl Work<Chunk = C>) -> Result<Option<C>> {
        if self.is_drained || self.len() >= self.depth(work) {
            return Ok(None);
        }
        work.next_chunk().inspect(|chunk| self.is_drained = chunk.is_none())
    }

    /// Has the copy pool empty and refill `slot`, while this thread submits the chunk that was filled before.
    ///
    /// The inner error is that submission's. The copies have then been done all the same.
    fn copy_and_submit(
        &mut self,
        work: &mut impl Work<Chunk = C>,
        queue: &Queue,
        slot: &mut Slot,
        outgoing: Option<&mut C>,
        incoming: Option<&C>,
    ) -> Result<Result<()>> {
        let submit = || if self.filled.is_some() { self.submit(work, queue) } else { Ok(()) };
        let (submitted, times) = slot.copy(work.host_copies(outgoing, incoming), submit)?;
        work.note_copy_times(times);
        Ok(submitted)
    }

    /// Submits the download that was held back, and then the filled chunk. In duplex, that chunk holds
    /// its own download back in turn.
    fn submit(&mut self, work: &impl Work<Chunk = C>, queue: &Queue) -> Result<()> {
        let mut newest = self.filled.take().map(|(slot, chunk)| {
            let (commands, overlap) = (work.commands(&slot, &chunk), 1 + self.in_flight.len());
            InFlight { slot, chunk, commands, submitted: Instant::now(), overlap, fence: None }
        });
        newest.iter_mut().try_for_each(|it| it.slot.hand_over())?;
        if let Some(held) = self.in_flight.back_mut().filter(|it| it.fence.is_none()) {
            let mut commands = std::mem::take(&mut held.commands.download);
            newest.iter_mut().for_each(|it| commands.append(&mut it.commands.run));
            held.fence = Some(queue.submit(commands, held.slot.remaps())?);
        }
        let Some(mut newest) = newest else { return Ok(()) };
        if self.depth(work) < FULL_DEPTH || !work.is_duplex() {
            let commands = newest.commands.take_run_and_download();
            newest.fence =
                Some(work.submit(queue, commands, &mut newest.slot, &mut newest.chunk)?);
        } else if !newest.commands.run.is_empty() {
            queue.submit_now(std::mem::take(&mut newest.commands.run))?;
        }
        self.in_flight.iter_mut().for_each(|it| it.overlap += 1);
        self.in_flight.push_back(newest);
        Ok(())
    }

    /// The oldest chunk, if nothing more can start before it ends, and all of it has been submitted.
    fn take_oldest_if_due(&mut self, depth: usize) -> Option<(InFlight<C>, Fence)> {
        let is_due = self.is_drained || self.len() >= depth;
        let fence = self.in_flight.front_mut().filter(|_| is_due)?.fence.take()?;
        let oldest = self.in_flight.pop_front()?;
        let overlap = if oldest.overlap > 1 { depth.max(2) } else { 1 };
        Some((InFlight { overlap, ..oldest }, fence))
    }
}
