//! Measures a chunk's kernels on the device's own clock.

use std::sync::Arc;
use std::time::Duration;

use super::device::Device;
use super::host_buffer::HostBuffer;
use super::memory::Memory;
use super::resources::Handle;
use crate::base::injection::Step;
use crate::base::{Deadline, Result};
use crate::command::{Command, CommandList};
use crate::plan::{BufferKind, Caps};

/// Two timestamps.
pub(crate) const TIMER_BYTES: u64 = 16;

pub(crate) struct Timer {
    pub queries: Handle<wgpu::QuerySet>,
    resolved: Handle<wgpu::Buffer>,
    pub readback: HostBuffer,
}

impl Timer {
    pub(crate) fn new(memory: &Arc<Memory>) -> Result<Self> {
        let (driver, label, size) = (&memory.driver, Some("gigabind timer"), TIMER_BYTES);
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let (queries, resolved) = driver.allocating(size, || {
            let queries =
                wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count: 2 };
            let resolved = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
            (driver.raw.create_query_set(&queries), driver.raw.create_buffer(&resolved))
        })?;
        Ok(Self {
            queries: driver.resources.register(queries),
            resolved: driver.resources.register(resolved),
            readback: HostBuffer::new(memory, BufferKind::Readback, size)?,
        })
    }

    /// The commands that bring the timestamps to the host with their chunk. Metal would resolve them before the
    /// pass has written them, so there [`read`](Self::read) does that.
    pub(crate) fn download(&self, caps: &Caps) -> impl Iterator<Item = Command> + use<> {
        (!caps.is_metal).then(|| self.resolve()).into_iter().flatten()
    }

    fn resolve(&self) -> [Command; 2] {
        let resolved = self.resolved.span(0, TIMER_BYTES);
        let copy = Command::Copy { from: resolved, to: self.readback.span(TIMER_BYTES) };
        [Command::ReadTimer { timer: self.queries.id, to: resolved }, copy]
    }

    /// The time of a chunk that has run, unless the driver has failed to take it.
    pub(crate) async fn read(
        &mut self,
        device: &Device,
        deadline: Deadline,
    ) -> Result<Option<Duration>> {
        let Device { driver, queue, .. } = device;
        if driver.caps.is_metal {
            self.readback.hand_over()?;
            let remaps = Vec::from_iter(self.readback.remap());
            queue.wait(queue.submit(CommandList(self.resolve().into()), remaps)?, deadline).await?;
            self.readback.take_back();
        }
        let mut stamps: [u64; 2] = bytemuck::pod_read_unaligned(&self.readback.reader()?);
        if driver.is_made_to_refuse(Step::ReadTimer) {
            stamps = [0; 2];
        }
        let ticks = stamps[1].checked_sub(stamps[0]).filter(|_| stamps[0] > 0);
        let period = f64::from(driver.queue.get_timestamp_period());
        Ok(ticks.map(|ticks| Duration::from_nanos((ticks as f64 * period) as u64)))
    }
}
