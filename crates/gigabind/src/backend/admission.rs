//! Gets a call all its memory at once: by waiting for other calls, or by making do with less.

use super::device::Device;
use super::semaphore::{Calls, Permit};
use crate::base::{Deadline, Error, IS_WEB, Mode, Result, lock};

enum Attempt<T> {
    Taken(T, Permit),
    MustWaitFor(Calls),
}

impl Device {
    /// Has `take` allocate all that a call needs, given how many bytes it may count on.
    ///
    /// While other calls hold the memory, this waits for them, holding none itself. `is_independent`
    /// says whether this call will in turn end with no help from the user's code.
    pub(crate) async fn admit<T>(
        &self,
        deadline: Deadline,
        is_independent: bool,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<(T, Permit)> {
        let (mut is_stalled, mut has_freed) = (false, false);
        loop {
            let attempt = || self.attempt(deadline, is_stalled, is_independent, &mut take);
            let outcome = self.driver.health.confirmed(deadline.mode, attempt).await;
            // The buffers that a browser has refused are back in the pool.
            let before = match outcome.inspect_err(|_| self.memory.drop_idle()).flatten() {
                Ok(Attempt::Taken(taken, permit)) => return Ok((taken, permit)),
                Ok(Attempt::MustWaitFor(calls)) => calls,
                Err(Error::OutOfMemory { available: None, .. }) if !has_freed => {
                    has_freed = true;
                    self.free_memory(deadline).await?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let submissions = self.queue.submissions();
            let has_ended = self.semaphore.wait(before, deadline).await;
            is_stalled = !has_ended && self.queue.submissions() == submissions;
            deadline.check()?;
        }
    }

    /// [`admit`](Self::admit), for a call that can cut its work finer. A device may have less memory free than its budget says.
    ///
    /// `footprint` gives the bytes that `take` allocates under a budget. Each time that the device refuses
    /// them, the budget falls halfway to the least that will do.
    pub(crate) async fn admit_shrinking<T>(
        &self,
        deadline: Deadline,
        is_independent: bool,
        footprint: impl Fn(u64) -> Result<u64>,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<(T, Permit)> {
        let mut ceiling = u64::MAX;
        loop {
            let refusal =
                match self.admit(deadline, is_independent, |it| take(it.min(ceiling))).await {
                    Err(error @ Error::OutOfMemory { available: None, .. }) => error,
                    outcome => return outcome,
                };
            let refused = footprint(ceiling.min(self.memory.free_eventually()))?;
            // Each refusal names the least for one part, such as the tables.
            let mut least = 0;
            while let Err(Error::OutOfMemory { needed, .. }) = footprint(least) {
                least = if needed > least { needed } else { return Err(refusal) };
            }
            if refused <= least || refused > ceiling {
                return Err(refusal);
            }
            ceiling = least.midpoint(refused);
            tracing::debug!(refused, ceiling, "the device is out of memory");
        }
    }

    fn attempt<T>(
        &self,
        deadline: Deadline,
        is_stalled: bool,
        is_independent: bool,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<Attempt<T>> {
        let _alone = lock(&self.semaphore.admitting);
        let (calls, hoped) = (self.semaphore.calls(), self.memory.free_eventually());
        let is_held_by_others = |outcome: &Result<T>| match *outcome {
            Err(Error::OutOfMemory { needed, available: Some(free), .. }) => {
                free < hoped && needed <= hoped
            }
            _ => false,
        };
        let can_wait = !(deadline.is_nested || IS_WEB && deadline.mode == Mode::Blocking);
        let may_wait = can_wait && (calls.independent > 0 || calls.dependent > 0 && !is_stalled);
        let mut outcome = take(hoped);
        // A fair share now beats a wait that may lead nowhere.
        let has_share = calls.independent == 0 && self.memory.free() >= hoped / 4;
        if is_held_by_others(&outcome) && (!may_wait || has_share) {
            outcome = take(self.memory.free());
        }
        if is_held_by_others(&outcome) && may_wait {
            return Ok(Attempt::MustWaitFor(calls));
        }
        Ok(Attempt::Taken(outcome?, self.semaphore.enter(is_independent)))
    }

    /// Frees idle buffers, and those that only queued work still holds.
    async fn free_memory(&self, deadline: Deadline) -> Result<()> {
        self.memory.drop_idle();
        match self.queue.finish(deadline).await {
            // It could not wait, and the next attempt will tell what is really lacking.
            Err(Error::OutOfMemory { .. } | Error::Mismatch { .. }) => Ok(()),
            outcome => outcome,
        }
    }
}
