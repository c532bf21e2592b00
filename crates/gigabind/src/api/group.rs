//! Several devices for one job.

use std::ops::Range;

use super::bindings::KernelArguments;
use super::gpu::Gpu;
use super::job::Job;
use crate::base::{Error, Report, Result};

/// Several devices that share each job. Each chunk goes to whichever device is free.
///
/// The results are the same as on one device. A job that has data on a device runs on that device
/// alone. A job that writes a `whole`, `atomic` or plain array runs on the first device alone.
///
/// ```
/// # #[derive(gigabind::GpuBindings)]
/// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
/// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
/// let open = |index: usize| gigabind::Gpu::builder().device(index).build();
/// let group = gigabind::GpuGroup::new([open(0)?, open(0)?])?;
/// let mut x = [10; 3];
/// group.run_range(Bump { x: (&mut x).into() }, 1..3)?;
/// assert_eq!(x, [10, 11, 12]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuGroup(Vec<Gpu>);

impl GpuGroup {
    /// A group of `gpus`, of which there must be at least one.
    pub fn new(gpus: impl IntoIterator<Item = Gpu>) -> Result<Self> {
        match Vec::from_iter(gpus) {
            none if none.is_empty() => {
                Err(Error::NoDevice { reason: "a group needs at least one device".to_owned() })
            }
            gpus => Ok(Self(gpus)),
        }
    }

    /// Its devices.
    pub fn gpus(&self) -> &[Gpu] {
        &self.0
    }

    /// Runs an item kernel on all its items.
    pub fn run(&self, arguments: impl KernelArguments) -> Result<Report> {
        self.job(arguments).run()
    }

    /// Runs only `items`. See [`Gpu::run_range`].
    pub fn run_range(&self, arguments: impl KernelArguments, items: Range<u64>) -> Result<Report> {
        self.job(arguments).range(items).run()
    }

    /// Runs a workgroup kernel over a grid.
    pub fn dispatch(
        &self,
        arguments: impl KernelArguments,
        workgroups: [u32; 3],
    ) -> Result<Report> {
        self.job(arguments).grid(workgroups).run()
    }

    /// Creates a job, on which to set options before running it. See [`Gpu::job`].
    pub fn job<A: KernelArguments>(&self, arguments: A) -> Job<'_, A> {
        Job::new(&self.0, arguments)
    }
}
