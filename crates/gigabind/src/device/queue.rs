//! The one ordered stream of commands. Every submission goes through it, so none overtakes another.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::command::Recording;
use super::exit::InDriver;
use super::ticket::{Receipts, Submission};
use super::{Command, Device, Ticket};
use crate::Result;
use crate::injection::Step;
use crate::plan::Caps;
use crate::sync::{Patience, Signal, lock};
use crate::tuning::{BATCH_TIME, EAGER_TIME, SUBMISSIONS_IN_FLIGHT};

/// Commands are submitted in batches of at most this many, which spreads the cost of a submission.
const BATCH_COMMANDS: usize = 256;

pub(super) struct Queue {
    raw: wgpu::Queue,
    /// Takes each submission's headers and small writes, just before it runs.
    inline: wgpu::Buffer,
    pub receipts: Receipts,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pending: Recording,
    /// How long the pending commands are expected to take.
    cost: Duration,
    /// Whether a call has returned `Ok` on the strength of a pending command.
    is_promised: bool,
    /// Recent submissions that no call waits for.
    unawaited: VecDeque<Submission>,
    submissions: u64,
    /// How many of them are known to have run.
    vouched: u64,
}

/// A buffer to map once a submission is done.
pub(crate) type Remap = (wgpu::Buffer, wgpu::MapMode);

impl Queue {
    pub(super) fn new(device: &wgpu::Device, caps: &Caps) -> Self {
        let inline = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("gigabind inline"),
            size: caps.inline_bytes,
            usage: wgpu::BufferUsages::UNIFORM
                | wgpu::BufferUsages::COPY_SRC
                | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self {
            raw: device.queue(),
            inline,
            receipts: Receipts::new(device),
            state: Mutex::default(),
        }
    }
}

impl Device {
    /// Queues `commands`, which are expected to take `cost`, with nobody waiting for them.
    pub(crate) fn enqueue(&self, commands: Vec<Command>, cost: Duration) -> Result<()> {
        self.check_alive()?;
        let mut state = lock(&self.queue.state);
        self.record(&mut state, commands)?;
        state.is_promised = true;
        state.cost += cost;
        let starts_early = cost >= EAGER_TIME && state.vouched == state.submissions;
        if starts_early || state.cost >= BATCH_TIME || state.pending.len() >= BATCH_COMMANDS {
            self.submit_unawaited(&mut state)?;
        }
        Ok(())
    }

    /// Waits until the work that nobody waits for is within its bound.
    pub(crate) async fn throttle(self: &Arc<Self>, patience: Patience) -> Result<()> {
        loop {
            let oldest = {
                let unawaited = &mut lock(&self.queue.state).unawaited;
                let is_over = unawaited.len() > SUBMISSIONS_IN_FLIGHT;
                let Some(oldest) = unawaited.pop_front_if(|_| is_over) else { return Ok(()) };
                oldest
            };
            self.outwait(oldest, patience).await?;
        }
    }

    /// How many there have been.
    pub(super) fn submissions(&self) -> u64 {
        lock(&self.queue.state).submissions
    }

    /// Submits whatever is queued.
    pub(crate) fn flush(&self) -> Result<()> {
        self.submit_now(Vec::new())
    }

    /// Submits whatever is queued and then `commands`, which a later ticket will vouch for.
    pub(crate) fn submit_now(&self, commands: Vec<Command>) -> Result<()> {
        self.check_alive()?;
        let mut state = lock(&self.queue.state);
        self.record(&mut state, commands)?;
        self.submit_unawaited(&mut state)
    }

    /// Submits whatever is queued and then `commands`, and maps `remaps` when they are done.
    pub(crate) fn submit(
        &self,
        mut commands: Vec<Command>,
        mut remaps: Vec<Remap>,
    ) -> Result<Ticket> {
        let (receipt, stamp) = self.queue.receipts.take(self)?;
        let mut has_record = false;
        for command in &mut commands {
            if let Command::ReadFaults(record) = command {
                (*command, has_record) = (receipt.fetch(record.clone()), true);
            }
        }
        let mut state = lock(&self.queue.state);
        commands.push(stamp);
        remaps.push((receipt.buffer.clone(), wgpu::MapMode::Read));
        self.record(&mut state, commands)?;
        let signal = Signal::new(remaps.len());
        remaps
            .extract_if(.., |_| self.is_made_to_refuse(Step::Map))
            .for_each(|_| drop(signal.expect()));
        let submission = self.submit_pending(&mut state, |encoder| {
            for (buffer, mode) in &remaps {
                let arrival = signal.expect();
                encoder
                    .map_buffer_on_submit(buffer, *mode, .., move |it| arrival.report(it.is_ok()));
            }
        })?;
        Ok(Ticket { submission, number: state.submissions, signal, receipt, has_record })
    }

    /// Waits for everything so far, and makes sure that it ran.
    pub(crate) async fn finish(self: &Arc<Self>, patience: Patience) -> Result<()> {
        let is_vouched =
            |state: &State| state.pending.len() == 0 && state.vouched == state.submissions;
        let is_done = is_vouched(&lock(&self.queue.state));
        // The user may have made submissions of their own.
        if is_done && self.is_idle()? {
            return Ok(());
        }
        self.wait(self.submit(Vec::new(), Vec::new())?, patience).await.map(drop)
    }

    /// Notes that the submission of this `number` has run, and so all before it.
    pub(super) fn vouch_for(&self, number: u64) {
        let vouched = &mut lock(&self.queue.state).vouched;
        *vouched = number.max(*vouched);
    }

    /// Adds `commands` to one submission if they fit one. If it fails, none of them is left pending.
    fn record(&self, state: &mut State, commands: Vec<Command>) -> Result<()> {
        let (inline, align) = (&self.queue.inline, self.caps.uniform_align);
        let overflows =
            |state: &State, bytes| state.pending.inline.len() as u64 + bytes > inline.size();
        if overflows(state, commands.iter().map(|it| it.inline_bytes(align)).sum()) {
            self.submit_unawaited(state)?;
        }
        let mut before = state.pending.mark();
        for command in commands {
            if overflows(state, command.inline_bytes(align)) {
                self.submit_unawaited(state)?;
                before = state.pending.mark();
            }
            let bind =
                |pipeline: &_, bound| self.memory.bind_groups.get(self, pipeline, bound, inline);
            let pushed = state.pending.push(command, inline, align, bind);
            pushed.inspect_err(|_| state.pending.rewind(before))?;
        }
        Ok(())
    }

    fn submit_unawaited(&self, state: &mut State) -> Result<()> {
        if state.pending.len() > 0 {
            let submission = self.submit_pending(state, |_| ())?;
            state.unawaited.push_back(submission);
            // Calls that wait for a ticket never throttle, and only the newest few matter.
            if state.unawaited.len() > 2 * SUBMISSIONS_IN_FLIGHT {
                state.unawaited.pop_front();
            }
        }
        Ok(())
    }

    fn submit_pending(
        &self,
        state: &mut State,
        last: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<Submission> {
        // The recording may hold the last handle of a buffer.
        let _in_driver = InDriver::enter();
        let recording = state.pending.take();
        let was_promised = std::mem::take(&mut state.is_promised);
        state.cost = Duration::ZERO;
        state.submissions += 1;
        tracing::trace!(commands = recording.len(), "submit");
        let is_spoilt = self.is_made_to_refuse(Step::Submit);
        let submitted = self.guarded(|| {
            if !recording.inline.is_empty() {
                self.queue.raw.write_buffer(&self.queue.inline, 0, &recording.inline);
            }
            let mut encoder =
                self.raw.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
            recording.encode(&mut encoder);
            last(&mut encoder);
            if is_spoilt {
                // So that the refusal is wgpu's own, with all that follows from one.
                encoder.clear_buffer(&self.queue.inline, 1, Some(1));
            }
            self.queue.raw.submit([encoder.finish()])
        });
        match submitted {
            Ok(Some(index)) => Ok(Submission::Polled(index)),
            Ok(None) if self.health.is_webgpu => {
                let signal = Signal::new(1);
                let arrival = signal.expect();
                self.queue.raw.on_submitted_work_done(move || arrival.report(true));
                Ok(Submission::Announced(signal))
            }
            Ok(None) => Err(self.lose("it no longer accepts work")),
            // Some `GpuVec` now lacks an effect that was promised, and no later read could tell.
            Err(error) if was_promised => Err(self.lose(&format!("queued work failed: {error}"))),
            Err(error) => Err(error),
        }
    }
}
