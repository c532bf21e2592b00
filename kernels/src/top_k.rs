//! The greatest elements: histograms narrow down a threshold, and what passes it is fetched.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use gigabind::{Gpu, Result, Slice, block_on, zeroed_vec};
use rayon::prelude::*;

use crate::common::{Budget, Call, Footprint, Window, cuts, shrinking};
use crate::element::{key_of, of_key};
use crate::histogram::{self, Bins};
use crate::select::{Rule, Selection};
use crate::{Element, tuning};

/// An element's key and its index, which order the best first.
type Entry = (Reverse<u64>, usize);

/// The `k` greatest elements with their indices, greatest first.
///
/// Equal elements are ordered by index, and `0.0` is greater than `-0.0`. NaN is ignored. If fewer
/// than `k` elements remain, all of them are returned. The result is exact on every device.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::top_k(&gpu, &[3, 9, 1, 9, 4], 3)?, [(1, 9), (3, 9), (4, 4)]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn top_k<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    k: usize,
) -> Result<Vec<(usize, T)>> {
    block_on(top_k_async(gpu, data, k))
}

/// [`top_k`], without blocking.
pub async fn top_k_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    k: usize,
) -> Result<Vec<(usize, T)>> {
    let call = Call::new(gpu, "top_k");
    let data = call.input("data", data)?;
    if k == 0 {
        return Ok(Vec::new());
    }
    let best = match gpu.run_native_async(data, |data| greatest_natively(data, k)).await? {
        Some(best) => best,
        None => shrinking!(gpu, |budget| greatest(call, budget, data, k))?,
    };
    Ok(best.into_iter().map(|(Reverse(key), index)| (index, of_key(key))).collect())
}

/// Cuts `best` down to its first `k`, and gives the least key that a later element needs to join them.
fn keep_best(best: &mut Vec<Entry>, k: usize) -> Option<u64> {
    if best.len() < k {
        return Some(0);
    }
    let &mut (Reverse(key), _) = best.select_nth_unstable(k - 1).1;
    best.truncate(k);
    key.checked_add(1)
}

fn greatest_natively<T: Element>(data: &[T], k: usize) -> Vec<Entry> {
    let part = data.len().div_ceil(4 * rayon::current_num_threads()).max(tuning::NATIVE_CHUNK);
    let parts = data.par_chunks(part).enumerate().flat_map_iter(|(number, elements)| {
        let (mut best, mut least) = (Vec::new(), 0);
        for (index, key) in (number * part..).zip(elements.iter().map(|it| key_of(*it))) {
            if (least..=T::KIND.greatest_key()).contains(&key) {
                best.push((Reverse(key), index));
                if best.len() / 2 > k {
                    let Some(next) = keep_best(&mut best, k) else { break };
                    least = next;
                }
            }
        }
        best
    });
    let mut best = Vec::from_par_iter(parts);
    keep_best(&mut best, k);
    best.par_sort_unstable();
    best
}

async fn greatest<T: Element>(
    call: Call<'_>,
    budget: Budget,
    data: Slice<'_, T>,
    k: usize,
) -> Result<Vec<Entry>> {
    /// Indices within a block are `u32`.
    const LONGEST_BLOCK: usize = 1 << 31;
    let (mut best, mut least, greatest) = (Vec::new(), 0, T::KIND.greatest_key());
    let block_len =
        if data.is_on_device() { LONGEST_BLOCK } else { budget.block_len(&[Footprint::of(data)]) };
    for range in cuts(data.len(), block_len) {
        // A block is read several times, so it crosses the bus once and stays.
        let block = Window::stretch(range.clone()).read(call.gpu, data).await?;
        let found = Block { call, data: block.get() }.candidates(least..=greatest, k).await?;
        best.extend(found.into_iter().map(|(key, index)| (key, range.start + index)));
        match keep_best(&mut best, k) {
            Some(next) if next <= greatest => least = next,
            _ => break,
        }
    }
    best.sort_unstable();
    Ok(best)
}

struct Block<'a, T> {
    call: Call<'a>,
    data: Slice<'a, T>,
}

impl<T: Element> Block<'_, T> {
    /// The `k` greatest elements within `keys`, and perhaps some more.
    async fn candidates(&self, mut keys: RangeInclusive<u64>, k: usize) -> Result<Vec<Entry>> {
        let greatest = *keys.end();
        // `keys` closes in on the threshold, and this many elements lie above it.
        let mut above = 0;
        loop {
            let bins = Bins::of_keys(T::KIND, keys, tuning::TOP_K_BINS);
            let counts = histogram::count(self.call, &bins, self.data).await?;
            let mut bin = counts.len() - 1;
            while bin > 0 && above + (counts[bin] as usize) < k {
                (above, bin) = (above + counts[bin] as usize, bin - 1);
            }
            keys = bins.keys_in(bin..bin + 1);
            let candidates = above + counts[bin] as usize;
            if candidates <= k.saturating_add(tuning::TOP_K_SLACK) {
                return self.fetch(*keys.start()..=greatest, candidates).await;
            }
            if keys.start() == keys.end() {
                break;
            }
        }
        // Far more elements tie at the threshold than are wanted, so only the first are fetched.
        let threshold = *keys.start();
        let mut found = self.fetch(threshold..=threshold, k - above).await?;
        if above > 0 {
            found.extend(self.fetch(threshold + 1..=greatest, above).await?);
        }
        Ok(found)
    }

    /// The first `len` elements within `keys`.
    async fn fetch(&self, keys: RangeInclusive<u64>, len: usize) -> Result<Vec<Entry>> {
        let (mut elements, mut indices) = (zeroed_vec::<T>(len)?, zeroed_vec(len)?);
        let selection = Selection {
            call: self.call,
            data: self.data,
            flags: Slice::default(),
            rule: Rule::within(keys),
        };
        selection.write_with_indices((&mut elements).into(), (&mut indices).into()).await?;
        Ok(elements
            .into_iter()
            .zip(indices)
            .map(|(it, index)| (Reverse(key_of(it)), index as usize))
            .collect())
    }
}
