//! Turns wgpu's three ways of failing into errors: its error scopes, its panics, and device loss.
//!
//! A browser rules on each step only later. A caller that can wait for that claims the ruling. Any
//! other that goes against a step loses the device, as a call has already returned on its strength.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use wgpu::ErrorFilter;

use super::Device;
use super::exit::InDriver;
use crate::injection::{Failure, Step};
use crate::sync::{Mode, Patience, Signal, in_place, lock, platform};
use crate::{Error, Result, embedded};

/// The first error that some work raised.
type Ruling = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// What is known of a device's failures.
#[derive(Default)]
pub(super) struct Health {
    /// Whether it is a browser's.
    pub is_webgpu: bool,
    /// Present on GL, where a thread panics if it waits six seconds for another to let go of the context.
    context: Option<Mutex<()>>,
    /// Why the device is gone, once it is.
    lost: OnceLock<String>,
    /// Present while a caller claims rulings.
    claimed: Mutex<Option<Vec<Ruling>>>,
    unclaimed: Mutex<Vec<Arc<Signal>>>,
}

impl Health {
    pub(super) fn of(adapter: &wgpu::AdapterInfo) -> Arc<Self> {
        let is_webgpu = adapter.backend == wgpu::Backend::BrowserWebGpu;
        let context = (adapter.backend == wgpu::Backend::Gl).then(Mutex::default);
        Arc::new(Self { is_webgpu, context, ..Self::default() })
    }

    /// Enters the driver, and waits for this thread's turn where threads must take turns.
    pub(super) fn turn(&self) -> (InDriver, Option<MutexGuard<'_, ()>>) {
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
        let _turn = self.turn();
        self.check()?;
        let (mut work, mut value) = (Some(work), None);
        let ruling = scoped(raw, &mut || value = work.take().map(|work| work()));
        let problem = match self.is_webgpu {
            true => {
                self.defer(Box::pin(ruling));
                None
            }
            false => in_place(pin!(ruling))?,
        };
        let problem = match (value, problem) {
            (Some(value), None) => return Ok(value),
            (_, problem) => problem,
        };
        // Loss reaches no scope, and shows as some other failure of whatever came next.
        let mut index = None;
        let ruling = scoped(raw, &mut || index = raw.queue().submit([]));
        if index.is_none() || in_place(pin!(ruling))?.is_some() {
            return Err(self.lose("it no longer accepts work"));
        }
        let panicked = || Error::Driver { message: "wgpu panicked".to_owned(), resume_at: None };
        Err(problem.map_or_else(panicked, translate))
    }

    fn defer(self: &Arc<Self>, ruling: Ruling) {
        if let Some(claimed) = &mut *lock(&self.claimed) {
            return claimed.push(ruling);
        }
        let (health, signal) = (Arc::clone(self), Signal::new(1));
        let mut unclaimed = lock(&self.unclaimed);
        // They come in order, or nearly.
        let ruled = unclaimed.iter().take_while(|it| !it.is_pending()).count();
        unclaimed.drain(..ruled);
        let arrival = signal.expect();
        unclaimed.push(signal);
        platform::detach(async move {
            if let Some(error) = ruling.await {
                health.lose(&format!("queued work failed: {}", translate(error)));
            }
            arrival.report(true);
            Ok::<(), Error>(())
        });
    }

    fn check(&self) -> Result<()> {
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

impl Device {
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.health.guard(&self.raw, work)
    }

    /// [`guarded`](Self::guarded), for work that makes an object of `bytes`.
    pub(super) fn allocating<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> Result<T> {
        match self.is_made_to_refuse(Step::Allocate { bytes }) {
            true => self.check_alive().and(Err(Error::out_of_memory(bytes, None))),
            false => self.guarded(work).map_err(|error| error.needing(bytes)),
        }
    }

    /// Whether a test wants `step` refused. It may have the device destroyed instead.
    pub(super) fn is_made_to_refuse(&self, step: Step) -> bool {
        let failure = self.injector.as_ref().and_then(|injector| injector.0(step));
        if failure == Some(Failure::DeviceLoss) && !embedded::lose(&self.raw) {
            // wgpu's own `destroy` panics while a buffer is in view, which a real loss does not.
            #[cfg(not(target_family = "wasm"))]
            self.raw.as_core().inspect(|core| core.destroy());
            #[cfg(target_family = "wasm")]
            self.raw.destroy();
        }
        failure == Some(Failure::Refusal)
    }

    /// Runs `work`, whose guarded steps must be ones that can be dropped. If the caller can wait, it
    /// fails with them even in a browser.
    pub(super) async fn proven<T>(
        &self,
        mode: Mode,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !self.health.is_webgpu || mode == Mode::Blocking {
            return work();
        }
        *lock(&self.health.claimed) = Some(Vec::new());
        let outcome = work();
        let rulings = lock(&self.health.claimed).take();
        for ruling in rulings.unwrap_or_default() {
            if let Some(error) = ruling.await {
                drop(outcome);
                self.memory.forget_idle();
                return Err(translate(error));
            }
        }
        outcome
    }

    /// Waits until a browser has ruled on every step so far, and fails if it refused any.
    pub(super) async fn await_rulings(&self, patience: Patience) -> Result<()> {
        let unclaimed = lock(&self.health.unclaimed).clone();
        for signal in unclaimed {
            signal.arrival(patience).await?;
        }
        self.check_alive()
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.health.check()
    }

    pub(super) fn lose(&self, reason: &str) -> Error {
        self.health.lose(reason)
    }
}
