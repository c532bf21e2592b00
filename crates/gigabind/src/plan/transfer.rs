//! Plans a copy between the host and the device, which is a job with no kernel.

use std::time::Duration;

use super::caps::Caps;
use super::layout::{BufferKind, Paged, StagingLayout};
use crate::base::tuning::{CHUNK_BYTES, MIN_CHUNK_BYTES};
use crate::base::{Error, Result};

/// One slot is filled while a second crosses the bus and a third waits behind it.
const TRANSFER_SLOTS: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TransferPlan {
    /// One slot, which has one host buffer and carries one chunk.
    pub staging: StagingLayout,
    pub slots: u64,
    /// The size of a device buffer that chunks pass through too, if they are not in whole words. Only a
    /// shader can write part of a word, and it cannot bind a mapped buffer.
    pub relay_bytes: Option<u64>,
}

impl TransferPlan {
    /// Plans to move `len` bytes at `paged` with `free` bytes of staging.
    pub(crate) fn new(
        caps: &Caps,
        paged: Paged,
        len: u64,
        direction: Direction,
        free: u64,
    ) -> Result<Self> {
        let wanted = (len / 8).clamp(MIN_CHUNK_BYTES, CHUNK_BYTES).min(caps.binding_bytes);
        let mut bytes = 1 << wanted.min(caps.max_chunk_bytes).max(16).ilog2();
        loop {
            // Importing is slow to set up, and then twice as fast as writing across the bus.
            let imports = caps.imports && bytes >= MIN_CHUNK_BYTES && len >= 8 * bytes;
            let kind = match direction {
                Direction::ToDevice if imports => BufferKind::Imported,
                Direction::ToDevice => BufferKind::Upload,
                Direction::ToHost => BufferKind::Readback,
            };
            let size = caps.pooled_size(kind, bytes.min(len));
            let buffer = |wanted| (direction == wanted).then_some((kind, size));
            let (upload, readback) = (buffer(Direction::ToDevice), buffer(Direction::ToHost));
            let plan = Self {
                staging: StagingLayout { bytes, upload, readback, ..StagingLayout::default() },
                slots: len.div_ceil(bytes).clamp(1, if bytes > 16 { TRANSFER_SLOTS } else { 1 }),
                relay_bytes: (!paged.is_whole_words(len)).then_some(size),
            };
            match plan.footprint() {
                needed if needed <= free => return Ok(plan),
                needed if bytes == 16 => return Err(Error::out_of_memory(needed, Some(free))),
                _ => bytes /= 2,
            }
        }
    }

    pub(crate) fn footprint(&self) -> u64 {
        self.slots * self.staging.sizes().sum::<u64>() + self.relay_bytes.unwrap_or(0)
    }
}

/// How long a modest device takes to copy or clear `bytes`, at 8 GB/s.
pub(crate) fn memory_time(bytes: u64) -> Duration {
    Duration::from_nanos(bytes / 8)
}
