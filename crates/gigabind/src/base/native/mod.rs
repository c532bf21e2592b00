//! What the code that the macros write for a kernel in Rust calls.

pub(crate) mod audit;
pub(crate) mod block;
pub mod lanes;
pub(crate) mod panics;
