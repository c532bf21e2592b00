//! Turns wgpu's three ways of failing into errors: its error scopes, its panics, and device loss.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use wgpu::ErrorFilter;

use super::Device;
use crate::{Error, Result};

/// Runs `work`, and returns the first error that it raised.
///
/// Scopes belong to the thread, so this installs nothing on a device that the caller owns.
pub(super) fn run<T>(
    raw: &wgpu::Device,
    lost: &OnceLock<String>,
    work: impl FnOnce() -> T,
) -> Result<T> {
    check(lost)?;
    let problem = match scoped(raw, work) {
        (Some(value), None) => return Ok(value),
        (_, problem) => problem,
    };
    // Loss reaches no scope, and shows as some other failure of whatever came next.
    if !matches!(scoped(raw, || raw.queue().submit([])), (Some(Some(_)), None)) {
        return Err(lose(lost, "it no longer accepts work"));
    }
    Err(match problem {
        Some(wgpu::Error::OutOfMemory { .. }) => Error::out_of_memory(0, None),
        Some(other) => Error::Driver { message: other.to_string(), resume_at: None },
        None => Error::Driver { message: "wgpu panicked".to_owned(), resume_at: None },
    })
}

/// The result of `work` unless it panicked, and the first error that it raised.
fn scoped<T>(raw: &wgpu::Device, work: impl FnOnce() -> T) -> (Option<T>, Option<wgpu::Error>) {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| raw.push_error_scope(filter));
    let value = catch_unwind(AssertUnwindSafe(work)).ok();
    // Running out of memory comes first, as it makes later steps fail validation.
    let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
    (value, errors.fold(None, Option::or))
}

fn check(lost: &OnceLock<String>) -> Result<()> {
    lost.get().map_or(Ok(()), |reason| Err(lose(lost, reason)))
}

fn lose(lost: &OnceLock<String>, reason: &str) -> Error {
    Error::DeviceLost { reason: lost.get_or_init(|| reason.to_owned()).clone(), resume_at: None }
}

impl Device {
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        run(&self.raw, &self.lost, work)
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        check(&self.lost)
    }

    /// Gives the device up for good.
    pub(super) fn lose(&self, reason: &str) -> Error {
        lose(&self.lost, reason)
    }
}
