//! Several kernels in one pass over their data.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use super::bindings::KernelArguments;
use super::gpu::Gpu;
use super::slice::{Slice, SliceMut};
use crate::base::{GpuType, Progress, Report, Result, block_on, element_bytes};
use crate::exec::{Bytes, ChainRun, Chained, Data, Extent, ProgressCallback};

/// Collects the arrays and the kernels of a chain, inside the closure given to [`Gpu::chain`].
/// Nothing runs until that closure returns.
pub struct Chain<'env> {
    gpu: &'env Gpu,
    run: RefCell<ChainRun<'env>>,
    stages: RefCell<Vec<Stage<'env>>>,
    on_progress: RefCell<Option<ProgressCallback<'env>>>,
}

struct Stage<'env> {
    arguments: Box<dyn KernelArguments + Send + 'env>,
    extent: Extent,
    items: u64,
}

/// An array that several kernels of one chain use. `.into()` makes it a [`Slice`] or a [`SliceMut`].
#[derive(Clone, Copy, Debug)]
pub struct ChainArray<T> {
    bytes: Chained,
    element: PhantomData<T>,
}

impl Gpu {
    /// Runs the kernels that `build` adds, with the result of running them one after another.
    ///
    /// Each chunk is uploaded once, passes through every kernel, and is downloaded once.
    /// Neighbouring element-wise kernels are fused into one shader. A kernel that needs all of an
    /// earlier kernel's result starts a new pass over the data.
    ///
    /// If `build` fails, nothing runs. If a kernel fails, what the chain writes is unspecified.
    ///
    /// ```
    /// use gigabind::{Gpu, GpuBindings, Slice, SliceMut};
    ///
    /// #[derive(GpuBindings)]
    /// #[gpu(wgsl = "fn kernel() { y = x * x; }")]
    /// struct Square<'a> {
    ///     x: Slice<'a, i32>,
    ///     #[gpu(out)]
    ///     y: SliceMut<'a, i32>,
    /// }
    ///
    /// #[derive(GpuBindings)]
    /// #[gpu(wgsl = "fn kernel() { y = u - u_at(-1); }")]
    /// struct Difference<'a> {
    ///     #[gpu(halo = 1, edge = zero)]
    ///     u: Slice<'a, i32>,
    ///     #[gpu(out)]
    ///     y: SliceMut<'a, i32>,
    /// }
    ///
    /// let (numbers, mut steps) = ([1, 2, 3, 4], [0; 4]);
    /// Gpu::new()?.chain(|chain| {
    ///     let (x, y) = (chain.input(&numbers), chain.output(&mut steps));
    ///     let squares = chain.temporary::<i32>(x.len());
    ///     chain.run(Square { x: x.into(), y: squares.into() })?;
    ///     chain.run(Difference { u: squares.into(), y: y.into() })
    /// })?;
    /// assert_eq!(steps, [1, 3, 5, 7]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn chain<'env>(
        &'env self,
        build: impl FnOnce(&Chain<'env>) -> Result<()>,
    ) -> Result<Report> {
        block_on(self.chain_async(build))
    }

    /// [`chain`](Self::chain), without blocking. See [`Job::run_async`](crate::Job::run_async).
    pub async fn chain_async<'env>(
        &'env self,
        build: impl FnOnce(&Chain<'env>) -> Result<()>,
    ) -> Result<Report> {
        let (run, mut stages, on_progress) = {
            let chain = Chain::new(self);
            build(&chain)?;
            (chain.run.into_inner(), chain.stages.into_inner(), chain.on_progress.into_inner())
        };
        let mut calls = Vec::new();
        for Stage { arguments, extent, items } in &mut stages {
            calls.push((arguments.__to_run()?, extent.clone(), *items));
        }
        run.start(&self.device, calls, on_progress.map(|it| it as ProgressCallback)).await
    }
}

impl<'env> Chain<'env> {
    fn new(gpu: &'env Gpu) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let run = RefCell::new(ChainRun::new(NEXT_ID.fetch_add(1, Ordering::Relaxed)));
        Self { gpu, run, stages: RefCell::default(), on_progress: RefCell::default() }
    }

    /// An array that the kernels only read.
    pub fn input<T: GpuType>(&self, array: impl Into<Slice<'env, T>>) -> ChainArray<T> {
        self.add(Data::Read(array.into().bytes))
    }

    /// An array that the kernels read and write.
    pub fn update<T: GpuType>(&self, array: impl Into<SliceMut<'env, T>>) -> ChainArray<T> {
        self.add(Data::Write(array.into().bytes))
    }

    /// An array that the kernels write, and may then read. It is not uploaded if the first kernel
    /// that uses it takes it as an `out` field.
    pub fn output<T: GpuType>(&self, array: impl Into<SliceMut<'env, T>>) -> ChainArray<T> {
        self.update(array)
    }

    /// An array of `len` zeros that only the chain's kernels see. If a single pass uses it, memory
    /// is allocated only for the chunks in flight.
    pub fn temporary<T: GpuType>(&self, len: usize) -> ChainArray<T> {
        self.add(Data::Temporary((len as u64).saturating_mul(element_bytes::<T>())))
    }

    /// Adds an item kernel. If [`Gpu::run`] would refuse the arguments, this returns the same
    /// error.
    pub fn run(&self, arguments: impl KernelArguments + Send + 'env) -> Result<()> {
        self.add_stage(Box::new(arguments), Extent::default())
    }

    /// Adds an item kernel that runs only `items`. See [`Gpu::run_range`].
    pub fn run_range(
        &self,
        arguments: impl KernelArguments + Send + 'env,
        items: Range<u64>,
    ) -> Result<()> {
        self.add_stage(Box::new(arguments), Extent { range: Some(items), ..Extent::default() })
    }

    /// Adds a workgroup kernel, which is a pass of its own. See [`Gpu::dispatch`].
    pub fn dispatch(
        &self,
        arguments: impl KernelArguments + Send + 'env,
        workgroups: [u32; 3],
    ) -> Result<()> {
        self.add_stage(Box::new(arguments), Extent { grid: Some(workgroups), ..Extent::default() })
    }

    /// Calls `callback` after each chunk, as [`Job::on_progress`](crate::Job::on_progress) does. It counts the
    /// items of all the kernels together.
    pub fn on_progress(&self, callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'env) {
        self.on_progress.replace(Some(Box::new(callback)));
    }

    fn add<T: GpuType>(&self, data: Data<'env>) -> ChainArray<T> {
        let bytes = self.run.borrow_mut().add_array(data, element_bytes::<T>());
        ChainArray { bytes, element: PhantomData }
    }

    fn add_stage(
        &self,
        arguments: Box<dyn KernelArguments + Send + 'env>,
        extent: Extent,
    ) -> Result<()> {
        let items = self.run.borrow_mut().check_step(
            &self.gpu.device,
            arguments.__to_inspect()?,
            &extent,
        )?;
        self.stages.borrow_mut().push(Stage { arguments, extent, items });
        Ok(())
    }
}

impl<T: GpuType> ChainArray<T> {
    /// How many elements it has.
    pub fn len(&self) -> usize {
        Slice::from(*self).len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: GpuType> From<ChainArray<T>> for Slice<'_, T> {
    fn from(array: ChainArray<T>) -> Self {
        Self::new(Bytes::Chained(array.bytes))
    }
}

impl<T: GpuType> From<ChainArray<T>> for SliceMut<'_, T> {
    fn from(array: ChainArray<T>) -> Self {
        Self::new(Bytes::Chained(array.bytes))
    }
}

impl std::fmt::Debug for Chain<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Chain").field("gpu", self.gpu).finish_non_exhaustive()
    }
}
