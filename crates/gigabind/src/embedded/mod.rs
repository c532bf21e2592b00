//! The embedded backend: a wgpu device whose shaders `gigabind-cpu` runs.
//!
//! Being a wgpu device, it serves the runtime and the user's own compute code unchanged. It adds
//! what no driver has: kernels can borrow host memory, be checked, and be stopped when time is up.

mod absent;
mod adapter;
mod binding;
mod buffer;
mod device;
mod encoder;
mod extras;
mod faults;
mod operation;
mod pass;
mod pipeline;
mod queue;
mod status;
mod store;
mod texture;
mod timeline;

pub(crate) use adapter::{adapter, is_embedded};
pub(crate) use extras::{Finding, Loan, Sighting, Stop, TimeLimit, Watch};
pub(crate) use faults::{check, watch};

/// Loses `device` as a driver might, and says whether it is the backend's.
pub(crate) fn lose(device: &wgpu::Device) -> bool {
    let status = device.as_custom::<device::Device>().map(|it| it.queue.status());
    status.inspect(|it| it.lose(wgpu::DeviceLostReason::Destroyed, "")).is_some()
}

/// Makes `buffer` stand for the loan of this `number`.
pub(crate) fn stand_in(buffer: &wgpu::Buffer, number: usize) {
    if let Some(buffer) = buffer.as_custom::<buffer::Buffer>() {
        let _ = buffer.store.loan.set(number);
    }
}

/// Runs all that `submit` submits on this thread, with each of `loans` behind its stand-in.
///
/// Also says whether that work ran, which it does in full or not at all.
pub(crate) fn lend<T>(
    device: &wgpu::Device,
    loans: &mut [Loan],
    submit: impl FnOnce() -> T,
) -> (T, bool) {
    match device.as_custom::<device::Device>() {
        Some(device) => device.queue.timeline().lend(loans, submit),
        None => (submit(), false),
    }
}
