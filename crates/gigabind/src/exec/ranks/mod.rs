//! Jobs that several processes share.

pub(super) mod parts;
pub(super) mod peers;
pub(crate) mod run;
