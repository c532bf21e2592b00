//! Copies and clears whole arrays. Each is a job with no kernel, whose items are bytes.

use std::ops::Range;
use std::sync::Arc;

use super::bytes::Located;
use super::chunk_loop::{Sink, Work, run_chunks};
use super::slot::{HostCopy, Slot};
use crate::backend::{Device, DrainGuard, Lifetime, Memory, PooledBuffer, Region, Storage};
use crate::base::{Deadline, Mode, Result, copy_on_host};
use crate::command::{ChunkCommands, CommandList, Span};
use crate::plan::{BufferKind, Direction, TransferPlan, memory_time};

/// The most bytes in one chunk of a copy within the device.
const DEVICE_CHUNK_BYTES: u64 = 1 << 30;

/// Device memory for `len` elements of `size` bytes, with their zeros queued.
pub(crate) async fn zeroed_storage(
    device: &Device,
    size: u64,
    len: u64,
    mode: Mode,
) -> Result<Arc<Storage>> {
    let take = |_| Storage::allocate(&device.memory, size, len, Lifetime::Resident);
    let storage = device.admit(device.deadline(mode), false, take).await?.0;
    clear_region(device, Region::all(Arc::clone(&storage)), device.deadline(mode)).await?;
    Ok(storage)
}

/// Queues zeros for all of `region`.
pub(crate) async fn clear_region(
    device: &Device,
    region: Region,
    deadline: Deadline,
) -> Result<()> {
    StagingRing::within_device(None).run(device, None, Located::Device(region), deadline).await
}

/// Copies between equally long arrays that do not overlap. Within the device, it is only queued.
pub(super) async fn transfer(
    device: &Device,
    from: Located<&[u8]>,
    mut to: Located<&mut [u8]>,
    deadline: Deadline,
) -> Result<()> {
    let (on_host, region, direction) = match (&from, &mut to) {
        (Located::Host(from), Located::Host(to)) => {
            copy_on_host(from, to);
            return Ok(());
        }
        (Located::Device(from), Located::Device(to)) => {
            return copy_within(device, from, to, deadline).await;
        }
        (Located::Host(from), Located::Device(to)) => (*from, &*to, Direction::ToDevice),
        (Located::Device(from), Located::Host(to)) => (&**to, from, Direction::ToHost),
    };
    if on_host.is_empty() {
        return device.queue.finish(deadline).await;
    }
    let (paged, len, is_blocking) = (region.paged(), region.len(), deadline.mode == Mode::Blocking);
    // Writing part of a word would race with whoever holds the rest of it.
    let is_whole_words = on_host.as_ptr().addr().is_multiple_of(4) && paged.is_whole_words(len);
    let pinned = (is_blocking && is_whole_words).then(|| device.find_pinned(on_host));
    if let Some(pinned) = pinned.flatten() {
        let guard = DrainGuard::when(true, &device.queue);
        let (from, to) =
            if direction == Direction::ToDevice { (&pinned, region) } else { (region, &pinned) };
        return guard.end(match copy_within(device, from, to, deadline).await {
            Ok(()) => device.queue.finish(deadline).await,
            refused => refused,
        });
    }
    let plan = |free| TransferPlan::new(device.caps(), paged, len, direction, free);
    let footprint = |free| Ok(plan(free)?.footprint());
    let take = |free| StagingRing::new(&device.memory, plan(free)?);
    let (ring, _permit) = device.admit_shrinking(deadline, is_blocking, footprint, take).await?;
    ring.run(device, Some(from), to, deadline).await
}

async fn copy_within(
    device: &Device,
    from: &Region,
    to: &Region,
    deadline: Deadline,
) -> Result<()> {
    // wgpu cannot copy within one buffer.
    let size = |free| device.caps().relay_bytes(from.len(), free);
    let relay = |free| device.memory.allocate(BufferKind::Device, size(free), Lifetime::Call);
    let take = |free| from.shares_buffers_with(to).then(|| relay(free)).transpose();
    let is_blocking = deadline.mode == Mode::Blocking;
    let (relay, _permit) =
        device.admit_shrinking(deadline, is_blocking, |it| Ok(size(it)), take).await?;
    let (from, to) = (Located::Device(from.clone()), Located::Device(to.clone()));
    StagingRing::within_device(relay).run(device, Some(from), to, deadline).await
}

/// The memory of one copy.
pub(super) struct StagingRing {
    slots: Vec<Slot>,
    chunk_bytes: u64,
    /// A device buffer that every chunk passes through.
    relay: Option<PooledBuffer>,
}

impl StagingRing {
    pub(super) fn new(memory: &Arc<Memory>, plan: TransferPlan) -> Result<Self> {
        let slot = |_| Slot::new(memory, &[plan.staging], false);
        let slots = (0..plan.slots).map(slot).collect::<Result<_>>()?;
        let relay =
            plan.relay_bytes.map(|size| memory.allocate(BufferKind::Device, size, Lifetime::Call));
        Ok(Self { slots, chunk_bytes: plan.staging.bytes, relay: relay.transpose()? })
    }

    fn within_device(relay: Option<PooledBuffer>) -> Self {
        let chunk_bytes = relay.as_ref().map_or(DEVICE_CHUNK_BYTES, |relay| relay.raw().size());
        Self { slots: vec![Slot::default()], chunk_bytes, relay }
    }

    /// With nothing to copy `from`, it clears.
    pub(super) async fn run(
        mut self,
        device: &Device,
        from: Option<Located<&[u8]>>,
        to: Located<&mut [u8]>,
        deadline: Deadline,
    ) -> Result<()> {
        let crosses_bus =
            matches!((&from, &to), (Some(Located::Host(_)), _) | (_, Located::Host(_)));
        let relay = self.relay.as_ref().map(|it| it.span(0, it.raw().size()));
        let chunk_bytes = self.chunk_bytes;
        let mut work = Transfer { device, left: 0..to.len(), from, to, relay, chunk_bytes };
        let sink = &mut if crosses_bus { Sink::Awaited } else { Sink::Queued };
        run_chunks(&mut work, &device.queue, &mut self.slots, sink, deadline).await
    }
}

struct Transfer<'t> {
    device: &'t Device,
    from: Option<Located<&'t [u8]>>,
    /// On the host, this is only what is left.
    to: Located<&'t mut [u8]>,
    left: Range<u64>,
    relay: Option<Span>,
    chunk_bytes: u64,
}

impl<'t> Work for Transfer<'t> {
    /// Its bytes, and the host memory that takes them if there is any.
    type Chunk = (Range<u64>, &'t mut [u8]);

    fn next_chunk(&mut self) -> Result<Option<Self::Chunk>> {
        let (start, len) = (self.left.start, self.chunk_bytes.min(self.left.end - self.left.start));
        self.left.start += len;
        let share = match &mut self.to {
            Located::Host(rest) => rest.split_off_mut(..len as usize).unwrap_or_default(),
            Located::Device(_) => &mut [],
        };
        Ok((len > 0).then_some((start..start + len, share)))
    }

    fn host_copies<'c>(
        &'c self,
        outgoing: Option<&'c mut Self::Chunk>,
        incoming: Option<&'c Self::Chunk>,
    ) -> Vec<HostCopy<'c>> {
        let source = match (&self.from, incoming) {
            (Some(Located::Host(from)), Some((bytes, _))) => {
                Some(&from[bytes.start as usize..bytes.end as usize])
            }
            _ => None,
        };
        let destination = outgoing.map_or(&mut [][..], |(_, share)| share);
        vec![HostCopy { sources: source.into_iter().collect(), destination, skip: 0 }]
    }

    fn commands(&self, slot: &Slot, (bytes, _): &Self::Chunk) -> ChunkCommands {
        let (caps, len) = (self.device.caps(), bytes.end - bytes.start);
        let mut run = CommandList::default();
        let spans = |region: Option<&Region>| match region {
            Some(region) => Vec::from_iter(region.spans_of(bytes.start, len)),
            // Staging is copied in whole words, and the relay lets a kernel take some of the last.
            None => Vec::from_iter(slot.staging[0].spans().bound(len.next_multiple_of(4))),
        };
        let from = self.from.as_ref().map(|from| spans(from.region()));
        let to = spans(self.to.region());
        match (from, self.relay) {
            (None, _) => run.clear(caps, to),
            (Some(from), None) => run.copy(caps, from, to),
            (Some(from), relay) => {
                run.copy(caps, from, relay);
                run.copy(caps, relay, to);
            }
        }
        ChunkCommands { run, ..ChunkCommands::default() }
    }

    fn enqueue(
        &mut self,
        sink: &mut Sink,
        commands: CommandList,
        (bytes, _): Self::Chunk,
    ) -> Result<()> {
        sink.enqueue(&self.device.queue, commands, memory_time(bytes.end - bytes.start))
    }
}
