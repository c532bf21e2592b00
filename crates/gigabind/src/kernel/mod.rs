//! A checked kernel, which serves any device.

mod cache;
pub(crate) mod checked;
pub(crate) mod derived;

pub(crate) use cache::{cached_kernel, fused_kernel};
pub(crate) use checked::{Fusion, Kernel};
pub(crate) use derived::LazyKernel;
