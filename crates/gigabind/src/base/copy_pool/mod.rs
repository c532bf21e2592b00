//! Copies host memory on all cores, as one core moves a small part of what the bus can.

pub(crate) mod copies;
#[cfg_attr(not(target_arch = "x86_64"), path = "portable.rs")]
mod non_temporal;
