//! Which device is in use, what it can take, and what a kernel is like on it.

use std::fmt;
use std::sync::Arc;

use gigabind_codegen::Strategy;
use wgpu::DeviceType;

/// What the CPU backend gives as its driver.
pub(crate) const CPU_DRIVER: &str = "gigabind-cpu";

/// One adapter: a GPU, the CPU backend, or a software driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo(Arc<wgpu::AdapterInfo>);

impl DeviceInfo {
    pub(crate) fn new(mut adapter: wgpu::AdapterInfo) -> Self {
        // Browsers keep the name to themselves.
        if adapter.name.is_empty() {
            adapter.name = "WebGPU adapter".to_owned();
        }
        Self(Arc::new(adapter))
    }

    /// Its name, as its driver gives it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether it is a GPU, and not something that runs on the CPU.
    pub fn is_hardware(&self) -> bool {
        self.0.device_type != DeviceType::Cpu
    }

    /// Whether it is gigabind's own CPU backend, which needs no driver.
    pub fn is_embedded(&self) -> bool {
        self.0.driver == CPU_DRIVER
    }

    /// Whether it is a driver that runs on the CPU, such as lavapipe.
    pub(crate) fn is_software_driver(&self) -> bool {
        !self.is_hardware() && !self.is_embedded()
    }

    /// Whether it shares the host's memory, as integrated GPUs and devices that run on the CPU do.
    pub fn shares_memory(&self) -> bool {
        matches!(self.0.device_type, DeviceType::IntegratedGpu | DeviceType::Cpu)
    }

    /// wgpu's description of the adapter.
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
            DeviceType::Cpu if self.is_embedded() => {
                return write!(f, "{} (embedded)", self.0.name);
            }
            DeviceType::Cpu => "software",
            DeviceType::Other => "unclassified",
        };
        write!(f, "{} ({kind}, {})", self.0.name, self.0.backend)
    }
}

/// A device's limits. It comes from [`Gpu::capacity`](crate::Gpu::capacity).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capacity {
    /// The size limit of one storage binding, in bytes. A workgroup kernel's plain array, and each
    /// buffer of a shader task, must fit one binding.
    pub binding_bytes: u64,
    /// The most storage buffers in one kernel.
    pub storage_bindings: u64,
    /// The most invocations in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// The most invocations in a workgroup in all.
    pub workgroup_invocations: u32,
    /// The most workgroup memory, in bytes.
    pub workgroup_memory_bytes: u64,
    /// The least and the greatest size of a subgroup, if the device has subgroups. On Apple's GPUs both are 32,
    /// which is narrower than the range that wgpu reports.
    pub subgroup_sizes: Option<[u32; 2]>,
    /// See [`GpuBuilder::max_chunk_bytes`](crate::GpuBuilder::max_chunk_bytes).
    pub max_chunk_bytes: Option<u64>,
    /// See [`GpuBuilder::memory_budget`](crate::GpuBuilder::memory_budget).
    pub memory_budget: Option<u64>,
    /// The number of iterations after which the driver ends an invocation's loops, if it has such a
    /// limit. A kernel that reaches the limit fails with
    /// [`Fault::LoopLimit`](crate::Fault::LoopLimit).
    pub loop_turns: Option<u32>,
    /// The shapes of cooperative matrix that kernels can use. There are none unless the builder
    /// [asked for them](crate::GpuBuilder::cooperative_matrices).
    pub cooperative_matrices: Vec<wgpu::CooperativeMatrixProperties>,
}

/// A kernel as it is compiled for one device. It comes from [`Gpu::inspect`](crate::Gpu::inspect), and
/// prints as a short report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) workgroup_bytes: u64,
    pub(crate) items_per_thread: u32,
    pub(crate) team_size: u32,
    /// For each field: its name, its strategy, and whether it is spared its zeros.
    pub(crate) fields: Vec<(String, Strategy, bool)>,
}

impl KernelInfo {
    /// The invocations in a workgroup, along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// The workgroup memory that it uses, with each variable rounded up to 16 bytes as devices do.
    pub fn workgroup_memory_bytes(&self) -> u64 {
        self.workgroup_bytes
    }

    /// How many consecutive items one invocation of an item kernel runs.
    pub fn items_per_thread(&self) -> u32 {
        self.items_per_thread
    }

    /// How many lanes run each item. `team_size()` returns this in the kernel.
    pub fn team_size(&self) -> u32 {
        self.team_size
    }

    /// The strategy of the field that has this name in WGSL.
    pub fn strategy(&self, field: &str) -> Option<Strategy> {
        self.fields.iter().find(|it| it.0 == field).map(|it| it.1)
    }

    /// The smallest grid of workgroups that has at least `items` invocations along each axis.
    pub fn grid_for(&self, items: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| items[axis].div_ceil(self.workgroup_size[axis]))
    }
}

impl std::fmt::Display for KernelInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (size, bytes) = (self.workgroup_size, self.workgroup_bytes);
        write!(f, "workgroup size {size:?}, workgroup memory {bytes} B, ")?;
        write!(f, "items per thread {}, team size {}", self.items_per_thread, self.team_size)?;
        self.fields.iter().try_for_each(|(name, strategy, is_overwritten)| {
            write!(
                f,
                "\n  {name}: {strategy}{}",
                if *is_overwritten { ", not zeroed first" } else { "" }
            )
        })
    }
}
