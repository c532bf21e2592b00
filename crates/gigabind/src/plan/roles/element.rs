//! `x: &[T]`: each item owns one element.

use gigabind_codegen::{Mapping, Strategy};

use super::role::{RolePlanner, StrategyContext};
use crate::base::tuning::COALESCED_UNITS;
use crate::plan::buffer::{Buffer, Split, Usage};

/// Stores are written out one by one, up to this many.
const MOST_UNITS: u64 = 32;

pub(super) const ELEMENT: RolePlanner = RolePlanner {
    usage: |_| Ok(Usage::Split(Split { per_item: 1, is_tiled: true, ..Split::default() })),
    strategy,
    elements_of: |items, _| Some(items),
    allows_indirect: |_| true,
    can_share: true,
    can_repeat: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

fn strategy(context: &mut StrategyContext, field: usize, buffer: &Buffer) -> Strategy {
    let (program, variant) = (context.stage.program(), context.variant);
    let width = program.access_bytes(field, variant);
    let bytes = buffer.size * u64::from(program.items_per_thread(variant));
    if !program.signature().fields[field].is_writable()
        || !(2..=8 * MOST_UNITS).contains(&(bytes / width))
    {
        return Strategy::Plain;
    }
    let (units, stored) = program.stored_units(field, variant);
    let is_coalesced = variant.mapping == Mapping::Linear
        && !context.caps.is_for_cpu
        && units <= MOST_UNITS
        && context.wants(stored.len() >= COALESCED_UNITS)
        && context.take_shared((bytes | 4) * u64::from(variant.workgroup_size), 1);
    match stored.len() as u64 {
        _ if is_coalesced => Strategy::Coalesced,
        count if count < units && count <= MOST_UNITS => Strategy::AssignedOnly,
        _ => Strategy::Plain,
    }
}
