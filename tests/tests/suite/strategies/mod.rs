//! Each strategy gives what the plain code gives, and what Rust does, at awkward sizes.

mod gathers;
mod halos;
mod loops;
mod rows;
mod tuning;

use gigabind::{KernelArguments, Strategy};

use crate::support::forcing;

/// The strategy that `field` gets in a large job.
fn strategy_of(field: &str, arguments: &impl KernelArguments) -> Strategy {
    forcing().inspect(arguments).unwrap().strategy(field).unwrap()
}
