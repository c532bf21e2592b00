//! How to wait where there are threads.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;
pub(crate) use std::time::Instant;

use super::{Task, block_on, lock};
use crate::Result;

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

/// Blocks this thread until `future` is ready.
pub(super) fn park<T>(future: impl Future<Output = T>) -> Result<T> {
    Ok(pollster::block_on(future))
}

/// Runs `work` on another thread. It always yields, even if the work is done at once, or a single
/// poll could run a whole job.
pub(crate) async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (mut task, mut is_first) = (Task::spawn(work), true);
    let mut early = None;
    let yielding = |context: &mut Context| match early.take() {
        Some(value) => Poll::Ready(value),
        None => match (Pin::new(&mut task).poll(context), std::mem::take(&mut is_first)) {
            (Poll::Ready(value), true) => {
                early = Some(value);
                context.waker().wake_by_ref();
                Poll::Pending
            }
            (outcome, _) => outcome,
        },
    };
    std::future::poll_fn(yielding).await
}

/// Runs `future` with nobody polling it.
pub(crate) fn detach<T: Send + 'static>(
    future: impl Future<Output = Result<T>> + Send + 'static,
) -> Task<Result<T>> {
    Task::spawn(|| block_on(future))
}

pub(crate) fn sleep(time: Duration) -> Task<()> {
    Task::spawn(move || std::thread::sleep(time))
}

type Work = Box<dyn FnOnce() + Send>;

struct Background {
    pending: VecDeque<Work>,
    idle_threads: usize,
}

/// Starts `work` at once, on an idle thread or a new one, so no wait queues behind another.
pub(super) fn in_background(work: Work) {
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
