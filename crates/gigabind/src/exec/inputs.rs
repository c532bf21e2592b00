//! The data behind a job's buffers: what any thread may look at, and the host memory that the job writes.

use std::sync::Arc;

use super::argument::Growable;
use super::bytes::Located;
use crate::backend::{Dependencies, Device, FaultQuery, Image, Region, UncheckedLaunches};
use crate::base::{FileBlock, FileRange, Mode, Result, TextureSampler};
use crate::plan::Job;

#[derive(Default)]
pub(super) struct Input<'a> {
    /// A parameter, or a read-only array on the host.
    pub bytes: &'a [u8],
    /// The device's view of the array, if it has one.
    pub region: Option<Region>,
    /// The length of a list, whose elements are the `region`.
    pub count: Option<Region>,
    pub file: Option<FileRange<'a>>,
    /// What other ranks have sent of a halo: before the array, and after it.
    pub edges: Option<Box<[Located<&'a [u8]>; 2]>>,
    pub image: Option<&'a Image>,
    pub sampler: Option<TextureSampler>,
    /// Present if the array is one block of a file.
    pub block: Option<FileBlock>,
    /// The extents of an array that knows them, fastest first.
    pub shape: Vec<u64>,
}

pub(super) enum Output<'a> {
    /// Empty if nothing is written on the host.
    Bytes(&'a mut [u8]),
    Vector(&'a mut dyn Growable),
}

impl Input<'_> {
    fn dependencies(&self) -> impl Iterator<Item = &Dependencies> {
        let regions = self.region.iter().chain(&self.count).map(Region::dependencies);
        regions.chain(self.image.map(|it| &it.dependencies))
    }
}

/// Gives the faults of queued work that the job would bring to the host, if `checks`. Whatever the job
/// writes on the device inherits those that are not known yet.
pub(super) async fn inherit_faults(
    device: &Device,
    (job, inputs): (&Job<'_>, &[Input<'_>]),
    indirect: Option<&Region>,
    checks: bool,
    mode: Mode,
) -> Result<()> {
    let mut launches = Vec::new();
    let sources =
        inputs.iter().flat_map(Input::dependencies).chain(indirect.map(Region::dependencies));
    sources.for_each(|it| launches.append(&mut it.get()));
    if checks && job.reads_back() {
        let query = FaultQuery::Read(&launches);
        Box::pin(device.faults.check(&device.queue, query, device.deadline(mode))).await?;
    }
    add_dependencies(job, inputs, &launches);
    Ok(())
}

/// Makes what the job writes on the device depend on `launches`.
pub(super) fn add_dependencies(job: &Job, inputs: &[Input], launches: &[Arc<UncheckedLaunches>]) {
    let written = job.buffers.iter().zip(inputs).filter(|(buffer, _)| buffer.is_written());
    written.flat_map(|(_, input)| input.dependencies()).for_each(|it| it.add(launches));
}
