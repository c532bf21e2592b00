//! What every layer uses: errors, reports, settings, element types, waiting, and copying host memory.

pub(crate) mod compiler;
pub(crate) mod copy_pool;
pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod file_block;
#[cfg(feature = "files")]
pub(crate) mod file_problem;
pub mod formats;
pub(crate) mod info;
#[cfg_attr(
    not(feature = "fault-injection"),
    expect(unreachable_pub, reason = "only the feature exports it")
)]
pub mod injection;
pub(crate) mod mismatch;
pub(crate) mod network;
pub(crate) mod number;
pub(crate) mod report;
pub(crate) mod sampler;
pub(crate) mod settings;
pub(crate) mod sync;
pub(crate) mod tuning;
