//! Asks a device how much memory it can use, where it would swap rather than refuse an allocation.
//!
//! wgpu's `memory_budget_thresholds` would make it refuse. But they also apply to wgpu's own staging buffers, and
//! a refusal of one of those loses the device.

#![cfg_attr(
    not(target_family = "wasm"),
    expect(unsafe_code, reason = "wgpu does not pass on the size of a device's memory")
)]

use super::driver::Driver;

/// The budget of a device whose user has set none.
#[cfg_attr(not(windows), expect(unused_variables, reason = "only DX12 needs the adapter"))]
pub(super) fn default_budget(driver: &Driver, adapter: Option<&wgpu::Adapter>) -> Option<u64> {
    if let Some(profile) = driver.profile {
        return profile.working_set_bytes();
    }
    let info = &driver.info;
    let bytes = match info.adapter().backend {
        _ if !info.is_hardware() => None,
        #[cfg(target_vendor = "apple")]
        wgpu::Backend::Metal => return metal_bytes(&driver.raw),
        #[cfg(windows)]
        wgpu::Backend::Dx12 => adapter.and_then(|it| dx12_bytes(it, info.shares_memory())),
        #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
        wgpu::Backend::Vulkan if cfg!(windows) || info.shares_memory() => {
            vulkan_bytes(&driver.raw, info.shares_memory())
        }
        _ => None,
    };
    // The desktop needs some too.
    bytes.map(|bytes: u64| bytes / 10 * 9).filter(|bytes| *bytes > 0)
}

#[cfg(target_vendor = "apple")]
fn metal_bytes(device: &wgpu::Device) -> Option<u64> {
    use objc2_metal::MTLDevice;

    // SAFETY: the handle is only read, and is not destroyed.
    let hal = unsafe { device.as_hal::<wgpu::hal::api::Metal>() }?;
    Some(hal.raw_device().recommendedMaxWorkingSetSize()).filter(|bytes| *bytes > 0)
}

#[cfg(windows)]
fn dx12_bytes(adapter: &wgpu::Adapter, is_integrated: bool) -> Option<u64> {
    // SAFETY: the handle is live, is only read, and is not destroyed.
    let sizes = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>()?.as_raw().GetDesc2() }.ok()?;
    let shared = if is_integrated { sizes.SharedSystemMemory } else { 0 };
    Some(sizes.DedicatedVideoMemory as u64 + shared as u64)
}

/// The largest heap that kernels work in. For an integrated GPU, that may be its share of the host's memory.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
fn vulkan_bytes(device: &wgpu::Device, is_integrated: bool) -> Option<u64> {
    // SAFETY: the handles are live, are only read, and are not destroyed.
    let memory = unsafe {
        let hal = device.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = hal.shared_instance().raw_instance();
        instance.get_physical_device_memory_properties(hal.raw_physical_device())
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    let heaps = heaps
        .filter(|it| is_integrated || it.flags.contains(ash::vk::MemoryHeapFlags::DEVICE_LOCAL));
    heaps.map(|heap| heap.size).max()
}
