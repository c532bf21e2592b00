//! Gives a rank's part of a halo field the neighbours that other ranks have.

use std::ops::Range;
use std::sync::Arc;

use super::{Parts, Peers};
use crate::data::element::zeroed_vec;
use crate::data::slice::Bytes;
use crate::device::{Storage, Tenure};
use crate::{Gpu, Result, Slice, SliceMut};

/// All that a rank's items read of a field, on the side of the bus where its part lies.
pub(super) struct Surrounded {
    /// Its first element's place in the whole field. It may carry on round the end.
    pub first: u64,
    memory: Memory,
}

enum Memory {
    Host(Vec<u8>),
    Device(Arc<Storage>),
}

impl Surrounded {
    pub(super) fn new(
        gpu: &Gpu,
        peers: &Peers,
        parts: &Parts,
        index: usize,
        own: Slice<u8>,
    ) -> Result<Self> {
        let (rank, size) = (peers.rank(), parts.whole.field(index).ty.size());
        let wanted = |rank| match parts.items(rank) {
            items if items.is_empty() => [0..0, 0..0],
            items => parts.whole.window(index, &items).stretches,
        };
        let shared = |stretch: &Range<u64>, holder| {
            let held = parts.held_bytes(index, holder);
            let local = |at: u64| (at.clamp(held.start, held.end) - held.start) as usize;
            local(stretch.start)..local(stretch.end)
        };
        let mut outgoing = vec![Vec::new(); peers.ranks()];
        for (other, message) in outgoing.iter_mut().enumerate().filter(|(other, _)| *other != rank)
        {
            for piece in wanted(other).iter().map(|it| shared(it, rank)).filter(|it| !it.is_empty())
            {
                let mut bytes = zeroed_vec(piece.len())?;
                gpu.copy(own.slice(piece), &mut bytes)?;
                message.append(&mut bytes);
            }
        }
        let incoming = peers.exchange(&Vec::from_iter(outgoing.iter().map(Vec::as_slice)))?;

        let stretches = wanted(rank);
        let len: u64 = stretches.iter().map(|it| it.end - it.start).sum();
        let mut memory = match own.is_on_device() {
            true => {
                Memory::Device(Storage::allocate(&gpu.device, size, len / size, Tenure::Resident)?)
            }
            false => Memory::Host(zeroed_vec(len as usize)?),
        };
        let mut room = SliceMut::<u8>::new(match &mut memory {
            Memory::Host(bytes) => Bytes::Host(bytes),
            Memory::Device(storage) => Bytes::Device { storage, offset: 0, len },
        });
        let mut unread: Vec<Slice<u8>> = incoming.iter().map(Slice::from).collect();
        for stretch in &stretches {
            for (holder, message) in unread.iter_mut().enumerate() {
                let (piece, to) = (shared(stretch, holder), std::mem::take(&mut room));
                let (to, rest) = to.split_at_mut(piece.len());
                room = rest;
                if holder == rank && !piece.is_empty() {
                    gpu.copy(own.slice(piece), to)?;
                } else if !piece.is_empty() {
                    gpu.copy(message.slice(..piece.len()), to)?;
                    *message = message.slice(piece.len()..);
                }
            }
        }
        Ok(Self { first: stretches[0].start / size, memory })
    }

    pub(super) fn bytes(&self) -> Bytes<'_, &[u8]> {
        match &self.memory {
            Memory::Host(bytes) => Bytes::Host(bytes),
            Memory::Device(storage) => Bytes::Device { storage, offset: 0, len: storage.len() },
        }
    }
}
