//! The handle to a device, and running kernels on it.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::Passage;

use crate::device::{Asker, Device, exit, open};
use crate::run::{self, Extent, Hold};
use crate::sync::{Mode, platform};
use crate::{
    Capacity, DeviceInfo, GpuBindings, GpuBuilder, Job, JobPlan, KernelArguments, KernelInfo,
    Report, Result, Task, block_on,
};

/// A device to run kernels on. Clones share it, and any thread may use it.
///
/// The examples of its methods use this kernel too.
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
    /// Opens the best GPU, or the embedded CPU backend if there is none. `GIGABIND_DEVICE` picks
    /// another adapter, by its index or by a part of its name.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// [`new`](Self::new), without blocking.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// async fn bumped(values: &[u32]) -> gigabind::Result<Vec<u32>> {
    ///     let gpu = gigabind::Gpu::new_async().await?;
    ///     let mut x = gpu.upload_async(values).await?;
    ///     gpu.run_async(Bump { x: (&mut x).into() }).await?;
    ///     x.to_vec_async().await
    /// }
    /// # assert_eq!(gigabind::block_on(bumped(&[0, 1, 2]))?, [0, 2, 4]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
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
    ///
    /// ```
    /// # let Some(adapter) = gigabind::Gpu::embedded_adapter() else { unreachable!() };
    /// let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    /// let gpu = gigabind::Gpu::from_device(device)?;
    /// assert_eq!(gpu.upload(&[1, 2])?.to_vec()?, [1, 2]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn from_device(device: wgpu::Device) -> Result<Self> {
        Self::builder().adopt(device)
    }

    /// The adapters of this machine: cards, then the embedded backend, then software drivers.
    ///
    /// A browser's own adapter is left out, as finding it takes a wait.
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

    /// The embedded backend as a wgpu adapter, to open a device of one's own on. It does compute
    /// only. There is none without the `cpu` feature.
    pub fn embedded_adapter() -> Option<wgpu::Adapter> {
        crate::embedded::adapter()
    }

    /// Which adapter was picked.
    pub fn info(&self) -> &DeviceInfo {
        &self.device.info
    }

    /// What the device can take.
    pub fn capacity(&self) -> Capacity {
        let caps = &self.device.caps;
        Capacity {
            binding_bytes: caps.binding_bytes,
            storage_bindings: caps.storage_bindings,
            workgroup_size: caps.workgroup_axes,
            workgroup_invocations: caps.invocations,
            workgroup_memory_bytes: caps.shared_bytes,
            max_chunk_bytes: Some(caps.max_chunk_bytes).filter(|bytes| *bytes < u64::MAX),
            memory_budget: self.device.memory.budget(),
            loop_turns: caps.loop_limit,
            cooperative_matrices: self.device.matrices.clone(),
        }
    }

    /// The wgpu device, which also gives the queue. Call [`flush`](Self::flush) before submitting
    /// work that depends on a kernel.
    pub fn device(&self) -> &wgpu::Device {
        &self.device.raw
    }

    /// Runs an item kernel on all its items.
    ///
    /// If every array is on the device, this may return once the work is queued. Otherwise it
    /// returns finished.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut x = [10; 3];
    /// let report = gpu.run(Bump { x: (&mut x).into() })?;
    /// assert_eq!((x, report.items()), ([10, 11, 12], 3));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn run(&self, arguments: impl KernelArguments) -> Result<Report> {
        self.job(arguments).run()
    }

    /// Runs only `items`, under their positions in the whole job. It also gives a job with no split
    /// field its length.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut x = [10; 4];
    /// gpu.run_range(Bump { x: (&mut x).into() }, 2..4)?;
    /// assert_eq!(x, [10, 10, 12, 13]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn run_range(&self, arguments: impl KernelArguments, items: Range<u64>) -> Result<Report> {
        self.job(arguments).range(items).run()
    }

    /// [`run`](Self::run), without blocking. See [`Job::run_async`].
    pub async fn run_async(&self, arguments: impl KernelArguments) -> Result<Report> {
        self.job(arguments).run_async().await
    }

    /// [`run_range`](Self::run_range), without blocking. See [`Job::run_async`].
    pub async fn run_range_async(
        &self,
        arguments: impl KernelArguments,
        items: Range<u64>,
    ) -> Result<Report> {
        self.job(arguments).range(items).run_async().await
    }

    /// Runs a workgroup kernel over a grid of `workgroups`, which may pass the device's limit on any
    /// axis. It returns as [`run`](Self::run) does. [`KernelInfo::grid_for`] finds the grid for a size.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// #[derive(gigabind::GpuBindings)]
    /// #[gpu(wgsl = "
    /// @compute @workgroup_size(2)
    /// fn main(@builtin(global_invocation_id) id: vec3u) {
    ///     if id.x < squares_len() { squares[id.x] = id.x * id.x; }
    /// }")]
    /// struct Square<'a> {
    ///     squares: &'a mut [u32],
    /// }
    ///
    /// let mut squares = [0; 3];
    /// let arguments = Square { squares: &mut squares };
    /// let grid = gpu.inspect(&arguments)?.grid_for([3, 1, 1]);
    /// gpu.dispatch(arguments, grid)?;
    /// assert_eq!((grid, squares), ([2, 1, 1], [0, 1, 4]));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn dispatch(
        &self,
        arguments: impl KernelArguments,
        workgroups: [u32; 3],
    ) -> Result<Report> {
        self.job(arguments).grid(workgroups).run()
    }

    /// [`dispatch`](Self::dispatch), without blocking. See [`Job::run_async`].
    pub async fn dispatch_async(
        &self,
        arguments: impl KernelArguments,
        workgroups: [u32; 3],
    ) -> Result<Report> {
        self.job(arguments).grid(workgroups).run_async().await
    }

    /// A job to give options to: a range, a grid, a progress callback, timing.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let (mut x, mut done) = ([10; 3], 0);
    /// let job = gpu.job(Bump { x: (&mut x).into() }).numbered_from(100);
    /// job.on_progress(|progress| {
    ///     done = progress.done;
    ///     std::ops::ControlFlow::Continue(())
    /// })
    /// .run()?;
    /// assert_eq!((x, done), ([110, 111, 112], 3));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn job<A: KernelArguments>(&self, arguments: A) -> Job<'_, A> {
        Job::new(std::slice::from_ref(self), arguments)
    }

    /// The chunks, memory and traffic that [`run`](Self::run) would have. Nothing runs.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// let gpu = gigabind::Gpu::builder().max_chunk_bytes(4096).build()?;
    /// let plan = gpu.plan(&Bump { x: (&mut vec![0; 4096]).into() })?;
    /// assert_eq!((plan.chunks(), plan.bytes_uploaded()), (4, 16_384));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn plan(&self, arguments: &impl KernelArguments) -> Result<JobPlan> {
        run::preview(&self.device, arguments.__to_inspect()?, Extent::default())
    }

    /// Compiles a kernel with the overrides that `arguments` set, and reports its workgroups.
    pub fn inspect(&self, arguments: &impl KernelArguments) -> Result<KernelInfo> {
        run::inspect(&self.device, arguments.__to_inspect()?)
    }

    /// A bind group that fits [`GpuBindings::layout_entries`], for a pipeline of the caller's own.
    ///
    /// It holds a copy of whatever is read from the host. What is written must be on the device,
    /// and start where a binding can; [`with_bind_group`](Self::with_bind_group) takes anything.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// #[derive(gigabind::GpuBindings)]
    /// struct Scene<'a> {
    ///     points: &'a [[f32; 4]],
    ///     time: f32,
    /// }
    ///
    /// // `Scene::WGSL` declares these for a shader, and `Scene::layout_entries()` for its pipeline.
    /// let group: gigabind::wgpu::BindGroup = gpu.bind_group(Scene { points: &[[0.0; 4]], time: 1.0 })?;
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn bind_group(&self, mut arguments: impl KernelArguments) -> Result<wgpu::BindGroup> {
        block_on(run::bind(&self.device, arguments.__to_run()?, Hold::Lasting, Clone::clone))
    }

    /// Lends `work` such a bind group, and then brings what it submitted back to the fields.
    pub fn with_bind_group<T>(
        &self,
        mut arguments: impl KernelArguments,
        work: impl FnOnce(&wgpu::BindGroup) -> T,
    ) -> Result<T> {
        self.device.check_can_wait(Mode::Blocking, "with_bind_group")?;
        block_on(run::bind(&self.device, arguments.__to_run()?, Hold::Scoped, work))
    }

    /// Records a kernel whose arrays are all on the device into the caller's `encoder`.
    ///
    /// It runs when the caller submits that, after all work queued before this call. It is cut by
    /// the device's limits, but not by time.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut x = gpu.zeros(3)?;
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// gpu.record(&mut encoder, Bump { x: (&mut x).into() })?;
    /// gpu.device().queue().submit([encoder.finish()]);
    /// assert_eq!(x.to_vec()?, [0, 1, 2]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        arguments: impl KernelArguments,
    ) -> Result<()> {
        self.job(arguments).record(encoder)
    }

    /// Compiles a kernel in the background, so that its first run need not. Dropping the task lets
    /// it carry on. A kernel whose fields set overrides needs their values, and so
    /// [`inspect`](Self::inspect); for one of those this does nothing.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let compiling = gpu.prepare::<Bump>();
    /// let mut x = vec![0; 1000];
    /// compiling.join()?;
    /// gpu.run(Bump { x: (&mut x).into() })?;
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn prepare<A: GpuBindings>(&self) -> Task<Result<()>> {
        let (device, kernel) = (Arc::clone(&self.device), A::__kernel());
        platform::detach(async move {
            let kernel = kernel.get()?;
            let mut passages =
                (0..kernel.program.signature().fields.len()).map(|it| kernel.program.passage(it));
            if passages.any(|passage| matches!(passage, Passage::Override { .. })) {
                return Ok(());
            }
            run::prepare(&device, kernel, Vec::new()).await.map(drop)
        })
    }

    /// The fast async path: runs `work` on a background thread that owns `data`, and gives both the
    /// data and the outcome back, so that an error loses nothing.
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

    /// Submits the queued work, without waiting for it. Small launches wait in a batch until then,
    /// or until a call needs their results.
    pub fn flush(&self) -> Result<()> {
        self.device.flush()
    }

    /// Waits for all queued work, and reports if any of it failed.
    pub fn wait(&self) -> Result<()> {
        block_on(self.wait_async())
    }

    /// [`wait`](Self::wait), without blocking.
    pub async fn wait_async(&self) -> Result<()> {
        self.device.check_can_wait(Mode::current(), "wait")?;
        let patience = self.device.patience(Mode::current());
        let checked = self.device.check_queued(Asker::Wait, patience).await;
        self.device.finish(patience).await.and(checked)
    }

    /// The bytes that count towards [`GpuBuilder::memory_budget`] now, idle buffers included.
    pub fn memory_in_use(&self) -> u64 {
        self.device.memory.held()
    }

    /// What the budget leaves beside device arrays and textures, if there is a budget.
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
