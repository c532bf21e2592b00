//! Sharded checkpoints: a folder of `.safetensors` files, and an index that says which has each tensor.

pub(super) mod checkpoint;
mod companions;
mod index;
pub(super) mod names;
pub(super) mod reader;
mod staging;
mod target;
pub(super) mod writer;
