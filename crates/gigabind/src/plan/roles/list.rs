//! `#[gpu(append)]` on a `GpuList`: each chunk leaves an ordered log, which the device adds to the list.
//!
//! A log holds whatever the list could, so a chunk never runs again.

use gigabind_codegen::{OrderedLog, Strategy, Type};

use super::role::RolePlanner;
use crate::plan::buffer::{ChunkSize, Gathered, Usage};

pub(super) const LIST: RolePlanner = RolePlanner {
    usage: |_| Ok(Usage::Gathered(&ListLog)),
    strategy: |_, _, _| Strategy::OrderedOnDevice,
    binds_argument: false,
    keeps_order: true,
    can_repeat: true,
    ..RolePlanner::DEFAULT
};

/// How many values `log` holds in `bytes`.
pub(crate) fn log_capacity(log: OrderedLog, bytes: u64) -> u64 {
    bytes.saturating_sub(log.bytes(0)) / (log.bytes(1) - log.bytes(0))
}

#[derive(Debug)]
struct ListLog;

impl Gathered for ListLog {
    fn bytes(&self, _: &Type, size: ChunkSize) -> u64 {
        let log = size.program.ordered_log(size.field_index, size.variant, size.groups);
        let pushers = size.items.saturating_mul(size.threads_per_item);
        let most = size.program.most_pushes(size.field_index).map(|it| it.saturating_mul(pushers));
        log.bytes(most.unwrap_or(log_capacity(log, size.binding_bytes)).min(size.len))
    }

    fn bytes_per_item(&self, _: &Type, _: ChunkSize) -> u64 {
        0
    }

    fn is_always_needed(&self) -> bool {
        true
    }

    fn stays_on_device(&self) -> bool {
        true
    }
}
