//! Waiting, for blocking and async callers alike.
//!
//! The runtime is written once, as async functions. For a blocking caller each wait happens in
//! place. For an async one it moves to a background thread, or to a browser's event loop.

#[cfg_attr(not(target_family = "wasm"), path = "threads.rs")]
#[cfg_attr(target_family = "wasm", path = "web.rs")]
pub(crate) mod platform;
mod pool;
mod signal;
mod task;

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

pub(crate) use platform::{Instant, wait_while};
pub(crate) use pool::Pool;
pub(crate) use signal::Signal;
pub use task::Task;

use crate::{Error, Result};

/// A future that is compiled once and not in every user's crate, and keeps those that await it small.
pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Whether there is only one thread, and that must never wait.
pub(crate) const IS_WEB: bool = cfg!(target_family = "wasm");

/// Locks `mutex` even after a panic in a user's callback, which leaves the data consistent.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Blocking,
    Async,
}

thread_local!(static MODE: Cell<Mode> = const { Cell::new(Mode::Async) });

impl Mode {
    /// How a call that starts now waits. One that blocks ends within a poll, so cannot be forgotten.
    pub(crate) fn current() -> Self {
        MODE.get()
    }

    /// Runs `work`, which may take long.
    pub(crate) async fn block<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        match self {
            Self::Blocking => work(),
            Self::Async => platform::offload(work).await,
        }
    }
}

/// Runs `future` on this thread. Each `_async` call in it acts as its blocking form, at that speed.
///
/// So a function of several jobs need only be written once, as an async one. A browser cannot wait:
/// there, this gives an [`Error::Mismatch`] where it would have to.
///
/// ```
/// use gigabind::{Gpu, Result, block_on};
///
/// async fn there_and_back(gpu: &Gpu, values: &[u32]) -> Result<Vec<u32>> {
///     gpu.upload_async(values).await?.to_vec_async().await
/// }
///
/// assert_eq!(block_on(there_and_back(&Gpu::new()?, &[1, 2]))?, [1, 2]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    struct Restore(Mode);
    impl Drop for Restore {
        fn drop(&mut self) {
            MODE.set(self.0);
        }
    }
    let _restore = Restore(MODE.replace(Mode::Blocking));
    in_place(pin!(future))?
}

/// The result of a future that is most likely ready when first polled.
pub(crate) fn in_place<T>(mut future: Pin<&mut impl Future<Output = T>>) -> Result<T> {
    match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => Ok(value),
        Poll::Pending => platform::park(future),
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

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline.map(|(end, _)| end)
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
