//! `#[gpu(halo = r)]` across ranks: gives a rank's part the neighbours that other ranks have.
//!
//! Within one process, a halo is a split buffer with a wider window.

use std::ops::Range;

use crate::base::{Mode, Result, block_on, zeroed_vec};
use crate::exec::bytes::Bytes;
use crate::exec::copy::copy_bytes;
use crate::exec::ranks::parts::Parts;
use crate::exec::stored::Stored;

/// What a rank's items read of a buffer: one stretch of its own part, and the edges on both sides of that.
pub(in crate::exec) struct Neighbours {
    /// The place of the first edge in the whole array. All three may wrap round the end.
    pub first: u64,
    /// The bytes of the rank's part that are used where they lie.
    pub own: Range<usize>,
    /// They lie on the same side of the bus as that.
    pub edges: [Stored; 2],
}

impl Neighbours {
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
        let read = |piece: Range<usize>| {
            let mut bytes = zeroed_vec(piece.len())?;
            if !piece.is_empty() {
                copy_bytes(device, own.part(piece, 1), Bytes::Host(&mut bytes))?;
            }
            Result::Ok(bytes)
        };
        let mut outgoing = vec![Vec::new(); peers.ranks()];
        for (other, message) in outgoing.iter_mut().enumerate().filter(|it| it.0 != rank) {
            for range in wanted(other) {
                message.append(&mut read(held_part(&range, rank))?);
            }
        }
        let incoming = peers.exchange(&Vec::from_iter(outgoing.iter().map(Vec::as_slice)))?;

        let (ranges, first_byte) = (wanted(rank), parts.items(rank).start * buffer.size);
        let mut unread = Vec::from_iter(incoming.iter().map(Vec::as_slice));
        let (mut edges, mut used) = ([Vec::new(), Vec::new()], None);
        for range in &ranges {
            for (holder, message) in unread.iter_mut().enumerate() {
                let (piece, edge) =
                    (held_part(range, holder), &mut edges[usize::from(used.is_some())]);
                if holder != rank {
                    edge.extend(message.split_off(..piece.len()).unwrap_or_default());
                } else if range.contains(&first_byte) {
                    used = Some(piece);
                } else {
                    edge.append(&mut read(piece)?);
                }
            }
        }
        let place = |edge: Vec<u8>| match own {
            Bytes::Device { .. } if !edge.is_empty() => {
                let mut copy = block_on(Stored::on_device(
                    device,
                    buffer.size,
                    edge.len() as u64,
                    Mode::Blocking,
                ))?;
                copy_bytes(device, Bytes::Host(&edge), copy.bytes_mut()).map(|()| copy)
            }
            _ => Ok(Stored::Host(edge)),
        };
        let [before, after] = edges.map(place);
        Ok(Self {
            first: ranges[0].start / buffer.size,
            own: used.unwrap_or(0..0),
            edges: [before?, after?],
        })
    }
}
