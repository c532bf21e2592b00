//! A count of callbacks, which a thread or a future can wait for.

use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::{Patience, lock, platform, wait_while};
use crate::Result;

pub(crate) struct Signal {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    outstanding: usize,
    has_failed: bool,
    wakers: Vec<Waker>,
}

/// One of a signal's callbacks. If it is dropped, as when wgpu panics, that counts as its failure.
pub(crate) struct Arrival {
    signal: Arc<Signal>,
    has_succeeded: bool,
}

impl Arrival {
    pub(crate) fn report(mut self, has_succeeded: bool) {
        self.has_succeeded = has_succeeded;
    }
}

impl Drop for Arrival {
    fn drop(&mut self) {
        self.signal.arrive(self.has_succeeded);
    }
}

impl Signal {
    pub(crate) fn new(callbacks: usize) -> Arc<Self> {
        let state = Mutex::new(State { outstanding: callbacks, ..State::default() });
        Arc::new(Self { state, changed: Condvar::new() })
    }

    pub(crate) fn expect(self: &Arc<Self>) -> Arrival {
        Arrival { signal: Arc::clone(self), has_succeeded: false }
    }

    /// Counts one callback.
    fn arrive(&self, has_succeeded: bool) {
        let mut state = lock(&self.state);
        state.outstanding -= 1;
        state.has_failed |= !has_succeeded;
        if state.outstanding == 0 {
            let wakers = std::mem::take(&mut state.wakers);
            drop(state);
            self.changed.notify_all();
            wakers.into_iter().for_each(Waker::wake);
        }
    }

    pub(crate) fn is_pending(&self) -> bool {
        lock(&self.state).outstanding > 0
    }

    /// Whether every callback told of success, if all come within `limit`.
    pub(crate) fn outcome(&self, limit: Duration) -> Option<bool> {
        let state =
            wait_while(&self.changed, lock(&self.state), Some(limit), |it| it.outstanding > 0);
        (state.outstanding == 0).then_some(!state.has_failed)
    }

    /// Waits for callbacks that come with no help from this thread.
    pub(crate) async fn arrival(&self, patience: Patience) -> Result<()> {
        /// A timer cannot be taken back, so none is set for longer.
        const LONGEST_TIMER: Duration = Duration::from_secs(1);
        while self.is_pending() {
            patience.check()?;
            let mut timer = patience.remaining().map(|it| platform::sleep(it.min(LONGEST_TIMER)));
            std::future::poll_fn(|context| {
                let mut state = lock(&self.state);
                if state.outstanding == 0 {
                    return Poll::Ready(());
                }
                if !state.wakers.iter().any(|it| it.will_wake(context.waker())) {
                    state.wakers.push(context.waker().clone());
                }
                timer.as_mut().map_or(Poll::Pending, |timer| Pin::new(timer).poll(context))
            })
            .await;
        }
        Ok(())
    }
}
