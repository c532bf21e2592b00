//! `#[gpu(reduce = …)]`: each workgroup leaves one partial result.

use gigabind_codegen::{MERGE_FAN_IN, Reduction, Role, Type};

use super::role::{RolePlanner, SPARE_RECORDS, Subject};
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, ChunkSize, Gathered, Usage};

pub(super) const REDUCE: RolePlanner =
    RolePlanner { usage, binds_argument: false, merges_across_ranks: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, len, .. } = *subject.buffer;
    if len != 1 {
        return subject.refuse(Mismatch::NotOneValue { field: subject.name(), len });
    }
    Ok(Usage::Gathered(match field.role {
        Role::Reduce(Reduction::Custom { .. }) => &Partials::MergedByDevice,
        _ => &Partials::MergedByHost,
    }))
}

#[derive(Debug, PartialEq)]
enum Partials {
    MergedByHost,
    /// Only the shader has a custom reduction's function and identity.
    MergedByDevice,
}

impl Gathered for Partials {
    fn bytes(&self, ty: &Type, size: ChunkSize) -> u64 {
        let least = match self {
            Self::MergedByHost => 1,
            // Merging needs space for some inputs beside their result.
            Self::MergedByDevice => {
                (size.capacity.min(SPARE_RECORDS) / 4).max(u64::from(MERGE_FAN_IN) + 1)
            }
        };
        size.items.div_ceil(size.items_per_group).max(least) * ty.widened().size()
    }

    fn bytes_per_item(&self, ty: &Type, size: ChunkSize) -> u64 {
        ty.widened().size() / size.items_per_group
    }

    fn is_write_only(&self) -> bool {
        *self == Self::MergedByHost
    }

    fn is_always_needed(&self) -> bool {
        *self == Self::MergedByDevice
    }
}
