//! `#[gpu(reduce = …)]`: each workgroup leaves one partial result.

use gigabind_codegen::{CARRY_LEN, Field, Mapping, Reduction, Role, Strategy, Type};

use super::role::{RolePlanner, SPARE_RECORDS, StrategyContext, Subject};
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, ChunkSize, Gathered, Usage};

pub(super) const REDUCE: RolePlanner = RolePlanner {
    usage,
    strategy,
    gains_from_rounds: |_, _| true,
    depends_on_grouping: |_, field| is_inexact(field),
    binds_argument: false,
    can_repeat: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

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

/// A custom function may round, whatever its type.
fn is_inexact(field: &Field) -> bool {
    let has_floats = field.ty.contains(|ty| matches!(ty, Type::Scalar(it) if it.is_float()));
    field.custom_reduction().is_some() || field.role == Role::Reduce(Reduction::Sum) && has_floats
}

fn strategy(context: &mut StrategyContext, _: usize, buffer: &Buffer) -> Strategy {
    // Each word of a value takes a shuffle for each halving of the subgroup.
    const MOST_SHUFFLED_WORDS: u64 = 16;
    // Shuffles change the order in which a workgroup takes its items, so all custom reductions use them or none.
    let fields = &context.stage.program().signature().fields;
    let mut custom = fields.iter().filter(|it| it.custom_reduction().is_some());
    let are_small = custom.all(|it| it.ty.widened().words() <= MOST_SHUFFLED_WORDS);
    match buffer.field.custom_reduction() {
        _ if context.variant.mapping != Mapping::Rounds => Strategy::Plain,
        Some(_) if are_small && context.has_subgroups => Strategy::Shuffled,
        _ => Strategy::Accumulated,
    }
}

#[derive(Debug, PartialEq)]
enum Partials {
    MergedByHost,
    /// Only the shader has a custom reduction's function and identity.
    MergedByDevice,
    /// The device also writes the user's value, so that nothing waits.
    KeptOnDevice,
}

impl Gathered for Partials {
    fn bytes(&self, ty: &Type, size: ChunkSize) -> u64 {
        let partials = match self {
            Self::MergedByHost => size.groups.max(1),
            // The results of many chunks come back to be merged at once.
            Self::MergedByDevice => size.groups.max(size.capacity.min(SPARE_RECORDS) / 4).max(2),
            Self::KeptOnDevice => size.groups.max(1) + CARRY_LEN,
        };
        partials * ty.widened().size()
    }

    fn bytes_per_item(&self, ty: &Type, size: ChunkSize) -> u64 {
        ty.widened().size() / size.items_per_group
    }

    fn is_write_only(&self) -> bool {
        *self == Self::MergedByHost
    }

    fn is_always_needed(&self) -> bool {
        self.is_merged_by_device()
    }

    fn is_merged_by_device(&self) -> bool {
        *self != Self::MergedByHost
    }

    fn stays_on_device(&self) -> bool {
        *self == Self::KeptOnDevice
    }

    fn kept_on_device(&self) -> Option<&'static dyn Gathered> {
        Some(&Self::KeptOnDevice)
    }
}
