//! Moves whole arrays between the host and the device, and within the device.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::{Command, Device, Direction, HostBuffer, Kind, Lease, Region, Settle, Tenure, Ticket};
use crate::plan::{Conveyor, memory_time};
use crate::sync::{Mode, Patience};
use crate::{Result, lanes};

/// The staging buffers of one transfer.
pub(crate) struct Belt {
    piece_bytes: u64,
    idle: Vec<HostBuffer>,
    /// Stands between staging and a region that is not in whole words, as only a shader can write
    /// part of a word, and it cannot bind a mapped buffer.
    relay: Option<Lease>,
}

impl Belt {
    pub(crate) fn new(device: &Device, plan: Conveyor) -> Result<Self> {
        let buffers =
            (0..plan.buffers).map(|_| HostBuffer::new(device, plan.kind, plan.buffer_bytes));
        let relay =
            plan.has_relay.then(|| device.lease(Kind::Device, plan.buffer_bytes, Tenure::Passing));
        Ok(Self {
            piece_bytes: plan.piece_bytes,
            idle: buffers.collect::<Result<_>>()?,
            relay: relay.transpose()?,
        })
    }

    pub(crate) fn put_away(self, device: &Device) {
        self.idle.into_iter().for_each(|mut buffer| buffer.put_away(device));
    }

    pub(crate) async fn upload(
        &mut self,
        device: &Arc<Device>,
        from: &[u8],
        to: &Region,
        patience: Patience,
    ) -> Result<()> {
        let mut flying = VecDeque::new();
        for (number, piece) in (0..).zip(from.chunks(self.piece_bytes as usize)) {
            let mut buffer = match self.idle.pop() {
                Some(buffer) => buffer,
                None => land(device, flying.pop_front(), patience).await?,
            };
            lanes::stage(piece, buffer.writer(device)?.bytes());
            let part = to.part(number * self.piece_bytes, piece.len() as u64);
            flying.push_back(self.launch(device, buffer, &part, Direction::ToDevice)?);
        }
        while !flying.is_empty() {
            self.idle.push(land(device, flying.pop_front(), patience).await?);
        }
        Ok(())
    }

    pub(crate) async fn download(
        &mut self,
        device: &Arc<Device>,
        from: &Region,
        to: &mut [u8],
        patience: Patience,
    ) -> Result<()> {
        let mut flying = VecDeque::new();
        let mut requested = 0;
        for piece in to.chunks_mut(self.piece_bytes as usize) {
            while let Some(buffer) = self.idle.pop_if(|_| requested < from.len()) {
                let part = from.part(requested, self.piece_bytes.min(from.len() - requested));
                requested += part.len();
                flying.push_back(self.launch(device, buffer, &part, Direction::ToHost)?);
            }
            let buffer = land(device, flying.pop_front(), patience).await?;
            lanes::unstage(&buffer.reader(device)?, piece);
            self.idle.push(buffer);
        }
        Ok(())
    }

    fn launch(
        &self,
        device: &Device,
        mut buffer: HostBuffer,
        part: &Region,
        direction: Direction,
    ) -> Result<(HostBuffer, Ticket)> {
        let mut commands = Vec::new();
        let words = part.len().next_multiple_of(4);
        let near =
            self.relay.as_ref().map_or(buffer.span(part.len()), |relay| relay.span(0, part.len()));
        let relayed = self.relay.as_ref().map(|relay| relay.span(0, words));
        if direction == Direction::ToDevice {
            device.copy(&mut commands, [buffer.span(words)], relayed)?;
            device.copy(&mut commands, [near], part.spans())?;
        } else {
            device.copy(&mut commands, part.spans(), [near])?;
            device.copy(&mut commands, relayed, [buffer.span(words)])?;
        }
        buffer.hand_over(device)?;
        let ticket = device.submit(commands, buffer.remap().into_iter().collect())?;
        Ok((buffer, ticket))
    }
}

async fn land(
    device: &Arc<Device>,
    oldest: Option<(HostBuffer, Ticket)>,
    patience: Patience,
) -> Result<HostBuffer> {
    let (mut buffer, ticket) = oldest.expect("a belt's buffers are either idle or flying");
    device.wait(ticket, patience).await?;
    patience.check()?;
    buffer.take_back();
    Ok(buffer)
}

/// The host's side of a transfer.
pub(crate) enum HostSide<'a> {
    Source(&'a [u8]),
    Destination(&'a mut [u8]),
}

/// Copies between the host and `region`, which are equally long, and waits until that is done.
pub(crate) async fn across(
    device: &Arc<Device>,
    host: HostSide<'_>,
    region: &Region,
    patience: Patience,
) -> Result<()> {
    let (bytes, direction) = match &host {
        HostSide::Source(bytes) => (*bytes, Direction::ToDevice),
        HostSide::Destination(bytes) => (&**bytes, Direction::ToHost),
    };
    if bytes.is_empty() {
        return device.finish(patience).await;
    }
    // Writing part of a word would race with whoever holds the rest of it.
    let is_whole_words = (bytes.as_ptr().addr() | bytes.len()).is_multiple_of(4)
        && region.paged().is_whole_words(region.len());
    if let Some(pinned) = device.find_pinned(bytes, patience.mode).filter(|_| is_whole_words) {
        let settle = Settle::when(true, device);
        let (from, to) =
            if direction == Direction::ToDevice { (&pinned, region) } else { (region, &pinned) };
        return settle.end(match within(device, from, to, patience).await {
            Ok(()) => device.finish(patience).await,
            refused => refused,
        });
    }
    let plan = |free| Conveyor::new(&device.caps, region.paged(), region.len(), direction, free);
    let (footprint, take) =
        (|free| Ok(plan(free)?.footprint()), |free| Belt::new(device, plan(free)?));
    let (mut belt, _admission) =
        device.admit_shrinking(patience, patience.mode == Mode::Blocking, footprint, take).await?;
    let outcome = match host {
        HostSide::Source(from) => belt.upload(device, from, region, patience).await,
        HostSide::Destination(to) => belt.download(device, region, to, patience).await,
    };
    belt.put_away(device);
    outcome
}

/// Queues a copy between two regions that are equally long and do not overlap.
pub(crate) async fn within(
    device: &Arc<Device>,
    from: &Region,
    to: &Region,
    patience: Patience,
) -> Result<()> {
    // wgpu cannot copy within one buffer.
    let size = |free| device.caps.relay_bytes(from.len(), free);
    let take = |free| {
        from.shares_buffers_with(to)
            .then(|| device.lease(Kind::Device, size(free), Tenure::Passing))
            .transpose()
    };
    let is_blocking = patience.mode == Mode::Blocking;
    // A tuple drops in order, so the relay goes back before anyone is told that the call has ended.
    let admitted = device.admit_shrinking(patience, is_blocking, |it| Ok(size(it)), take).await?;
    let relay = &admitted.0;
    let step = relay.as_ref().map_or(1 << 30, |relay| relay.buffer().size());
    for skip in (0..from.len()).step_by(step as usize) {
        let len = step.min(from.len() - skip);
        let mut commands = Vec::new();
        if let Some(relay) = &relay {
            device.copy(&mut commands, from.spans_of(skip, len), [relay.span(0, len)])?;
            device.copy(&mut commands, [relay.span(0, len)], to.spans_of(skip, len))?;
        } else {
            device.copy(&mut commands, from.spans_of(skip, len), to.spans_of(skip, len))?;
        }
        queue(device, commands, memory_time(len), patience).await?;
    }
    Ok(())
}

/// Queues zeros for all of `region`.
pub(crate) async fn clear(device: &Arc<Device>, region: &Region, patience: Patience) -> Result<()> {
    for span in region.spans().collect::<Vec<_>>() {
        let (mut commands, cost) = (Vec::new(), memory_time(span.len));
        device.clear(&mut commands, [span])?;
        queue(device, commands, cost, patience).await?;
    }
    Ok(())
}

async fn queue(
    device: &Arc<Device>,
    commands: Vec<Command>,
    cost: Duration,
    patience: Patience,
) -> Result<()> {
    device.throttle(patience).await?;
    device.enqueue(commands, cost)
}
