//! Counts the calls that hold memory, so that another can wait for one to end.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use event_listener::Event;

use crate::base::{Deadline, lock};

/// How long calls that depend on the user's code must make no submission before nobody waits for them.
const STALL_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Semaphore {
    /// Held while a call takes its buffers, so that two calls cannot each get half.
    pub admitting: Mutex<()>,
    calls: Mutex<Calls>,
    call_ended: Event,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Calls {
    /// Those that hold memory, and will return it with no help from the user's code.
    pub independent: usize,
    /// Those that may not. A future that is never polled again, or a callback that blocks, keeps its memory.
    pub dependent: usize,
    ended: u64,
}

/// Marks a call as holding memory, so that others may wait for it.
#[derive(Default)]
pub(crate) struct Permit(Option<(Arc<Semaphore>, bool)>);

impl Semaphore {
    pub(super) fn calls(&self) -> Calls {
        *lock(&self.calls)
    }

    pub(super) fn enter(self: &Arc<Self>, is_independent: bool) -> Permit {
        *lock(&self.calls).count(is_independent) += 1;
        Permit(Some((Arc::clone(self), is_independent)))
    }

    /// Waits for a call to end, and says whether one has since `before`.
    pub(super) async fn wait(&self, before: Calls, deadline: Deadline) -> bool {
        let stall = (before.independent == 0).then_some(STALL_TIME);
        let deadline =
            Deadline::new(deadline.mode, [deadline.remaining(), stall].into_iter().flatten().min());
        deadline.wait_until(&self.call_ended, || self.calls().ended != before.ended).await.is_ok()
    }
}

impl Calls {
    fn count(&mut self, is_independent: bool) -> &mut usize {
        if is_independent { &mut self.independent } else { &mut self.dependent }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some((semaphore, is_independent)) = &self.0 {
            let mut calls = lock(&semaphore.calls);
            *calls.count(*is_independent) -= 1;
            calls.ended += 1;
            drop(calls);
            semaphore.call_ended.notify(usize::MAX);
        }
    }
}
