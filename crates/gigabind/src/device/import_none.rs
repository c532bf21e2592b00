//! Stands in for `import` where wgpu has no Vulkan backend, so host memory is always staged.

use std::sync::Arc;

use super::HostPages;

pub(super) fn open(
    _: &wgpu::Adapter,
    _: &wgpu::DeviceDescriptor,
) -> Option<(wgpu::Device, wgpu::Queue)> {
    None
}

pub(super) fn works(_: &wgpu::Device) -> bool {
    false
}

pub(super) fn buffer(_: &wgpu::Device, _: &Arc<HostPages>, _: u64, _: u64) -> Option<wgpu::Buffer> {
    None
}
