//! Reduces rows on the device. The tiles of a whole array are rows too.
//!
//! An item kernel with `reduce` is as fast, but how its floats round depends on where the data lies.

use gigabind::{Gpu, Result, Slice, SliceMut, zeroed_vec};

use crate::common::{Budget, Call, Lanes, Recast, Scratch, variants};
use crate::element::HasKind;
use crate::kind::Kind;
use crate::{Number, Reduction, Shape, WidensTo, tuning};

variants! {
    #[gpu(shader = "src/reduce/rows.wgsl", include = ["src/kind.wgsl", "src/common/packs.wgsl", "src/common/widen.wgsl", "src/common/fold.wgsl"])]
    #[include(if is_double ["src/common/double.wgsl"] else ["src/common/no_double.wgsl"])]
    struct ReduceRows<'a, U> {
        #[gpu(rows = units, out_of_range = zero)]
        source: Slice<'a, U>,
        /// What to multiply `source` by, if `paired`.
        #[gpu(rows = units * u32::from(paired), out_of_range = zero)]
        other: Slice<'a, U>,
        /// This is not `out`, as clearing so little takes longer than moving it.
        #[gpu(rows = result_words, out_of_range = zero)]
        results: SliceMut<'a, u32>,
        units: u32,
        result_words: u32,
        cols: u32,
        stretch: u32,
        pieces: u32,
        steps: u32,
        team_bits: u32,
        lanes: u32,
        per_pack: u32,
        source_kind: u32,
        kind: u32,
        reduction: u32,
        paired: bool,
        finds_place: bool,
    }
}

/// Four packs, which a lane loads at once.
const PER_LANE: usize = 16;

pub(crate) fn shortest_tile(gpu: &Gpu) -> usize {
    PER_LANE * Lanes::new(gpu, tuning::REDUCE_LANES).count as usize
}

/// A reduction of the rows of `source` into elements of `kind`.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub call: Call<'a>,
    pub source: Slice<'a, T>,
    /// What to multiply `source` by, if it is not empty.
    pub other: Slice<'a, T>,
    pub kind: Kind,
    pub reduction: Reduction,
    /// Whether each result is followed by the place of its element.
    pub finds_place: bool,
}

impl<'a, T: HasKind> Rows<'a, T> {
    pub(super) fn new(
        call: Call<'a>,
        source: Slice<'a, T>,
        kind: Kind,
        reduction: Reduction,
    ) -> Self {
        Self { call, source, other: Slice::default(), kind, reduction, finds_place: false }
    }

    /// How many words each result has.
    pub(super) fn result_words(self) -> usize {
        (self.kind.words() + u32::from(self.finds_place)) as usize
    }

    /// How many elements one workgroup takes. That is few if the array is short, so that it still fills the device.
    fn stretch(self) -> usize {
        let wanted = (self.source.len() / tuning::FILLING_WORKGROUPS).next_power_of_two();
        let lanes = Lanes::new(self.call.gpu, tuning::REDUCE_LANES).count as usize;
        wanted.clamp(shortest_tile(self.call.gpu), tuning::REDUCE_PER_LANE * lanes)
    }

    /// Cuts the whole array into tiles, and gives their length and their results.
    pub(super) async fn of_tiles(self) -> Result<(usize, Vec<u32>)> {
        let longest = Budget::longest_row::<T>(self.call.gpu).max(4) / 4 * 4;
        let tile = self.stretch().min(longest);
        let mut results = zeroed_vec(self.source.len().div_ceil(tile) * self.result_words())?;
        self.dispatch(tile, tile, 0, (&mut results).into()).await?;
        Ok((tile, results))
    }

    /// Gives a lane about `per_lane` elements of each piece of a row, or with zero gives a workgroup one row.
    async fn dispatch(
        self,
        cols: usize,
        stretch: usize,
        per_lane: usize,
        results: SliceMut<'_, u32>,
    ) -> Result<()> {
        let Self { call, source, other, kind, finds_place, .. } = self;
        let lanes = Lanes::new(call.gpu, tuning::REDUCE_LANES).count;
        let wanted =
            stretch.checked_div(per_lane).map_or(lanes, |it| it.next_power_of_two() as u32);
        let fitting = (Budget::longest_row::<u64>(call.gpu) / cols).clamp(1, lanes as usize);
        let teams = (lanes / wanted.min(lanes)).min(1 << fitting.ilog2());
        let (team, pieces) = (lanes / teams, cols.div_ceil(stretch) as u32);
        let (cols, stretch) = (cols as u32, stretch as u32);
        let per_pack = Some(T::KIND.per_pack()).filter(|it| cols.is_multiple_of(*it)).unwrap_or(1);
        let [groups, ..] = call.grid(source.len(), teams * cols)?;
        let kernel = ReduceRows {
            source: source.recast(),
            other: other.recast(),
            results,
            units: teams * cols * T::KIND.words(),
            result_words: teams * pieces * self.result_words() as u32,
            cols,
            stretch,
            pieces,
            steps: stretch.div_ceil(4 * team * per_pack),
            team_bits: team.ilog2(),
            lanes,
            per_pack,
            source_kind: T::KIND.code(),
            kind: kind.code(),
            reduction: self.reduction as u32,
            paired: !other.is_empty(),
            finds_place,
            is_double: self.reduction.needs_doubles(T::KIND, kind),
        };
        kernel.dispatch(call, size_of::<T>(), [groups, pieces, 1]).await
    }
}

/// Reduces each row of a `matrix` that is not empty, and whose rows can stream.
pub(super) async fn reduce<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    (matrix, shape): (Slice<'_, T>, Shape),
    reduction: Reduction,
    out: SliceMut<'_, W>,
) -> Result<()> {
    let rows = Rows::new(call, matrix, W::KIND, reduction);
    let stretch = rows.stretch().min(shape.cols);
    let pieces = shape.cols.div_ceil(stretch);
    if pieces == 1 {
        return rows.dispatch(shape.cols, stretch, PER_LANE, out.recast()).await;
    }
    let mut partial = Scratch::<W>::beside(call.gpu, matrix, shape.rows * pieces).await?;
    rows.dispatch(shape.cols, stretch, 0, partial.get_mut().recast()).await?;
    let rest = Rows::new(call, partial.get(), W::KIND, reduction);
    rest.dispatch(pieces, pieces, PER_LANE, out.recast()).await
}
