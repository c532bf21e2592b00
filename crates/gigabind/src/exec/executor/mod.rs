//! One device's share of a job: what comes before its chunks, and after them.

mod chunks;

use std::sync::Arc;
use std::time::Duration;

use web_time::Instant;
use wgpu::Features;

use super::chunk::Chunk;
use super::chunk_loop::{Sink, Work, run_chunks};
use super::context::Context;
use super::cost_key::cost_key;
use super::files::FileBlocks;
use super::inputs::Input;
use super::prints::PrintLog;
use super::ranks::peers::Peers;
use super::roles::append::PushRate;
use super::roles::results::Results;
use super::roles::table::Table;
use super::roles::{append, list, texture};
use super::schedule::{CommitGuard, FailOnPanic, Schedule};
use super::slot::Slot;
use super::stage::CompiledStage;
use super::tuning::{self, Trial};
use crate::backend::{Device, FaultQuery, Permit, Recorder, Region, TIMER_BYTES};
use crate::base::tuning::SLOTS;
use crate::base::{Deadline, Error, Mode, Report, Result};
use crate::command::{Builtin, ChunkCommands, CommandList};
use crate::plan::{Buffer, Job, PerStage, ThroughputEstimate, plan_job};

/// One job, as every device that works on it sees it.
#[derive(Clone, Copy)]
pub(super) struct SharedJob<'r, 'a> {
    pub job: &'r Job<'r>,
    pub inputs: &'r [Input<'r>],
    pub indirect: Option<&'r Region>,
    pub schedule: &'r Schedule<'a>,
    pub peers: Option<&'r Peers<'r>>,
    pub mode: Mode,
    pub is_timed: bool,
    /// Whether the job will end with no help from the caller's code or from another device.
    pub is_independent: bool,
    /// Whether it runs now and on one device, so that the tuner can time it.
    pub may_be_trial: bool,
}

pub(super) struct Executor<'r, 'a> {
    shared: SharedJob<'r, 'a>,
    context: Context<'r>,
    stages: PerStage<CompiledStage>,
    tables: Vec<Table>,
    slots: Vec<Slot>,
    deadline: Deadline,
    pub report: Report,
    /// Absent while recording, which cuts by the device's limits alone.
    estimate: Option<ThroughputEstimate>,
    trial: Option<Trial>,
    pushes: PushRate,
    log: Option<PrintLog>,
    blocks: FileBlocks,
    /// Held from a chunk's `gather` to its `commit`.
    guard: Option<CommitGuard<'r, 'a>>,
    /// Last, so that it ends after the buffers have gone back.
    _permit: Permit,
}

impl<'r, 'a> Executor<'r, 'a> {
    /// Plans, compiles and allocates: all that can refuse the job.
    pub(super) async fn open(device: &'r Device, shared: SharedJob<'r, 'a>) -> Result<Self> {
        let (choice, trial) =
            tuning::choose(device, shared.job, shared.may_be_trial && !shared.is_timed);
        let shared = SharedJob { is_timed: shared.is_timed || trial.is_some(), ..shared };
        let SharedJob { job, inputs, mode, is_timed, .. } = shared;
        device.driver.check_alive()?;
        if is_timed {
            device.driver.require(Features::TIMESTAMP_QUERY, job.name())?;
        }
        let first_budget = device.memory.free_eventually();
        let log_bytes = PrintLog::bytes(job, device.caps(), first_budget);
        let unplanned = 2 * log_bytes + if is_timed { SLOTS * TIMER_BYTES } else { 0 };
        let plan_within = |budget: u64| match plan_job(
            job,
            device.caps(),
            budget.saturating_sub(unplanned),
            choice,
        ) {
            Err(Error::OutOfMemory { needed, .. }) => {
                Err(Error::out_of_memory(needed + unplanned, Some(budget)))
            }
            outcome => outcome,
        };
        let (first_plan, mut stages) = (plan_within(first_budget)?, PerStage::new());
        for index in 0..job.stages.len() {
            stages.push(CompiledStage::new(device, &first_plan, index, mode).await?);
        }
        if mode == Mode::Async {
            let mut builtins = texture::clear_kernels(job, inputs);
            builtins.extend(append::builtins(&first_plan).into_iter().chain(list::builtins(job)));
            let prepare =
                if job.grid.is_some() { Builtin::PrepareGrid } else { Builtin::PrepareItems };
            builtins.extend(job.is_indirect.then_some(prepare));
            device.pipelines.prepare_builtins(builtins).await;
        }
        // Compiling is not the device's time, and happens once.
        let deadline = device.deadline(mode);
        let takes_memory = first_plan.memory_bytes() + unplanned > 0;
        let mut first_plan = Some(first_plan);
        let is_first_rank = shared.peers.is_none_or(|it| it.rank() == 0);
        let mut take = |budget| {
            let plan = first_plan.take().filter(|_| budget == first_budget);
            let plan = plan.map_or_else(|| plan_within(budget), Ok)?;
            let context =
                Context { device, plan, inputs, indirect: shared.indirect, is_first_rank };
            let tables = Table::all(&context)?;
            let log = job.prints().then(|| PrintLog::new(&device.memory, log_bytes)).transpose()?;
            let slot = || Slot::new(&device.memory, &context.plan.staging, is_timed);
            let mut slots = vec![if takes_memory { slot()? } else { Slot::default() }];
            // Further slots only add overlap, so the job does without those it cannot have.
            slots.extend((1..context.plan.slots).map_while(|_| slot().ok()));
            Ok((context, tables, slots, log))
        };
        let footprint = |budget| Ok(plan_within(budget)?.memory_bytes() + unplanned);
        // Long waits are boxed, here and elsewhere, to keep the future of a queued launch small.
        let ((context, tables, slots, log), _permit) = match takes_memory {
            true => {
                Box::pin(device.admit_shrinking(deadline, shared.is_independent, footprint, take))
                    .await?
            }
            false => (take(first_budget)?, Permit::default()),
        };
        let report = Report::new(device.driver.info.clone(), is_timed);
        let (estimate, pushes, blocks, guard) = Default::default();
        Ok(Self {
            shared,
            context,
            stages,
            tables,
            slots,
            deadline,
            report,
            estimate,
            trial,
            pushes,
            log,
            blocks,
            guard,
            _permit,
        })
    }

    /// Runs chunks until none are left. A failure goes to the schedule, which stops every device.
    pub(super) async fn run(&mut self) {
        let SharedJob { job, inputs, schedule, is_timed, .. } = self.shared;
        let device = self.context.device;
        let (_guard, key) = (FailOnPanic(schedule), cost_key(job, inputs));
        let estimate =
            device.estimates.get(key, job.stages.iter().any(|it| it.program().profile().loops));
        let is_awaited = schedule.reports_progress()
            || is_timed
            || job.prints()
            || device.caps().is_checked
            || job.buffers.iter().any(Buffer::needs_host) && !self.waits_for_a_table()
            || !estimate.is_settled_for(self.threads(self.context.plan.most_items()));
        self.estimate = Some(estimate);
        let outcome =
            self.run_into(&mut if is_awaited { Sink::Awaited } else { Sink::Queued }).await;
        self.guard = None;
        if let Some(estimate) = self.estimate.filter(|_| is_awaited && self.trial.is_none()) {
            device.estimates.insert(key, estimate);
        }
        // The user has not asked for a trial's time.
        let time = self.report.kernel.take_if(|_| self.trial.is_some());
        if let Some(trial) = self.trial.filter(|_| outcome.is_ok()) {
            trial.report(device, job, time);
        }
        outcome.unwrap_or_else(|error| schedule.fail(error));
    }

    /// Whether the wait for a table to come back is the only one that the job needs. Its chunks can then share that submission.
    fn waits_for_a_table(&self) -> bool {
        let Context { device, plan, .. } = &self.context;
        let is_table = |index| plan.tables.iter().any(|it| it.buffer == index);
        plan.tables.iter().any(|it| it.download.is_some())
            && plan.job.indexed().all(|(index, it)| is_table(index) || !it.needs_host())
            && !plan.variants.iter().any(|it| it.faults.any())
            && !device.caps().stops_kernels
    }

    /// Encodes the whole job for the caller to submit when it likes.
    pub(super) async fn record(&mut self, recorder: &mut dyn Recorder) -> Result<()> {
        let (mut commands, queue) = (CommandList::default(), &self.context.device.queue);
        let sink = &mut Sink::Recorded(&mut commands);
        self.run_into(sink).await?;
        for table in &mut self.tables {
            table.write_back(&self.context, &mut [], sink, self.deadline).await?;
            table.never_reuse();
        }
        self.slots.iter().for_each(Slot::never_reuse);
        self.context.inputs.iter().flat_map(|it| &it.region).for_each(Region::never_reuse);
        queue.record_into(recorder, self.shared.job.name(), commands)?;
        for unchecked in self.stages.iter_mut().filter_map(|stage| stage.unchecked.take()) {
            recorder.keep(Box::new(unchecked));
        }
        // The caller may submit at any time from now on, and must find the earlier work done first.
        queue.flush()
    }

    async fn run_into(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        let (device, deadline) = (self.context.device, self.deadline);
        let awaited = matches!(sink, Sink::Awaited).then_some(deadline);
        self.stages.iter_mut().try_for_each(|it| it.start_reporting(&self.context, awaited))?;
        let mut commands = texture::clear_outputs(&self.context);
        if !self.tables.is_empty() {
            Box::pin(self.fill_tables(&mut commands)).await?;
        }
        sink.enqueue(&device.queue, commands, self.tables.iter().map(Table::cost).sum())?;
        // A job with results on a device runs there alone, so nobody else wants the guard.
        if Results::start_on_device(self.shared.job) {
            let mut guard = self.shared.schedule.guard_now();
            Box::pin(guard.results.read_from_device(&self.context, deadline)).await?;
        }
        let job = self.shared.job;
        if job.items() == 0 && job.buffers.iter().any(Buffer::is_gathered_on_device) {
            // Results that start afresh do so even then.
            let chunk = Chunk { items: job.range.clone(), ..Chunk::default() };
            let ChunkCommands { mut run, mut commit, .. } = self.commands(&self.slots[0], &chunk);
            run.append(&mut commit);
            sink.enqueue(&device.queue, run, Duration::ZERO)?;
        }
        let mut slots = std::mem::take(&mut self.slots);
        let outcome = run_chunks(self, &device.queue, &mut slots, sink, deadline).await;
        self.slots = slots;
        outcome
    }

    /// Uploads the large tables, and adds the commands that fill the others.
    async fn fill_tables(&mut self, commands: &mut CommandList) -> Result<()> {
        let (started, SharedJob { job, schedule, .. }) = (Instant::now(), self.shared);
        // A job that writes a table runs on one device, so nobody else wants the guard.
        let writes_table = self.tables.iter().any(|it| job.buffers[it.buffer()].is_written());
        let mut guard = writes_table.then(|| schedule.guard_now());
        for table in &mut self.tables {
            let written = guard.as_mut().map_or(&mut [][..], |it| it.results.table(table.buffer()));
            self.report.bytes_uploaded +=
                table.fill(&self.context, written, commands, self.deadline).await?;
        }
        self.report.copy_in += started.elapsed();
        Ok(())
    }

    /// Ends the job once every device has stopped, leaving as much of it done as can be.
    pub(super) async fn finish(&mut self) -> Result<()> {
        let SharedJob { job, schedule, .. } = self.shared;
        let mut guard = schedule.guard_now();
        if let Some(failure) = schedule.failure() {
            // The device may be of no more use, so only what the host has can be stored.
            if guard.committed > job.range.start && !guard.results.store_on_host() {
                schedule.set_uncommitted_writes(true);
            }
            return Err(failure);
        }
        if guard.results.need_device() || !self.tables.is_empty() {
            schedule.set_uncommitted_writes(true);
            Box::pin(self.write_back(&mut guard.results)).await?;
        }
        guard.results.finish();
        if !job.is_resident {
            FileBlocks::flush(&self.context)?;
            Box::pin(self.check_lists()).await?;
        }
        schedule.set_uncommitted_writes(false);
        let is_complete = guard.committed == job.range.end;
        if is_complete { Ok(()) } else { Err(Error::Cancelled { resume_at: None }) }
    }

    /// A call that has waited anyway tells of an overflow at once.
    async fn check_lists(&mut self) -> Result<()> {
        let (device, job) = (self.context.device, self.shared.job);
        let pushing =
            (0..job.stages.len()).filter(|stage| list::lists(job, *stage).next().is_some());
        let guards = pushing.filter_map(|stage| self.stages[stage].unchecked.take());
        match Vec::from_iter(guards.map(|guard| Arc::clone(&guard.0))) {
            launches if launches.is_empty() => Ok(()),
            launches => {
                device.faults.check(&device.queue, FaultQuery::Read(&launches), self.deadline).await
            }
        }
    }

    async fn write_back(&mut self, results: &mut Results<'a>) -> Result<()> {
        let mut slot = self.slots.pop().unwrap_or_default();
        let (peers, deadline) = (self.shared.peers, self.deadline);
        results.finish_on_device(self, &mut slot, peers, deadline).await?;
        for table in &mut self.tables {
            let (started, host) = (Instant::now(), results.table(table.buffer()));
            table.write_back(&self.context, host, &mut Sink::Queued, deadline).await?;
            self.report.copy_out += started.elapsed();
            self.report.bytes_downloaded += host.len() as u64;
        }
        Ok(())
    }

    /// Lets other jobs use the fault records. The job must have succeeded.
    pub(super) fn reuse_records(&self) {
        self.stages.iter().for_each(|stage| stage.reuse_record(self.context.device));
    }
}
