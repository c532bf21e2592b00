//! Which device is in use.

use std::fmt;

use wgpu::DeviceType;

/// One adapter: a card, or a software driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo(wgpu::AdapterInfo);

impl DeviceInfo {
    pub(crate) fn new(adapter: wgpu::AdapterInfo) -> Self {
        Self(adapter)
    }

    /// Its name, as its driver gives it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether it is a GPU, and not a driver that runs on the CPU.
    pub fn is_hardware(&self) -> bool {
        self.0.device_type != DeviceType::Cpu
    }

    /// Whether it works in the host's memory, with no bus between them.
    pub fn shares_memory(&self) -> bool {
        matches!(self.0.device_type, DeviceType::IntegratedGpu | DeviceType::Cpu)
    }

    /// All that wgpu knows of it.
    pub fn adapter(&self) -> &wgpu::AdapterInfo {
        &self.0
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.0.device_type {
            DeviceType::DiscreteGpu => "discrete",
            DeviceType::IntegratedGpu => "integrated",
            DeviceType::VirtualGpu => "virtual",
            DeviceType::Cpu => "software",
            DeviceType::Other => "unclassified",
        };
        write!(f, "{} ({kind}, {})", self.0.name, self.0.backend)
    }
}
