//! How much a step of a primitive may take on at once.

use gigabind::{Error, Gpu, GpuType, Result, Slice};

use super::Shape;
use crate::tuning;

/// Sizes in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub binding: usize,
    pub memory: usize,
    /// An array on the device takes memory only if it has to be copied, which the first try shows.
    is_first_try: bool,
}

/// What a kernel needs for each element of one array.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    bytes: usize,
    is_on_device: bool,
}

impl Footprint {
    pub(crate) fn of<T: GpuType>(array: Slice<T>) -> Self {
        let bytes = if array.is_empty() { 0 } else { size_of::<T>() };
        Self { bytes, is_on_device: array.is_on_device() }
    }
}

impl Budget {
    pub(crate) fn left(gpu: &Gpu) -> Self {
        /// No step uses more bindings' worth than this.
        const MOST_BINDINGS: usize = 16;
        let clamped = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let binding = clamped(gpu.capacity().binding_bytes);
        let memory = gpu.memory_left().map_or(binding.saturating_mul(MOST_BINDINGS), clamped);
        Self { binding, memory, is_first_try: true }
    }

    /// Halves the memory if `outcome` lacked some, and says whether it did.
    pub(crate) fn shrinks_after<T>(&mut self, outcome: &Result<T>) -> bool {
        const LEAST_MEMORY: usize = 4 << 10;
        let shrinks = matches!(outcome, Err(Error::OutOfMemory { .. }))
            && (self.is_first_try || self.memory > LEAST_MEMORY);
        if shrinks {
            (self.memory, self.is_first_try) = (self.memory / 2, false);
        }
        shrinks
    }

    /// The most elements of `T` that fit a binding, when memory must hold `parts` as many.
    pub(crate) fn share<T>(self, parts: usize) -> usize {
        (self.binding.min(self.memory / parts) / size_of::<T>()).max(1)
    }

    pub(crate) fn takes_memory(self, array: Footprint) -> bool {
        !(array.is_on_device && self.is_first_try)
    }

    /// How many elements of each of `arrays` a kernel can have as tables. It is a power of two, so that blocks stay aligned.
    pub(crate) fn block_len(self, arrays: &[Footprint]) -> usize {
        /// The tables, the staging that moves them, and the kernel's own scratch.
        const PARTS: usize = 3;
        let widest = arrays.iter().map(|it| it.bytes).max().unwrap_or(0).max(1);
        let copied = arrays.iter().filter(|it| self.takes_memory(**it)).map(|it| it.bytes).sum();
        let fitting = (self.memory / PARTS).min(tuning::HOST_BLOCK_BYTES).checked_div(copied);
        1 << (self.binding / widest).min(fitting.unwrap_or(usize::MAX)).max(1).ilog2()
    }

    /// The most elements of `T` in a row that streams.
    pub(crate) fn longest_row<T>(gpu: &Gpu) -> usize {
        /// A few fields, each staged a few times over.
        const COPIES: usize = 16;
        let chunk = gpu.capacity().max_chunk_bytes.and_then(|bytes| usize::try_from(bytes).ok());
        let in_chunk = chunk.map_or(usize::MAX, |bytes| (bytes / size_of::<T>()).max(1));
        Self::left(gpu).share::<T>(COPIES).min(in_chunk)
    }

    /// Whether an item kernel can give each row of such a matrix to a team, and keep the device busy.
    pub(crate) fn suits_teams<T>(gpu: &Gpu, Shape { rows, cols }: Shape) -> bool {
        /// A team may be one lane, which goes over its row this often at most.
        const PASSES: usize = 4;
        let iterations =
            gpu.capacity().loop_turns.map_or(tuning::LONGEST_TEAM_ROW, |it| it as usize / PASSES);
        cols <= Self::longest_row::<T>(gpu).min(iterations)
            && cols <= rows.saturating_mul(tuning::ELEMENTS_WORTH_A_CALL)
    }
}

/// Awaits `work`, and again with half as much of `budget` each time that memory runs out, as a device
/// may have less free than its budget says. So `work` must be safe to repeat.
///
/// An async closure would keep the future from being `Send`.
macro_rules! shrinking {
    ($gpu:expr, |$budget:ident| $work:expr) => {{
        let mut $budget = $crate::common::Budget::left($gpu);
        shrinking!($budget in $work)
    }};
    ($budget:ident in $work:expr) => {
        loop {
            let outcome = $work.await;
            if !$budget.shrinks_after(&outcome) {
                break outcome;
            }
        }
    };
}
pub(crate) use shrinking;
