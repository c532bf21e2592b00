//! The greatest elements: histograms narrow down a threshold, and what passes it is fetched.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use gigabind::{Gpu, Result, Slice, block_on, zeroed_vec};

use crate::common::{Budget, Call, Scratch, cuts, shrinking};
use crate::gather::look_up;
use crate::histogram::Bins;
use crate::number::{Kind, of_key};
use crate::select::{Give, Rule, Selection};
use crate::{Number, tuning};

/// The `k` greatest elements with their indices, greatest first.
///
/// Of equal elements the first comes first, and `0.0` is greater than `-0.0`. It passes over NaN, and
/// gives fewer than `k` if there are no more. It is exact on every device.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::top_k(&gpu, &[3, 9, 1, 9, 4], 3)?, [(1, 9), (3, 9), (4, 4)]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn top_k<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    k: usize,
) -> Result<Vec<(usize, T)>> {
    block_on(top_k_async(gpu, data, k))
}

/// [`top_k`], without blocking.
pub async fn top_k_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    k: usize,
) -> Result<Vec<(usize, T)>> {
    let call = Call::new(gpu, "top_k");
    let data = call.words("data", data)?;
    let best = shrinking!(gpu, |budget| greatest(call, budget, T::KIND, data, k))?;
    Ok(best.into_iter().map(|(Reverse(key), index)| (index, of_key(key))).collect())
}

async fn greatest(
    call: Call<'_>,
    budget: Budget,
    kind: Kind,
    data: Slice<'_, u32>,
    k: usize,
) -> Result<Vec<(Reverse<u32>, usize)>> {
    /// Indices within a block are `u32`.
    const LONGEST_BLOCK: usize = 1 << 31;
    let mut best: Vec<(Reverse<u32>, usize)> = Vec::new();
    // A block is read several times, so it crosses the bus once and stays.
    let uploads = !data.is_on_device() && !call.gpu.info().is_embedded();
    let block_len = if uploads { budget.share(2).min(tuning::HOST_BLOCK) } else { LONGEST_BLOCK };
    let mut resident =
        Scratch::on_device(call.gpu, if uploads { block_len.min(data.len()) } else { 0 }).await?;
    let (mut least, greatest) = kind.keys().into_inner();
    for range in cuts(if k == 0 { 0 } else { data.len() }, block_len) {
        let mut x = data.slice(range.clone());
        if uploads {
            call.gpu.copy_async(x, resident.get_mut().slice_mut(..range.len())).await?;
            x = resident.get().slice(..range.len());
        }
        let found = Block { call, budget, kind, x }.candidates(least..=greatest, k).await?;
        best.extend(found.iter().map(|&[key, index]| (Reverse(key), range.start + index as usize)));
        best.sort();
        best.truncate(k);
        match best.get(k - 1) {
            Some(&(Reverse(key), _)) if key == greatest => break,
            Some(&(Reverse(key), _)) => least = key + 1,
            None => {}
        }
    }
    Ok(best)
}

struct Block<'a> {
    call: Call<'a>,
    budget: Budget,
    kind: Kind,
    x: Slice<'a, u32>,
}

impl Block<'_> {
    /// The `k` greatest elements within `keys`, and perhaps some more.
    async fn candidates(&self, mut keys: RangeInclusive<u32>, k: usize) -> Result<Vec<[u32; 2]>> {
        let greatest = *keys.end();
        // `keys` closes in on the threshold, and this many of its elements are among the greatest.
        let mut wanted = k as u64;
        loop {
            let bins = Bins::of_keys(self.kind, keys, tuning::TOP_K_BINS);
            let counts = bins.count(self.call, self.x).await?;
            let mut bin = counts.len() - 1;
            while bin > 0 && counts[bin] < wanted {
                (wanted, bin) = (wanted - counts[bin], bin - 1);
            }
            keys = bins.keys_in(bin..bin + 1);
            if counts[bin] <= wanted.saturating_add(tuning::TOP_K_SLACK) {
                return self.fetch(*keys.start()..=greatest, usize::MAX).await;
            }
            if keys.start() == keys.end() {
                break;
            }
        }
        // Far more elements tie at the threshold than are wanted, so only the first are fetched.
        let threshold = *keys.start();
        let mut found = self.fetch(threshold..=threshold, wanted as usize).await?;
        if threshold < greatest {
            found.extend(self.fetch(threshold + 1..=greatest, usize::MAX).await?);
        }
        Ok(found)
    }

    /// The key and the index of the first elements within `keys`, up to `most` of them.
    async fn fetch(&self, keys: RangeInclusive<u32>, most: usize) -> Result<Vec<[u32; 2]>> {
        let Self { call, budget, kind, x } = *self;
        let rule = Rule { low: *keys.start(), high: *keys.end(), inverts: 0 };
        let counted = Selection { call, kind, data: x, flags: None, rule }.count(budget, x).await?;
        let len = counted.total().min(most);
        let (mut indices, mut words) = (zeroed_vec(len)?, zeroed_vec(len)?);
        counted.write(Give::Indices, (&mut indices).into()).await?;
        look_up(call, x, (&indices).into(), (&mut words).into()).await?;
        Ok(words.into_iter().zip(indices).map(|(word, index)| [kind.key_of(word), index]).collect())
    }
}
