//! A stable radix sort, from the lowest byte of the keys to the highest.

mod pairs;
mod pass;

use gigabind::{Gpu, Result, SliceMut, block_on};

use crate::Number;
use crate::common::{Budget, Call, cuts, shrinking};
use crate::number::Kind;
use pairs::{Pairs, Store};
use pass::{DIGITS, Layout, Passes, SHIFTS};

/// Sorts `keys` in ascending order.
///
/// `-0.0` comes before `0.0`. NaNs come last whatever their signs, and keep their order and their bits.
/// Empty data is left alone. It is exact on every device.
///
/// It takes as much memory again as the keys, and for host data twice that on the device. Keys that do
/// not fit a binding, or the memory that is left, are sorted in blocks through a second array: where
/// they lie if there is space, or else on the host.
///
/// ```
/// let mut keys = [2.5, -1.0, 0.0];
/// gigabind_kernels::sort(&gigabind::Gpu::new()?, &mut keys)?;
/// assert_eq!(keys, [-1.0, 0.0, 2.5]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sort<'a, K: Number>(gpu: &Gpu, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
    block_on(sort_async(gpu, keys))
}

/// [`sort`], without blocking.
pub async fn sort_async<'a, K: Number>(gpu: &Gpu, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
    let call = Call::new(gpu, "sort");
    sort_pairs(
        call,
        K::KIND,
        Pairs { keys: call.words_mut("keys", keys)?, values: SliceMut::default() },
    )
    .await
}

/// Sorts `keys` as [`sort`] does, and moves `values` with them. Equal keys keep their order.
///
/// ```
/// let (mut keys, mut values) = ([7, 1, 7, 0], [0.1, 0.2, 0.3, 0.4]);
/// gigabind_kernels::sort_by_key(&gigabind::Gpu::new()?, &mut keys, &mut values)?;
/// assert_eq!((keys, values), ([0, 1, 7, 7], [0.4, 0.2, 0.1, 0.3]));
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "argsort")]
pub fn sort_by_key<'a, K: Number, V: Number>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
) -> Result<()> {
    block_on(sort_by_key_async(gpu, keys, values))
}

/// [`sort_by_key`], without blocking.
pub async fn sort_by_key_async<'a, K: Number, V: Number>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
) -> Result<()> {
    let call = Call::new(gpu, "sort_by_key");
    let (keys, values) = (call.words_mut("keys", keys)?, call.words_mut("values", values)?);
    call.require_len("values", values.len(), keys.len())?;
    sort_pairs(call, K::KIND, Pairs { keys, values }).await
}

async fn sort_pairs(call: Call<'_>, kind: Kind, mut data: Pairs<'_>) -> Result<()> {
    if data.len() < 2 {
        return Ok(());
    }
    // The large arrays are taken before anything is written.
    let mut sorter = shrinking!(call.gpu, |budget| Sorter::new(call, budget, kind, &data))?;
    let Some(mut second) = sorter.second.take() else { return sorter.at_once(&mut data).await };
    for shift in SHIFTS {
        sorter.pass_in_blocks(shift, &mut data, &mut second.pairs()).await?;
    }
    Ok(())
}

struct Sorter<'g> {
    gpu: &'g Gpu,
    passes: Passes<'g>,
    block_len: usize,
    /// What a pass reads, unless the data serves; and what it writes.
    block: Store,
    spare: Store,
    /// As long as the data, if that is longer than a block.
    second: Option<Store>,
}

impl<'g> Sorter<'g> {
    async fn new(call: Call<'g>, budget: Budget, kind: Kind, data: &Pairs<'_>) -> Result<Self> {
        let (gpu, layout) = (call.gpu, Layout::new(call));
        // Keys and values that share an array are copied for each pass.
        let copies = if data.words() == 1 { 1 } else { 2 * data.words() };
        let is_in_place = data.is_on_device() && data.len() <= layout.longest(budget, copies);
        let block_len = if is_in_place {
            data.len()
        } else {
            data.len().min(layout.longest(budget, 2 * data.words()))
        };
        let passes = Passes::new(call, kind, layout, block_len).await?;
        let block = Store::on_device(gpu, data, if is_in_place { 0 } else { block_len }).await?;
        let spare = Store::on_device(gpu, data, block_len).await?;
        let mut second = None;
        if data.len() > block_len {
            // Copies to and from the device need some of what is left.
            let bytes = 4 * (data.len() as u64 * data.words() as u64 + block_len as u64);
            let fits = gpu.memory_left().is_none_or(|left| left >= bytes);
            second = Some(match Store::beside(gpu, data, fits).await {
                Ok(store) => store,
                Err(_) => Store::beside(gpu, data, false).await?,
            });
        }
        Ok(Self { gpu, passes, block_len, block, spare, second })
    }

    async fn at_once(&mut self, data: &mut Pairs<'_>) -> Result<()> {
        let (mut block, mut spare) = (self.block.pairs(), self.spare.pairs());
        if block.len() == 0 {
            return self.passes.all(data, &mut spare).await;
        }
        block.copy_from(self.gpu, data).await?;
        self.passes.all(&mut block, &mut spare).await?;
        data.copy_from(self.gpu, &block).await
    }

    /// Partitions each block into `second`, and then brings the pieces back, digit by digit. Host
    /// data is written only by that last step, which a device cannot fail.
    async fn pass_in_blocks(
        &mut self,
        shift: u32,
        data: &mut Pairs<'_>,
        second: &mut Pairs<'_>,
    ) -> Result<()> {
        let (mut block, mut spare) = (self.block.pairs(), self.spare.pairs());
        let mut blocks = Vec::new();
        for range in cuts(data.len(), self.block_len) {
            let (mut block, mut spare) = (block.part(0..range.len()), spare.part(0..range.len()));
            block.copy_from(self.gpu, &data.part(range.clone())).await?;
            self.passes.run(shift, &block, &mut spare).await?;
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
