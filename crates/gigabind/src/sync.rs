//! Waiting, for blocking and async callers alike.
//!
//! The runtime is written once, as async functions. For a blocking caller each wait happens in
//! place; for an async one it moves to a background thread.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Locks `mutex` even after a panic in a user's callback, which leaves the data consistent.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits on `changed` while `waiting` holds, for at most `limit`.
pub(crate) fn wait_while<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    limit: Option<Duration>,
    waiting: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    match limit {
        Some(limit) => {
            changed
                .wait_timeout_while(guard, limit, waiting)
                .unwrap_or_else(PoisonError::into_inner)
                .0
        }
        None => changed.wait_while(guard, waiting).unwrap_or_else(PoisonError::into_inner),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Blocking,
    Async,
}

impl Mode {
    /// Runs `work`, which may block. An async caller always yields, even if the work is done at once,
    /// or a single poll could run a whole job.
    pub(crate) async fn block<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        match self {
            Self::Blocking => work(),
            Self::Async => {
                let (mut task, mut has_yielded) = (Task::spawn(work), false);
                let yielding = |context: &mut Context| {
                    if std::mem::replace(&mut has_yielded, true) {
                        return Pin::new(&mut task).poll(context);
                    }
                    let mut outcome = lock(&task.0);
                    match outcome.result {
                        Some(_) => context.waker().wake_by_ref(),
                        None => outcome.waker = Some(context.waker().clone()),
                    }
                    Poll::Pending
                };
                std::future::poll_fn(yielding).await
            }
        }
    }
}

/// The result of a future in blocking mode, which waits in place and so is ready when first polled.
pub(crate) fn in_place<T>(mut future: Pin<&mut impl Future<Output = T>>) -> T {
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => pollster::block_on(future),
    }
}

/// How one call waits, and until when.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    pub mode: Mode,
    /// Whether the call holds memory already, so that waiting for more could be waiting for itself.
    pub is_nested: bool,
    deadline: Option<(Instant, Duration)>,
}

impl Patience {
    pub(crate) fn new(mode: Mode, timeout: Option<Duration>) -> Self {
        Self {
            mode,
            is_nested: false,
            deadline: timeout.and_then(|limit| Some((Instant::now().checked_add(limit)?, limit))),
        }
    }

    pub(crate) fn nested(self) -> Self {
        Self { is_nested: true, ..self }
    }

    /// The time left, if it is bounded.
    pub(crate) fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|(end, _)| end.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.deadline {
            Some((end, limit)) if Instant::now() >= end => {
                Err(Error::Timeout { limit, resume_at: None })
            }
            _ => Ok(()),
        }
    }
}

/// Work on a background thread, and the future of its result.
///
/// The work runs whether or not this is polled, and dropping it only discards the result. A panic
/// in the work resumes in whoever awaits it.
#[derive(Debug)]
pub struct Task<T>(Arc<Mutex<Outcome<T>>>);

#[derive(Debug)]
struct Outcome<T> {
    result: Option<std::thread::Result<T>>,
    waker: Option<Waker>,
}

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let task = Self(Arc::new(Mutex::new(Outcome { result: None, waker: None })));
        let shared = Arc::clone(&task.0);
        in_background(Box::new(move || {
            let result = catch_unwind(AssertUnwindSafe(work));
            let mut outcome = lock(&shared);
            outcome.result = Some(result);
            let waker = outcome.waker.take();
            drop(outcome);
            waker.into_iter().for_each(Waker::wake);
        }));
        task
    }

    /// Blocks until the work is done.
    pub fn join(self) -> T {
        pollster::block_on(self)
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut outcome = lock(&self.0);
        outcome.waker = Some(context.waker().clone());
        match outcome.result.take() {
            Some(result) => Poll::Ready(result.unwrap_or_else(|panic| resume_unwind(panic))),
            None => Poll::Pending,
        }
    }
}

type Work = Box<dyn FnOnce() + Send>;

struct Background {
    pending: VecDeque<Work>,
    idle_threads: usize,
}

/// Starts `work` at once, on an idle thread or a new one, so no wait queues behind another.
fn in_background(work: Work) {
    const LINGER: Duration = Duration::from_secs(1);
    static STATE: Mutex<Background> =
        Mutex::new(Background { pending: VecDeque::new(), idle_threads: 0 });
    static ARRIVED: Condvar = Condvar::new();

    let serve = || {
        loop {
            let mut state = lock(&STATE);
            state.idle_threads += 1;
            state = wait_while(&ARRIVED, state, Some(LINGER), |it| it.pending.is_empty());
            state.idle_threads -= 1;
            let Some(work) = state.pending.pop_front() else { return };
            drop(state);
            work();
        }
    };
    let mut state = lock(&STATE);
    if state.idle_threads > state.pending.len() {
        ARRIVED.notify_one();
    } else if std::thread::Builder::new().name("gigabind".to_owned()).spawn(serve).is_err() {
        drop(state);
        return work();
    }
    state.pending.push_back(work);
}
