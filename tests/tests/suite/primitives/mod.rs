//! `gigabind-kernels`, against plain Rust.

mod budget;
mod conversions;
mod edges;
mod matrices;
mod native;
mod ordering;
mod products;
mod reductions;
mod reference;
mod refusals;
mod sample;
mod scans;
mod selection;
