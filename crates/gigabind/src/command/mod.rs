//! Device work as plain data. Commands name resources by number, so building them takes no device.

pub(crate) mod chunk;
pub(crate) mod launch;
pub(crate) mod list;
pub(crate) mod resource;
#[cfg(test)]
mod tests;
