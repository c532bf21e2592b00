//! A checked kernel, which serves any device.

mod cache;
pub(crate) mod checked;
pub(crate) mod derived;

pub(crate) use cache::cached_kernel;
pub(crate) use checked::Kernel;
pub(crate) use derived::LazyKernel;
