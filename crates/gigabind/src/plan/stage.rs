//! One kernel of a job.

use std::sync::Arc;

use gigabind_codegen::Program;
use smallvec::SmallVec;

use crate::kernel::Kernel;

/// A kernel that runs on each chunk, after the stages before it.
///
/// Stages share only split buffers, each used in the same role by all of them. A workgroup kernel, or
/// one whose results can overflow, is the only stage of its job.
#[derive(Clone, Debug)]
pub(crate) struct Stage<'a> {
    pub kernel: &'a Arc<Kernel>,
    /// For each field, its buffer. Buffers are numbered in the order of their first use.
    pub buffers: SmallVec<[usize; 8]>,
    /// As in a variant.
    pub overrides: Vec<u64>,
}

/// A value for each stage. Most jobs have one, which then takes no allocation.
pub(crate) type PerStage<T> = SmallVec<[T; 1]>;

impl<'a> Stage<'a> {
    pub(crate) fn new(kernel: &'a Arc<Kernel>, buffers: impl IntoIterator<Item = usize>) -> Self {
        Self { kernel, buffers: buffers.into_iter().collect(), overrides: Vec::new() }
    }

    pub(crate) fn program(&self) -> &'a Program {
        &self.kernel.program
    }
}
