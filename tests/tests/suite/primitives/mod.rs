//! `gigabind-kernels`, against plain Rust.

mod budget;
mod conversions;
mod edges;
mod matrices;
mod ordering;
mod reductions;
mod reference;
mod refusals;
mod selection;
