//! What the primitives share.

mod budget;
mod call;
mod fold;
mod lanes;
mod lookback;
mod scratch;
mod shape;
mod variants;
mod window;

pub(crate) use budget::{Budget, Footprint, shrinking};
pub(crate) use call::Call;
pub use fold::Reduction;
pub(crate) use fold::{Adding, Extreme, Fold, sum_of_pairs, with_fold};
pub(crate) use lanes::{Lanes, Tile};
pub(crate) use lookback::Lookback;
pub(crate) use scratch::Scratch;
pub use shape::Shape;
pub(crate) use variants::{Boxed, Recast, by_type, parameters, variants, with_bits, wrong_type};
pub(crate) use window::{OutputBlock, Packed, Window, copy_rows};

/// Cuts `0..len` into ranges of at most `step`.
pub(crate) fn cuts(
    len: usize,
    step: usize,
) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
    (0..len)
        .step_by(step.max(1))
        .map(move |start| start..len.min(start.saturating_add(step.max(1))))
}
