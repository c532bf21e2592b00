//! How to wait where there are threads.

use std::pin::Pin;
use std::sync::{Condvar, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;
pub(crate) use std::time::Instant;

use super::{Task, block_on};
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
