//! One pass of the sort: a stable partition of device data by one byte of its keys.
//!
//! Tiles count their digits, a scan turns the counts into places, and the tiles scatter. So no
//! workgroup waits for another.

use gigabind::{GpuBindings, GpuVec, Result, Slice, SliceMut};

use super::pairs::Pairs;
use crate::common::{Budget, Call, Lanes, Tile, cooperative};
use crate::gather::look_up;
use crate::number::Kind;
use crate::scan::scan;
use crate::tuning::{self, Tiling};

pub(super) const DIGITS: usize = 256;

/// Where each digit lies in a key, in the order of the passes.
pub(super) const SHIFTS: [u32; 4] = [0, 8, 16, 24];

#[derive(GpuBindings)]
#[gpu(shader = "src/sort/count.wgsl")]
#[gpu(include = ["src/sort/digit.wgsl", "src/number.wgsl", "src/common/quads.wgsl"])]
struct CountDigits<'a> {
    #[gpu(rows = tile)]
    keys: Slice<'a, u32>,
    #[gpu(whole)]
    table: SliceMut<'a, u32>,
    shift: u32,
    lanes: u32,
    /// All of a band.
    tile: u32,
    band: u32,
    kind: u32,
}

cooperative! {
    /// Moves each tile's keys, and their values, to the places in `table`.
    #[gpu(shader = "src/sort/scatter.wgsl", include = ["src/sort/digit.wgsl"])]
    #[gpu(with_subgroups = "src/sort/rank_subgroups.wgsl", portable = "src/sort/rank_portable.wgsl")]
    struct Scatter<'a> {
        #[gpu(rows = tile)]
        keys: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(paired))]
        values: Slice<'a, u32>,
        #[gpu(whole)]
        table: Slice<'a, u32>,
        #[gpu(whole)]
        keys_out: SliceMut<'a, u32>,
        #[gpu(whole)]
        values_out: SliceMut<'a, u32>,
        shift: u32,
        tile: u32,
        team: u32,
        kind: u32,
        paired: bool,
    }
}

/// How a sort's workgroups are laid out on one device.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    tile: Tile,
    team: u32,
    /// How many tiles one workgroup counts.
    band: u32,
}

impl Layout {
    pub(super) fn new(call: Call) -> Self {
        /// A team's lanes are the bits of a word.
        const WIDEST_TEAM: u32 = 32;
        let digits = DIGITS as u32;
        let memory = (call.gpu.capacity().workgroup_memory_bytes / 4).min(u32::MAX.into()) as u32;
        // The teams' own words take at most half of the workgroup's memory.
        let lay_out = |team: u32, words_per_team: u32| {
            let teams = 1 << (memory / 2 / words_per_team).clamp(1, tuning::SORT_TEAMS).ilog2();
            let tiling = Tiling { lanes: tuning::SORT.lanes.min(teams * team), ..tuning::SORT };
            let tile = Tile::held(call.gpu, tiling, teams * words_per_team + digits);
            let fitting = (Budget::longest_row(call.gpu) / tile.len as usize).min(teams as usize);
            let band = (fitting as u32).clamp(1, tuning::SORT_BAND);
            Self { tile, team: team.min(tile.lanes.count), band }
        };
        let subgroups = Lanes::new(call.gpu, tuning::SORT.lanes).subgroups;
        let by_ballot = subgroups.map(|[size, _]| lay_out(size.min(WIDEST_TEAM), digits));
        by_ballot.filter(|it| it.tile.lanes.subgroups.is_some()).unwrap_or_else(|| {
            let mut portable = lay_out(WIDEST_TEAM, 2 * digits);
            portable.tile.lanes.subgroups = None;
            portable
        })
    }

    /// The most keys in a pass, where each has `words` in device memory beside the table.
    pub(super) fn longest(self, budget: Budget, words: usize) -> usize {
        // The table is as large again as keys in small tiles, and copies need their staging.
        let table_words = DIGITS.div_ceil(self.tile.len as usize);
        let tiles = (budget.binding / DIGITS).max(1);
        budget.share(words + table_words + 1).min(tiles.saturating_mul(self.tile.len as usize))
    }
}

pub(super) struct Passes<'g> {
    call: Call<'g>,
    kind: Kind,
    layout: Layout,
    /// For each digit and then each tile, where its keys go.
    table: GpuVec<u32>,
}

impl<'g> Passes<'g> {
    /// For up to `len` keys.
    pub(super) async fn new(
        call: Call<'g>,
        kind: Kind,
        layout: Layout,
        len: usize,
    ) -> Result<Self> {
        Ok(Self {
            call,
            kind,
            layout,
            table: call.gpu.zeros_async(DIGITS * layout.tile.count(len)).await?,
        })
    }

    pub(super) async fn run(
        &mut self,
        shift: u32,
        from: &Pairs<'_>,
        to: &mut Pairs<'_>,
    ) -> Result<()> {
        let (call, kind, Layout { tile, team, band }) = (self.call, self.kind as u32, self.layout);
        let (keys, values) = (from.keys.as_slice(), from.values.as_slice());
        let grid = call.grid(keys.len(), tile.len)?;
        let mut table = self.table.slice_mut(..DIGITS * tile.count(keys.len()));
        let (lanes, band_len) = (tile.lanes.count, band * tile.len);
        call.dispatch(
            CountDigits { keys, table: table.reborrow(), shift, lanes, tile: band_len, band, kind },
            call.grid(keys.len(), band_len)?,
        )
        .await?;
        scan(call, Kind::Unsigned, table.reborrow(), false).await?;
        let scatter = Scatter {
            keys,
            values,
            table: table.as_slice(),
            keys_out: to.keys.reborrow(),
            values_out: to.values.reborrow(),
            shift,
            tile: tile.len,
            team,
            kind,
            paired: !values.is_empty(),
        };
        scatter.dispatch(call, tile.lanes, grid).await
    }

    /// Sorts `pairs`, by way of `spare`.
    pub(super) async fn all(&mut self, pairs: &mut Pairs<'_>, spare: &mut Pairs<'_>) -> Result<()> {
        for [there, back] in SHIFTS.as_chunks().0 {
            self.run(*there, pairs, spare).await?;
            self.run(*back, spare, pairs).await?;
        }
        Ok(())
    }

    /// Where each digit starts after the latest pass, which was over `len` keys; and then `len`.
    pub(super) async fn bounds(&self, len: usize) -> Result<[u32; DIGITS + 1]> {
        let tiles = self.layout.tile.count(len);
        let firsts: [u32; DIGITS] = std::array::from_fn(|digit| (digit * tiles) as u32);
        let mut bounds = [len as u32; DIGITS + 1];
        look_up(self.call, (&self.table).into(), (&firsts).into(), (&mut bounds[..DIGITS]).into())
            .await?;
        Ok(bounds)
    }
}
