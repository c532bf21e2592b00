//! The host's side of `lookback.wgsl`.

use gigabind::{Gpu, GpuVec, Result};

use super::{Lanes, Tile};
use crate::tuning;

/// As in the shader.
const TOTAL_WORDS: usize = 4;

/// The tree of totals for one launch.
pub(crate) struct Lookback {
    pub status: GpuVec<u32>,
    pub tiles: u32,
    pub levels: u32,
    /// Each level has half the space of the one below, and all have this much.
    pub nodes: u32,
    /// How often a lane looks for a node before its workgroup works that out itself.
    pub most_polls: u32,
}

impl Lookback {
    /// The most elements in one launch.
    pub(crate) fn longest(gpu: &Gpu, tile: Tile) -> usize {
        /// One workgroup may have to do the work of all, at up to this many iterations for each.
        const ITERATIONS_PER_TILE: u32 = 512;
        /// So that indices stay far from the end of `u32`.
        const MOST_ELEMENTS: u64 = 1 << 30;
        let warp = tile.lanes.count.min(Lanes::WARP);
        let in_tree = warp.saturating_pow(tile.lanes.count / warp);
        let in_time = gpu.capacity().loop_turns.map_or(u32::MAX, |it| it / ITERATIONS_PER_TILE);
        (u64::from(in_tree.min(in_time).max(1)) * u64::from(tile.len())).min(MOST_ELEMENTS) as usize
    }

    /// For `len` elements, which are at least one, whose nodes have `node_words` as in the shader.
    pub(crate) async fn new(
        gpu: &Gpu,
        tile: Tile,
        len: usize,
        node_words: u32,
        needs_total: bool,
    ) -> Result<Self> {
        let tiles = tile.count(len) as u32;
        let digit_bits = tile.lanes.count.min(Lanes::WARP).ilog2().max(1);
        let levels = tiles.next_power_of_two().ilog2().div_ceil(digit_bits);
        let nodes = if levels == 0 { 0 } else { 2 * tiles.next_power_of_two() };
        let status_len = TOTAL_WORDS + (nodes * node_words) as usize;
        let status = match levels {
            0 => gpu.scratch_async(if needs_total { TOTAL_WORDS } else { 0 }).await?,
            _ => gpu.zeros_async(status_len).await?,
        };
        // On the CPU a late workgroup has probably not started, and will not while this one runs.
        let most_polls = if gpu.info().is_hardware() { tuning::LOOKBACK_POLLS } else { 1 };
        Ok(Self { status, tiles, levels, nodes, most_polls })
    }

    /// Waits for the total of all tiles.
    pub(crate) async fn total(&self) -> Result<[u32; 3]> {
        let mut total = [0; 3];
        self.status.gpu().copy_async(self.status.slice(..3), &mut total).await.map(|()| total)
    }
}
