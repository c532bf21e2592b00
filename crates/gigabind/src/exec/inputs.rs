//! The data behind a job's buffers: what any thread may look at, and the host memory that the job writes.

use std::sync::Arc;

use super::argument::Growable;
use crate::backend::{Dependencies, Device, FaultQuery, Image, Region, UncheckedLaunches};
use crate::base::{FileBlock, Mode, Result, TextureSampler};
use crate::plan::Job;

#[derive(Default)]
pub(super) struct Input<'a> {
    /// A parameter, or a read-only array on the host.
    pub bytes: &'a [u8],
    /// The device's view of the array, if it has one.
    pub region: Option<Region>,
    pub image: Option<&'a Image>,
    pub sampler: Option<TextureSampler>,
    /// Present if the array is one block of a file.
    pub block: Option<FileBlock>,
}

pub(super) enum Output<'a> {
    /// Empty if nothing is written on the host.
    Bytes(&'a mut [u8]),
    Vector(&'a mut dyn Growable),
}

impl Input<'_> {
    fn dependencies(&self) -> Option<&Dependencies> {
        self.image.map(|it| &it.dependencies).or(self.region.as_ref().map(Region::dependencies))
    }
}

/// Gives the faults of queued work that the job would bring to the host, if `checks`. Whatever the job
/// writes on the device inherits those that are not known yet.
pub(super) async fn inherit_faults(
    device: &Device,
    (job, inputs): (&Job<'_>, &[Input<'_>]),
    checks: bool,
    mode: Mode,
) -> Result<()> {
    let mut launches = Vec::new();
    inputs.iter().filter_map(Input::dependencies).for_each(|it| launches.append(&mut it.get()));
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
    written.filter_map(|(_, input)| input.dependencies()).for_each(|it| it.add(launches));
}
