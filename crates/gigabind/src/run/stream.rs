//! One device's share of a job.
//!
//! One thread keeps a few slots under way. In each step all cores copy the next chunk in and the
//! oldest one out, while that thread submits the one before and the device works on those between.

use std::sync::Arc;

use gigabind_codegen::{Field, Passage, Role};

use super::append::{self, Log};
use super::flights::{Filled, Flight, Flights};
use super::orders::{Orders, Pass, Station};
use super::schedule::{Chunk, FailOnPanic};
use super::slot::Slot;
use super::split::Errand;
use super::table::Table;
use super::{Context, split};
use crate::device::{Admission, Command, Device, Image, Launching, TIMER_BYTES, Ticket};
use crate::plan::{Pace, Plan, Workload};
use crate::sync::{Instant, Mode, Patience, block_on};
use crate::tuning::{FULL_DEPTH, SLOTS};
use crate::{Error, Report, Result};

pub(super) struct Stream<'r, 'a> {
    pub context: &'r Context<'r, 'a>,
    pub station: Station<'r, 'a>,
    pub idle: Vec<Slot>,
    pub patience: Patience,
    pub report: Report,
    /// The most pushes for each item that recent chunks made to any field.
    pub pushes_per_item: Option<f64>,
    pace: Pace,
    cost_key: u64,
    /// Last, so that it ends after the buffers have gone back.
    _admission: Admission,
}

/// The first field that keeps a job from being queued and left.
pub(super) fn first_needing_host<'w>(workload: &Workload<'w>) -> Option<&'w Field> {
    let mut needy = workload.fields().filter(|(index, field, load)| match field.role {
        Role::Parameter => matches!(workload.program.passage(*index), Passage::Value { bytes, .. } if *bytes > crate::tuning::INLINE_WRITE_BYTES),
        Role::Texture(_) | Role::Sampler => false,
        Role::Reduce(_) | Role::Append => true,
        _ => load.home.is_on_host() && load.len > 0,
    });
    needy.next().map(|(_, field, _)| field)
}

impl<'r, 'a> Stream<'r, 'a> {
    /// Plans, compiles and allocates: all that can refuse the job.
    pub(super) async fn open(
        device: &'r Arc<Device>,
        context: &'r Context<'r, 'a>,
    ) -> Result<Self> {
        let Context { kernel, workload, inputs, mode, time_kernel, .. } = *context;
        device.check_alive()?;
        if time_kernel {
            device.require(wgpu::Features::TIMESTAMP_QUERY, kernel.name())?;
        }
        let first_budget = device.memory.free_eventually();
        let timers = if time_kernel { SLOTS * TIMER_BYTES } else { 0 };
        let plan_within = |budget: u64| {
            Plan::new(workload, &device.caps, budget.saturating_sub(timers)).map_err(
                |it| match it {
                    Error::OutOfMemory { needed, .. } => {
                        Error::out_of_memory(needed + timers, Some(budget))
                    }
                    other => other,
                },
            )
        };
        let first_plan = plan_within(first_budget)?;
        let pipeline = device.pipeline(kernel, &first_plan.variant, mode).await?;
        if mode == Mode::Async {
            device.compile_tools(inputs.fresh_images(workload).map(Image::ty).collect()).await;
        }
        // Compiling is not the device's time, and happens once.
        let patience = device.patience(mode);

        let takes_memory = first_plan.memory_bytes() > 0 || time_kernel;
        let mut first_plan = Some(first_plan);
        let mut take = |budget| {
            let plan = first_plan.take().filter(|_| budget == first_budget);
            let plan = plan.map_or_else(|| plan_within(budget), Ok)?;
            let tables = Table::all(device, &plan, inputs)?;
            let mut slots = vec![Slot::new(device, &plan, time_kernel)?];
            // Further slots only add overlap, so the job does without those it cannot have.
            slots.extend((1..plan.slots).map_while(|_| Slot::new(device, &plan, time_kernel).ok()));
            Ok((plan, tables, slots))
        };
        let footprint = |budget| Ok(plan_within(budget)?.memory_bytes() + timers);
        let ((plan, tables, idle), _admission) = match takes_memory {
            true => {
                let is_independent = context.is_independent;
                Box::pin(device.admit_shrinking(patience, is_independent, footprint, take)).await?
            }
            false => (take(first_budget)?, Admission::default()),
        };
        let cost_key = inputs.cost_key(kernel.id, workload);
        Ok(Self {
            context,
            station: Station {
                device,
                kernel,
                plan,
                pipeline,
                inputs,
                schedule: context.schedule,
                tables,
                reporting: None,
                is_first_rank: context.is_first(),
            },
            idle,
            patience,
            report: Report::new(device.info.clone(), time_kernel),
            pushes_per_item: None,
            pace: device.paces.recall(cost_key, kernel.program.profile().loops),
            cost_key,
            _admission,
        })
    }

    /// Runs chunks until none are left. A failure goes to the schedule, which stops every device.
    pub(super) async fn work(&mut self) {
        let schedule = self.context.schedule;
        let _guard = FailOnPanic(schedule);
        self.queue_or_stream().await.unwrap_or_else(|error| schedule.fail(error));
    }

    async fn queue_or_stream(&mut self) -> Result<()> {
        let Context { schedule, workload, time_kernel, .. } = *self.context;
        let queues = !schedule.is_watched
            && !time_kernel
            && !self.station.plan.variant.is_checked
            && first_needing_host(workload).is_none()
            && self.pace.is_settled_for(self.threads(self.station.plan.most_items()));
        self.station.start_reporting((!queues).then_some(self.patience))?;
        self.begin().await?;
        if queues {
            return self.queue().await;
        }
        // Long waits are boxed, here and elsewhere, to keep the future of a queued launch small.
        let outcome = Box::pin(self.stream()).await;
        self.station.device.paces.note(self.cost_key, self.pace);
        outcome
    }

    /// `has_succeeded` says whether all launches of the job are known to have had no fault.
    pub(super) fn close(mut self, has_succeeded: bool) -> Report {
        if let Some(reporting) =
            self.station.reporting.filter(|it| has_succeeded && it.queued.is_none())
        {
            self.station.device.reuse_record(&reporting.sink);
        }
        self.idle.iter_mut().for_each(|slot| slot.put_away(self.station.device));
        self.report
    }

    /// The whole job as commands, for an encoder that the caller will submit when it likes, and what
    /// must be held until then for their faults to be found.
    pub(super) fn into_commands(mut self) -> Result<(Vec<Command>, Option<Launching>)> {
        self.station.start_reporting(None)?;
        let mut commands = block_on(self.fill_tables())?;
        let Station { device, plan, tables, inputs, .. } = &self.station;
        for items in plan.chunks() {
            let orders = self.station.orders(&self.idle[0], &Pass { items, ..Pass::default() })?;
            commands.extend(orders.run.into_iter().chain(orders.commit));
        }
        tables.iter().try_for_each(|table| table.restore(device, plan, &mut commands))?;
        self.idle[0].never_reuse();
        tables.iter().for_each(Table::never_reuse);
        inputs.regions().for_each(|region| region.never_reuse());
        Ok((commands, self.station.reporting.take().and_then(|it| it.queued)))
    }

    /// A pace counts invocations, as the workgroups of different kernels differ so much.
    fn threads(&self, items: u64) -> u64 {
        items.saturating_mul(self.context.workload.threads_per_item())
    }

    fn allowed_items(&self) -> u64 {
        (self.pace.allowed() / self.threads(1)).max(1)
    }

    fn claim(&self) -> Option<Chunk<'a>> {
        let fitting = append::items_that_fit(&self.station, self.pushes_per_item);
        self.context.schedule.claim(self.context.workload, |start| {
            self.station.plan.cut(start, self.allowed_items().min(fitting))
        })
    }

    /// Queues every chunk, and waits for none.
    async fn queue(&mut self) -> Result<()> {
        let device = self.station.device;
        while let Some(chunk) = self.claim() {
            device.throttle(self.patience).await?;
            let Orders { mut run, commit, .. } = self
                .station
                .orders(&self.idle[0], &Pass { items: chunk.items.clone(), ..Pass::default() })?;
            run.extend(commit);
            self.context.schedule.set_ahead(true);
            device.enqueue(run, self.pace.estimate(self.threads(chunk.len())))?;
            self.context.schedule.turn_of(chunk.items.start)?.commit(chunk.items.end);
            self.report.chunks += 1;
        }
        Ok(())
    }

    /// How many chunks may be under way. While time sets their size, each runs alone to be measured.
    fn depth(&self, slots: usize) -> usize {
        let fitting = append::items_that_fit(&self.station, self.pushes_per_item);
        if self.allowed_items() >= self.station.plan.most_items().min(fitting) { slots } else { 1 }
    }

    async fn stream(&mut self) -> Result<()> {
        let slots = self.idle.len();
        let (mut flights, mut filled, mut is_drained) = (Flights::default(), None, false);
        while !is_drained || self.idle.len() < slots {
            let depth = self.depth(slots);
            let is_duplex = depth >= FULL_DEPTH && self.station.plan.is_duplex();
            if is_drained || depth < FULL_DEPTH {
                flights.submit(&self.station, filled.take(), is_duplex)?;
            }
            let is_due = is_drained || slots - self.idle.len() >= depth;
            let landed = match is_due.then(|| flights.take_oldest()).flatten() {
                Some((oldest, ticket)) => self.land(oldest, ticket, depth).await?,
                None => None,
            };
            let mut incoming = None;
            if flights.len() + usize::from(filled.is_some()) < self.depth(slots) {
                incoming = self.claim();
                is_drained = incoming.is_none();
            }
            if incoming.is_some() {
                self.patience.check()?;
            }
            let mut submitted = Ok(());
            let errand = Errand {
                incoming: incoming.as_ref(),
                meanwhile: Some(&mut |station| {
                    if filled.is_some() {
                        submitted = flights.submit(station, filled.take(), is_duplex);
                    }
                }),
            };
            let slot = self.turn_round(landed, errand).await?;
            submitted?;
            let pushes_per_item = self.pushes_per_item;
            match (slot, incoming) {
                (Some(slot), Some(chunk)) => filled = Some(Filled { slot, chunk, pushes_per_item }),
                (slot, _) => self.idle.extend(slot),
            }
        }
        Ok(())
    }

    /// Does `errand` on the slot of the flight that has landed while delivering that, or else on an
    /// idle one. Returns the slot.
    async fn turn_round(
        &mut self,
        landed: Option<(Flight<'a>, Vec<Log>)>,
        errand: Errand<'_, 'a>,
    ) -> Result<Option<Slot>> {
        let Some((Flight { mut slot, mut chunk, orders, .. }, logs)) = landed else {
            let Some(mut slot) = self.idle.pop() else { return Ok(None) };
            return self.exchange(&mut slot, None, errand).map(|()| Some(slot));
        };
        let mut turn = self.context.schedule.turn_of(chunk.items.start)?;
        self.deliver(&mut turn, (&mut slot, &mut chunk), orders.commit, &logs, errand)?;
        self.merge_if_large(&mut turn, &mut slot).await?;
        Ok(Some(slot))
    }

    /// Waits for a flight. Returns it unless it had to be run again, which also delivers it.
    async fn land(
        &mut self,
        mut flight: Flight<'a>,
        ticket: Ticket,
        depth: usize,
    ) -> Result<Option<(Flight<'a>, Vec<Log>)>> {
        if let Err(error) = self.wait(&mut flight.slot, &flight.orders, ticket).await {
            if matches!(error, Error::Fault { .. }) {
                self.station.undo(&flight.slot, &mut flight.chunk);
                // Another device may have a fault in an earlier chunk.
                self.context.schedule.turn_of(flight.chunk.items.start)?;
            }
            return Err(error);
        }
        let (items, time) = (flight.chunk.len(), flight.submitted.elapsed());
        match flight.is_alone {
            true => self.pace.measure(self.threads(items), time),
            false => self.pace.slow_down(self.threads(items), time / depth.max(2) as u32),
        }
        let logs = Log::all(&self.station, &flight.slot, &flight.pass)?;
        // Matches often come in bursts, so a high rate is forgotten slowly.
        let earlier = self.pushes_per_item.unwrap_or(0.0) * 0.9;
        let pushes = logs.iter().map(|log| log.pushes).max();
        self.pushes_per_item = pushes.map(|pushes| (pushes as f64 / items as f64).max(earlier));
        if logs.iter().any(Log::overflowed) {
            self.redo(&mut flight.slot, flight.chunk).await?;
            self.idle.push(flight.slot);
            return Ok(None);
        }
        Ok(Some((flight, logs)))
    }

    /// Waits for the slot's last submission, after which it is the host's again.
    pub(super) async fn wait(
        &mut self,
        slot: &mut Slot,
        orders: &Orders,
        ticket: Ticket,
    ) -> Result<()> {
        let device = self.station.device;
        let found = device.wait(ticket, self.patience).await?;
        slot.take_back();
        self.station.reporting.as_ref().and_then(|it| it.sink.fault(found)).map_or(Ok(()), Err)?;
        self.report.bytes_uploaded += orders.bytes_uploaded;
        self.report.bytes_downloaded += orders.bytes_downloaded;
        if let Some((total, timer)) = self.report.kernel.as_mut().zip(slot.timer.as_ref()) {
            *total += timer.read(device)?;
        }
        Ok(())
    }

    pub(super) fn exchange(
        &mut self,
        slot: &mut Slot,
        outgoing: Option<&mut Chunk>,
        errand: Errand,
    ) -> Result<()> {
        let started = Instant::now();
        let share_in = tracing::trace_span!("copy")
            .in_scope(|| split::exchange(&self.station, slot, outgoing, errand))?;
        let time = started.elapsed();
        self.report.copy_in += time.mul_f64(share_in);
        self.report.copy_out += time.mul_f64(1.0 - share_in);
        Ok(())
    }
}
