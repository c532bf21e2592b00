//! Executes jobs and copies: takes a call's arguments apart, plans it for each device, and runs the chunks.
//!
//! [`job`] is the way in, [`chunk_loop`] is the one loop, and [`executor`] is what that loop calls for
//! a job with kernels. Only [`roles`] knows one role from another.

pub(crate) mod argument;
mod bind_group;
mod borrow;
mod bytes;
mod chain;
mod chunk;
mod chunk_loop;
mod context;
mod copy;
mod cost_key;
mod executor;
mod files;
mod identity;
mod indirect;
mod inputs;
mod job;
pub(crate) mod lend;
mod native;
mod part;
mod preview;
mod prints;
mod ranks;
mod roles;
mod schedule;
mod shape;
mod slot;
mod stage;
mod stored;
mod temporary_copies;
mod transfer;
mod tuning;
mod unpack;

pub(crate) use argument::{Argument, Arguments, Call, Data, Extent};
pub(crate) use bind_group::{GroupLifetime, with_bind_group};
pub(crate) use bytes::{Bytes, Chained};
pub(crate) use chain::run::ChainRun;
pub(crate) use copy::{copy_array, read_len};
pub(crate) use identity::{hash_job, is_separable};
pub(crate) use indirect::with_grid;
pub(crate) use job::{Options, participants, run_blocking, start_job};
pub(crate) use preview::{compile_default, inspect_kernel, preview_job};
pub(crate) use ranks::run::run_across;
pub(crate) use schedule::ProgressCallback;
pub(crate) use transfer::{clear_region, zeroed_storage};
