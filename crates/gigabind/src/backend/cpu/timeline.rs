//! Runs submissions in order: on a background thread, or on the one whose memory they borrow.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use wgpu::wgt::PollType;
use wgpu::{DeviceLostReason, PollError, PollStatus};

use super::operation::Operation;
use super::status::Status;
use super::store::Store;
use crate::backend::extensions::BorrowedBuffer;
use crate::base::{Result, lock, wait_while};

type Callback = Box<dyn FnOnce() + Send>;

pub(super) struct Timeline {
    pub status: Arc<Status>,
    state: Mutex<State>,
    changed: Condvar,
    /// Its own, as a shared pool may be full of threads that wait for this work.
    thread: OnceLock<Option<ThreadPool>>,
}

#[derive(Default)]
struct State {
    /// What comes first in the next submission.
    writes: Vec<Operation>,
    waiting: VecDeque<Vec<Operation>>,
    /// Submissions count from 1.
    submitted: u64,
    finished: u64,
    /// Whether some thread has the right to run submissions, and the duty.
    has_runner: bool,
    /// The numbers of the threads that wait to run a submission on their own memory. They are served in order, and before the background thread.
    waiters: std::ops::Range<u64>,
    /// Each with the submission that it waits for. As in wgpu, only a poll or a submission calls them.
    callbacks: Vec<(u64, Callback)>,
}

impl Timeline {
    pub(super) fn new(status: Status) -> Self {
        let (state, changed, thread) = Default::default();
        Self { status: Arc::new(status), state, changed, thread }
    }

    pub(super) fn write(&self, operation: Operation) {
        let mut state = lock(&self.state);
        operation.stores().for_each(|it| it.last_use.store(state.submitted + 1, Ordering::Relaxed));
        state.writes.push(operation);
    }

    pub(super) fn submit(self: &Arc<Self>, operations: Vec<Operation>) -> u64 {
        let mut state = lock(&self.state);
        state.submitted += 1;
        let (index, mut all) = (state.submitted, std::mem::take(&mut state.writes));
        all.extend(operations);
        let stores = all.iter().flat_map(Operation::stores);
        stores.for_each(|store| store.last_use.store(index, Ordering::Relaxed));
        state.waiting.push_back(all);
        drop(state);
        self.start_runner();
        index
    }

    /// Calls `callback` once a submission is done, or all so far if none is named.
    pub(super) fn after(self: &Arc<Self>, index: Option<u64>, callback: Callback) {
        let submitted = lock(&self.state).submitted;
        if index > Some(submitted) {
            self.submit(Vec::new());
        }
        lock(&self.state).callbacks.push((index.unwrap_or(submitted), callback));
    }

    /// Destroys `store`, and frees its memory once no work needs that.
    pub(super) fn release(self: &Arc<Self>, store: &Arc<Store>) {
        store.destroy();
        let (store, last_use) = (Arc::clone(store), store.last_use.load(Ordering::Relaxed));
        self.after(Some(last_use), Box::new(move || *store.words() = Arc::default()));
    }

    pub(super) fn poll(&self, how: PollType<u64>) -> Result<PollStatus, PollError> {
        let (mut state, mut outcome) = (lock(&self.state), Ok(PollStatus::Poll));
        if let PollType::Wait { submission_index, timeout } = how {
            let index = submission_index.unwrap_or(state.submitted);
            if index > state.submitted {
                return Err(PollError::WrongSubmissionIndex(index, state.submitted));
            }
            state = wait_while(&self.changed, state, timeout, |it| it.finished < index);
            let is_done = state.finished >= index;
            outcome = if is_done { Ok(PollStatus::WaitSucceeded) } else { Err(PollError::Timeout) };
        }
        let finished = state.finished;
        if finished == state.submitted {
            outcome = Ok(PollStatus::QueueEmpty);
        }
        let due: Vec<_> = state.callbacks.extract_if(.., |(index, _)| *index <= finished).collect();
        drop(state);
        due.into_iter().for_each(|(_, callback)| callback());
        outcome
    }

    /// Runs what `submit` submits on this thread, and says whether any of it used `borrowed`.
    pub(super) fn run_borrowing(
        self: &Arc<Self>,
        borrowed: &mut [BorrowedBuffer],
        submit: &mut dyn FnMut(),
    ) -> bool {
        let mut state = lock(&self.state);
        let number = state.waiters.end;
        state.waiters.end += 1;
        state = wait_while(&self.changed, state, None, |it| {
            it.has_runner || it.waiters.start != number
        });
        (state.has_runner, state.waiters.start) = (true, number + 1);
        drop(state);
        let _guard = RunGuard(self);
        submit();
        let (last, mut has_run) = (lock(&self.state).submitted, false);
        while let Some(operations) = self.next(|state| state.finished < last) {
            let borrows = operations.iter().flat_map(Operation::stores).any(is_placeholder);
            // Once borrowed memory has changed, the rest must follow even if the device is lost.
            has_run |= borrows && !self.status.is_lost();
            self.run(&operations, borrowed, has_run);
        }
        has_run
    }

    /// Starts the background thread, if there is work and nobody else to do it.
    fn start_runner(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if state.has_runner || state.waiting.is_empty() || !state.waiters.is_empty() {
            return;
        }
        state.has_runner = true;
        drop(state);
        let timeline = Arc::clone(self);
        let run = move || {
            let _guard = RunGuard(&timeline);
            while let Some(operations) = timeline.next(|state| state.waiters.is_empty()) {
                timeline.run(&operations, &mut [], false);
            }
        };
        let start = || {
            ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "gigabind".to_owned()).build()
        };
        // A browser cannot start one.
        match self.thread.get_or_init(|| start().ok()) {
            Some(thread) => thread.spawn(run),
            None => run(),
        }
    }

    fn next(&self, is_wanted: impl Fn(&State) -> bool) -> Option<Vec<Operation>> {
        let mut state = lock(&self.state);
        is_wanted(&state).then(|| state.waiting.pop_front())?
    }

    fn run(&self, operations: &[Operation], borrowed: &mut [BorrowedBuffer], must_finish: bool) {
        let stop = (!must_finish).then_some(&self.status.lost);
        let mut wanted = operations.iter().take_while(|_| must_finish || !self.status.is_lost());
        let failure = match catch_unwind(AssertUnwindSafe(|| {
            wanted.try_for_each(|it| it.run(borrowed, stop))
        })) {
            Ok(outcome) => outcome.err().map(|error| error.to_string()),
            Err(_) => Some("the CPU backend panicked".to_owned()),
        };
        if let Some(failure) = failure.filter(|_| !self.status.is_lost()) {
            self.status.lose(DeviceLostReason::Unknown, &failure);
        }
        lock(&self.state).finished += 1;
        self.changed.notify_all();
    }
}

fn is_placeholder(store: &Arc<Store>) -> bool {
    store.placeholder_for.get().is_some()
}

/// Hands the right to run submissions on, even after a panic.
struct RunGuard<'a>(&'a Arc<Timeline>);

impl Drop for RunGuard<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).has_runner = false;
        self.0.changed.notify_all();
        self.0.start_runner();
    }
}
