//! Scans on the device, in one launch for each block that fits it. The host carries the total from block to block.

use gigabind::{Result, Slice, SliceMut};

use super::native;
use crate::common::{Budget, Call, Fold, Footprint, Lookback, Recast, Tile, shrinking, variants};
use crate::element::{bits_of, of_bits, of_words, words_of};
use crate::{Number, Reduction, WidensTo, tuning};

variants! {
    #[gpu(shader = "src/scan/scan.wgsl", include = [
        "src/kind.wgsl", "src/common/packs.wgsl", "src/common/widen.wgsl", "src/common/fold.wgsl", "src/common/lanes.wgsl", "src/common/lookback.wgsl"
    ])]
    #[include(if has_subgroups ["src/common/lanes_subgroups.wgsl"] else ["src/common/lanes_portable.wgsl"])]
    #[include(if is_double ["src/common/double.wgsl"] else ["src/common/no_double.wgsl"])]
    struct ScanBlock<'a, U> {
        #[gpu(whole, out_of_range = zero)]
        source: Slice<'a, U>,
        #[gpu(whole, out_of_range = zero)]
        heads: Slice<'a, u8>,
        #[gpu(whole, out_of_range = zero)]
        data: SliceMut<'a, u32>,
        #[gpu(atomic, unordered, out_of_range = zero)]
        status: SliceMut<'a, u32>,
        /// The total of the earlier blocks.
        start: [u32; 2],
        tiles: u32,
        levels: u32,
        nodes: u32,
        most_polls: u32,
        stores: u32,
        lanes: u32,
        subgroups: u32,
        rounds: u32,
        source_kind: u32,
        kind: u32,
        reduction: u32,
        in_place: bool,
        segmented: bool,
        inclusive: bool,
    }
}

/// Whether an element's result counts that element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a, T, F> {
    pub call: Call<'a>,
    /// Empty for a scan in place.
    pub source: Slice<'a, T>,
    /// Not zero where a segment starts. Empty if all is one segment.
    pub heads: Slice<'a, u8>,
    pub fold: F,
    pub bound: Bound,
}

impl<T, F: Copy> Scan<'_, T, F> {
    pub(crate) async fn run<W: Number>(self, mut data: SliceMut<'_, W>) -> Result<()>
    where
        T: WidensTo<W>,
        F: Fold<W>,
    {
        let Self { call: Call { gpu, .. }, source, heads, fold, bound } = self;
        let native =
            gpu.run_native_async((source, heads, data.reborrow()), |(source, heads, data)| {
                native::scan(source, heads, data, fold, bound);
            });
        if native.await?.is_some() {
            return Ok(());
        }
        let (mut budget, mut done, mut carry) = (Budget::left(gpu), 0, F::Term::default());
        while done < data.len() {
            let start = fold.result_of(carry);
            let (len, lookback) =
                shrinking!(budget in self.block(budget, done, start, data.reborrow()))?;
            done += len;
            if done < data.len() {
                let [low, high, has_head] = lookback.total().await?;
                let total = fold.term_of(of_term(of_words(&[low, high]), fold.reduction()));
                carry = if has_head == 0 { fold.merge(carry, total) } else { total };
            }
        }
        Ok(())
    }

    /// Scans as much as fits from `first` on, and gives its length.
    async fn block<W: Number>(
        self,
        budget: Budget,
        first: usize,
        start: W,
        data: SliceMut<'_, W>,
    ) -> Result<(usize, Lookback)>
    where
        T: WidensTo<W>,
        F: Fold<W>,
    {
        let Self { call, source, heads, fold, bound } = self;
        let tile = Tile::new(call.gpu, tuning::SCAN, W::KIND).for_len(call.gpu, data.len());
        let arrays = [Footprint::of(source), Footprint::of(heads), Footprint::of(data.as_slice())];
        let left = data.len() - first;
        let len = budget.block_len(&arrays).min(Lookback::longest(call.gpu, tile)).min(left);
        let mut lookback =
            Lookback::new(call.gpu, tile, len, 2 * W::KIND.words(), len < left).await?;
        let (mut data, in_place) = (data.slice_mut(first..first + len), source.is_empty());
        let part = |is_absent: bool| if is_absent { 0..0 } else { first..first + len };
        // Checked mode would take a helper's read for a race, so on the CPU backend all totals are published first.
        let publishes_first = in_place && lookback.tiles > 1 && call.gpu.info().is_embedded();
        for stores in u32::from(!publishes_first)..2 {
            let kernel = ScanBlock {
                source: source.slice(part(in_place)).recast(),
                heads: heads.slice(part(heads.is_empty())),
                data: data.reborrow().recast(),
                status: (&mut lookback.status).into(),
                start: words_of(bits_of(start)),
                tiles: lookback.tiles,
                levels: lookback.levels,
                nodes: lookback.nodes,
                most_polls: lookback.most_polls,
                stores,
                lanes: tile.lanes.count,
                subgroups: tile.lanes.subgroups_code(),
                rounds: tile.rounds,
                source_kind: T::KIND.code(),
                kind: W::KIND.code(),
                reduction: fold.reduction() as u32,
                in_place,
                segmented: !heads.is_empty(),
                inclusive: bound == Bound::Inclusive,
                has_subgroups: tile.lanes.subgroups.is_some(),
                is_double: fold.reduction().needs_doubles(T::KIND, W::KIND),
            };
            kernel.dispatch(call, size_of::<T>(), [lookback.tiles, 1, 1]).await?;
        }
        Ok((len, lookback))
    }
}

/// The element that a shader's term stands for.
fn of_term<W: Number>(term: u64, reduction: Reduction) -> W {
    match reduction.extreme() {
        None => of_bits(term),
        Some(extreme) => extreme.result_of(term),
    }
}
