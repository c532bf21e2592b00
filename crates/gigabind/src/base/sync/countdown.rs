//! A count of callbacks that have yet to come.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use event_listener::Event;

use super::deadline::Deadline;
use crate::base::error::Result;

#[derive(Default)]
pub(crate) struct Countdown {
    pending: AtomicUsize,
    has_failed: AtomicBool,
    changed: Event,
}

/// One callback's share of a [`Countdown`]. If it is dropped unreported, as when wgpu panics, it has failed.
pub(crate) struct PendingCallback {
    countdown: Arc<Countdown>,
    has_succeeded: bool,
}

impl Countdown {
    pub(crate) fn expect(self: &Arc<Self>) -> PendingCallback {
        self.pending.fetch_add(1, Ordering::SeqCst);
        PendingCallback { countdown: Arc::clone(self), has_succeeded: false }
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.pending.load(Ordering::SeqCst) > 0
    }

    /// Whether every callback has come, and reported success.
    pub(crate) fn has_succeeded(&self) -> bool {
        !self.is_pending() && !self.has_failed.load(Ordering::SeqCst)
    }

    /// Waits for callbacks that come with no help from this thread.
    pub(crate) async fn wait(&self, deadline: Deadline) -> Result<()> {
        deadline.wait_until(&self.changed, || !self.is_pending()).await
    }
}

impl PendingCallback {
    pub(crate) fn report(mut self, has_succeeded: bool) {
        self.has_succeeded = has_succeeded;
    }
}

impl Drop for PendingCallback {
    fn drop(&mut self) {
        self.countdown.has_failed.fetch_or(!self.has_succeeded, Ordering::SeqCst);
        self.countdown.pending.fetch_sub(1, Ordering::SeqCst);
        self.countdown.changed.notify(usize::MAX);
    }
}
