//! Counts elements in bins of equal width.

mod bins;

use std::ops::RangeInclusive;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on, zeroed_vec};
use rayon::prelude::*;

use crate::common::{Budget, Call, Lanes, Recast, cuts, shrinking, variants};
use crate::element::{bits_of, words_of};
use crate::{Element, tuning};
pub(crate) use bins::Bins;
use bins::{Scale, Stretch};

/// No 32-bit count overflows in this many elements.
const BATCH: usize = 1 << 31;

variants! {
    #[gpu(shader = "src/histogram/histogram.wgsl", include = ["src/kind.wgsl", "src/common/packs.wgsl"])]
    struct Histogram<'a, U> {
        #[gpu(rows = units)]
        source: Slice<'a, U>,
        #[gpu(whole)]
        last_keys: Slice<'a, u32>,
        #[gpu(out, atomic)]
        counts: SliceMut<'a, u32>,
        scale: Scale,
        units: u32,
        lanes: u32,
        local_bins: u32,
        kind: u32,
        by_value: bool,
    }
}

/// Counts the elements in each of `bins` equal parts of `range`.
///
/// A bin includes its lower edge. For integers, the values of the range are divided among the bins,
/// so `0..=255` with 256 bins has one bin for each value. For floats, the edges are computed in
/// `f64` and rounded to the data's type, as in NumPy, and the last bin also includes the end of the
/// range. NaN and values outside the range are not counted, and empty data gives zeros. The counts
/// are exact on every device.
///
/// The range must be finite and not empty, and `bins` must be at least 1.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// let data = [0.0_f32, 0.3, 0.5, 1.0, 1.5];
/// assert_eq!(gigabind_kernels::histogram(&gpu, &data, 0.0..=1.0, 4)?, [1, 1, 1, 1]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn histogram<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    range: RangeInclusive<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    block_on(histogram_async(gpu, data, range, bins))
}

/// [`histogram`], without blocking.
pub async fn histogram_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    range: RangeInclusive<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    let call = Call::new(gpu, "histogram");
    let data = call.input("data", data)?;
    call.require(bins > 0, "bins", "at least 1")?;
    let bins = Bins::new(T::KIND, [*range.start(), *range.end()].map(bits_of), bins);
    count(call, &bins.ok_or_else(|| call.refuse_value("range", "finite and not empty"))?, data)
        .await
}

pub(crate) async fn count<T: Element>(
    call: Call<'_>,
    bins: &Bins,
    data: Slice<'_, T>,
) -> Result<Vec<u64>> {
    shrinking!(call.gpu, |budget| count_within(call, budget, bins, data))
}

async fn count_within<T: Element>(
    call: Call<'_>,
    budget: Budget,
    bins: &Bins,
    data: Slice<'_, T>,
) -> Result<Vec<u64>> {
    let mut totals = zeroed_vec(bins.len)?;
    for part in cuts(bins.len, budget.share::<u64>(4)) {
        let stretch = bins.stretch(part.clone());
        for batch in cuts(data.len(), BATCH) {
            let batch = data.slice(batch);
            let counts = match call
                .gpu
                .run_native_async(batch, |batch| count_natively(&stretch, batch))
                .await?
            {
                Some(counts) => counts?,
                None => count_on_device(call, &stretch, batch).await?,
            };
            totals[part.clone()]
                .iter_mut()
                .zip(counts)
                .for_each(|(total, count)| *total += u64::from(count));
        }
    }
    Ok(totals)
}

async fn count_on_device<T: Element>(
    call: Call<'_>,
    stretch: &Stretch,
    data: Slice<'_, T>,
) -> Result<Vec<u32>> {
    let (gpu, words) = (call.gpu, T::KIND.words());
    let lanes = Lanes::new(gpu, tuning::HISTOGRAM_LANES).count;
    let wanted = (data.len() / tuning::FILLING_WORKGROUPS).next_power_of_two();
    let wanted = wanted.clamp(16 * lanes as usize, tuning::HISTOGRAM_PER_LANE * lanes as usize);
    let tile = wanted.min(Budget::longest_row::<T>(gpu).max(4) / 4 * 4) as u32;
    // Few sizes mean few pipelines.
    let local_bins = stretch.last_keys.len().next_power_of_two().max(256.max(lanes as usize));
    let fitting = tuning::LOCAL_BINS
        .min((gpu.capacity().workgroup_memory_bytes / 4).saturating_sub(4) as usize);
    let last_keys =
        stretch.last_keys.iter().flat_map(|key| words_of(*key).into_iter().take(words as usize));
    let (last_keys, mut counts) = (Vec::from_iter(last_keys), zeroed_vec(stretch.last_keys.len())?);
    let kernel = Histogram {
        source: data.recast(),
        last_keys: (&last_keys).into(),
        counts: (&mut counts).into(),
        scale: stretch.scale,
        units: tile * words,
        lanes,
        local_bins: if local_bins <= fitting { local_bins as u32 } else { 0 },
        kind: T::KIND.code(),
        by_value: stretch.by_value,
    };
    kernel.dispatch(call, size_of::<T>(), call.grid(data.len(), tile)?).await?;
    Ok(counts)
}

fn count_natively<T: Element>(stretch: &Stretch, data: &[T]) -> Result<Vec<u32>> {
    let bins = stretch.last_keys.len();
    // Each part has counts of its own, so there are few.
    let part =
        data.len().div_ceil(4 * rayon::current_num_threads()).max(tuning::NATIVE_CHUNK).max(bins);
    let parts = data.par_chunks(part).map(|part| {
        let mut counts = zeroed_vec::<u32>(bins)?;
        part.iter().filter_map(|it| stretch.bin_of(*it)).for_each(|bin| counts[bin] += 1);
        Ok(counts)
    });
    let add = |mut a: Vec<u32>, b: Vec<u32>| {
        a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
        Ok(a)
    };
    parts.try_reduce_with(add).unwrap_or(Ok(Vec::new()))
}
