//! What users name. These files turn typed arguments into the calls that `exec` runs.

// This one comes first, so that the documentation of `Gpu` starts with how to open one.
pub(crate) mod builder;

mod argument;
mod arrays;
pub(crate) mod bindings;
pub(crate) mod chain;
#[cfg(feature = "files")]
pub mod files;
pub(crate) mod gpu;
pub(crate) mod group;
#[cfg(feature = "image")]
pub(crate) mod images;
pub(crate) mod job;
mod launch;
pub(crate) mod list;
pub(crate) mod native;
#[cfg(feature = "ndarray")]
mod ndarrays;
pub(crate) mod pinned;
pub mod runtime;
pub(crate) mod slice;
pub(crate) mod texture;
pub(crate) mod vec;
