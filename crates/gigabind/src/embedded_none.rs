//! Stands for the embedded backend in a build without the `cpu` feature.

#[path = "embedded/extras.rs"]
mod extras;

pub(crate) use extras::{Finding, Loan, Sighting, Stop, TimeLimit, Watch};

pub(crate) fn adapter() -> Option<wgpu::Adapter> {
    None
}

pub(crate) fn is_embedded(_: &wgpu::AdapterInfo) -> bool {
    false
}

pub(crate) fn check(_: &wgpu::ShaderModule) {}

pub(crate) fn watch(_: &wgpu::ComputePass, _: &Watch) {}

pub(crate) fn lose(_: &wgpu::Device) -> bool {
    false
}

pub(crate) fn stand_in(_: &wgpu::Buffer, _: usize) {}

pub(crate) fn lend<T>(_: &wgpu::Device, _: &mut [Loan], submit: impl FnOnce() -> T) -> (T, bool) {
    (submit(), false)
}
