//! One pass of the sort: a stable partition of device data by one digit of its keys.
//!
//! Bands of keys count their digits, the counts are summed into places, and the bands scatter. So no
//! workgroup waits for another.

use std::ops::Range;

use gigabind::{Gpu, GpuVec, Result, Slice, SliceMut};

use super::pairs::Pairs;
use super::{DIGIT_BITS, DIGITS, digits};
use crate::Element;
use crate::common::{Call, Lanes, Recast, Tile, variants};
use crate::gather::look_up;
use crate::kind::Kind;
use crate::scan::{self, Bound};
use crate::tuning::{self, Tiling};

variants! {
    #[gpu(shader = "src/sort/count.wgsl", include = ["src/sort/digit.wgsl", "src/kind.wgsl", "src/common/packs.wgsl"])]
    struct CountDigits<'a, U> {
        #[gpu(whole, out_of_range = zero)]
        source: Slice<'a, U>,
        #[gpu(whole)]
        table: SliceMut<'a, u32>,
        shift: u32,
        mask: u32,
        band_packs: u32,
        bands_each: u32,
        lanes: u32,
        kind: u32,
        is_scanned: bool,
    }
}

variants! {
    /// Moves each band's keys, and their values, to the places in `table`.
    #[gpu(shader = "src/sort/scatter.wgsl", include = ["src/sort/digit.wgsl", "src/kind.wgsl", "src/common/lanes.wgsl"])]
    #[include(if has_subgroups
        ["src/common/lanes_subgroups.wgsl", "src/sort/rank_subgroups.wgsl"]
        else ["src/common/lanes_portable.wgsl", "src/sort/rank_portable.wgsl"]
    )]
    struct Scatter<'a, U> {
        #[gpu(whole, out_of_range = zero)]
        keys: Slice<'a, U>,
        #[gpu(whole, out_of_range = zero)]
        values: Slice<'a, u32>,
        #[gpu(whole, out_of_range = zero)]
        table: Slice<'a, u32>,
        #[gpu(whole, out_of_range = zero)]
        keys_out: SliceMut<'a, U>,
        #[gpu(whole, out_of_range = zero)]
        values_out: SliceMut<'a, u32>,
        key_count: u32,
        value_words: u32,
        shift: u32,
        end_bit: u32,
        /// The tiles in a band, or the digits if the workgroup is `alone`.
        repeats: u32,
        lanes: u32,
        subgroups: u32,
        rounds: u32,
        team: u32,
        kind: u32,
        paired: bool,
        alone: bool,
        is_scanned: bool,
        repeats_once: bool,
        per_pack: u32,
    }
}

/// How a sort's workgroups are laid out on one device.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub tile: Tile,
    team: u32,
    /// Whether a workgroup may take several tiles. Some drivers limit its iterations.
    may_repeat: bool,
}

impl Layout {
    pub(crate) fn new(gpu: &Gpu, tiling: Tiling, kind: Kind) -> Self {
        /// A team's lanes are the bits of a word.
        const WIDEST_TEAM: u32 = 32;

        /// For each digit, a word.
        const TABLE_BYTES: u32 = 4 * DIGITS as u32;
        let capacity = gpu.capacity();
        let may_repeat = capacity.loop_turns.is_none();
        let memory = capacity.workgroup_memory_bytes.min(u32::MAX.into()) as u32;
        let lay_out = |team: u32, by_ballot: bool| {
            let team_bytes = if by_ballot { TABLE_BYTES } else { 2 * TABLE_BYTES };
            // The teams' own tables take at most half of the workgroup's memory.
            let teams = 1 << (memory / 2 / team_bytes).clamp(1, tuning::SORT_TEAMS).ilog2();

            let mut tile =
                Tile::new(gpu, Tiling { lanes: tiling.lanes.min(teams * team), ..tiling }, kind);
            tile.lanes.subgroups = tile.lanes.subgroups.filter(|_| by_ballot);
            let team = team.min(tile.lanes.count);
            // A tile must still be a whole number of the packs in which it is counted.
            tile.per_pack /= tile.lanes.count.min(2);
            // Its keys take the place of the tallies, but of no other table.
            let tables = tile.lanes.count / team * (team_bytes - TABLE_BYTES) + 2 * TABLE_BYTES;
            let free = tile.lanes.spare_words(gpu).saturating_sub(tables / 4);
            tile.rounds =
                (free / (kind.words() * tile.per_pack * tile.lanes.count)).clamp(1, tile.rounds);
            Self { tile, team, may_repeat }
        };
        let subgroups = Lanes::new(gpu, tiling.lanes).subgroups;
        let by_ballot = subgroups.map(|[size, _]| lay_out(size.min(WIDEST_TEAM), true));
        by_ballot
            .filter(|it| it.tile.lanes.subgroups.is_some())
            .unwrap_or_else(|| lay_out(WIDEST_TEAM, false))
    }

    fn tiles_in_band(self, len: usize) -> usize {
        match len <= tuning::SHORT_SORT && self.may_repeat {
            true => self.tile.count(len).div_ceil(tuning::SHORT_SORT_BANDS),
            false => 1,
        }
    }

    /// Whether a scan turns the counts of `len` keys into places. Else each band adds them up itself.
    fn is_scanned(self, len: usize) -> bool {
        self.bands(len) > tuning::SHORT_SORT_BANDS
    }

    fn bands(self, len: usize) -> usize {
        self.tile.count(len).div_ceil(self.tiles_in_band(len))
    }

    /// Sorts `pairs`, which one tile holds, in place and in one launch.
    pub(super) async fn sort_tile<K: Element>(
        self,
        call: Call<'_>,
        pairs: &mut Pairs<'_, K>,
        bits: Range<u32>,
    ) -> Result<()> {
        let repeats = digits(&bits).count() as u32;
        let kernel =
            Scatter { repeats, alone: true, repeats_once: false, ..self.scatter(pairs, bits)? };
        kernel.dispatch(call, size_of::<K>(), [1; 3]).await
    }

    /// A scatter into `to` that has no source yet.
    fn scatter<'a, K: Element>(
        self,
        to: &'a mut Pairs<'_, K>,
        bits: Range<u32>,
    ) -> Result<Scatter<'a, u8>> {
        let Self { tile: Tile { lanes, rounds, per_pack }, team, .. } = self;
        Ok(Scatter {
            keys: Slice::default(),
            values: Slice::default(),
            table: Slice::default(),
            key_count: to.len() as u32,
            value_words: to.value_words as u32,
            shift: bits.start,
            end_bit: bits.end,
            repeats: self.tiles_in_band(to.len()) as u32,
            lanes: lanes.count,
            subgroups: lanes.subgroups_code(),
            rounds,
            team,
            kind: K::KIND.code(),
            paired: to.value_words > 0,
            alone: false,
            is_scanned: false,
            repeats_once: self.tiles_in_band(to.len()) == 1,
            per_pack,
            has_subgroups: lanes.subgroups.is_some(),
            keys_out: to.keys.reborrow().recast(),
            values_out: to.values.reborrow(),
        })
    }
}

pub(super) struct Passes<'g> {
    call: Call<'g>,
    layout: Layout,
    /// For each digit and then each band, where its keys go.
    table: GpuVec<u32>,
}

impl<'g> Passes<'g> {
    /// For up to `len` keys.
    pub(super) async fn new(call: Call<'g>, layout: Layout, len: usize) -> Result<Self> {
        // Fewer keys can make more bands, but never more than these have tiles.
        let bands = layout.tile.count(len);
        Ok(Self { call, layout, table: call.gpu.scratch_async(DIGITS * bands).await? })
    }

    /// `digit` is at most [`DIGIT_BITS`] bits of the keys.
    pub(super) async fn run<K: Element>(
        &mut self,
        digit: Range<u32>,
        from: &Pairs<'_, K>,
        to: &mut Pairs<'_, K>,
    ) -> Result<()> {
        let Self { call, layout: layout @ Layout { tile, .. }, .. } = *self;
        let (keys, bands) = (from.keys.as_slice().recast(), layout.bands(from.len()));
        let (mut table, grid) = (self.table.slice_mut(..DIGITS * bands), [bands as u32, 1, 1]);
        let is_scanned = layout.is_scanned(from.len());
        let fitting = call.gpu.capacity().workgroup_memory_bytes / (4 * DIGITS) as u64;
        let most = if is_scanned { tuning::COUNTED_BANDS.min(tile.lanes.count) } else { 1 };
        let bands_each = 1 << fitting.clamp(1, most.into()).ilog2();
        let count = CountDigits {
            is_scanned,
            source: keys,
            table: table.reborrow(),
            shift: digit.start,
            mask: (1 << (digit.end - digit.start).min(DIGIT_BITS)) - 1,
            band_packs: layout.tiles_in_band(from.len()) as u32 * tile.len() / K::KIND.per_pack(),
            bands_each,
            lanes: tile.lanes.count,
            kind: K::KIND.code(),
        };
        count.dispatch(call, size_of::<K>(), [grid[0].div_ceil(bands_each), 1, 1]).await?;
        if is_scanned {
            scan::in_place(call, table.reborrow(), None, Bound::Exclusive).await?;
        }
        let (values, table) = (from.values.as_slice(), table.as_slice());
        Scatter { keys, values, table, is_scanned, ..layout.scatter(to, digit)? }
            .dispatch(call, size_of::<K>(), grid)
            .await
    }

    /// Sorts `pairs`, by way of `spare`.
    pub(super) async fn all<K: Element>(
        &mut self,
        bits: &Range<u32>,
        pairs: &mut Pairs<'_, K>,
        spare: &mut Pairs<'_, K>,
    ) -> Result<()> {
        let mut is_in_spare = false;
        for digit in digits(bits) {
            match is_in_spare {
                false => self.run(digit, pairs, spare).await?,
                true => self.run(digit, spare, pairs).await?,
            }
            is_in_spare = !is_in_spare;
        }
        if is_in_spare { pairs.copy_from(self.call.gpu, spare).await } else { Ok(()) }
    }

    /// Where each digit starts after the latest pass, which was over `len` keys; and then `len`.
    pub(super) async fn bounds(&self, len: usize) -> Result<[u32; DIGITS + 1]> {
        let bands = self.layout.bands(len);
        let mut bounds = [len as u32; DIGITS + 1];
        if !self.layout.is_scanned(len) {
            let (mut counts, mut start) = (vec![0; DIGITS * bands], 0);
            self.call.gpu.copy_async(self.table.slice(..counts.len()), &mut counts).await?;
            for (digit, bound) in bounds[..DIGITS].iter_mut().enumerate() {
                *bound = start;
                start += counts[digit..].iter().step_by(DIGITS).sum::<u32>();
            }
            return Ok(bounds);
        }
        let firsts: [u32; DIGITS] = std::array::from_fn(|digit| (digit * bands) as u32);
        look_up::<u32>(
            self.call,
            (&self.table).into(),
            (&firsts).into(),
            (&mut bounds[..DIGITS]).into(),
        )
        .await?;
        Ok(bounds)
    }
}
