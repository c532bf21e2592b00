//! The buffers that carry one chunk.

use crate::Result;
use crate::device::{Command, Device, HostBuffer, Lease, Remap, Span, Tenure, Timer};
use crate::plan::{Plan, Room};

pub(super) struct Slot {
    /// For each field, as its `Room` lays out.
    pub bays: Vec<Bay>,
    pub timer: Option<Timer>,
    /// What the chunk's written fields held, end to end, if the device works in those and may fault.
    pub originals: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Bay {
    /// What its buffers hold.
    pub bytes: u64,
    pub upload: Option<HostBuffer>,
    device: Option<Lease>,
    pub readback: Option<HostBuffer>,
}

impl Slot {
    pub(super) fn new(device: &Device, plan: &Plan, is_timed: bool) -> Result<Self> {
        let mut bays = Vec::with_capacity(plan.rooms.len());
        for room in &plan.rooms {
            bays.push(if room.is_empty() { Bay::default() } else { Bay::new(device, room)? });
        }
        let timer = is_timed.then(|| Timer::new(device)).transpose()?;
        Ok(Self { bays, timer, originals: Vec::new() })
    }

    fn host_buffers(&mut self) -> impl Iterator<Item = &mut HostBuffer> {
        let staging =
            self.bays.iter_mut().flat_map(|bay| [&mut bay.upload, &mut bay.readback]).flatten();
        staging.chain(self.timer.as_mut().map(|timer| &mut timer.readback))
    }

    pub(super) fn hand_over(&mut self, device: &Device) -> Result<()> {
        self.host_buffers().try_for_each(|buffer| buffer.hand_over(device))
    }

    pub(super) fn remaps(&mut self) -> Vec<Remap> {
        self.host_buffers().filter_map(|buffer| buffer.remap()).collect()
    }

    pub(super) fn take_back(&mut self) {
        self.host_buffers().for_each(HostBuffer::take_back);
    }

    pub(super) fn put_away(&mut self, device: &Device) {
        self.host_buffers().for_each(|buffer| buffer.put_away(device));
    }

    pub(super) fn never_reuse(&self) {
        self.bays.iter().flat_map(|bay| &bay.device).for_each(Lease::never_reuse);
    }
}

impl Bay {
    pub(super) fn new(device: &Device, room: &Room) -> Result<Self> {
        let host = |buffer: Option<_>| {
            buffer.map(|(kind, size)| HostBuffer::new(device, kind, size)).transpose()
        };
        let on_device = room
            .device
            .map(|(kind, size)| device.lease(kind, size, Tenure::Passing))
            .transpose()?;
        Ok(Self {
            bytes: room.bytes,
            upload: host(room.upload)?,
            device: on_device,
            readback: host(room.readback)?,
        })
    }

    /// The first `len` bytes of the buffer that the kernel binds, if the field has one.
    pub(super) fn bound(&self, len: u64) -> Option<Span> {
        let on_host =
            || self.upload.as_ref().or(self.readback.as_ref()).map(|buffer| buffer.span(len));
        self.device.as_ref().map(|lease| lease.span(0, len)).or_else(on_host)
    }

    /// The buffer in which the host finds the results.
    pub(super) fn results(&self) -> Option<&HostBuffer> {
        self.readback.as_ref().or(self.upload.as_ref())
    }

    /// Adds what it takes to bring `len` bytes from the host's buffer to the kernel's.
    pub(super) fn send(
        &self,
        device: &Device,
        commands: &mut Vec<Command>,
        len: u64,
    ) -> Result<()> {
        self.connect(len, self.upload.as_ref())
            .map_or(Ok(()), |(host, bound)| device.copy(commands, [host], [bound]))
    }

    /// Adds what it takes to bring `len` bytes from the kernel's buffer to the host's.
    pub(super) fn fetch(
        &self,
        device: &Device,
        commands: &mut Vec<Command>,
        len: u64,
    ) -> Result<()> {
        self.fetch_into(self, device, commands, len)
    }

    /// The same, to the host's buffer of `lender`.
    pub(super) fn fetch_into(
        &self,
        lender: &Self,
        device: &Device,
        commands: &mut Vec<Command>,
        len: u64,
    ) -> Result<()> {
        self.connect(len, lender.results())
            .map_or(Ok(()), |(host, bound)| device.copy(commands, [bound], [host]))
    }

    /// Both ends of a copy, unless the kernel binds the host's buffer itself.
    fn connect(&self, len: u64, host: Option<&HostBuffer>) -> Option<(Span, Span)> {
        // Every buffer is padded to 16 bytes, and whole vectors move fastest.
        let len = len.next_multiple_of(16);
        let (host, bound) = (host?.span(len), self.bound(len)?);
        (host.buffer != bound.buffer).then_some((host, bound))
    }
}
