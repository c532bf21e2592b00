//! Asks a device how much memory it can use, where it would swap rather than refuse an allocation.

#![cfg_attr(
    not(target_family = "wasm"),
    expect(unsafe_code, reason = "wgpu does not pass on the size of a device's memory")
)]

use super::driver::Driver;

/// The budget of a device whose user has set none.
pub(super) fn default_budget(driver: &Driver) -> Option<u64> {
    driver.profile.map_or_else(|| working_set_bytes(driver), |it| it.working_set_bytes())
}

#[cfg(target_vendor = "apple")]
fn working_set_bytes(driver: &Driver) -> Option<u64> {
    use objc2_metal::MTLDevice;

    // SAFETY: the handle is only read, and is not destroyed.
    let hal = unsafe { driver.raw.as_hal::<wgpu::hal::api::Metal>() }?;
    Some(hal.raw_device().recommendedMaxWorkingSetSize()).filter(|bytes| *bytes > 0)
}

/// An integrated GPU's largest heap is its share of the host's memory.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
fn working_set_bytes(driver: &Driver) -> Option<u64> {
    if driver.info.adapter().device_type != wgpu::DeviceType::IntegratedGpu {
        return None;
    }
    // SAFETY: the handles are live, are only read, and are not destroyed.
    let memory = unsafe {
        let hal = driver.raw.as_hal::<wgpu::hal::api::Vulkan>()?;
        let instance = hal.shared_instance().raw_instance();
        instance.get_physical_device_memory_properties(hal.raw_physical_device())
    };
    memory.memory_heaps_as_slice().iter().map(|heap| heap.size).max()
}

#[cfg(not(any(
    target_vendor = "apple",
    windows,
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd"
)))]
fn working_set_bytes(_: &Driver) -> Option<u64> {
    None
}
