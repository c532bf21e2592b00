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
    Call, Extent, Options, hash_job, is_separable, participants, preview_job, run_across,
    run_blocking, start_job, with_grid,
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

    /// Runs only these items. Each keeps the index that it has in the whole job.
    ///
    /// If no field is split into chunks along with the items, the range sets the number of items.
    ///
    /// For a workgroup kernel, the range counts workgroups, with x varying fastest. If a field has
    /// `rows`, it counts rows.
    pub fn range(mut self, items: Range<u64>) -> Self {
        self.options.extent.range = Some(items);
        self
    }

    /// Declares the arrays to be one part of a larger job, and adds `first` to what `index()` and
    /// `index64()` give. Ranges and `resume_at` still count from the start of the arrays.
    ///
    /// The job is refused if running it in parts could change its result: if it has a halo,
    /// `coord()`, or `out` on a reduction or a table, or is a workgroup kernel. For a block of a
    /// file, `first` may be the index of the block's first element, even if each item is a row of
    /// several elements.
    pub fn numbered_from(mut self, first: u64) -> Self {
        self.options.extent.first_index = Some(first);
        self
    }

    /// Treats a block of a file as a complete array, so that the job's result describes that block
    /// alone.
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

    /// Gives a workgroup kernel a grid that is read from memory. See [`Gpu::dispatch_indirect`].
    pub fn indirect_grid(mut self, workgroups: impl Into<Slice<'a, [u32; 3]>>) -> Self {
        (self.options.extent.grid, self.options.grid) = (None, Some(workgroups.into().bytes));
        self
    }

    /// Calls `callback` after each chunk, in order.
    ///
    /// If the callback returns `Break`, the chunks in flight finish and no more start. The job then
    /// returns [`Error::Cancelled`](crate::Error::Cancelled), unless those chunks were its last.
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

    /// How the job would be cut into chunks on the first device. Nothing runs, but an indirect grid is
    /// read, which waits for the device if it lies there.
    pub fn plan(&self) -> Result<JobPlan> {
        let (call, extent) = self.inspect()?;
        preview_job(&self.gpus[0].device, call, &extent)
    }

    fn inspect(&self) -> Result<(Call<'_>, Extent)> {
        let (call, Options { extent, grid, .. }) = (self.arguments.__to_inspect()?, &self.options);
        let extent = with_grid(participants(&devices(self.gpus), &call)[0], &call, extent, *grid)?;
        Ok((call, extent))
    }

    /// Runs the job.
    pub fn run(mut self) -> Result<Report> {
        run_blocking(&devices(self.gpus), self.arguments.__to_run()?, self.options)
    }

    /// Runs the job on the first device without blocking, on any executor.
    ///
    /// The arguments are accessed only while the future is being polled. So dropping or leaking the
    /// future is safe, and leaves the job partly done. The cost is that each poll copies a chunk on
    /// the executor's thread, and that pinned memory goes through staging buffers. [`Gpu::spawn`]
    /// has neither cost.
    pub async fn run_async(mut self) -> Result<Report> {
        start_job(&self.gpus[0].device, self.arguments.__to_run()?, self.options).await
    }

    /// Runs this rank's part of a distributed job. Every rank (process) of `network` must make this
    /// call at the same point.
    ///
    /// Each split field (one that is cut into chunks along with the items) holds this rank's part
    /// of an array. The parts may have any lengths, and follow each other in rank order. With no
    /// split field, the items are divided evenly. Parameters, tables, the shape, a range and a grid
    /// describe the whole job, and must be the same on every rank.
    ///
    /// The result is the same as in one process. Indices are global, and halos read from other
    /// ranks. Reductions and atomics start from rank 0's values. Every rank gets their final
    /// values, and all appended values. A kernel that writes a `whole` table, a plain array or a
    /// texture is refused.
    ///
    /// If one rank fails, the others return [`Error::Rank`](crate::Error::Rank), and what the job
    /// writes is unspecified. The report and the progress callback cover only this rank.
    pub fn run_across(mut self, network: &dyn Network) -> Result<Report> {
        run_across(&devices(self.gpus), network, self.arguments.__to_run(), self.options)
    }

    /// Whether the job can be cut into independent parts, each run with
    /// [`numbered_from`](Self::numbered_from). Skipping one such part does not affect the others.
    ///
    /// That holds for an item kernel that has no halo, shape or ragged rows, and writes only its
    /// items' own elements or rows.
    pub fn is_separable(&self) -> bool {
        self.arguments.__to_inspect().is_ok_and(|call| is_separable(&call))
    }

    /// Hashes everything that the job's result depends on into `state`: its kernel, its range or
    /// grid, and its data.
    ///
    /// The data that the job reads must be in host memory. Another release of gigabind may give a
    /// different hash for the same job.
    pub fn fingerprint(&self, state: &mut dyn Hasher) -> Result<()> {
        let (call, extent) = self.inspect()?;
        hash_job(call, &extent, state)
    }

    /// Records the job into `encoder`, which must belong to the first device. See [`Gpu::record`].
    pub fn record(self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.record_into(Box::new(encoder))
    }

    /// Records the job into `pass`, which must belong to the first device. See
    /// [`Gpu::record_in_pass`].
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
