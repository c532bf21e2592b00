//! Lets calls take turns at a memory budget that cannot serve them all at once.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::Device;
use crate::sync::{IS_WEB, Instant, Mode, Patience, lock, platform, wait_while};
use crate::{Error, Result};

/// How long calls that may be parked must show no sign of life before nobody waits for them.
const STALL_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Turnstile {
    /// Held while a call takes its buffers, so that two calls cannot each get half.
    admitting: Mutex<()>,
    calls: Mutex<Calls>,
    call_ended: Condvar,
}

#[derive(Clone, Copy, Default)]
struct Calls {
    /// Those that hold memory, and will return it with no help from the user's code.
    independent: usize,
    /// Those that may not, such as a future that nobody polls.
    dependent: usize,
    waiting: usize,
    ended: u64,
}

/// Marks a call as holding memory, so that others may wait for it.
#[derive(Default)]
pub(crate) struct Admission(Option<(Arc<Turnstile>, bool)>);

enum Attempt<T> {
    Taken(T, Admission),
    CrowdedBy(Calls),
}

impl Device {
    /// Has `take` lease all that a call needs, given how many bytes it may count on.
    ///
    /// While other calls hold the memory, this waits for them, holding none itself. `independent`
    /// says whether this call will in turn end with no help from the user's code.
    pub(crate) async fn admit<T>(
        self: &Arc<Self>,
        patience: Patience,
        independent: bool,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<(T, Admission)> {
        let (mut is_stalled, mut has_made_room) = (false, false);
        loop {
            let attempt = || self.attempt(patience, is_stalled, independent, &mut take);
            let before = match self.proven(patience.mode, attempt).await {
                Ok(Attempt::Taken(taken, admission)) => return Ok((taken, admission)),
                Ok(Attempt::CrowdedBy(calls)) => calls,
                Err(Error::OutOfMemory { available: None, .. }) if !has_made_room => {
                    has_made_room = true;
                    self.make_room(patience).await?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let submissions = self.submissions();
            let has_ended = Arc::clone(&self.turnstile).wait(before, patience).await;
            is_stalled = !has_ended && self.submissions() == submissions;
            patience.check()?;
        }
    }

    fn attempt<T>(
        &self,
        patience: Patience,
        is_stalled: bool,
        independent: bool,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<Attempt<T>> {
        let (memory, turnstile) = (&self.memory, &self.turnstile);
        let _alone = lock(&turnstile.admitting);
        let (calls, hoped) = (*lock(&turnstile.calls), memory.free_eventually());
        let is_crowded = |outcome: &Result<T>| match *outcome {
            Err(Error::OutOfMemory { needed, available: Some(free), .. }) => {
                free < hoped && needed <= hoped
            }
            _ => false,
        };
        let can_wait = !(patience.is_nested || IS_WEB && patience.mode == Mode::Blocking);
        let may_wait = can_wait && (calls.independent > 0 || calls.dependent > 0 && !is_stalled);
        let mut outcome = take(hoped);
        // A fair share now beats a wait that may lead nowhere.
        let has_share = calls.independent == 0 && memory.free() >= hoped / 4;
        if is_crowded(&outcome) && (!may_wait || has_share) {
            outcome = take(memory.free());
        }
        if is_crowded(&outcome) && may_wait {
            return Ok(Attempt::CrowdedBy(calls));
        }
        Ok(Attempt::Taken(outcome?, turnstile.enter(independent)))
    }
}

impl Turnstile {
    fn enter(self: &Arc<Self>, independent: bool) -> Admission {
        *lock(&self.calls).count(independent) += 1;
        Admission(Some((Arc::clone(self), independent)))
    }

    /// Waits for a call to end, and says whether one has since `before`.
    async fn wait(self: Arc<Self>, before: Calls, patience: Patience) -> bool {
        const GLANCE_TIME: Duration = Duration::from_millis(4);
        let stall = (before.independent == 0).then_some(STALL_TIME);
        let limit = [patience.remaining(), stall].into_iter().flatten().min();
        if !IS_WEB {
            return patience.mode.block(move || self.block(before, limit)).await;
        }
        let (started, has_ended) = (Instant::now(), || lock(&self.calls).ended != before.ended);
        while !has_ended() && limit.is_none_or(|limit| started.elapsed() < limit) {
            platform::sleep(GLANCE_TIME).await;
        }
        has_ended()
    }

    fn block(&self, before: Calls, limit: Option<Duration>) -> bool {
        let mut calls = lock(&self.calls);
        calls.waiting += 1;
        calls = wait_while(&self.call_ended, calls, limit, |it| it.ended == before.ended);
        calls.waiting -= 1;
        calls.ended != before.ended
    }
}

impl Calls {
    fn count(&mut self, independent: bool) -> &mut usize {
        if independent { &mut self.independent } else { &mut self.dependent }
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        if let Some((turnstile, independent)) = &self.0 {
            let mut calls = lock(&turnstile.calls);
            *calls.count(*independent) -= 1;
            calls.ended += 1;
            if calls.waiting > 0 {
                turnstile.call_ended.notify_all();
            }
        }
    }
}
