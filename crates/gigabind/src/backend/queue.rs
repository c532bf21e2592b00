//! The one ordered stream of commands. Every submission goes through it, so none overtakes another.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::driver::Driver;
use super::encoder::Recording;
use super::exit::{Drain, InDriver};
use super::extensions::BorrowedBuffer;
use super::fence::{CompletionMarkers, FaultRecords, Fence, Submission};
use super::host_buffer::Remap;
use super::pipeline_cache::PipelineCache;
use super::recorder::{RecordedBuffers, Recorder};
use super::resolver::Resolver;
use crate::base::injection::Step;
use crate::base::tuning::{BATCH_TIME, EAGER_TIME, SUBMISSIONS_IN_FLIGHT};
use crate::base::{Countdown, Deadline, Result, lock};
use crate::command::CommandList;
use crate::plan::BufferKind;

/// Commands are submitted in batches of at most this many, which spreads the cost of a submission.
const BATCH_COMMANDS: usize = 256;

pub(crate) struct Queue {
    driver: Arc<Driver>,
    pub resolver: Resolver,
    /// Takes each submission's headers and small writes, just before it runs.
    inline: wgpu::Buffer,
    markers: CompletionMarkers,
    recorded: RecordedBuffers,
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
    completed: u64,
    /// The passes in them that advance the pass counter. This wraps, as that does.
    passes: u32,
}

impl Queue {
    pub(super) fn new(driver: &Arc<Driver>, pipelines: &Arc<PipelineCache>) -> Result<Self> {
        driver.guarded(|| Self {
            driver: Arc::clone(driver),
            resolver: Resolver::new(driver, pipelines),
            inline: driver.create_buffer(BufferKind::Device, driver.caps.inline_bytes),
            markers: CompletionMarkers::new(driver),
            recorded: RecordedBuffers::default(),
            state: Mutex::default(),
        })
    }

    /// Queues `commands`, which are expected to take `cost`, with nobody waiting for them.
    pub(crate) fn enqueue(&self, commands: CommandList, cost: Duration) -> Result<()> {
        let mut state = self.record(commands)?;
        state.is_promised = true;
        state.cost += cost;
        let starts_early = cost >= EAGER_TIME && state.completed == state.submissions;
        let is_full = state.cost >= BATCH_TIME || state.pending.commands.len() >= BATCH_COMMANDS;
        if starts_early || is_full {
            self.submit_unawaited(&mut state)?;
        }
        Ok(())
    }

    /// Encodes the `commands` of `kernel` for the caller to submit.
    pub(crate) fn record_into(
        &self,
        recorder: &mut dyn Recorder,
        kernel: &str,
        commands: CommandList,
    ) -> Result<()> {
        self.recorded.record((&self.driver, &self.resolver), recorder, kernel, commands)
    }

    /// Waits until the work that nobody waits for is within its bound.
    pub(crate) async fn throttle(&self, deadline: Deadline) -> Result<()> {
        let take_excess = || {
            let unawaited = &mut lock(&self.state).unawaited;
            let is_over = unawaited.len() > SUBMISSIONS_IN_FLIGHT;
            unawaited.pop_front_if(|_| is_over)
        };
        while let Some(oldest) = take_excess() {
            oldest.wait(&self.driver, deadline).await?;
        }
        Ok(())
    }

    /// How many there have been.
    pub(super) fn submissions(&self) -> u64 {
        lock(&self.state).submissions
    }

    /// Submits whatever is queued.
    pub(crate) fn flush(&self) -> Result<()> {
        self.submit_now(CommandList::default())
    }

    /// Submits whatever is queued and then `commands`. A later fence will tell that they ran.
    pub(crate) fn submit_now(&self, commands: CommandList) -> Result<()> {
        self.submit_unawaited(&mut *self.record(commands)?)
    }

    /// Submits whatever is queued and then `commands`, and maps `remaps` when they are done.
    pub(crate) fn submit(
        &self,
        mut commands: CommandList,
        mut remaps: Vec<Remap>,
    ) -> Result<Fence> {
        let marker = self.markers.attach(&self.driver, &mut commands)?;
        remaps.push((wgpu::Buffer::clone(&marker.buffer.value), wgpu::MapMode::Read));
        let (mut state, mappings) = (self.record(commands)?, Arc::<Countdown>::default());
        let refused = remaps.extract_if(.., |_| self.driver.is_made_to_refuse(Step::Map));
        refused.for_each(|_| mappings.expect().report(false));
        let submission = self.submit_pending(&mut state, |encoder| {
            for (buffer, mode) in &remaps {
                let callback = mappings.expect();
                encoder
                    .map_buffer_on_submit(buffer, *mode, .., move |it| callback.report(it.is_ok()));
            }
        })?;
        Ok(Fence { submission, number: state.submissions, passes: state.passes, mappings, marker })
    }

    /// [`submit`](Self::submit), for commands that name `borrowed` buffers. They run before this returns.
    ///
    /// Also says whether they did run, which may be so even if this fails.
    pub(crate) fn submit_borrowing(
        &self,
        commands: CommandList,
        remaps: Vec<Remap>,
        borrowed: &mut [BorrowedBuffer],
    ) -> (Result<Fence>, bool) {
        let (mut arguments, mut fence) = (Some((commands, remaps)), None);
        let submit = &mut || {
            fence = arguments.take().map(|(commands, remaps)| self.submit(commands, remaps))
        };
        let has_run = self.driver.extensions.run_borrowing(&self.driver.raw, borrowed, submit);
        let lost = || Err(self.driver.health.lose("it no longer accepts work"));
        (fence.unwrap_or_else(lost), has_run)
    }

    /// Waits for a submission, and makes sure that it ran.
    pub(crate) async fn wait(&self, fence: Fence, deadline: Deadline) -> Result<FaultRecords> {
        let number = fence.number;
        let records = self.markers.wait(&self.driver, fence, deadline).await?;
        let completed = &mut lock(&self.state).completed;
        *completed = number.max(*completed);
        Ok(records)
    }

    /// Waits for everything so far, and makes sure that it ran.
    pub(crate) async fn finish(&self, deadline: Deadline) -> Result<()> {
        let is_done = |state: &State| {
            state.pending.commands.is_empty() && state.completed == state.submissions
        };
        let is_done = is_done(&lock(&self.state));
        // The user may have made submissions of their own.
        if is_done && self.driver.poll(wgpu::PollType::Poll)?.is_some_and(|it| it.is_queue_empty())
        {
            return Ok(());
        }
        self.wait(self.submit(CommandList::default(), Vec::new())?, deadline).await.map(drop)
    }

    /// Adds `commands` to what is pending, all in one submission if they fit one.
    fn record(&self, commands: CommandList) -> Result<MutexGuard<'_, State>> {
        self.driver.check_alive()?;
        let commands = self.resolver.resolve(commands, &self.inline)?;
        let (mut state, caps) = (lock(&self.state), &self.driver.caps);
        let mut needed = commands.iter().map(|it| it.inline_bytes(caps.uniform_align)).sum();
        for command in commands {
            needed = command.inline_bytes(caps.uniform_align).max(needed);
            if state.pending.inline.len() as u64 + std::mem::take(&mut needed) > caps.inline_bytes {
                self.submit_unawaited(&mut state)?;
            }
            state.pending.push(command, caps.uniform_align);
        }
        Ok(state)
    }

    fn submit_unawaited(&self, state: &mut State) -> Result<()> {
        if !state.pending.commands.is_empty() {
            let submission = self.submit_pending(state, |_| ())?;
            state.unawaited.push_back(submission);
            // Calls that wait for a fence never throttle, and only the newest few matter.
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
        let (driver, _in_driver) = (&self.driver, InDriver::enter());
        let was_promised = std::mem::take(&mut state.is_promised);
        (state.cost, state.submissions) = (Duration::ZERO, state.submissions + 1);
        tracing::trace!(commands = state.pending.commands.len(), "submit");
        let counter = self.markers.pass_counter.as_ref();
        let mut passes = state.passes;
        if counter.is_some() {
            passes = passes.wrapping_add(state.pending.passes() as u32);
            state.pending.skip_passes_if(|| driver.is_made_to_refuse(Step::Pass));
        }
        let is_refused = driver.is_made_to_refuse(Step::Submit);
        let submitted = driver.guarded(|| {
            let mut encoder =
                driver.raw.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
            state.pending.write_inline(driver, &self.inline);
            state.pending.encode(driver, &mut encoder, &self.inline, counter);
            last(&mut encoder);
            if is_refused {
                // This is invalid, so that the refusal is wgpu's own, with all that follows from one.
                encoder.clear_buffer(&self.inline, 1, Some(1));
            }
            driver.queue.submit([encoder.finish()])
        });
        state.pending.commands.clear();
        state.pending.inline.clear();
        // A submission that was refused has run no pass.
        if submitted.is_ok() {
            state.passes = passes;
        }
        match submitted {
            Ok(Some(index)) => Ok(Submission::Polled(index)),
            Ok(None) if driver.health.is_webgpu => {
                let done = Arc::<Countdown>::default();
                let callback = done.expect();
                driver.queue.on_submitted_work_done(move || callback.report(true));
                Ok(Submission::Announced(done))
            }
            Ok(None) => Err(driver.health.lose("it no longer accepts work")),
            // Some `GpuVec` now lacks an effect that was promised, and no later read could tell.
            Err(error) if was_promised => {
                Err(driver.health.lose(&format!("queued work failed: {error}")))
            }
            Err(error) => Err(error),
        }
    }
}

/// Keeps a call from returning, even by error or panic, while the device can reach pinned memory.
pub(crate) struct DrainGuard<'a>(Option<&'a Queue>);

impl<'a> DrainGuard<'a> {
    pub(crate) fn when(uses_pinned_memory: bool, queue: &'a Queue) -> Self {
        Self(uses_pinned_memory.then_some(queue))
    }

    /// Lets the call return. One that succeeds has waited for all its work.
    pub(crate) fn end<T>(mut self, outcome: Result<T>) -> Result<T> {
        self.0 = self.0.filter(|_| outcome.is_err());
        let queue = self.0;
        drop(self);
        // Draining may lose the device, which is then what the caller must know.
        queue.map_or(Ok(()), |queue| queue.driver.check_alive()).and(outcome)
    }
}

impl Drop for DrainGuard<'_> {
    fn drop(&mut self) {
        if let Some(queue) = self.0 {
            let _ = queue.flush();
            queue.driver.drain(None);
        }
    }
}
