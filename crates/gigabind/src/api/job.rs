//! A job with options.

use std::hash::Hasher;
use std::ops::{ControlFlow, Range};

use smallvec::SmallVec;

use super::bindings::KernelArguments;
use super::gpu::Gpu;
use super::slice::Slice;
use crate::backend::{Device, Recorder};
use crate::base::{JobPlan, Network, Progress, Report, Result};
use crate::exec::{
    Options, hash_job, is_separable, preview_job, run_across, run_blocking, start_job,
};

/// A kernel's arguments, and how to run them. It comes from [`Gpu::job`] or [`GpuGroup::job`](crate::GpuGroup::job).
#[must_use = "a job does nothing until it is run"]
pub struct Job<'a, A> {
    /// At least one.
    gpus: &'a [Gpu],
    arguments: A,
    options: Options<'a>,
}

impl<'a, A: KernelArguments> Job<'a, A> {
    pub(crate) fn new(gpus: &'a [Gpu], arguments: A) -> Self {
        Self { gpus, arguments, options: Options::default() }
    }

    /// Runs only these items, under their positions in the whole job. It also gives a job with no
    /// split field its length.
    ///
    /// The items of a workgroup kernel are its workgroups, x fastest; or its rows, if it has any.
    pub fn range(mut self, items: Range<u64>) -> Self {
        self.options.extent.range = Some(items);
        self
    }

    /// Declares the arrays to be one part of a larger job, and adds `first` to what `index()` and
    /// `index64()` give. Ranges and `resume_at` still count from the start of the arrays.
    ///
    /// What could not give the larger job's result is refused: a halo, `coord()`, `out` on a reduction
    /// or a table, and a workgroup kernel. For a file's block `first` may be the number of its first element,
    /// even if an item is a row of several.
    pub fn numbered_from(mut self, first: u64) -> Self {
        self.options.extent.first_index = Some(first);
        self
    }

    /// Takes a file's block as an array of its own, for a job whose result is meant to be the block's.
    ///
    /// Without this, an item kernel on a block counts as one part of a job on the file's whole array,
    /// as with [`numbered_from`](Self::numbered_from).
    pub fn per_block(mut self) -> Self {
        self.options.extent.is_per_block = true;
        self
    }

    /// Gives a workgroup kernel its grid. See [`Gpu::dispatch`].
    pub fn grid(mut self, workgroups: [u32; 3]) -> Self {
        (self.options.extent.grid, self.options.grid) = (Some(workgroups), None);
        self
    }

    /// Gives it a grid that lies in memory. See [`Gpu::dispatch_indirect`].
    pub fn indirect_grid(mut self, workgroups: impl Into<Slice<'a, [u32; 3]>>) -> Self {
        (self.options.extent.grid, self.options.grid) = (None, Some(workgroups.into().bytes));
        self
    }

    /// Calls `callback` after each chunk, in order.
    ///
    /// If it breaks, the few chunks in flight finish and no more start. The job then returns
    /// [`Error::Cancelled`](crate::Error::Cancelled), unless those chunks were its last.
    pub fn on_progress(
        mut self,
        callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        self.options.on_progress = Some(Box::new(callback));
        self
    }

    /// Measures [`Report::kernel_time`], which needs the device's `TIMESTAMP_QUERY` feature and
    /// makes the call wait.
    pub fn timed(mut self) -> Self {
        self.options.is_timed = true;
        self
    }

    /// How the job would be cut on the first device. Nothing runs.
    pub fn plan(&self) -> Result<JobPlan> {
        preview_job(&self.gpus[0].device, self.arguments.__to_inspect()?, &self.options.extent)
    }

    /// Runs the job.
    pub fn run(mut self) -> Result<Report> {
        run_blocking(&devices(self.gpus), self.arguments.__to_run()?, self.options)
    }

    /// Runs the job on the first device without blocking, on any executor.
    ///
    /// The arguments are touched only while the future is being polled, so dropping or forgetting
    /// it is safe, and leaves the job partly done. That also means that each poll copies a chunk,
    /// and that pinned memory is staged; [`Gpu::spawn`] has neither cost.
    pub async fn run_async(mut self) -> Result<Report> {
        start_job(&self.gpus[0].device, self.arguments.__to_run()?, self.options).await
    }

    /// Runs this rank's part of a job that every rank of `network` starts at the same point.
    ///
    /// Each split field is this rank's part of an array, of any length, and the parts follow each
    /// other in rank order. With no split field, the items are shared evenly. All else describes the whole
    /// job and is the same on every rank: parameters, tables, the shape, a range and a grid.
    ///
    /// The result is that of one process. Positions are global, and halos reach other ranks. Reductions and
    /// atomics build on what rank 0 holds, and every rank gets all of them and of the appends. A kernel
    /// that writes a `whole` table, a plain array or a texture is refused.
    ///
    /// If any rank fails, all do, the others with [`Error::Rank`](crate::Error::Rank). What the job writes is then unspecified.
    /// The report and progress tell of this rank alone.
    pub fn run_across(mut self, network: &dyn Network) -> Result<Report> {
        run_across(&devices(self.gpus), network, self.arguments.__to_run(), self.options)
    }

    /// Whether the job can be run on one part of its arrays after another, each
    /// [`numbered_from`](Self::numbered_from) its first item, and any of those be left out.
    ///
    /// That takes an item kernel with no halo and no shape, which writes only split fields.
    pub fn is_separable(&self) -> bool {
        self.arguments.__to_inspect().is_ok_and(|call| is_separable(&call))
    }

    /// Gives `state` all that the job's effect depends on: its kernel, its extent and its data, which must
    /// be on the host. Another release may give other bytes for the same job.
    pub fn fingerprint(&self, state: &mut dyn Hasher) -> Result<()> {
        hash_job(self.arguments.__to_inspect()?, &self.options.extent, state)
    }

    /// Records the job into `encoder`, which must be of the first device. See [`Gpu::record`].
    pub fn record(self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.record_into(Box::new(encoder))
    }

    /// Records the job into `pass`, which must be of the first device. See [`Gpu::record_in_pass`].
    pub fn record_in_pass(self, pass: &mut wgpu::ComputePass) -> Result<()> {
        self.record_into(Box::new(pass))
    }

    fn record_into(mut self, recorder: Box<dyn Recorder + '_>) -> Result<()> {
        let Options { extent, grid, .. } = self.options;
        let options = Options { extent, grid, recorder: Some(recorder), ..Options::default() };
        run_blocking(&[&self.gpus[0].device], self.arguments.__to_run()?, options).map(drop)
    }
}

fn devices(gpus: &[Gpu]) -> SmallVec<[&Device; 1]> {
    gpus.iter().map(|gpu| &*gpu.device).collect()
}

impl<A> std::fmt::Debug for Job<'_, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { gpus, options: Options { extent, .. }, .. } = self;
        f.debug_struct("Job").field("gpus", gpus).field("extent", extent).finish_non_exhaustive()
    }
}
