//! `#[gpu(halo = r)]` across ranks: gives a rank's part the neighbours that other ranks have.
//!
//! Within one process, a halo is a split buffer with a wider window.

use std::ops::Range;
use std::sync::Arc;

use crate::backend::{Lifetime, Storage};
use crate::base::{Result, zeroed_vec};
use crate::exec::bytes::Bytes;
use crate::exec::ranks::parts::Parts;
use crate::exec::transfer::copy_bytes;

/// All that a rank's items read of a buffer, on the side of the bus where its part lies.
pub(in crate::exec) struct WithNeighbours {
    /// Its first element's place in the whole array. It may wrap round the end.
    pub first: u64,
    on_host: Vec<u8>,
    on_device: Option<Arc<Storage>>,
}

impl WithNeighbours {
    pub(super) fn new(parts: &Parts, index: usize, own: Bytes<&[u8]>) -> Result<Self> {
        let (Parts { device, peers, .. }, buffer) = (parts, &parts.whole.buffers[index]);
        let rank = peers.rank();
        let wanted = |rank| match parts.items(rank) {
            items if items.is_empty() => [0..0, 0..0],
            items => buffer.window(&items).ranges,
        };
        let held_part = |range: &Range<u64>, holder| {
            let held = parts.held_bytes(index, holder);
            let local = |at: u64| (at.clamp(held.start, held.end) - held.start) as usize;
            local(range.start)..local(range.end)
        };
        let mut outgoing = vec![Vec::new(); peers.ranks()];
        for (other, message) in outgoing.iter_mut().enumerate().filter(|it| it.0 != rank) {
            let pieces = wanted(other).map(|it| held_part(&it, rank));
            for piece in pieces.into_iter().filter(|it| !it.is_empty()) {
                let mut bytes = zeroed_vec(piece.len())?;
                copy_bytes(device, own.part(piece, 1), Bytes::Host(&mut bytes))?;
                message.append(&mut bytes);
            }
        }
        let incoming = peers.exchange(&Vec::from_iter(outgoing.iter().map(Vec::as_slice)))?;

        let ranges = wanted(rank);
        let len: u64 = ranges.iter().map(|it| it.end - it.start).sum();
        let allocate = || {
            Storage::allocate(&device.memory, buffer.size, len / buffer.size, Lifetime::Resident)
        };
        let on_device = matches!(own, Bytes::Device { .. }).then(allocate).transpose()?;
        let mut on_host = zeroed_vec(if on_device.is_some() { 0 } else { len as usize })?;
        let mut all = on_device.as_ref().map_or(Bytes::Host(&mut on_host[..]), Bytes::all);
        let mut unread = Vec::from_iter(incoming.iter().map(|it| Bytes::Host(&it[..])));
        let mut at = 0;
        for range in &ranges {
            for (holder, message) in unread.iter_mut().enumerate() {
                let (piece, rest) = (held_part(range, holder), *message);
                let received = rest.part(..piece.len(), 1);
                let from = if holder == rank { own.part(piece.clone(), 1) } else { received };
                if !piece.is_empty() {
                    copy_bytes(device, from, all.reborrow().part(at..at + piece.len(), 1))?;
                }
                (*message, at) = (rest.part(piece.len().., 1), at + piece.len());
            }
        }
        Ok(Self { first: ranges[0].start / buffer.size, on_host, on_device })
    }

    pub(super) fn bytes(&self) -> Bytes<'_, &[u8]> {
        self.on_device.as_ref().map_or(Bytes::Host(&self.on_host), Bytes::all)
    }
}
