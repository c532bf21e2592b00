//! Turns on every feature that any of our builds needs in the dependencies of naga and wgpu.
//!
//! Cargo builds a crate again for each set of features: for the derive, for the tests, and for each
//! workspace. With this crate among their dependencies, they all share one build. A feature that is
//! missing here costs time and nothing else, and shows as a second `Compiling naga` in the log.
