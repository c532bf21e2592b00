//! How much a step of a primitive may take on at once.

use gigabind::{Error, Gpu, Result};

/// Sizes in 32-bit words.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub binding: usize,
    pub memory: usize,
}

impl Budget {
    pub(crate) fn left(gpu: &Gpu) -> Self {
        /// No step uses more bindings' worth than this.
        const MOST_BINDINGS: usize = 16;
        let words = |bytes: u64| usize::try_from(bytes / 4).unwrap_or(usize::MAX);
        let binding = words(gpu.capacity().binding_bytes);
        Self {
            binding,
            memory: gpu.memory_left().map_or(binding.saturating_mul(MOST_BINDINGS), words),
        }
    }

    /// Halves the memory if `outcome` lacked some, and says whether it did.
    pub(crate) fn shrinks_after<T>(&mut self, outcome: &Result<T>) -> bool {
        const LEAST_MEMORY: usize = 1 << 10;
        let shrinks =
            matches!(outcome, Err(Error::OutOfMemory { .. })) && self.memory > LEAST_MEMORY;
        self.memory /= if shrinks { 2 } else { 1 };
        shrinks
    }

    /// The most words that fit a binding, when memory must hold `parts` as many.
    pub(crate) fn share(self, parts: usize) -> usize {
        self.binding.min(self.memory / parts).max(1)
    }

    /// The most words in a row that streams.
    pub(crate) fn longest_row(gpu: &Gpu) -> usize {
        /// A few fields, each staged a few times over.
        const COPIES: usize = 16;
        let capacity = gpu.capacity();
        let chunk = capacity.max_chunk_bytes.and_then(|bytes| usize::try_from(bytes / 4).ok());
        Self::left(gpu).share(COPIES).min(chunk.unwrap_or(usize::MAX))
    }

    /// How often one invocation may go over its data. Some drivers end loops early, and more would
    /// make a single workgroup slow enough for a watchdog.
    pub(crate) fn iterations(gpu: &Gpu) -> usize {
        gpu.capacity().loop_turns.unwrap_or(u32::MAX).min(1 << 16) as usize
    }
}

/// Awaits `work` with what is left of the budget, and again with half as much each time that memory
/// runs out, as no API tells how much a device has. So `work` must be safe to repeat.
///
/// An async closure would keep the future from being `Send`.
macro_rules! shrinking {
    ($gpu:expr, |$budget:ident| $work:expr) => {{
        let mut $budget = $crate::common::Budget::left($gpu);
        loop {
            let outcome = $work.await;
            if !$budget.shrinks_after(&outcome) {
                break outcome;
            }
        }
    }};
}
pub(crate) use shrinking;
