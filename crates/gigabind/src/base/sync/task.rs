//! The future of work that runs by itself.

use std::pin::Pin;
use std::task::{Context, Poll};

/// Work in the background, and the future of its result.
///
/// The work runs whether or not the task is polled, and dropping the task only discards the result.
/// If the work panics, the panic is passed on to the caller that awaits or joins the task.
#[derive(Debug)]
pub struct Task<T>(Option<async_task::Task<T>>);

#[cfg(not(target_family = "wasm"))]
impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Some(blocking::unblock(work)))
    }

    /// Blocks until the work is done.
    pub fn join(self) -> T {
        futures_lite::future::block_on(self)
    }
}

#[cfg(target_family = "wasm")]
impl<T: 'static> Task<T> {
    pub(crate) fn spawn_local(future: impl Future<Output = T> + 'static) -> Self {
        let (runnable, task) = async_task::spawn_local(future, |runnable: async_task::Runnable| {
            wasm_bindgen_futures::spawn_local(async { _ = runnable.run() });
        });
        runnable.schedule();
        Self(Some(task))
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        self.0.as_mut().map_or(Poll::Pending, |task| Pin::new(task).poll(context))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(async_task::Task::detach);
    }
}
