//! `#[gpu(atomic)]` across ranks: merges their updates, in rank order.
//!
//! Within one process, an atomic field is a table like any other.

use gigabind_codegen::{Scalar, Type, Update};

use crate::base::{Result, bytes_of, bytes_of_mut, zeroed_vec};
use crate::exec::bytes::Bytes;
use crate::exec::copy::copy_bytes;
use crate::exec::ranks::parts::Parts;
use crate::plan::Buffer;

/// One rank's updates to an atomic field.
pub(in crate::exec) struct RankUpdates {
    pub words: Vec<u32>,
    scalar: Scalar,
    update: Update,
}

impl RankUpdates {
    /// The first rank builds on `held`, and the others on what changes nothing.
    pub(super) fn new(parts: &Parts, index: usize, held: Bytes<&[u8]>) -> Result<Self> {
        let Buffer { stage, field, .. } = parts.whole.buffers[index];
        let update = parts.whole.stages[stage].program().update(field);
        let scalar = if let Type::Scalar(scalar) = field.ty { scalar } else { Scalar::U32 };
        let mut words = zeroed_vec::<u32>(held.len() as usize / 4)?;
        if parts.peers.rank() == 0 {
            copy_bytes(parts.device, held, Bytes::Host(bytes_of_mut(&mut words)))?;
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

    /// Each rank merges a range of the table, so that none has to hold every rank's.
    pub(super) fn merge(
        self,
        Parts { device, peers, .. }: &Parts,
        into: Bytes<&mut [u8]>,
    ) -> Result<()> {
        let step = self.words.len().div_ceil(peers.ranks()).max(1);
        let mut ranges: Vec<_> = self.words.chunks(step).map(bytes_of).collect();
        ranges.resize(peers.ranks(), &[]);
        let shares = peers.exchange(&ranges)?;
        let mut merged: Vec<u32> = bytemuck::pod_collect_to_vec(&shares[0]);
        for share in &shares[1..] {
            for (total, next) in merged.iter_mut().zip(share.as_chunks().0) {
                *total = self.combine(*total, u32::from_ne_bytes(*next));
            }
        }
        copy_bytes(device, Bytes::Host(&peers.gather(bytes_of(&merged))?.concat()), into)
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
