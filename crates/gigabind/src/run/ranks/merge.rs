//! Merges the ranks' atomic tables and appended values, in rank order.

use gigabind_codegen::{Access, Field, Scalar, Type, Update};

use super::Peers;
use crate::argument::Growable;
use crate::data::element::{bytes_of, zeroed_vec};
use crate::{Error, Gpu, Result, Slice, SliceMut};

/// One rank's updates to an atomic field.
pub(super) struct Tally {
    pub words: Vec<u32>,
    scalar: Scalar,
    update: Update,
}

impl Tally {
    /// The first rank builds on `held`, and the others on what changes nothing.
    pub(super) fn new(
        gpu: &Gpu,
        peers: &Peers,
        (field, update): (&Field, Update),
        held: Slice<u8>,
    ) -> Result<Self> {
        let scalar = if let Type::Scalar(scalar) = field.ty { scalar } else { Scalar::U32 };
        let mut words = zeroed_vec::<u32>(held.len() / 4)?;
        if peers.rank() == 0 {
            gpu.copy(held, bytemuck::cast_slice_mut::<u32, u8>(&mut words))?;
        } else {
            words.fill(match (update, scalar) {
                (Update::Add, Scalar::F32) => (-0.0_f32).to_bits(),
                (_, Scalar::F32) => f32::NAN.to_bits(),
                (Update::Min, Scalar::I32) => i32::MAX as u32,
                (Update::Max, Scalar::I32) => i32::MIN as u32,
                (Update::Min, _) => u32::MAX,
                (Update::Add | Update::Max, _) => 0,
            });
        }
        Ok(Self { words, scalar, update })
    }

    /// Each rank merges a stretch of the table, so that none has to hold every rank's.
    pub(super) fn merge(self, gpu: &Gpu, peers: &Peers, into: SliceMut<u8>) -> Result<()> {
        let step = self.words.len().div_ceil(peers.ranks()).max(1);
        let mut stretches: Vec<_> = self.words.chunks(step).map(bytes_of).collect();
        stretches.resize(peers.ranks(), &[]);
        let shares = peers.exchange(&stretches)?;
        let mut merged: Vec<u32> = bytemuck::pod_collect_to_vec(&shares[0]);
        for share in &shares[1..] {
            for (total, next) in merged.iter_mut().zip(share.as_chunks().0) {
                *total = self.combine(*total, u32::from_ne_bytes(*next));
            }
        }
        gpu.copy(&peers.gather(bytes_of(&merged))?.concat(), into)
    }

    /// As the device does it: floats pass over NaN, and order their zeros.
    fn combine(&self, total: u32, next: u32) -> u32 {
        let floats = [total, next].map(f32::from_bits);
        let is_lower = match (self.update, self.scalar) {
            (Update::Add, Scalar::F32) => return (floats[0] + floats[1]).to_bits(),
            (Update::Add, _) => return total.wrapping_add(next),
            (_, Scalar::F32) if floats[1].is_nan() => return total,
            (_, Scalar::F32) if floats[0].is_nan() => return next,
            (_, Scalar::F32) => floats[1].total_cmp(&floats[0]).is_lt(),
            (_, Scalar::I32) => (next as i32) < total as i32,
            _ => next < total,
        };
        if is_lower == (self.update == Update::Min) { next } else { total }
    }
}

/// Gives `vector` what every rank has `pushed`.
pub(super) fn append(
    peers: &Peers,
    field: &Field,
    pushed: &[u8],
    vector: &mut dyn Growable,
) -> Result<()> {
    let shares = peers.exchange(&vec![pushed; peers.ranks()])?;
    if field.access == Access::Out {
        vector.clear();
    }
    for (rank, share) in shares.into_iter().enumerate() {
        if !(share.len() as u64).is_multiple_of(field.ty.size()) {
            return Err(Error::rank(rank, "its message is damaged"));
        }
        vector.grow(share.len())?.copy_from_slice(&share);
    }
    Ok(())
}
