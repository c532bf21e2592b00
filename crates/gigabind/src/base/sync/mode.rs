//! Lets one body of async functions serve blocking and async callers.
//!
//! For a blocking caller each wait happens in place. For an async one it moves to a background
//! thread, or to a browser's event loop.
//!
//! A future can be forgotten, which ends its borrows while the device still works. So only a blocking
//! call lets the device use the caller's own memory, and a blocking call never yields.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use super::lock::IS_WEB;
use super::task::Task;
use crate::base::error::{Error, Result};
use crate::base::mismatch::Mismatch;

/// A future that is compiled once and not in every user's crate, and keeps those that await it small.
pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Blocking,
    Async,
}

thread_local!(static MODE: Cell<Mode> = const { Cell::new(Mode::Async) });

impl Mode {
    /// How a call that starts now waits.
    pub(crate) fn current() -> Self {
        MODE.get()
    }

    /// Starts a call that waits in this mode. A blocking one has ended by the time this returns.
    pub(crate) fn start<'a, T: Send + 'a>(
        self,
        call: impl Future<Output = Result<T>> + Send + 'a,
    ) -> Boxed<'a, Result<T>> {
        match self {
            Self::Blocking => Box::pin(std::future::ready(without_yielding(pin!(call)).flatten())),
            Self::Async => Box::pin(call),
        }
    }

    /// Runs `work`, which may take long.
    pub(crate) async fn block<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        match self {
            Self::Blocking => work(),
            #[cfg(target_family = "wasm")]
            Self::Async => {
                super::web::yield_to_page().await;
                work()
            }
            #[cfg(not(target_family = "wasm"))]
            Self::Async => yielding_once(Task::spawn(work)).await,
        }
    }
}

/// Awaits `task`, and yields even if that is done at once. Otherwise one poll could run a whole job.
#[cfg(not(target_family = "wasm"))]
async fn yielding_once<T>(mut task: Task<T>) -> T {
    let mut has_yielded = false;
    let polled = std::future::poll_fn(|context| {
        let poll = Pin::new(&mut task).poll(context);
        has_yielded |= poll.is_pending();
        poll
    });
    let value = polled.await;
    if !has_yielded {
        futures_lite::future::yield_now().await;
    }
    value
}

/// Runs `future` on this thread. Each `_async` call inside it behaves as its blocking form does,
/// and is as fast.
///
/// So a function that runs several jobs needs only an async version. A browser cannot block, so
/// there this returns an [`Error::Mismatch`] if the future has to wait.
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
    match IS_WEB {
        true => without_yielding(pin!(future))?,
        false => futures_lite::future::block_on(future),
    }
}

/// The result of one of the runtime's own futures in blocking mode, which is ready when first polled.
pub(crate) fn without_yielding<T>(future: Pin<&mut impl Future<Output = T>>) -> Result<T> {
    let Poll::Ready(value) = future.poll(&mut Context::from_waker(Waker::noop())) else {
        if !IS_WEB {
            panic!("a blocking call must never yield");
        }
        return Err(Error::mismatch("a blocking call", Mismatch::Blocking));
    };
    Ok(value)
}

/// Runs `future` with nobody polling it.
pub(crate) fn detach<T: Send + 'static>(
    future: impl Future<Output = Result<T>> + Send + 'static,
) -> Task<Result<T>> {
    #[cfg(target_family = "wasm")]
    return Task::spawn_local(future);
    #[cfg(not(target_family = "wasm"))]
    Task::spawn(|| block_on(future))
}
