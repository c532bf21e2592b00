//! Makes do with less when the device itself runs out of memory. No API tells how much it has.

use std::sync::Arc;

use super::{Admission, Device};
use crate::sync::Patience;
use crate::{Error, Result};

impl Device {
    /// Frees idle buffers, and those that only queued work still holds.
    pub(super) async fn make_room(self: &Arc<Self>, patience: Patience) -> Result<()> {
        self.memory.forget_idle();
        match self.finish(patience).await {
            // It could not wait, and the next attempt will tell what is really lacking.
            Err(Error::OutOfMemory { .. } | Error::Mismatch { .. }) => Ok(()),
            outcome => outcome,
        }
    }

    /// [`admit`](Self::admit), for a call that can cut its work finer.
    ///
    /// `footprint` gives the bytes that `take` leases under a budget. Each time that the device refuses
    /// them, the budget falls halfway to the least that will do.
    pub(crate) async fn admit_shrinking<T>(
        self: &Arc<Self>,
        patience: Patience,
        independent: bool,
        footprint: impl Fn(u64) -> Result<u64>,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<(T, Admission)> {
        let mut ceiling = u64::MAX;
        loop {
            let refusal = match self.admit(patience, independent, |it| take(it.min(ceiling))).await
            {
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
}
