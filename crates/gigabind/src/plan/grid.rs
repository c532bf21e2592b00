//! How many workgroups run a chunk, for each way of giving invocations their items.

use std::ops::Range;

use gigabind_codegen::{Mapping, Strategy, Tile};

use super::chunks::Plan;
use super::stage::Stage;
use crate::base::tuning::{ATOMIC_ROUNDS, REDUCE_ROUNDS};

/// The most workgroups that a chunk of `items` takes in tiles, wherever it starts in `shape`.
pub(super) fn most_tiles(tile: Tile, shape: &[u64], items: u64) -> u64 {
    let stride = shape[..shape.len() - 1].iter().product::<u64>().max(1);
    tiles(tile, shape, items / stride + 2)
}

/// The tiles over this many rows, or planes.
fn tiles(tile: Tile, shape: &[u64], slowest: u64) -> u64 {
    let extents = shape[..shape.len() - 1].iter().copied().chain([slowest]);
    (0..).zip(extents).map(|(axis, extent)| extent.div_ceil(tile.extent(axis).into())).product()
}

impl Plan<'_> {
    /// How many workgroups of `stage` run these of its own `items`.
    pub(crate) fn groups(&self, stage: usize, items: &Range<u64>) -> u64 {
        let (count, shape) = (items.end - items.start, &self.job.stages[stage].shape);
        match (self.job.grid, self.box_tile(stage)) {
            (Some(grid), _) => count * grid.groups_per_item,
            (_, Some(tile)) if count > 0 => {
                let slowest = |item| self.job.stages[stage].coordinate(item, shape.len() - 1);
                tiles(tile, shape, slowest(items.end - 1) - slowest(items.start) + 1)
            }
            _ => count.div_ceil(self.items_per_group(stage) * self.rounds(stage, count)),
        }
    }

    /// The most workgroups of `stage` in a launch for `items` of the job, or fewer.
    pub(super) fn most_groups(&self, stage: usize, items: u64) -> u64 {
        let Stage { shape, scale, margin, .. } = &self.job.stages[stage];
        let items = (items + 2 * margin).saturating_mul(*scale);
        if let Some(grid) = self.job.grid {
            return items.saturating_mul(grid.groups_per_item);
        }
        let (plain, (groups, rounds)) =
            (items.div_ceil(self.items_per_group(stage)), self.round_limits(stage));
        match (self.variants[stage].mapping, self.box_tile(stage)) {
            (_, Some(tile)) => most_tiles(tile, shape, items),
            (Mapping::Rounds, _) => plain.min(groups.max(plain.div_ceil(rounds))),
            _ => plain,
        }
    }

    /// How many rounds each workgroup of `stage` takes, in a chunk of `items`.
    pub(crate) fn rounds(&self, stage: usize, items: u64) -> u64 {
        if self.variants[stage].mapping != Mapping::Rounds {
            return 1;
        }
        let (groups, rounds) = self.round_limits(stage);
        items.div_ceil(self.items_per_group(stage) * groups).clamp(1, rounds)
    }

    /// The workgroups beyond which a launch takes more rounds instead, and the most rounds.
    fn round_limits(&self, stage: usize) -> (u64, u64) {
        let (caps, mut strategies) = (self.caps, self.variants[stage].strategies.iter());
        let reduces =
            strategies.any(|it| matches!(it.1, Strategy::Accumulated | Strategy::Shuffled));
        let (groups, rounds) = if reduces { REDUCE_ROUNDS } else { ATOMIC_ROUNDS };
        (
            groups.min(caps.grid_axis.saturating_pow(2)),
            if caps.must_limit_iterations() { 1 } else { rounds },
        )
    }

    /// The items that a workgroup runs in one round.
    pub(crate) fn items_per_group(&self, stage: usize) -> u64 {
        u64::from(self.variants[stage].teams() * self.items_per_thread(stage))
    }

    /// The tile of `stage`, if it has one of several dimensions.
    pub(super) fn box_tile(&self, stage: usize) -> Option<Tile> {
        match self.variants[stage].mapping {
            Mapping::Tiles(tile) if self.job.stages[stage].program().signature().axes() > 1 => {
                Some(tile)
            }
            _ => None,
        }
    }
}

/// The item of the workgroup that is `group` after the first of `first_item`, and its place in the user's grid.
pub(crate) fn locate_workgroup(
    first_item: u64,
    group: u64,
    [width, height, depth]: [u64; 3],
    is_by_rows: bool,
) -> (u64, [u64; 3]) {
    if is_by_rows {
        let row = first_item + group / (height * depth);
        return (row, [row, group % height, group / height % depth]);
    }
    let item = first_item + group;
    (item, [item % width, item / width % height, item / width / height])
}
