//! Devices that between them take every path through the runtime.

use std::sync::OnceLock;

use gigabind::injection::Profile;
use gigabind::{Gpu, GpuBuilder, wgpu};

/// The platform that `GIGABIND_TEST_PROFILE` has every device stand in for.
pub(crate) fn profile() -> Option<Profile> {
    std::env::var("GIGABIND_TEST_PROFILE").ok().map(|name| match &*name {
        "apple" => Profile::Apple,
        "fxc" => Profile::Fxc,
        "webgpu" => Profile::WebGpu,
        _ => panic!("there is no profile `{name}`"),
    })
}

/// Leaves the user's cache folder alone.
pub(crate) fn builder() -> GpuBuilder {
    profile().into_iter().fold(Gpu::builder().pipeline_cache(None), GpuBuilder::simulate)
}

/// For a device that copies host data into memory of its own, as all but the CPU backend do anyway.
pub(crate) fn copying() -> GpuBuilder {
    if gpu().info().is_embedded() { builder().shared_memory(false) } else { builder() }
}

/// Bindings of `bytes`, and grids of at most nine workgroups of sixteen.
pub(crate) fn tiny_limits(bytes: u64) -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_buffer_size: bytes + 256,
        max_compute_workgroups_per_dimension: 3,
        max_compute_invocations_per_workgroup: 16,
        max_storage_buffers_per_shader_stage: 16,
        ..wgpu::Limits::default()
    }
}

/// A device with no optional feature and default limits, on the adapter that the others use.
pub(crate) fn bare_device() -> (wgpu::Device, wgpu::Queue) {
    bare_device_with(wgpu::Limits::default())
}

pub(crate) fn bare_device_with(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let info = gpu().info().adapter();
    let adapters = if gpu().info().is_embedded() {
        Vec::from_iter(Gpu::embedded_adapter())
    } else {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        // NVIDIA's driver can deadlock if one thread closes GL while another closes a Vulkan device.
        descriptor.backends = info.backend.into();
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(info.backend.into()))
    };
    let adapter = adapters.iter().find(|adapter| adapter.get_info().name == info.name).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}

pub(super) const DEVICES: usize = 8;

/// The device of this number. They are shared, so that each compiles a kernel once.
pub(super) fn device(number: usize) -> &'static Gpu {
    static OPEN: [OnceLock<Gpu>; DEVICES] = [const { OnceLock::new() }; DEVICES];
    OPEN[number].get_or_init(|| {
        let gpu = match number {
            0 => builder().build(),
            1 => builder().limits(wgpu::Limits::default()).build(),
            // Imported staging: across a bus, and shared.
            2 => builder().shared_memory(false).max_chunk_bytes(2048).build(),
            3 => builder().shared_memory(true).max_chunk_bytes(1000).build(),
            // Mapped staging, and arrays in many pages: across a bus, and shared.
            4 => builder().shared_memory(false).limits(tiny_limits(4096)).build(),
            5 => builder().shared_memory(true).limits(tiny_limits(5000)).build(),
            // Pinned memory in many pages.
            6 => builder().shared_memory(false).limits(tiny_limits(64 << 10)).build(),
            // Chunks of a few items.
            _ => builder().shared_memory(false).max_chunk_bytes(100).build(),
        };
        gpu.unwrap()
    })
}

pub(crate) fn every_device() -> impl Iterator<Item = &'static Gpu> {
    (0..DEVICES).map(device)
}

pub(crate) fn gpu() -> &'static Gpu {
    device(0)
}

pub(crate) fn default_limits() -> &'static Gpu {
    device(1)
}
