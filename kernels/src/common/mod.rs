//! What the primitives share. They all work on 32-bit words, so that each shader exists once.

mod budget;
mod call;
mod lanes;
mod scratch;
mod window;

pub(crate) use budget::{Budget, shrinking};
pub(crate) use call::Call;
pub(crate) use lanes::{Lanes, Teams, Tile, cooperative};
pub(crate) use scratch::Scratch;
pub use window::Shape;
pub(crate) use window::{Window, copy_rows};

/// Cuts `0..len` into ranges of at most `step`.
pub(crate) fn cuts(
    len: usize,
    step: usize,
) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
    (0..len)
        .step_by(step.max(1))
        .map(move |start| start..len.min(start.saturating_add(step.max(1))))
}
