//! A checked kernel, which serves any device.

pub(crate) mod cache;
pub(crate) mod checked;
pub(crate) mod derived;
