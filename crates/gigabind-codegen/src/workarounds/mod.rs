//! Rewrites and checks for what one of naga's backends, or a driver, gets wrong or does slowly.

mod aliases;
mod bools;
mod uniforms;
mod widening;
mod zeroing;

pub use aliases::merge_array_aliases;
pub use bools::widen_bools;
pub use uniforms::two_row_uniform;
pub use widening::with_stepwise_widening;
pub use zeroing::zero_workgroup_memory;
