//! The methods of [`Gpu`] that run, inspect and bind kernels.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::BindingMode;

use super::bindings::{GpuBindings, KernelArguments};
use super::gpu::Gpu;
use super::job::Job;
use super::slice::Slice;
use crate::base::{JobPlan, KernelInfo, Mode, Report, Result, Task, block_on, detach};
use crate::exec::{
    Extent, GroupLifetime, compile_default, inspect_kernel, preview_job, with_bind_group,
};
use crate::plan::Stage;

impl Gpu {
    /// Runs an item kernel on all its items.
    ///
    /// If every array is on the device, this may return once the work is queued. Otherwise it waits
    /// until the job has finished.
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

    /// Runs only `items`. Each keeps the index that it has in the whole job.
    ///
    /// If no field is split into chunks along with the items, the range sets the number of items.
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

    /// Runs a workgroup kernel over a grid of `workgroups`, which may exceed the device's limit on
    /// any axis.
    ///
    /// Like [`run`](Self::run), this may return once the work is queued. [`KernelInfo::grid_for`]
    /// computes the grid for a number of invocations.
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

    /// Like [`dispatch`](Self::dispatch), but reads the grid from the one element of `workgroups`.
    ///
    /// An earlier kernel may have computed the grid. If it and all arrays are on the device, and no
    /// field has `rows` or `append`, the host never reads the grid.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// #[derive(gigabind::GpuBindings)]
    /// #[gpu(wgsl = "
    /// @compute @workgroup_size(1)
    /// fn main(@builtin(workgroup_id) id: vec3u) { marks[id.x] = 1; }")]
    /// struct Mark<'a> {
    ///     marks: gigabind::SliceMut<'a, u32>,
    /// }
    ///
    /// let (mut marks, grid) = (gpu.zeros(3)?, gpu.upload(&[[2, 1, 1]])?);
    /// gpu.dispatch_indirect(Mark { marks: (&mut marks).into() }, &grid)?;
    /// assert_eq!(marks.to_vec()?, [1, 1, 0]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn dispatch_indirect<'a>(
        &'a self,
        arguments: impl KernelArguments,
        workgroups: impl Into<Slice<'a, [u32; 3]>>,
    ) -> Result<Report> {
        self.job(arguments).indirect_grid(workgroups).run()
    }

    /// Creates a job, on which to set options before running it: a range, a grid, a progress
    /// callback or timing.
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

    /// How many chunks, and how much memory and transfer, [`run`](Self::run) would need. Nothing
    /// runs.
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
        preview_job(&self.device, arguments.__to_inspect()?, &Extent::default())
    }

    /// Compiles a kernel as it would run on `arguments`, and reports its workgroups and each field's strategy.
    pub fn inspect(&self, arguments: &impl KernelArguments) -> Result<KernelInfo> {
        inspect_kernel(&self.device, arguments.__to_inspect()?)
    }

    /// A bind group that fits [`GpuBindings::layout_entries`], for a pipeline of the caller's own.
    ///
    /// Fields in host memory are copied into the bind group. A field that the shader writes must be
    /// on the device, and start at an offset that is aligned for a binding.
    /// [`with_bind_group`](Self::with_bind_group) has neither restriction.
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
        let call = arguments.__to_run()?;
        block_on(with_bind_group(&self.device, call, GroupLifetime::Lasting, Clone::clone))
    }

    /// Calls `work` with a bind group like that of [`bind_group`](Self::bind_group), and then
    /// copies what the shader wrote back to the fields. `work` must submit its commands.
    pub fn with_bind_group<T>(
        &self,
        mut arguments: impl KernelArguments,
        work: impl FnOnce(&wgpu::BindGroup) -> T,
    ) -> Result<T> {
        self.device.driver.check_can_wait(Mode::Blocking, "with_bind_group")?;
        block_on(with_bind_group(&self.device, arguments.__to_run()?, GroupLifetime::Scoped, work))
    }

    /// Records a kernel whose arrays are all on the device into the caller's `encoder`.
    ///
    /// The kernel runs when the caller submits the encoder, after all work queued before this call.
    /// It is cut into dispatches that fit the device's limits, but their duration is not limited.
    ///
    /// Each call opens a compute pass. On Metal, at most 1,750 such passes can wait to be
    /// submitted, or fewer if the jobs also clear or copy arrays. A further call returns
    /// `Error::Limit`. [`record_in_pass`](Self::record_in_pass) has no such limit.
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

    /// [`record`](Self::record), into a compute pass of the caller's. It changes the pass's pipeline and bind groups.
    ///
    /// A pass cannot clear or copy a buffer. A job that needs that, such as one with an `out` table, is refused
    /// with [`Mismatch::NeedsEncoder`](crate::Mismatch::NeedsEncoder), and nothing is recorded.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut x = gpu.zeros(3)?;
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// let mut pass = encoder.begin_compute_pass(&Default::default());
    /// for _ in 0..10 {
    ///     gpu.record_in_pass(&mut pass, Bump { x: (&mut x).into() })?;
    /// }
    /// drop(pass);
    /// gpu.device().queue().submit([encoder.finish()]);
    /// assert_eq!(x.to_vec()?, [0, 10, 20]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn record_in_pass(
        &self,
        pass: &mut wgpu::ComputePass,
        arguments: impl KernelArguments,
    ) -> Result<()> {
        self.job(arguments).record_in_pass(pass)
    }

    /// Compiles a kernel in the background, so that its first run does not wait for the compiler.
    ///
    /// Compilation continues if the task is dropped. This does nothing for a kernel whose fields
    /// set WGSL overrides, as compiling it needs their values. Use [`inspect`](Self::inspect) for
    /// such a kernel.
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
        detach(async move {
            let kernel = kernel.get()?;
            let fields = 0..kernel.program.signature().fields.len();
            let stage = Stage::new(kernel, 0);
            let mut modes = fields.map(|it| kernel.program.binding_mode(it));
            if modes.any(|it| matches!(it, BindingMode::Override { .. })) {
                return Ok(());
            }
            compile_default(&device, &stage, Mode::current()).await.map(drop)
        })
    }
}
