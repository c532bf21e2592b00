//! One stage on one device: its pipeline, and where its launches report their faults.

use std::sync::Arc;

use gigabind_codegen::FaultRecord;

use super::chunk::Chunk;
use super::context::Context;
use super::inputs::add_dependencies;
use super::slot::Slot;
use crate::backend::{Device, FaultSink, Handle, LaunchGuard, Monitor, SharedPipeline};
use crate::base::{Deadline, Error, Mode, Result};
use crate::command::{Binding, ChunkCommands, StageLaunch};
use crate::plan::Plan;

pub(super) struct CompiledStage {
    index: usize,
    pipeline: SharedPipeline,
    /// Present if its launches may have faults to report.
    sink: Option<Arc<FaultSink>>,
    /// Present if nothing waits for them, so that a later call must look.
    pub unchecked: Option<LaunchGuard>,
    monitor: Option<Handle<Monitor>>,
}

impl CompiledStage {
    pub(super) async fn new(
        device: &Device,
        plan: &Plan<'_>,
        index: usize,
        mode: Mode,
    ) -> Result<Self> {
        let kernel = plan.job.stages[index].kernel;
        let pipeline = device.pipelines.get(kernel, &plan.variants[index], mode).await?;
        Ok(Self { index, pipeline, sink: None, unchecked: None, monitor: None })
    }

    /// Readies its reports, if it may have any. The call waits for its launches if it has a `deadline`.
    pub(super) fn start_reporting(
        &mut self,
        context: &Context,
        deadline: Option<Deadline>,
    ) -> Result<()> {
        let Context { device, plan, inputs, .. } = context;
        let job = plan.job;
        let (kernel, variant) = (job.stages[self.index].kernel, &plan.variants[self.index]);
        let is_monitored =
            variant.is_checked || device.timeout.is_some() && plan.caps.stops_kernels;
        if !variant.faults.any() && !is_monitored {
            return Ok(());
        }
        let sink = if deadline.is_some() {
            device.faults.sinks.take(kernel)?
        } else {
            let LaunchGuard(launches) =
                self.unchecked.insert(device.faults.begin_launches(kernel)?);
            add_dependencies(job, inputs, std::slice::from_ref(launches));
            Arc::clone(&launches.sink)
        };
        self.monitor = is_monitored.then(|| {
            let grid = job.grid.and_then(|_| job.shape[..].try_into().ok());
            device.driver.resources.register(Monitor {
                kernel: Arc::clone(kernel),
                variant: variant.clone(),
                grid: grid.map(|grid| (grid, job.split_buffers().next().is_some())),
                timeout: device.timeout,
                end: deadline.and_then(|it| it.end()),
                stopped: Arc::clone(&sink.stopped),
            })
        });
        self.sink = Some(sink);
        Ok(())
    }

    pub(super) fn add_launch(
        &self,
        context: &Context,
        (slot, chunk): (&Slot, &Chunk),
        bindings: &[Binding],
        commands: &mut ChunkCommands,
    ) {
        let Some(groups) = chunk.groups(&context.plan, self.index) else { return };
        let reports = self.sink.as_ref().filter(|_| context.plan.variants[self.index].faults.any());
        let launch = StageLaunch {
            plan: &context.plan,
            stage: self.index,
            pipeline: self.pipeline.id,
            interface: &self.pipeline.value.interface,
            bindings,
            items: chunk.items.clone(),
            groups,
            is_replay: chunk.pass.is_replay,
            pushers: chunk.pass.pushers.clone(),
            faults: reports.map(|sink| (sink.span(), context.device.faults.sinks.next_launch())),
            monitor: self.monitor.as_ref().map(|it| it.id),
            timer: slot.timer.as_ref().map(|timer| timer.queries.id),
        };
        launch.add_to(commands);
    }

    /// Its fault in `chunk`, if it had one. It takes its record from `records`, if it has asked for one.
    pub(super) fn fault(
        &self,
        plan: &Plan,
        chunk: &Chunk,
        records: &mut impl Iterator<Item = Option<FaultRecord>>,
    ) -> Option<Error> {
        let sink = chunk.groups(plan, self.index).and(self.sink.as_ref())?;
        let has_record = plan.variants[self.index].faults.any();
        sink.fault(if has_record { records.next().flatten() } else { None })
    }

    /// Lets other jobs use its record. All its launches must be known to have had no fault.
    pub(super) fn reuse_record(&self, device: &Device) {
        if let (Some(sink), None) = (&self.sink, &self.unchecked) {
            device.faults.sinks.reuse(sink);
        }
    }
}
