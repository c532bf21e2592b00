//! Runs the kernels that `generator` has written on the host, natively, in the interpreter and on the device.
//!
//! This package is built with no overflow checks, as a device follows Rust's release semantics. It has no debug assertions either,
//! so that native code runs several items at once where it would in a release.

mod compare;
mod groups;
mod lanes;
mod prelude;

#[allow(
    warnings,
    arithmetic_overflow,
    unconditional_panic,
    unused,
    clippy::all,
    clippy::correctness,
    clippy::pedantic,
    reason = "random code has every fault of style"
)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
