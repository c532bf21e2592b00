//! `#[gpu(atomic)]`: a table that items update in any order.
//!
//! The shader leaves its updates out when a chunk runs again. They need undoing only if they could then differ.

use gigabind_codegen::{Mapping, Program, Scalar, Strategy, Type};

use super::role::{RolePlanner, StrategyContext, Subject};
use super::unordered::is_unordered;
use crate::base::Result;
use crate::base::tuning::{PRIVATE_LEN_WITHOUT_ROUNDS, PRIVATE_WORDS};
use crate::plan::buffer::{Buffer, TableUsage, Usage};

pub(super) const ATOMIC: RolePlanner = RolePlanner {
    usage,
    strategy,
    gains_from_rounds: |context, buffer| private_words(context, buffer).is_some(),
    depends_on_grouping: Program::is_compensated,
    can_repeat: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, len, .. } = *subject.buffer;
    // A sum of floats gathers each element's rounding errors behind the table.
    let scratch_len = if subject.program.is_compensated(field) { len } else { 0 };
    let needs_undo = is_unordered(subject.program);
    Ok(Usage::Table(TableUsage { scratch_len, needs_undo, ..subject.indexed_table()? }))
}

/// The workgroup memory for copies of the table, if one fits. Few sizes mean few shaders.
fn private_words(context: &StrategyContext, buffer: &Buffer) -> Option<u32> {
    let per_element = 1 + u64::from(context.stage.program().is_compensated(buffer.field));
    let wanted = (per_element * buffer.len.next_power_of_two()).max(PRIVATE_WORDS);
    let words = wanted.min(context.free_shared_bytes.saturating_sub(16) / 8 * 2);
    (buffer.len > 0 && per_element * buffer.len <= words).then_some(words as u32)
}

/// The lanes' floats would have to be summed with their errors, so only integers combine in a subgroup.
fn strategy(context: &mut StrategyContext, _: usize, buffer: &Buffer) -> Strategy {
    let is_worth_copies = !context.caps.is_for_cpu
        && (context.variant.mapping == Mapping::Rounds || buffer.len <= PRIVATE_LEN_WITHOUT_ROUNDS);
    let combines = context.has_subgroups
        && !context.caps.is_for_cpu
        && buffer.field.ty != Type::Scalar(Scalar::F32);
    match private_words(context, buffer).filter(|_| is_worth_copies) {
        Some(words) if context.take_shared(4 * u64::from(words), 1) => {
            Strategy::PrivateCopies { words }
        }
        _ if combines && context.wants(true) => Strategy::SubgroupCombined,
        _ => Strategy::Plain,
    }
}
