//! The handle to a device.

use std::sync::Arc;

use crate::backend::{Device, FaultQuery};
use crate::backend::{exit, open};
#[cfg(not(target_family = "wasm"))]
use crate::base::Task;
use crate::base::{Capacity, DeviceInfo, Mode, Result, block_on};

/// A device to run kernels on. Clones share it, and any thread may use it.
///
/// The examples of the methods below use this `Bump` kernel too.
///
/// ```
/// use gigabind::{Gpu, GpuBindings, SliceMut};
///
/// #[derive(GpuBindings)]
/// #[gpu(wgsl = "fn kernel() { x += index(); }")]
/// struct Bump<'a> {
///     x: SliceMut<'a, u32>,
/// }
///
/// let (gpu, mut on_host) = (Gpu::new()?, vec![10; 3]);
/// gpu.run(Bump { x: (&mut on_host).into() })?;
/// let mut on_device = gpu.upload(&on_host)?;
/// gpu.run(Bump { x: (&mut on_device).into() })?;
/// assert_eq!(on_device.to_vec()?, [10, 12, 14]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    pub(crate) device: Arc<Device>,
}

impl Gpu {
    /// The adapters of this machine: GPUs, then the CPU backend, then software drivers.
    ///
    /// In a browser, the WebGPU adapter is not listed, as it can only be requested asynchronously.
    ///
    /// ```
    /// for (index, adapter) in gigabind::Gpu::adapters().iter().enumerate() {
    ///     println!("GIGABIND_DEVICE={index} picks {adapter}");
    /// }
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn adapters() -> Vec<DeviceInfo> {
        exit::loading(|| {
            let adapters = block_on(async { Ok(open::adapters().await) });
            let adapters = adapters.unwrap_or_else(|_| Vec::from_iter(Self::embedded_adapter()));
            adapters.iter().map(|adapter| DeviceInfo::new(adapter.get_info())).collect()
        })
    }

    /// The CPU backend as a wgpu adapter, from which to open a device of your own. It supports only
    /// compute. Returns `None` without the `cpu` feature.
    pub fn embedded_adapter() -> Option<wgpu::Adapter> {
        open::cpu_adapter()
    }

    /// Which adapter was picked.
    pub fn info(&self) -> &DeviceInfo {
        &self.device.driver.info
    }

    /// The device's limits, and the limits that were set on the builder.
    pub fn capacity(&self) -> Capacity {
        let caps = self.device.caps();
        Capacity {
            binding_bytes: caps.binding_bytes,
            storage_bindings: caps.storage_bindings,
            workgroup_size: caps.workgroup_axes,
            workgroup_invocations: caps.invocations,
            workgroup_memory_bytes: caps.shared_bytes,
            subgroup_sizes: caps.subgroup_sizes,
            max_chunk_bytes: Some(caps.max_chunk_bytes).filter(|bytes| *bytes < u64::MAX),
            memory_budget: self.device.memory.budget(),
            loop_turns: caps.loop_limit,
            cooperative_matrices: self.device.matrices.clone(),
        }
    }

    /// The wgpu device, which also gives the queue. Call [`flush`](Self::flush) before submitting
    /// work that depends on a kernel.
    pub fn device(&self) -> &wgpu::Device {
        &self.device.driver.raw
    }

    /// Runs `work` on a background thread that owns `data`. This is faster than the `_async`
    /// methods.
    ///
    /// The task returns `data` together with the result of `work`, so the data survives an error.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let task = gpu.spawn(vec![10; 3], |gpu, x| gpu.run(Bump { x: x.into() }));
    /// let (x, outcome) = task.join(); // Or `task.await`.
    /// assert_eq!((x, outcome?.items()), (vec![10, 11, 12], 3));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    #[cfg(not(target_family = "wasm"))]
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

    /// Submits the queued work, without waiting for it. Small launches are batched, and may not be
    /// submitted until you call this or need their results.
    pub fn flush(&self) -> Result<()> {
        self.device.queue.flush()
    }

    /// Waits for all queued work, and reports if any of it failed.
    pub fn wait(&self) -> Result<()> {
        block_on(self.wait_async())
    }

    /// [`wait`](Self::wait), without blocking.
    pub async fn wait_async(&self) -> Result<()> {
        self.device.driver.check_can_wait(Mode::current(), "wait")?;
        let deadline = self.device.deadline(Mode::current());
        let checked =
            self.device.faults.check(&self.device.queue, FaultQuery::Wait, deadline).await;
        self.device.queue.finish(deadline).await.and(checked)
    }

    /// The bytes that count towards [`GpuBuilder::memory_budget`](crate::GpuBuilder::memory_budget) now, idle buffers included.
    pub fn memory_in_use(&self) -> u64 {
        self.device.memory.held()
    }

    /// The memory budget minus the bytes of device arrays and textures, or `None` if there is no
    /// budget.
    pub fn memory_left(&self) -> Option<u64> {
        let memory = &self.device.memory;
        memory.budget().map(|_| memory.free_eventually())
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Gpu({})", self.info())
    }
}
