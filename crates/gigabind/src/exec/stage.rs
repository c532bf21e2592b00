//! One stage on one device: its pipelines, its launches for a chunk, and where those report their faults.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::{FaultRecord, Interface};

use super::chunk::Chunk;
use super::context::Context;
use super::inputs::add_dependencies;
use super::prints::PrintLog;
use super::roles::{list, reduce, split};
use super::slot::Slot;
use crate::backend::{Device, FaultSink, Handle, LaunchGuard, Monitor, SharedPipeline};
use crate::base::{Deadline, Error, Mode, Result};
use crate::command::{Binding, ChunkCommands, Command, CommandList, Grid, Reporter, StageLaunch};
use crate::plan::Plan;

pub(super) struct CompiledStage {
    index: usize,
    pipeline: SharedPipeline,
    /// For each buffer whose results the device merges.
    merges: Vec<(usize, SharedPipeline)>,
    /// Present if its launches may have faults to report, and the call waits for them.
    awaited: Option<Arc<FaultSink>>,
    /// Present if it has anything to report that no chunk waits for, so that a later call must look.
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
        let (stage, mut merges) = (&plan.job.stages[index], Vec::new());
        let pipeline = device.pipelines.get(stage.kernel, &plan.variants[index], mode).await?;
        for buffer in stage.buffers.clone().filter(|it| plan.job.buffers[*it].is_merged_by_device())
        {
            let variant = plan.merge_variant(buffer);
            merges.push((
                buffer,
                Box::pin(device.pipelines.get(stage.kernel, &variant, mode)).await?,
            ));
        }
        Ok(Self { index, pipeline, merges, awaited: None, unchecked: None, monitor: None })
    }

    /// Readies its reports, if it may have any. The call waits for its launches if it has a `deadline`.
    pub(super) fn start_reporting(
        &mut self,
        context: &Context,
        deadline: Option<Deadline>,
    ) -> Result<()> {
        let Context { device, plan, inputs, .. } = context;
        let (job, stage) = (plan.job, &plan.job.stages[self.index]);
        let (kernel, variant) = (stage.kernel, &plan.variants[self.index]);
        let is_monitored =
            variant.is_checked || device.timeout.is_some() && plan.caps.stops_kernels;
        let reports = variant.faults.any() || is_monitored;
        let reports_later =
            job.is_indirect || job.keeps_order && list::lists(job, self.index).next().is_some();
        if reports_later || reports && deadline.is_none() {
            let LaunchGuard(launches) =
                self.unchecked.insert(device.faults.begin_launches(kernel)?);
            add_dependencies(job, inputs, std::slice::from_ref(launches));
        }
        if reports && deadline.is_some() {
            self.awaited = Some(device.faults.sinks.take(kernel)?);
        }
        self.monitor = self.sink().filter(|_| is_monitored).map(|sink| {
            let grid = job.grid.and_then(|_| stage.shape[..].try_into().ok());
            device.driver.resources.register(Monitor {
                kernel: Arc::clone(kernel),
                variant: variant.clone(),
                grid: grid.map(|grid| (grid, job.split_buffers().next().is_some())),
                timeout: device.timeout,
                end: deadline.and_then(|it| it.end()),
                stopped: Arc::clone(&sink.stopped),
                accesses: Default::default(),
            })
        });
        Ok(())
    }

    pub(super) fn interface(&self) -> &Interface {
        &self.pipeline.value.interface
    }

    /// Where its kernel reports.
    fn sink(&self) -> Option<&FaultSink> {
        self.awaited.as_deref().or(self.unchecked.as_ref().map(|it| &*it.0.sink))
    }

    /// Adds all that it does for `chunk`.
    pub(super) fn add_launches(
        &self,
        context: &Context,
        (slot, chunk, log): (&Slot, &Chunk, Option<&PrintLog>),
        bindings: &mut [Binding],
        commands: &mut ChunkCommands,
    ) {
        let (plan, stage) = (&*context.plan, &context.plan.job.stages[self.index]);
        let Some(groups) = chunk.groups(plan, self.index) else { return };
        let reporter = |sink: &FaultSink| (sink.span(), context.device.faults.sinks.next_launch());
        let faults = self.sink().filter(|_| plan.variants[self.index].faults.any());
        let later = self.unchecked.as_ref().map(|it| &*it.0.sink);
        let launch = |pipeline: &SharedPipeline,
                      bindings: &[Binding],
                      items,
                      (grid, is_margin),
                      run: &mut CommandList| {
            let launch = StageLaunch {
                plan,
                stage: self.index,
                pipeline: pipeline.id,
                interface: &pipeline.value.interface,
                bindings,
                items,
                grid,
                groups: if is_margin { 0 } else { groups },
                is_replay: chunk.pass.is_replay || is_margin,
                pushers: if is_margin { Some(0..0) } else { chunk.pass.pushers.clone() },
                faults: faults.map(reporter),
                prints: log.map(PrintLog::binding),
                monitor: self.monitor.as_ref().map(|it| it.id),
                timer: slot.timer.as_ref().map(|timer| timer.queries.id),
            };
            launch.add_to(run);
        };
        let own = stage.items(&chunk.items);
        commands.run.extend(log.map(PrintLog::clear));
        if plan.job.is_indirect {
            self.prepare(context, &own, later.map(reporter), &mut commands.run);
        }
        for (items, is_margin) in
            self.launches(plan, chunk).into_iter().filter(|it| !it.0.is_empty())
        {
            let grid = match plan.job.is_indirect {
                true => Grid::Indirect,
                false => Grid::Given(plan.caps.grid(if items == own {
                    groups
                } else {
                    plan.groups(self.index, &items)
                })),
            };
            split::bind_views(plan, self.index, (own.start, &items), bindings, &mut commands.run);
            launch(&self.pipeline, bindings, items, (grid, is_margin), &mut commands.run);
        }
        for (buffer, pipeline) in &self.merges {
            for step in reduce::merge_steps(plan, *buffer, chunk) {
                (bindings[*buffer].lead, bindings[*buffer].store) = (step.stride, step.store);
                launch(
                    pipeline,
                    bindings,
                    own.clone(),
                    (Grid::Given(plan.caps.grid(step.groups)), false),
                    &mut commands.run,
                );
            }
        }
        if let Some(sink) = later.filter(|_| plan.job.keeps_order) {
            list::lists(plan.job, self.index)
                .for_each(|it| list::commit(context, it, (slot, chunk), reporter(sink), commands));
        }
        commands.download.extend(faults.map(|sink| Command::ReadFaults(sink.span())));
    }

    /// The items of each launch of its kernel, and whether they only fill the chunk's margins. Results that are
    /// not split must count each item once, so a kernel that has any runs its margins apart.
    fn launches(&self, plan: &Plan, chunk: &Chunk) -> [(Range<u64>, bool); 3] {
        let stage = &plan.job.stages[self.index];
        let own = stage.items(&chunk.items);
        let all = if stage.margin == 0 || own.is_empty() {
            own.clone()
        } else {
            stage.widened_items(&chunk.items)
        };
        let gathers =
            || plan.job.fields(self.index).iter().any(|it| it.is_written() && it.array.is_none());
        let own = if all == own || gathers() { own } else { all.clone() };
        [(all.start..own.start, true), (own.clone(), false), (own.end..all.end, true)]
    }

    /// Has the device size the launch for `items`.
    fn prepare(
        &self,
        context: &Context,
        items: &Range<u64>,
        reporter: Option<Reporter>,
        commands: &mut CommandList,
    ) {
        let (plan, size) = (&context.plan, context.indirect.and_then(|it| it.spans().next()));
        let Some((size, reporter)) = size.zip(reporter) else { return };
        let per_group = || plan.items_per_group(self.index);
        match plan.job.grid {
            Some(grid) => commands.prepare_grid(plan.caps, size, grid.most_workgroups, reporter),
            None => commands.prepare_items(plan.caps, size, items.clone(), per_group(), reporter),
        }
    }

    /// Its fault in `chunk`, if it had one. It takes its record from `records`, if it has asked for one.
    pub(super) fn fault(
        &self,
        plan: &Plan,
        chunk: &Chunk,
        records: &mut impl Iterator<Item = Option<FaultRecord>>,
    ) -> Option<Error> {
        let sink = chunk.groups(plan, self.index).and(self.awaited.as_ref())?;
        let has_record = plan.variants[self.index].faults.any();
        sink.fault(if has_record { records.next().flatten() } else { None })
    }

    /// Lets other jobs use its record. All its launches must be known to have had no fault.
    pub(super) fn reuse_record(&self, device: &Device) {
        self.awaited.iter().for_each(|sink| device.faults.sinks.reuse(sink));
    }
}
