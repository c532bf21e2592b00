//! Groups a chain's steps into passes, each of them one job, and keeps the arrays that outlast a pass.

use std::ops::ControlFlow;

use gigabind_codegen::Access;

use super::step::{Array, Home, Step, Use, call, last_can_join};
use crate::backend::Device;
use crate::base::tuning::{MOST_KEPT_BYTES, MOST_STAGES};
use crate::base::{Error, FileRange, Mode, Progress, Report, Result};
use crate::exec::argument::{Argument, Data};
use crate::exec::job::{Options, run_job};
use crate::exec::preview::has_plan;
use crate::exec::schedule::ProgressCallback;
use crate::exec::stored::Stored;

/// Whether `steps` make a job that the device can run. The arrays that lie nowhere are taken to stay so.
pub(super) fn can_plan(device: &Device, steps: &[Step], arrays: &[Array]) -> bool {
    let data =
        arrays.iter().map(|it| Some(it.bytes().map_or(Data::Temporary(it.bytes), Data::Read)));
    let arguments = steps.iter().flat_map(|it| &it.arguments).map(Argument::inspect);
    let call =
        call(steps.iter().map(|it| &it.kernel), arguments, &uses_of(steps, arrays), data.collect());
    has_plan(device, call, &steps[0].extent)
}

fn uses_of(steps: &[Step], arrays: &[Array]) -> Vec<Vec<Use>> {
    steps.iter().map(|it| it.uses(arrays).collect()).collect()
}

pub(super) struct Passes<'r, 'a> {
    pub device: &'r Device,
    pub mode: Mode,
    pub arrays: &'r mut [Array<'a>],
    /// One of the chain's files, beside which its temporaries go if they outgrow the device.
    pub file: Option<FileRange<'a>>,
    pub on_progress: Option<ProgressCallback<'a>>,
    /// What the passes before this one have done, and what all will.
    pub progress: Progress,
}

impl Passes<'_, '_> {
    pub(super) async fn run(&mut self, mut steps: &mut [Step<'_>]) -> Result<Report> {
        let mut report = Report::new(self.device.driver.info.clone(), false);
        while !steps.is_empty() {
            let count = self.ready_pass(steps).await?;
            let (pass, rest) = steps.split_at_mut(count);
            report.add_pass(&self.run_pass(pass, !rest.is_empty()).await?);
            for (index, array) in
                self.arrays.iter_mut().enumerate().filter(|it| it.1.destination.is_none())
            {
                let is_needed = rest
                    .iter()
                    .flat_map(|it| &it.arguments)
                    .filter_map(Argument::chained)
                    .any(|it| it.array == index);
                if !is_needed && matches!(array.home, Home::Stored(_)) {
                    array.home = Home::Unallocated;
                }
            }
            steps = rest;
        }
        Ok(report)
    }

    /// How many of `steps` make the next pass. What it cannot hand on chunk by chunk gets a home.
    async fn ready_pass(&mut self, steps: &[Step<'_>]) -> Result<usize> {
        let can_join = |count: &usize| {
            steps[..*count].iter().all(|it| !it.kernel.program.profile().prints)
                && last_can_join(&steps[..*count], self.arrays)
                && can_plan(self.device, &steps[..*count], self.arrays)
        };
        let mut count = 1 + (2..=steps.len().min(MOST_STAGES)).take_while(can_join).count();
        loop {
            let (pass, rest) = steps.split_at(count);
            for it in uses_of(pass, self.arrays).into_iter().flatten() {
                let is_needed_later = rest
                    .iter()
                    .any(|step| step.uses(self.arrays).any(|later| later.array == it.array));
                let array = &self.arrays[it.array];
                let needs_storage = matches!(array.home, Home::Unallocated) && count == 1;
                let has_none = matches!(array.home, Home::Unallocated) || array.is_write_only();
                if needs_storage || has_none && (is_needed_later || !it.streams) {
                    self.store(it.array).await?;
                }
            }
            // An array that has come to lie on the device may rule out the margins that the pass needs.
            if count == 1 || can_plan(self.device, pass, self.arrays) {
                return Ok(count);
            }
            count -= 1;
        }
    }

    /// Gives an array a home of the chain's own: on the device, if that leaves it half of its memory.
    async fn store(&mut self, index: usize) -> Result<()> {
        let (device, array) = (self.device, &mut self.arrays[index]);
        let file = self.file.filter(|_| array.bytes > MOST_KEPT_BYTES);
        let may_fit = array.bytes <= device.memory.free_eventually() / 2
            && !(file.is_some() && device.caps().shares_memory);
        let on_device = match may_fit {
            true => Stored::on_device(device, array.element_bytes, array.bytes, self.mode).await,
            false => Err(Error::out_of_memory(array.bytes, None)),
        };
        let stored = match (on_device, file) {
            (Err(Error::OutOfMemory { .. }), Some(it)) => {
                Stored::File(it.file.scratch(array.bytes)?, array.bytes)
            }
            (Err(Error::OutOfMemory { .. }), None) => Stored::on_host(array.bytes)?,
            (outcome, _) => outcome?,
        };
        if let Home::Write(file) = std::mem::replace(&mut array.home, Home::Stored(stored)) {
            array.destination = Some(file);
        }
        Ok(())
    }

    async fn run_pass(&mut self, steps: &mut [Step<'_>], has_more: bool) -> Result<Report> {
        let (uses, extent) = (uses_of(steps, self.arrays), steps[0].extent.clone());
        let work: u64 = steps.iter().map(|it| it.items * it.kernels).sum();
        let is_written = |array: usize| {
            uses.iter().flatten().any(|it| it.array == array && it.access != Access::Read)
        };
        let data = self
            .arrays
            .iter_mut()
            .enumerate()
            .map(|(index, it)| Some(it.data(is_written(index))))
            .collect();
        let (kernels, arguments): (Vec<_>, Vec<_>) =
            steps.iter_mut().map(|it| (&it.kernel, &mut it.arguments)).unzip();
        let call = call(
            kernels.into_iter(),
            arguments.into_iter().flatten().map(Argument::reborrow),
            &uses,
            data,
        );

        let (before, progress, mut is_stopped) = (self.progress, &mut self.progress, false);
        let on_progress = self.on_progress.as_mut().map(|callback| {
            let is_stopped = &mut is_stopped;
            Box::new(move |of_pass: Progress| {
                let done =
                    u128::from(work) * u128::from(of_pass.done) / u128::from(of_pass.total.max(1));
                (progress.done, progress.appended) =
                    (before.done + done as u64, before.appended + of_pass.appended);
                let flow = callback(*progress);
                *is_stopped = flow == ControlFlow::Break(());
                flow
            }) as ProgressCallback
        });
        let report = run_job(
            &[self.device],
            call,
            Options { extent, on_progress, ..Options::default() },
            self.mode,
        )
        .await?;
        if is_stopped && has_more { Err(Error::Cancelled { resume_at: None }) } else { Ok(report) }
    }
}
