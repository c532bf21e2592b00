//! `x: &[T]`: each item owns one element.

use super::role::RolePlanner;
use crate::plan::buffer::{Split, Usage};

pub(super) const ELEMENT: RolePlanner = RolePlanner {
    usage: |_| Ok(Usage::Split(Split { per_item: 1, is_tiled: true, ..Split::default() })),
    merges_across_ranks: true,
    ..RolePlanner::DEFAULT
};
