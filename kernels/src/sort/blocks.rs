//! Sorts on the device: all at once if the data fits it, and else in blocks.

use std::ops::Range;

use gigabind::{Gpu, Result};

use super::pairs::{Pairs, Store};
use super::pass::{Layout, Passes};
use super::{DIGITS, digits};
use crate::common::{Budget, Call, cuts, shrinking};
use crate::{Element, tuning};

pub(super) async fn sort<K: Element>(
    call: Call<'_>,
    mut data: Pairs<'_, K>,
    bits: Range<u32>,
) -> Result<()> {
    let layout_of = |tiling| Layout::new(call.gpu, tiling, K::KIND);
    let bytes = data.sizes().iter().sum::<usize>().saturating_mul(data.len());
    let lone = [tuning::SHORT_SORT_TILE, tuning::LONE_SORT_TILE].map(layout_of);
    if let Some(layout) = lone.iter().find(|it| data.len() <= it.tile.len() as usize)
        && bytes <= Budget::left(call.gpu).share::<u8>(3)
    {
        return layout.sort_tile(call, &mut data, bits).await;
    }
    let layout = layout_of(if data.len() <= tuning::SHORT_SORT {
        tuning::SHORT_SORT_TILE
    } else {
        tuning::SORT
    });
    // The large arrays are taken before anything is written.
    let mut sorter = shrinking!(call.gpu, |budget| Sorter::new(call, budget, layout, &data))?;
    let Some(mut second) = sorter.second.take() else {
        return sorter.at_once(&bits, &mut data).await;
    };
    for digit in digits(&bits) {
        sorter.pass_in_blocks(digit, &mut data, &mut second.pairs()).await?;
    }
    Ok(())
}

struct Sorter<'g, K: Element> {
    gpu: &'g Gpu,
    passes: Passes<'g>,
    block_len: usize,
    /// What a pass reads, unless the data serves; and what it writes.
    block: Store<K>,
    spare: Store<K>,
    /// As long as the data, if that is longer than a block.
    second: Option<Store<K>>,
}

impl<'g, K: Element> Sorter<'g, K> {
    async fn new(
        call: Call<'g>,
        budget: Budget,
        layout: Layout,
        data: &Pairs<'_, K>,
    ) -> Result<Self> {
        /// So that no index of a unit overflows, even past the end.
        const LONGEST: usize = 1 << 29;
        let (gpu, len, value_words) = (call.gpu, data.len(), data.value_words);
        let [key_bytes, value_bytes] = data.sizes();
        let (pair_bytes, tile) = (key_bytes + value_bytes, layout.tile.len() as usize);
        // The table may be as large again as keys in small tiles, and copies need their staging.
        let longest = |copies: usize| {
            let in_memory = budget.memory / (copies * pair_bytes + (4 * DIGITS).div_ceil(tile) + 4);
            let in_table = (budget.binding / (4 * DIGITS)).max(1).saturating_mul(tile);
            (budget.binding / key_bytes.max(value_bytes))
                .min(in_memory)
                .min(in_table)
                .clamp(1, LONGEST)
        };
        // Keys and values that share an array are copied for each pass.
        let is_in_place =
            data.is_on_device() && len <= longest(if value_words == 0 { 1 } else { 2 });
        let mut block_len = if is_in_place { len } else { len.min(longest(2)) };
        // Two copies of the data would compete with the data itself for the same memory.
        if gpu.info().shares_memory() && !data.is_on_device() {
            block_len = block_len.min((crate::tuning::HOST_BLOCK_BYTES / pair_bytes).max(1));
        }
        let passes = Passes::new(call, layout, block_len).await?;
        let block =
            Store::on_device(gpu, if is_in_place { 0 } else { block_len }, value_words).await?;
        let spare = Store::on_device(gpu, block_len, value_words).await?;
        let mut second = None;
        if len > block_len {
            // Copies to and from the device need some of what is left.
            let bytes = (len as u64 + block_len as u64) * pair_bytes as u64;
            if data.is_on_device() && gpu.memory_left().is_none_or(|left| left >= bytes) {
                second = Store::on_device(gpu, len, value_words).await.ok();
            }
            second = Some(second.map_or_else(|| Store::on_host(len, value_words), Ok)?);
        }
        Ok(Self { gpu, passes, block_len, block, spare, second })
    }

    async fn at_once(&mut self, bits: &Range<u32>, data: &mut Pairs<'_, K>) -> Result<()> {
        let (mut block, mut spare) = (self.block.pairs(), self.spare.pairs());
        if block.len() == 0 {
            return self.passes.all(bits, data, &mut spare).await;
        }
        block.copy_from(self.gpu, data).await?;
        self.passes.all(bits, &mut block, &mut spare).await?;
        data.copy_from(self.gpu, &block).await
    }

    /// Partitions each block into `second`, and then brings the pieces back, digit by digit. Host
    /// data is written only by that last step, which a device cannot fail.
    async fn pass_in_blocks(
        &mut self,
        digit: Range<u32>,
        data: &mut Pairs<'_, K>,
        second: &mut Pairs<'_, K>,
    ) -> Result<()> {
        let (mut block, mut spare) = (self.block.pairs(), self.spare.pairs());
        let mut blocks = Vec::new();
        for range in cuts(data.len(), self.block_len) {
            let (mut block, mut spare) = (block.part(0..range.len()), spare.part(0..range.len()));
            block.copy_from(self.gpu, &data.part(range.clone())).await?;
            self.passes.run(digit.clone(), &block, &mut spare).await?;
            second.part(range.clone()).copy_from(self.gpu, &spare).await?;
            blocks.push((range.start, self.passes.bounds(range.len()).await?));
        }
        let mut end = 0;
        for digit in 0..DIGITS {
            for (start, bounds) in &blocks {
                let piece = start + bounds[digit] as usize..start + bounds[digit + 1] as usize;
                end += piece.len();
                if !piece.is_empty() {
                    data.part(end - piece.len()..end)
                        .copy_from(self.gpu, &second.part(piece))
                        .await?;
                }
            }
        }
        Ok(())
    }
}
