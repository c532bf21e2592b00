//! Cuts a job into chunks that fit a device. It is pure arithmetic, and touches no device.
//!
//! A [`job::Job`] is buffers, and the stages that use them. Each field's role turns into a buffer's
//! usage in [`roles`], and nothing else here knows about roles. [`planner`] adds a device's limits and
//! a budget, and gives a [`chunks::Plan`]: which memory the job needs, and where each chunk may end.

pub(crate) mod buffer;
pub(crate) mod caps;
mod choice;
mod chunks;
mod grid;
pub(crate) mod job;
mod layout;
mod mapping;
pub(crate) mod planner;
pub(crate) mod roles;
pub(crate) mod stage;
mod stages;
mod staging;
mod starts;
mod strategy;
mod tables;
mod teams;
#[cfg(test)]
mod tests;
mod throughput;
mod transfer;
mod tuner;

pub(crate) use buffer::{Buffer, Residency, Usage};
pub(crate) use caps::{BINDING_ARRAYS, Caps};
pub(crate) use choice::{CANDIDATES, Choice};
pub(crate) use chunks::{Placement, Plan, Route, TableLayout};
pub(crate) use grid::locate_workgroup;
pub(crate) use job::{Job, Selection};
pub(crate) use layout::{BufferKind, IMPORT_ALIGN, Paged, StagingLayout};
pub(crate) use planner::{choose_variant, plan_job};
pub(crate) use roles::append::log_record_bytes;
pub(crate) use roles::halo::wraps;
pub(crate) use roles::list::log_capacity;
pub(crate) use roles::ragged::{fills_its_rows, offsets_of};
pub(crate) use roles::role::Domain;
pub(crate) use roles::role_of;
pub(crate) use roles::unordered::is_unordered;
pub(crate) use stage::{PerStage, Stage};
pub(crate) use stages::may_share_chunks;
pub(crate) use starts::Starts;
pub(crate) use throughput::{Estimates, ThroughputEstimate};
pub(crate) use transfer::{Direction, TransferPlan, memory_time};
pub(crate) use tuner::{Advice, Tuner};
