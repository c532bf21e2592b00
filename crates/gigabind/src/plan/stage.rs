//! One kernel of a job.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::Program;
use smallvec::SmallVec;

use crate::kernel::Kernel;

/// A kernel that runs on each chunk, after the stages before it. A workgroup kernel is the only stage of its job.
#[derive(Clone, Debug)]
pub(crate) struct Stage<'a> {
    pub kernel: &'a Arc<Kernel>,
    /// The buffers of its fields, in order.
    pub buffers: Range<usize>,
    /// As in a variant.
    pub overrides: Vec<u64>,
    /// The extent along each axis, in items or in workgroups. It is empty if the stage has no shape.
    pub shape: Vec<u64>,
    /// How many of its items make one item of the job, and how many it has at most.
    pub scale: u64,
    pub most_items: u64,
    /// For how many of the job's items on each side of a chunk it runs too, as later stages have halos.
    pub margin: u64,
}

/// A value for each stage. Most jobs have one, which then takes no allocation.
pub(crate) type PerStage<T> = SmallVec<[T; 1]>;

impl<'a> Stage<'a> {
    /// Its fields have the buffers from `first` on.
    pub(crate) fn new(kernel: &'a Arc<Kernel>, first: usize) -> Self {
        let buffers = first..first + kernel.program.signature().fields.len();
        let (overrides, shape) = Default::default();
        Self { kernel, buffers, overrides, shape, scale: 1, most_items: u64::MAX, margin: 0 }
    }

    pub(crate) fn program(&self) -> &'a Program {
        &self.kernel.program
    }

    pub(crate) fn buffer(&self, field: usize) -> usize {
        self.buffers.start + field
    }

    /// Its own items among those of the job.
    pub(crate) fn items(&self, of_job: &Range<u64>) -> Range<u64> {
        let [start, end] =
            [of_job.start, of_job.end].map(|it| it.saturating_mul(self.scale).min(self.most_items));
        start..end
    }

    /// The same with its margins.
    pub(crate) fn widened_items(&self, of_job: &Range<u64>) -> Range<u64> {
        self.items(&(of_job.start.saturating_sub(self.margin)..of_job.end + self.margin))
    }

    /// The coordinate of its `item` along `axis`, if it has a shape.
    pub(crate) fn coordinate(&self, item: u64, axis: usize) -> u64 {
        item / self.shape[..axis].iter().product::<u64>().max(1) % self.shape[axis].max(1)
    }
}
