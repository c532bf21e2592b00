//! Turns wgpu's three ways of failing into errors: its error scopes, its panics, and device loss.
//!
//! A browser resolves an error scope only later. A caller that can wait for that takes the scope over.
//! Any other error loses the device, as a call has already returned on the strength of that step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use wgpu::ErrorFilter;

use super::exit::InDriver;
use crate::base::{
    Boxed, Countdown, Deadline, Error, Mode, Result, detach, lock, without_yielding,
};

/// The first error that some work raised.
type ErrorScope = Boxed<'static, Option<wgpu::Error>>;

/// What is known of a device's failures.
#[derive(Default)]
pub(super) struct Health {
    /// Whether it is a browser's.
    pub is_webgpu: bool,
    /// Present on GL, where a thread panics if it waits six seconds for another to let go of the context.
    context: Option<Mutex<()>>,
    /// Why the device is gone, once it is.
    lost: OnceLock<String>,
    /// Present while a caller takes scopes over.
    awaited: Mutex<Option<Vec<ErrorScope>>>,
    /// The scopes that no caller waits for, oldest first.
    unawaited: Mutex<Vec<Arc<Countdown>>>,
}

impl Health {
    pub(super) fn of(adapter: &wgpu::AdapterInfo) -> Arc<Self> {
        let is_webgpu = adapter.backend == wgpu::Backend::BrowserWebGpu;
        let context = (adapter.backend == wgpu::Backend::Gl).then(Mutex::default);
        Arc::new(Self { is_webgpu, context, ..Self::default() })
    }

    /// Enters the driver, and takes its context where only one thread can have that.
    pub(super) fn enter(&self) -> (InDriver, Option<MutexGuard<'_, ()>>) {
        (InDriver::enter(), self.context.as_ref().map(lock))
    }

    /// Runs `work`, and returns the first error that it raised.
    ///
    /// Scopes belong to the thread, so this installs nothing on a device that the caller owns.
    pub(super) fn guard<T>(
        self: &Arc<Self>,
        raw: &wgpu::Device,
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        let _entered = self.enter();
        self.check()?;
        let (mut work, mut value) = (Some(work), None);
        let scope = scoped(raw, &mut || value = work.take().map(|work| work()));
        let problem = match self.is_webgpu {
            true => {
                self.defer(Box::pin(scope));
                None
            }
            false => without_yielding(pin!(scope))?,
        };
        let problem = match (value, problem) {
            (Some(value), None) => return Ok(value),
            (_, problem) => problem,
        };
        // Loss reaches no scope, and shows as some other failure of whatever came next.
        let mut index = None;
        let scope = scoped(raw, &mut || index = raw.queue().submit([]));
        if index.is_none() || without_yielding(pin!(scope))?.is_some() {
            return Err(self.lose("it no longer accepts work"));
        }
        let panicked = || Error::Driver { message: "wgpu panicked".to_owned(), resume_at: None };
        Err(problem.map_or_else(panicked, translate))
    }

    fn defer(self: &Arc<Self>, scope: ErrorScope) {
        if let Some(awaited) = &mut *lock(&self.awaited) {
            return awaited.push(scope);
        }
        let (health, countdown) = (Arc::clone(self), Arc::<Countdown>::default());
        let mut unawaited = lock(&self.unawaited);
        // They resolve in order, or nearly.
        let resolved = unawaited.iter().take_while(|it| !it.is_pending()).count();
        unawaited.drain(..resolved);
        let callback = countdown.expect();
        unawaited.push(countdown);
        detach(async move {
            if let Some(error) = scope.await {
                health.lose(&format!("queued work failed: {}", translate(error)));
            }
            callback.report(true);
            Ok(())
        });
    }

    /// Runs `work`, whose guarded steps must be ones that can be dropped. If the caller can wait, this
    /// fails with any of them that a browser refuses later.
    pub(super) async fn confirmed<T>(&self, mode: Mode, work: impl FnOnce() -> T) -> Result<T> {
        if !self.is_webgpu || mode == Mode::Blocking {
            return Ok(work());
        }
        *lock(&self.awaited) = Some(Vec::new());
        let value = work();
        let scopes = lock(&self.awaited).take();
        for scope in scopes.unwrap_or_default() {
            scope.await.map(translate).map_or(Ok(()), Err)?;
        }
        Ok(value)
    }

    /// Waits until a browser has resolved every scope so far, and fails if it refused any step.
    pub(super) async fn confirm_all(&self, deadline: Deadline) -> Result<()> {
        let unawaited = lock(&self.unawaited).clone();
        for countdown in unawaited {
            countdown.wait(deadline).await?;
        }
        self.check()
    }

    pub(super) fn check(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |reason| Err(self.lose(reason)))
    }

    /// Gives the device up for good.
    pub(super) fn lose(&self, reason: &str) -> Error {
        let reason = self.lost.get_or_init(|| reason.to_owned()).clone();
        Error::DeviceLost { reason, resume_at: None }
    }
}

/// Runs `work`, which may panic, and gives the first error that it raised.
fn scoped(
    raw: &wgpu::Device,
    work: &mut dyn FnMut(),
) -> impl Future<Output = Option<wgpu::Error>> + Send + use<> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let mut scopes = filters.map(|filter| raw.push_error_scope(filter));
    let _ = catch_unwind(AssertUnwindSafe(work));
    // Running out of memory comes first, as it makes later steps fail validation.
    scopes.reverse();
    let [first, second, third] = scopes.map(|scope| scope.pop());
    async { first.await.or(second.await).or(third.await) }
}

fn translate(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => Error::out_of_memory(0, None),
        other => Error::Driver { message: other.to_string(), resume_at: None },
    }
}
