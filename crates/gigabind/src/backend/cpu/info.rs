//! How the CPU backend describes itself.

use gigabind_cpu::SUBGROUP_SIZE;
use wgpu::AdapterInfo;

use crate::base::CPU_DRIVER;

pub(super) fn adapter_info() -> AdapterInfo {
    AdapterInfo {
        name: "CPU".to_owned(),
        driver: CPU_DRIVER.to_owned(),
        driver_info: env!("CARGO_PKG_VERSION").to_owned(),
        subgroup_min_size: SUBGROUP_SIZE,
        subgroup_max_size: SUBGROUP_SIZE,
        // wgpu has no name for a backend of someone else's.
        ..AdapterInfo::new(wgpu::DeviceType::Cpu, wgpu::Backend::Noop)
    }
}
