//! Measures one launch on the device's own clock.

use std::time::Duration;

use super::exit::DropGuard;
use super::{Command, Device, HostBuffer, Kind, Span};
use crate::Result;

/// Two timestamps.
pub(crate) const TIMER_BYTES: u64 = 16;

pub(crate) struct Timer {
    pub queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    pub readback: HostBuffer,
    drop_guard: DropGuard,
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.drop_guard.enter();
    }
}

impl Timer {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let label = Some("gigabind timer");
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let (queries, resolved) = device.allocating(TIMER_BYTES, || {
            let queries =
                wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count: 2 };
            let resolved = wgpu::BufferDescriptor {
                label,
                size: TIMER_BYTES,
                usage,
                mapped_at_creation: false,
            };
            (device.raw.create_query_set(&queries), device.raw.create_buffer(&resolved))
        })?;
        Ok(Self {
            queries,
            resolved,
            readback: HostBuffer::new(device, Kind::Readback, TIMER_BYTES)?,
            drop_guard: DropGuard::default(),
        })
    }

    /// The commands that bring the timestamps to the host.
    pub(crate) fn download(&self) -> [Command; 2] {
        [
            Command::Resolve { queries: self.queries.clone(), to: self.resolved.clone() },
            Command::Copy {
                from: Span::new(&self.resolved, 0, TIMER_BYTES),
                to: self.readback.span(TIMER_BYTES),
            },
        ]
    }

    pub(crate) fn read(&self, device: &Device) -> Result<Duration> {
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&self.readback.reader(device)?);
        let nanoseconds =
            end.saturating_sub(start) as f64 * f64::from(device.raw.queue().get_timestamp_period());
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}
