//! What a rank's kernels get in place of the user's data, in a job that several processes share.

use gigabind_codegen::Role;

use super::append;
use super::atomic::RankUpdates;
use super::halo::Neighbours;
use crate::base::{Result, bytes_of_mut};
use crate::exec::argument::{Argument, Data};
use crate::exec::bytes::Bytes;
use crate::exec::ranks::parts::Parts;

pub(in crate::exec) enum Substitute {
    None,
    Halo(Neighbours),
    Atomic(RankUpdates),
    Append(Vec<u8>),
}

impl Substitute {
    pub(in crate::exec) fn new(parts: &Parts, index: usize, argument: &Argument) -> Result<Self> {
        Ok(match (&parts.whole.buffers[index].field.role, argument.inspect().data) {
            (Role::Halo(_), Data::Read(own)) if parts.peers.ranks() > 1 => {
                Self::Halo(Neighbours::new(parts, index, own)?)
            }
            (Role::Atomic, Data::Read(held)) => Self::Atomic(RankUpdates::new(parts, index, held)?),
            (Role::Append, _) => Self::Append(Vec::new()),
            _ => Self::None,
        })
    }

    /// What the kernel gets for `argument`, and the neighbours that go with that.
    pub(in crate::exec) fn replace<'a>(
        &'a mut self,
        argument: &'a mut Argument,
    ) -> (Argument<'a>, Option<&'a Neighbours>) {
        let (extent, shape, mut neighbours) = (argument.extent, argument.shape.clone(), None);
        let data = match self {
            Self::None => argument.reborrow().data,
            Self::Halo(halo) => {
                let own = neighbours.insert(&*halo).own.clone();
                argument.reborrow().data.part(own.start as u64, own.len() as u64)
            }
            Self::Atomic(updates) => Data::Write(Bytes::Host(bytes_of_mut(&mut updates.words))),
            Self::Append(pushed) => Data::Vector(pushed),
        };
        (Argument { data, extent, shape }, neighbours)
    }

    /// Gives `argument` what every rank has written.
    pub(in crate::exec) fn merge(
        self,
        parts: &Parts,
        index: usize,
        argument: Argument,
    ) -> Result<()> {
        match (self, argument.data) {
            (Self::Atomic(updates), Data::Write(table)) => updates.merge(parts, table),
            (Self::Append(pushed), Data::Vector(vector)) => {
                append::merge_ranks(parts, index, &pushed, vector)
            }
            _ => Ok(()),
        }
    }
}
