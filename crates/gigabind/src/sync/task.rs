//! The future of work that runs by itself.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::{Pool, lock};

/// Work in the background, and the future of its result.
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
        static POOL: Pool = Pool::new(|| std::thread::Builder::new().name("gigabind".to_owned()));
        Self::spawn_in(&POOL, work)
    }

    pub(crate) fn spawn_in(pool: &'static Pool, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (task, finish) = Self::pending();
        pool.start(Box::new(|| finish(catch_unwind(AssertUnwindSafe(work)))));
        task
    }

    /// A task, and what gives it its result.
    pub(super) fn pending() -> (Self, impl FnOnce(std::thread::Result<T>) + Send) {
        let shared = Arc::new(Mutex::new(Outcome { result: None, waker: None }));
        (Self(Arc::clone(&shared)), move |result| {
            let mut outcome = lock(&shared);
            outcome.result = Some(result);
            let waker = outcome.waker.take();
            drop(outcome);
            waker.into_iter().for_each(Waker::wake);
        })
    }

    /// Blocks until the work is done.
    #[cfg(not(target_family = "wasm"))]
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
