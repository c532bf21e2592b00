//! The CPU backend: a wgpu device whose shaders `gigabind-cpu` runs.
//!
//! Being a wgpu device, it serves the runtime and the user's own compute code unchanged. It adds
//! what no driver has: kernels can borrow host memory, be checked, and be stopped when time is up.

mod absent;
pub(super) mod adapter;
mod binding;
mod buffer;
mod checks;
mod device;
mod encoder;
mod encoder_interface;
pub(super) mod extensions;
mod info;
mod layout;
mod operation;
mod pass;
mod pipeline;
mod queue;
mod resource;
mod status;
mod store;
mod texture;
mod timeline;
