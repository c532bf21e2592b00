//! Plans the transfer of one whole array.

use std::time::Duration;

use super::{Caps, Direction, Kind, Paged};
use crate::tuning::{CHUNK_BYTES, MIN_CHUNK_BYTES};
use crate::{Error, Result};

/// One buffer is filled while a second crosses the bus and a third waits behind it.
const BUFFERS: u64 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Conveyor {
    pub kind: Kind,
    pub piece_bytes: u64,
    pub buffer_bytes: u64,
    pub buffers: u64,
    /// Whether pieces pass through a device buffer too, as they are not in whole words.
    pub has_relay: bool,
}

impl Conveyor {
    /// Plans to move `len` bytes at `paged` with `free` bytes of staging.
    pub(crate) fn new(
        caps: &Caps,
        paged: Paged,
        len: u64,
        direction: Direction,
        free: u64,
    ) -> Result<Self> {
        let has_relay = !paged.is_whole_words(len);
        let wanted = (len / 8)
            .clamp(MIN_CHUNK_BYTES, CHUNK_BYTES)
            .min(caps.binding_bytes)
            .min(caps.max_chunk_bytes);
        let mut piece_bytes = 1 << wanted.max(16).ilog2();
        loop {
            // Importing is slow to set up, and then twice as fast as writing across the bus.
            let imports = caps.imports && piece_bytes >= MIN_CHUNK_BYTES && len >= 8 * piece_bytes;
            let kind = match direction {
                Direction::ToDevice if imports => Kind::Imported,
                Direction::ToDevice => Kind::Upload,
                Direction::ToHost => Kind::Readback,
            };
            let buffer_bytes = caps.pooled_size(kind, piece_bytes.min(len));
            let buffers =
                len.div_ceil(piece_bytes).clamp(1, if piece_bytes > 16 { BUFFERS } else { 1 });
            let conveyor = Self { kind, piece_bytes, buffer_bytes, buffers, has_relay };
            match conveyor.footprint() {
                needed if needed <= free => return Ok(conveyor),
                needed if piece_bytes == 16 => {
                    return Err(Error::out_of_memory(needed, Some(free)));
                }
                _ => piece_bytes /= 2,
            }
        }
    }

    pub(crate) fn footprint(&self) -> u64 {
        (self.buffers + u64::from(self.has_relay)) * self.buffer_bytes
    }
}

/// How long a modest device takes to copy or clear `bytes`, at 8 GB/s.
pub(crate) fn memory_time(bytes: u64) -> Duration {
    Duration::from_nanos(bytes / 8)
}
