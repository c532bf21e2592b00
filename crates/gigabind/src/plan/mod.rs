//! Cuts a job into chunks that fit a device. It is pure arithmetic, and touches no device.
//!
//! A [`job::Job`] is buffers, and the stages that use them. Each field's role turns into a buffer's
//! usage in [`roles`], and nothing else here knows about roles. [`planner`] adds a device's limits and
//! a budget, and gives a [`chunks::Plan`]: which memory the job needs, and where each chunk may end.

pub(crate) mod buffer;
pub(crate) mod caps;
pub(crate) mod chunks;
pub(crate) mod job;
pub(crate) mod layout;
pub(crate) mod planner;
pub(crate) mod roles;
pub(crate) mod stage;
mod staging;
mod tables;
#[cfg(test)]
mod tests;
pub(crate) mod throughput;
pub(crate) mod transfer;
