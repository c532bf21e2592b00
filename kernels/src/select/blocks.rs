//! Selects in one launch for each block that fits the device.

use gigabind::{Result, Slice, SliceMut};

use super::{Rule, native};
use crate::common::{Budget, Call, Footprint, Lookback, Recast, Tile, Window, shrinking, variants};
use crate::{Element, tuning};

variants! {
    #[gpu(shader = "src/select/select.wgsl", include = [
        "src/select/rule.wgsl", "src/kind.wgsl", "src/common/packs.wgsl", "src/common/lanes.wgsl", "src/common/lookback.wgsl"
    ])]
    #[include(if has_subgroups ["src/common/lanes_subgroups.wgsl"] else ["src/common/lanes_portable.wgsl"])]
    struct SelectBlock<'a, U> {
        #[gpu(whole, out_of_range = zero)]
        source: Slice<'a, U>,
        #[gpu(whole, out_of_range = zero)]
        flags: Slice<'a, u8>,
        #[gpu(whole, out_of_range = zero)]
        out: SliceMut<'a, U>,
        #[gpu(whole, out_of_range = zero)]
        indices: SliceMut<'a, u32>,
        #[gpu(atomic, unordered)]
        status: SliceMut<'a, u32>,
        rule: Rule,
        first_index: u32,
        tiles: u32,
        levels: u32,
        nodes: u32,
        most_polls: u32,
        stores: u32,
        lanes: u32,
        subgroups: u32,
        rounds: u32,
        part_words: u32,
        kind: u32,
        by_flag: bool,
        gives_indices: bool,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Selection<'a, T> {
    pub call: Call<'a>,
    pub data: Slice<'a, T>,
    /// If these are empty, `rule` decides.
    pub flags: Slice<'a, u8>,
    pub rule: Rule,
}

impl<'a, T: Element> Selection<'a, T> {
    pub(crate) fn flagged(call: Call<'a>, data: Slice<'a, T>, flags: Slice<'a, u8>) -> Self {
        Self { call, data, flags, rule: Rule::within(0..=0) }
    }

    /// Refuses `outputs`, each a field and its length, unless they have space for all that is kept.
    /// That takes a pass only if one is shorter than the data.
    pub(crate) async fn require_space(self, outputs: &[(&str, usize)]) -> Result<()> {
        if outputs.iter().all(|(_, len)| *len >= self.data.len()) {
            return Ok(());
        }
        let count = self.write(SliceMut::default()).await?;
        outputs.iter().try_for_each(|(field, len)| self.call.require_at_least(field, *len, count))
    }

    /// Fills the start of `out` with as much as it has space for, and says how many elements are kept.
    pub(crate) async fn write(self, mut out: SliceMut<'_, T>) -> Result<usize> {
        let Self { call, data, flags, rule } = self;
        let native =
            call.gpu.run_native_async((data, flags, out.reborrow()), |(data, flags, out)| {
                native::select(data, flags, rule, out)
            });
        match native.await? {
            Some(count) => Ok(count),
            None => self.write_with_indices(out, SliceMut::default()).await,
        }
    }

    /// The same, and writes the low 32 bits of their indices too.
    pub(crate) async fn write_with_indices(
        self,
        mut out: SliceMut<'_, T>,
        mut indices: SliceMut<'_, u32>,
    ) -> Result<usize> {
        let (mut budget, mut done, mut count) = (Budget::left(self.call.gpu), 0, 0);
        while done < self.data.len() {
            let (len, kept) = shrinking!(budget in self.block(budget, done, count, out.reborrow(), indices.reborrow()))?;
            (done, count) = (done + len, count + kept);
        }
        Ok(count)
    }

    /// Takes as much as fits from `first` on, after `count` elements have been kept. Gives its length and its own count.
    async fn block(
        self,
        budget: Budget,
        first: usize,
        count: usize,
        out: SliceMut<'_, T>,
        indices: SliceMut<'_, u32>,
    ) -> Result<(usize, usize)> {
        let Self { call: Call { gpu, .. }, data, flags, rule } = self;
        let tile = Tile::new(gpu, tuning::SELECT, T::KIND).for_len(gpu, data.len());
        let arrays = [
            Footprint::of(data),
            Footprint::of(flags),
            Footprint::of(out.as_slice()),
            Footprint::of(indices.as_slice()),
        ];
        let len =
            budget.block_len(&arrays).min(Lookback::longest(gpu, tile)).min(data.len() - first);
        let space = |all: usize| Window::stretch(count.min(all)..(count + len).min(all));
        let (stores, gives_indices) = (out.len() > count, !indices.is_empty());
        let mut out = space(out.len()).for_output(gpu, out, false).await?;
        let mut indices = space(indices.len()).for_output(gpu, indices, false).await?;
        let mut lookback = Lookback::new(gpu, tile, len, 1, true).await?;
        let kernel = SelectBlock {
            source: data.slice(first..first + len).recast(),
            flags: if flags.is_empty() { flags } else { flags.slice(first..first + len) },
            out: out.get_mut().recast(),
            indices: indices.get_mut(),
            status: (&mut lookback.status).into(),
            rule,
            first_index: first as u32,
            tiles: lookback.tiles,
            levels: lookback.levels,
            nodes: lookback.nodes,
            most_polls: lookback.most_polls,
            stores: stores.into(),
            lanes: tile.lanes.count,
            subgroups: tile.lanes.subgroups_code(),
            rounds: tile.rounds,
            part_words: tile.lanes.spare_words(gpu).min(tuning::SELECT_PART_WORDS) / 2 * 2,
            kind: T::KIND.code(),
            by_flag: !flags.is_empty(),
            gives_indices,
            has_subgroups: tile.lanes.subgroups.is_some(),
        };
        kernel.dispatch(self.call, size_of::<T>(), [lookback.tiles, 1, 1]).await?;
        let kept = lookback.total().await?[0] as usize;
        out.finish_first(kept).await?;
        indices.finish_first(kept).await?;
        Ok((len, kept))
    }
}
