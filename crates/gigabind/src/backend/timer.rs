//! Measures a chunk's kernels on the device's own clock.

use std::sync::Arc;
use std::time::Duration;

use super::driver::Driver;
use super::host_buffer::HostBuffer;
use super::memory::Memory;
use super::resources::Handle;
use crate::base::Result;
use crate::command::Command;
use crate::plan::BufferKind;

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

    /// The commands that bring the timestamps to the host.
    pub(crate) fn download(&self) -> [Command; 2] {
        let resolved = self.resolved.span(0, TIMER_BYTES);
        let copy = Command::Copy { from: resolved, to: self.readback.span(TIMER_BYTES) };
        [Command::ReadTimer { timer: self.queries.id, to: resolved }, copy]
    }

    pub(crate) fn read(&self, driver: &Driver) -> Result<Duration> {
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&self.readback.reader()?);
        let period = f64::from(driver.queue.get_timestamp_period());
        Ok(Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64))
    }
}
