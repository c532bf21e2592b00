//! Replaces `import` where wgpu has no Vulkan backend, so host memory is always staged.

use std::sync::Arc;

use super::driver::Driver;
use super::host_pages::HostPages;

pub(super) fn open(
    _: &wgpu::Adapter,
    _: &wgpu::DeviceDescriptor,
) -> Option<(wgpu::Device, wgpu::Queue)> {
    None
}

pub(super) fn works(_: &Driver) -> bool {
    false
}

pub(super) fn buffer(_: &wgpu::Device, _: &Arc<HostPages>, _: u64, _: u64) -> Option<wgpu::Buffer> {
    None
}
