//! The staging buffers that carry one chunk, and the host's copies in and out of them.

use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use web_time::Instant;
use wgpu::WriteOnly;

use crate::backend::{HostBuffer, Lifetime, Memory, PooledBuffer, Remap, Timer, Writer};
use crate::base::{Copies, Result};
use crate::command::StagingSpans;
use crate::plan::StagingLayout;

#[derive(Default)]
pub(super) struct Slot {
    /// For each of the job's buffers.
    pub staging: Vec<StagingBuffers>,
    pub timer: Option<Timer>,
    /// What the chunk's written buffers held, end to end, if the device works in those and may fault.
    pub originals: Vec<u8>,
}

/// What a [`StagingLayout`] describes.
#[derive(Default)]
pub(super) struct StagingBuffers {
    /// What they hold.
    pub bytes: u64,
    upload: Option<HostBuffer>,
    device: Option<PooledBuffer>,
    readback: Option<HostBuffer>,
    scratch: Option<(PooledBuffer, u64)>,
}

/// What the host copies for one of a slot's buffers.
#[derive(Default)]
pub(super) struct HostCopy<'c> {
    /// These go in, end to end. None is empty.
    pub sources: SmallVec<[&'c [u8]; 3]>,
    /// This takes what comes out, from byte `skip` on.
    pub destination: &'c mut [u8],
    pub skip: usize,
}

impl Slot {
    pub(super) fn new(
        memory: &Arc<Memory>,
        layouts: &[StagingLayout],
        is_timed: bool,
    ) -> Result<Self> {
        let mut staging = Vec::with_capacity(layouts.len());
        for layout in layouts {
            staging.push(StagingBuffers::new(memory, layout)?);
        }
        let timer = is_timed.then(|| Timer::new(memory)).transpose()?;
        Ok(Self { staging, timer, originals: Vec::new() })
    }

    /// The staging of the buffer at `index`. A job whose only host data is empty has none.
    pub(super) fn spans(&self, index: usize) -> StagingSpans {
        self.staging.get(index).map(StagingBuffers::spans).unwrap_or_default()
    }

    fn host_buffers(&mut self) -> impl Iterator<Item = &mut HostBuffer> {
        let staging =
            self.staging.iter_mut().flat_map(|it| [&mut it.upload, &mut it.readback]).flatten();
        staging.chain(self.timer.as_mut().map(|timer| &mut timer.readback))
    }

    pub(super) fn hand_over(&mut self) -> Result<()> {
        self.host_buffers().try_for_each(HostBuffer::hand_over)
    }

    pub(super) fn remaps(&mut self) -> Vec<Remap> {
        self.host_buffers().filter_map(|buffer| buffer.remap()).collect()
    }

    pub(super) fn take_back(&mut self) {
        self.host_buffers().for_each(HostBuffer::take_back);
    }

    pub(super) fn never_reuse(&self) {
        self.staging.iter().flat_map(|it| &it.device).for_each(PooledBuffer::never_reuse);
    }

    /// Does a copy for each buffer on the copy pool, while this thread does `beside`.
    ///
    /// Also gives the time that went on copying in, and on copying out.
    pub(super) fn copy<T>(
        &mut self,
        host_copies: Vec<HostCopy>,
        beside: impl FnOnce() -> T,
    ) -> Result<(T, [Duration; 2])> {
        let (_span, started) = (tracing::trace_span!("copy").entered(), Instant::now());
        // Nothing is copied until every view is had, so that a failure leaves the user's memory as it was.
        let mut views = Vec::new();
        for (copy, staging) in host_copies.into_iter().zip(&mut self.staging) {
            let (goes_in, comes_out) = (!copy.sources.is_empty(), !copy.destination.is_empty());
            let upload = staging.upload.as_mut().filter(|_| goes_in || comes_out);
            let readback = staging.readback.as_ref().filter(|_| comes_out);
            let writer = upload.map(HostBuffer::writer).transpose()?;
            views.push((copy, writer, readback.map(HostBuffer::reader).transpose()?));
        }
        let bytes_in: usize = views.iter().flat_map(|it| &it.0.sources).map(|it| it.len()).sum();
        let bytes_out: usize = views.iter().map(|it| it.0.destination.len()).sum();
        // An imported buffer serves both ways. One sweep does both only if they cover it alike.
        let mut first = Copies::default();
        for (copy, writer, _) in &mut views {
            if let Some(Writer::Imported(staging)) = writer
                && (copy.sources.len() > 1 || copy.skip > 0)
            {
                first.unstage(&staging[copy.skip..], std::mem::take(&mut copy.destination));
            }
        }
        first.run();
        let mut copies = Copies::default();
        for (HostCopy { sources, destination, skip }, writer, reader) in &mut views {
            let staging = match writer {
                Some(Writer::Imported(staging)) => {
                    if !destination.is_empty() {
                        copies.swap(
                            destination,
                            staging,
                            sources.first().copied().unwrap_or_default(),
                        );
                        continue;
                    }
                    Some(WriteOnly::from_mut(&mut **staging))
                }
                Some(Writer::Mapped(view)) => Some(view.slice(..)),
                None => None,
            };
            if let Some(staging) = staging {
                sources.iter().fold(staging, |rest, source| copies.stage(source, rest));
            }
            if let Some(staging) = reader {
                copies.unstage(&staging[*skip..], destination);
            }
        }
        let (value, time) = (copies.run_beside(beside), started.elapsed());
        let time_in = time.mul_f64(bytes_in as f64 / (bytes_in + bytes_out).max(1) as f64);
        Ok((value, [time_in, time.saturating_sub(time_in)]))
    }
}

impl StagingBuffers {
    pub(super) fn new(memory: &Arc<Memory>, layout: &StagingLayout) -> Result<Self> {
        let on_host = |buffer: Option<_>| {
            buffer.map(|(kind, size)| HostBuffer::new(memory, kind, size)).transpose()
        };
        let device = layout.device.map(|(kind, size)| memory.allocate(kind, size, Lifetime::Call));
        let (device, upload) = (device.transpose()?, on_host(layout.upload)?);
        let scratch = layout
            .scratch
            .map(|(kind, size)| memory.allocate(kind, size, Lifetime::Call).map(|it| (it, size)));
        Ok(Self {
            bytes: layout.bytes,
            upload,
            device,
            readback: on_host(layout.readback)?,
            scratch: scratch.transpose()?,
        })
    }

    pub(super) fn spans(&self) -> StagingSpans {
        let [input, readback] =
            [&self.upload, &self.readback].map(|it| Some(it.as_ref()?.span(self.bytes)));
        let on_device = self.device.as_ref().map(|it| it.span(0, self.bytes));
        StagingSpans {
            input,
            bound: on_device.or(input).or(readback),
            output: readback.or(input),
            scratch: self.scratch.as_ref().map(|(it, size)| it.span(0, *size)),
        }
    }

    /// Gives `read` the results that have come back.
    pub(super) fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let reader =
            self.readback.as_ref().or(self.upload.as_ref()).map(HostBuffer::reader).transpose()?;
        Ok(read(reader.as_deref().unwrap_or_default()))
    }
}
