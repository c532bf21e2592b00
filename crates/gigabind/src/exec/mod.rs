//! Executes jobs and copies: takes a call's arguments apart, plans it for each device, and runs the chunks.
//!
//! [`job`] is the way in, [`chunk_loop`] is the one loop, and [`executor`] is what that loop calls for
//! a job with kernels. Only [`roles`] knows one role from another.

pub(crate) mod argument;
pub(crate) mod bind_group;
mod borrow;
pub(crate) mod bytes;
mod chunk;
mod chunk_loop;
mod context;
mod cost_key;
mod executor;
pub(crate) mod identity;
mod inputs;
pub(crate) mod job;
mod part;
pub(crate) mod preview;
pub(crate) mod ranks;
mod roles;
pub(crate) mod schedule;
mod slot;
mod stage;
#[cfg(all(test, feature = "cpu"))]
mod tests;
pub(crate) mod transfer;
mod unpack;
