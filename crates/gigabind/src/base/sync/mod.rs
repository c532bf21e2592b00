//! Waiting, for blocking and async callers alike.

pub(crate) mod countdown;
pub(crate) mod deadline;
pub(crate) mod lock;
pub(crate) mod mode;
pub(crate) mod task;
#[cfg(target_family = "wasm")]
mod web;
