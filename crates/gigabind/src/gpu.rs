//! The handle to a device, and running kernels on it.

use std::ops::Range;
use std::sync::Arc;

use crate::device::{Device, open};
use crate::sync::Mode;
use crate::{DeviceInfo, GpuBindings, GpuBuilder, Job, JobPlan, Report, Result, Task, plan, run};

/// A device to run kernels on. Clones share it, and any thread may use it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) device: Arc<Device>,
}

impl Gpu {
    /// Opens the best adapter, or the one that `GIGABIND_DEVICE` picks by index or by a part of
    /// its name.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// [`new`](Self::new), without blocking.
    pub async fn new_async() -> Result<Self> {
        Self::builder().build_async().await
    }

    /// Opens a device with settings.
    pub fn builder() -> GpuBuilder {
        GpuBuilder::new()
    }

    /// Uses the caller's `device`, and leaves its error and loss handlers alone.
    ///
    /// Its queue must still be alive, as wgpu cannot give a device another.
    pub fn from_device(device: wgpu::Device) -> Result<Self> {
        Self::builder().adopt(device)
    }

    /// The adapters of this machine: discrete cards first, and software drivers last.
    pub fn adapters() -> Vec<DeviceInfo> {
        open::adapters().iter().map(|adapter| DeviceInfo::new(adapter.get_info())).collect()
    }

    /// Which adapter was picked.
    pub fn info(&self) -> &DeviceInfo {
        &self.device.info
    }

    /// The wgpu device, which also gives the queue. Call [`flush`](Self::flush) before submitting work that depends on a kernel.
    pub fn device(&self) -> &wgpu::Device {
        &self.device.raw
    }

    /// Runs an item kernel on all its items.
    ///
    /// If every array is on the device, this may return once the work is queued. Otherwise it
    /// returns finished.
    pub fn run(&self, arguments: impl GpuBindings) -> Result<Report> {
        self.job(arguments).run()
    }

    /// Runs only `items`, under their positions in the whole job. It also gives a job with no split
    /// field its length.
    pub fn run_range(&self, arguments: impl GpuBindings, items: Range<u64>) -> Result<Report> {
        self.job(arguments).range(items).run()
    }

    /// [`run`](Self::run), without blocking. See [`Job::run_async`].
    pub async fn run_async(&self, arguments: impl GpuBindings) -> Result<Report> {
        self.job(arguments).run_async().await
    }

    /// A job to give options to: a range, a progress callback, timing.
    pub fn job<A: GpuBindings>(&self, arguments: A) -> Job<'_, A> {
        Job::new(std::slice::from_ref(self), arguments)
    }

    /// The chunks, memory and traffic that [`run`](Self::run) would have. Nothing runs.
    pub fn plan<A: GpuBindings>(&self, arguments: &A) -> Result<JobPlan> {
        run::preview(&self.device, A::__kernel().get()?, arguments.__inspect(), None)
    }

    /// Records a kernel whose arrays are all on the device into the caller's `encoder`.
    ///
    /// It runs when the caller submits that, after all work queued before this call. It is cut by
    /// the device's limits, but not by time.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        arguments: impl GpuBindings,
    ) -> Result<()> {
        self.job(arguments).record(encoder)
    }

    /// Compiles a kernel in the background, so that its first run need not. Dropping the task lets
    /// it carry on.
    pub fn prepare<A: GpuBindings>(&self) -> Task<Result<()>> {
        let (device, kernel) = (Arc::clone(&self.device), A::__kernel());
        Task::spawn(move || {
            let kernel = kernel.get()?;
            let variant = plan::default_variant(&kernel.program, &device.caps)?;
            pollster::block_on(device.pipeline(kernel, &variant, Mode::Blocking)).map(drop)
        })
    }

    /// The fast async path: runs `work` on a background thread that owns `data`, and gives both the
    /// data and the outcome back, so that an error loses nothing.
    pub fn spawn<D, T>(
        &self,
        mut data: D,
        work: impl FnOnce(&Gpu, &mut D) -> T + Send + 'static,
    ) -> Task<(D, T)>
    where
        D: Send + 'static,
        T: Send + 'static,
    {
        let gpu = self.clone();
        Task::spawn(move || {
            let outcome = work(&gpu, &mut data);
            (data, outcome)
        })
    }

    /// Submits the queued work, without waiting for it. Small launches wait in a batch until then,
    /// or until a call needs their results.
    pub fn flush(&self) -> Result<()> {
        self.device.flush()
    }

    /// Waits for all queued work, and reports if any of it failed.
    pub fn wait(&self) -> Result<()> {
        pollster::block_on(self.device.finish(self.device.patience(Mode::Blocking)))
    }

    /// [`wait`](Self::wait), without blocking.
    pub async fn wait_async(&self) -> Result<()> {
        self.device.finish(self.device.patience(Mode::Async)).await
    }

    /// The bytes that count towards [`GpuBuilder::memory_budget`] now, idle buffers included.
    pub fn memory_in_use(&self) -> u64 {
        self.device.memory.held()
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Gpu({})", self.info())
    }
}
