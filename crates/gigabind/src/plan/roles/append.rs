//! `#[gpu(append)]`: each chunk leaves a log of its pushes, sized for one push by each invocation.

use gigabind_codegen::{APPEND_PREFIX_BYTES, Type};

use super::role::{RolePlanner, SPARE_RECORDS};
use crate::plan::buffer::{ChunkSize, Gathered, Usage};

pub(super) const APPEND: RolePlanner = RolePlanner {
    usage: |_| Ok(Usage::Gathered(&PushLog)),
    can_overflow: true,
    concatenates: true,
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};

/// The size of one record in the log of an append of `ty`.
pub(crate) fn log_record_bytes(ty: &Type) -> u64 {
    4 * (1 + ty.words())
}

#[derive(Debug)]
struct PushLog;

impl Gathered for PushLog {
    fn bytes(&self, ty: &Type, size: ChunkSize) -> u64 {
        let (record, threads) = (log_record_bytes(ty), size.threads_per_item);
        let records = match size.capacity {
            // A lone item can run again for whatever does not fit.
            1 => threads.min(SPARE_RECORDS).min(size.binding_bytes / 2 / record).max(1),
            _ => size.items.saturating_mul(threads).max(size.capacity.min(SPARE_RECORDS)),
        };
        records.saturating_mul(record).min(1 << 48) + APPEND_PREFIX_BYTES
    }

    fn bytes_per_item(&self, ty: &Type, size: ChunkSize) -> u64 {
        log_record_bytes(ty).saturating_mul(size.threads_per_item)
    }

    fn prefix_bytes(&self) -> u64 {
        APPEND_PREFIX_BYTES
    }
}
