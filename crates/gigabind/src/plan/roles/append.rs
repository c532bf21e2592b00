//! `#[gpu(append)]`: each chunk leaves a log of its pushes, sized for one push by each invocation.

use gigabind_codegen::{APPEND_PREFIX_BYTES, Strategy, Type};

use super::role::{RolePlanner, SPARE_RECORDS, StrategyContext};
use crate::plan::buffer::{Buffer, ChunkSize, Gathered, Usage};

pub(super) const APPEND: RolePlanner = RolePlanner {
    usage: |_| Ok(Usage::Gathered(&PushLog)),
    strategy,
    can_overflow: true,
    keeps_order: true,
    can_repeat: true,
    concatenates: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

/// The size of one record that the host reads of an append of `ty`.
pub(crate) fn log_record_bytes(ty: &Type, strategy: Strategy) -> u64 {
    4 * (ty.words() + u64::from(strategy != Strategy::OrderedOnDevice))
}

fn strategy(context: &mut StrategyContext, field: usize, buffer: &Buffer) -> Strategy {
    // The log of the smallest chunk must fit a binding wherever a plain one would.
    let least_binding = 1024 + 16 * buffer.size;
    let (caps, lanes) = (context.caps, u64::from(context.variant.workgroup_size));
    // Pushes that do not fit an invocation's registers take one more iteration each.
    let has_lists = context.stage.program().ordered_log(field, context.variant, 0).has_lists;
    let is_ordered = !(caps.is_for_cpu || has_lists && caps.must_limit_iterations())
        && caps.binding_bytes >= least_binding
        && caps.storage_bindings >= 2
        && caps.shared_bytes >= 1024
        && context.take_shared(8 * lanes, 3);
    if is_ordered { Strategy::OrderedOnDevice } else { Strategy::Plain }
}

#[derive(Debug)]
struct PushLog;

impl Gathered for PushLog {
    fn bytes(&self, ty: &Type, size: ChunkSize) -> u64 {
        let (record, threads) = (log_record_bytes(ty, size.strategy()), size.threads_per_item);
        let records = match size.capacity {
            // A lone item can run again for whatever does not fit.
            1 => threads.min(SPARE_RECORDS).min(size.binding_bytes / 2 / record).max(1),
            _ => size.items.saturating_mul(threads).max(size.capacity.min(SPARE_RECORDS)),
        };
        records.saturating_mul(record).min(1 << 48) + APPEND_PREFIX_BYTES
    }

    fn bytes_per_item(&self, ty: &Type, size: ChunkSize) -> u64 {
        log_record_bytes(ty, size.strategy()).saturating_mul(size.threads_per_item)
    }

    fn scratch_bytes(&self, bytes: u64, size: ChunkSize) -> Option<u64> {
        (size.strategy() == Strategy::OrderedOnDevice).then(|| {
            let log = size.program.ordered_log(size.field_index, size.variant, size.most_groups);
            log.bytes(bytes.saturating_sub(APPEND_PREFIX_BYTES) / (4 * log.value_words))
        })
    }

    fn prefix_bytes(&self) -> u64 {
        APPEND_PREFIX_BYTES
    }
}
