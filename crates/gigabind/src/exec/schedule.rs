//! Hands out a job's items in order, and takes their results in that same order.
//!
//! A chunk's results reach the user's memory only under the commit guard, which it gets when every
//! earlier chunk has succeeded. That is what makes `resume_at` exact.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};

use super::chunk::Chunk;
use super::inputs::Output;
use super::roles::results::Results;
use crate::base::{Error, Progress, Result, lock, wait_while};
use crate::plan::Job;

pub(crate) type ProgressCallback<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a>;

pub(super) struct Schedule<'a> {
    range: Range<u64>,
    state: Mutex<State<'a>>,
    /// Whether the user's data holds effects of items that have not been committed. It is read only once every
    /// device has stopped.
    has_uncommitted_writes: AtomicBool,
    on_progress: Option<Mutex<ProgressCallback<'a>>>,
    guard_dropped: Condvar,
}

struct State<'a> {
    unclaimed: Chunk<'a>,
    /// The items before this one have been committed.
    committed: u64,
    /// Absent while somebody has the guard.
    results: Option<Results<'a>>,
    is_cancelled: bool,
    failure: Option<Error>,
    /// Where the latest chunk that ran in the user's memory ends, and whether that was all it wrote.
    written: (u64, bool),
    waiting: usize,
}

/// The right to write results. Dropping it without [`CommitGuard::commit`] leaves the position as it was.
pub(super) struct CommitGuard<'s, 'a> {
    schedule: &'s Schedule<'a>,
    pub results: Results<'a>,
    pub committed: u64,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        job: &Job,
        outputs: Vec<Output<'a>>,
        on_progress: Option<ProgressCallback<'a>>,
    ) -> Self {
        let (range, (results, shares)) = (job.range.clone(), Results::new(job, outputs));
        let state = State {
            unclaimed: Chunk { items: range.clone(), shares, ..Chunk::default() },
            committed: range.start,
            results: Some(results),
            is_cancelled: false,
            failure: None,
            written: (range.start, true),
            waiting: 0,
        };
        let (state, on_progress) = (Mutex::new(state), on_progress.map(Mutex::new));
        Self {
            range,
            state,
            has_uncommitted_writes: false.into(),
            on_progress,
            guard_dropped: Condvar::new(),
        }
    }

    pub(super) fn reports_progress(&self) -> bool {
        self.on_progress.is_some()
    }

    /// The next chunk, of as many items as `cut` says for its start.
    pub(super) fn claim(&self, job: &Job, cut: impl FnOnce(u64) -> u64) -> Option<Chunk<'a>> {
        let mut state = lock(&self.state);
        let is_open = state.unclaimed.len() > 0 && !state.is_cancelled && state.failure.is_none();
        let count = is_open.then(|| cut(state.unclaimed.items.start))?;
        Some(state.unclaimed.take(count, job))
    }

    /// Waits until the chunk that starts at `item` is the next to commit. Only another device can delay that.
    pub(super) fn guard_for(&self, item: u64) -> Result<CommitGuard<'_, 'a>> {
        let mut state = lock(&self.state);
        state.waiting += 1;
        state = wait_while(&self.guard_dropped, state, None, |it| {
            it.failure.is_none() && (it.committed != item || it.results.is_none())
        });
        state.waiting -= 1;
        state.failure.clone().map_or_else(|| Ok(self.take_guard(&mut state)), Err)
    }

    /// The guard, for a caller that knows that no other device wants it.
    pub(super) fn guard_now(&self) -> CommitGuard<'_, 'a> {
        self.take_guard(&mut lock(&self.state))
    }

    fn take_guard(&self, state: &mut State<'a>) -> CommitGuard<'_, 'a> {
        let results = state.results.take().unwrap_or_default();
        CommitGuard { schedule: self, results, committed: state.committed }
    }

    pub(super) fn fail(&self, error: Error) {
        lock(&self.state).failure.get_or_insert(error);
        self.guard_dropped.notify_all();
    }

    pub(super) fn failure(&self) -> Option<Error> {
        lock(&self.state).failure.clone()
    }

    /// Notes whether the user's data is out of step with the items that have been committed.
    pub(super) fn set_uncommitted_writes(&self, has_uncommitted_writes: bool) {
        self.has_uncommitted_writes.store(has_uncommitted_writes, Ordering::Relaxed);
    }

    /// Notes that the items before `end` have had some effects in the user's memory, or all of them.
    pub(super) fn note_written(&self, end: u64, is_all: bool) {
        lock(&self.state).written = (end, is_all);
    }

    /// The item before which the user's data holds every effect, and from which it holds none.
    pub(super) fn exact_position(&self) -> Option<u64> {
        let state = lock(&self.state);
        let (end, is_all) = state.written;
        (!self.has_uncommitted_writes.load(Ordering::Relaxed) && (is_all || end <= state.committed))
            .then_some(state.committed.max(end))
    }
}

impl CommitGuard<'_, '_> {
    /// Notes that the user's memory now holds the items before `end`, and tells the user.
    pub(super) fn commit(&mut self, end: u64) {
        let Schedule { range, state, on_progress, .. } = self.schedule;
        let appended = self.results.commit();
        self.committed = end;
        let progress =
            Progress { done: end - range.start, total: range.end - range.start, appended };
        let callback = on_progress.as_ref().filter(|_| !lock(state).is_cancelled);
        if callback.is_some_and(|callback| lock(callback)(progress).is_break()) {
            lock(state).is_cancelled = true;
        }
    }
}

impl Drop for CommitGuard<'_, '_> {
    fn drop(&mut self) {
        self.results.roll_back();
        let mut state = lock(&self.schedule.state);
        state.committed = self.committed;
        state.results = Some(std::mem::take(&mut self.results));
        if state.waiting > 0 {
            self.schedule.guard_dropped.notify_all();
        }
    }
}

/// Stops the other devices if this one's thread panics, as they would wait for its chunks for ever.
pub(super) struct FailOnPanic<'s, 'a>(pub &'s Schedule<'a>);

impl Drop for FailOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(Error::Cancelled { resume_at: None });
        }
    }
}
