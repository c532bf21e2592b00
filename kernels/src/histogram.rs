//! Counts elements in bins of equal width.

use std::ops::{Range, RangeInclusive};

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, block_on, bytemuck, zeroed_vec};

use crate::common::{Budget, Call, Tile, cuts, shrinking};
use crate::number::Kind;
use crate::{Number, tuning};

#[derive(GpuBindings)]
#[gpu(shader = "src/histogram.wgsl", include = ["src/number.wgsl", "src/common/quads.wgsl"])]
struct Histogram<'a> {
    #[gpu(rows = tile)]
    x: Slice<'a, u32>,
    #[gpu(whole)]
    last_keys: &'a [u32],
    #[gpu(out, atomic)]
    counts: &'a mut [u32],
    scale: Scale,
    lanes: u32,
    tile: u32,
    local_bins: u32,
    halvings: u32,
    kind: u32,
    by_value: bool,
}

/// The keys that some bins cover, and how to estimate an element's bin among them.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Scale {
    low: u32,
    high: u32,
    origin: u32,
    bins_per_unit: f32,
    bins_before: f32,
    /// How far from the middle of a bin an estimate is certain.
    trust: f32,
}

/// As many bins as one kernel counts, and how it finds an element's.
struct Stretch {
    last_keys: Vec<u32>,
    scale: Scale,
    halvings: u32,
    by_value: bool,
}

/// Counts the elements in each of `bins` equal parts of `range`.
///
/// A bin holds its lower edge. Integers divide the range's values, so `0..=255` in 256 bins gives each
/// its own. The edges of floats are NumPy's: worked out in `f64`, and rounded to the nearest `f32`.
/// Their last bin holds the end of the range too. NaN and whatever lies outside the range are not counted, and empty data gives zeros. It is
/// exact on every device.
///
/// The range must be finite and not empty, and there must be a bin.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// let data = [0.0, 0.3, 0.5, 1.0, 1.5];
/// assert_eq!(gigabind_kernels::histogram(&gpu, &data, 0.0..=1.0, 4)?, [1, 1, 1, 1]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn histogram<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    range: RangeInclusive<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    block_on(histogram_async(gpu, data, range, bins))
}

/// [`histogram`], without blocking.
pub async fn histogram_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    range: RangeInclusive<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    let call = Call::new(gpu, "histogram");
    let data = call.words("data", data)?;
    let ends = [*range.start(), *range.end()].map(bytemuck::cast);
    call.require(bins > 0, "bins", "at least 1")?;
    let bins = Bins::new(T::KIND, ends, bins);
    bins.ok_or_else(|| call.refuse_value("range", "finite and not empty"))?.count(call, data).await
}

/// Equal parts of a range.
pub(crate) struct Bins {
    kind: Kind,
    keys: RangeInclusive<u32>,
    /// The ends of the range, if it is floats that are divided rather than keys.
    values: Option<[f32; 2]>,
    len: usize,
}

impl Bins {
    fn new(kind: Kind, [low, high]: [u32; 2], len: usize) -> Option<Self> {
        let keys = *kind.keys_equal_to(low)?.start()..=*kind.keys_equal_to(high)?.end();
        let values = (kind == Kind::Float).then(|| [low, high].map(f32::from_bits));
        let is_finite = values.is_none_or(|ends| ends.iter().all(|end| end.is_finite()));
        (is_finite && !keys.is_empty()).then_some(Self { kind, keys, values, len })
    }

    /// At most `most` bins, each with a key or more of `keys`, which is not empty.
    pub(crate) fn of_keys(kind: Kind, keys: RangeInclusive<u32>, most: usize) -> Self {
        let len = (most as u64).min(width(&keys)) as usize;
        Self { kind, keys, values: None, len }
    }

    /// The keys that these bins hold.
    pub(crate) fn keys_in(&self, bins: Range<usize>) -> RangeInclusive<u32> {
        let (first, next) = (self.first_key(bins.start), self.first_key(bins.end));
        // A bin that starts past the last key holds nothing.
        u32::try_from(first).map_or(RangeInclusive::new(1, 0), |first| first..=(next - 1) as u32)
    }

    /// The least key in `bin` or after it. Only the first bin's can be zero.
    fn first_key(&self, bin: usize) -> u64 {
        let past_end = u64::from(*self.keys.end()) + 1;
        match self.values {
            _ if bin == self.len => past_end,
            None => {
                let skipped =
                    (bin as u128 * u128::from(width(&self.keys))).div_ceil(self.len as u128);
                u64::from(*self.keys.start()) + skipped as u64
            }
            Some(ends) => {
                let [low, high] = ends.map(f64::from);
                let first = (low + (high - low) / self.len as f64 * bin as f64).min(high) as f32;
                self.kind
                    .keys_equal_to(first.to_bits())
                    .map_or(past_end, |keys| (*keys.start()).into())
            }
        }
    }

    fn stretch(&self, bins: Range<usize>) -> Stretch {
        /// Within these, neither overflow nor flushing to zero harms the estimate.
        const SAFE_WIDTHS: Range<f64> = 1e-20..1e30;
        /// An estimate is rounded up to six times, each by at most 2⁻²³ of the number of bins.
        const DOUBT_PER_BIN: f64 = 1.0 / (1 << 20) as f64;
        let (origin, width) = match self.values {
            None => (*self.keys.start(), width(&self.keys) as f64),
            Some([low, high]) => (low.to_bits(), f64::from(high) - f64::from(low)),
        };
        let is_safe = SAFE_WIDTHS.contains(&width);
        // Rounding has moved an edge by up to this much of the whole width.
        let size = self.values.map_or(0.0, |[low, high]| f64::from(low.abs().max(high.abs())));
        let edge_shift = size * f64::from(f32::EPSILON / 2.0) / width;
        // The doubt is in bins. With no estimate, an element may lie in any.
        let (bins_per_unit, doubt) = match is_safe {
            true => (self.len as f64 / width, self.len as f64 * (DOUBT_PER_BIN + edge_shift)),
            false => (0.0, bins.len() as f64 / 2.0),
        };
        let (low, high) = self.keys_in(bins.clone()).into_inner();
        let last_keys = bins.clone().map(|bin| (self.first_key(bin + 1) - 1) as u32).collect();
        let candidates = (2.0 * doubt).ceil() as u64 + 1;
        Stretch {
            last_keys,
            scale: Scale {
                low,
                high,
                origin,
                bins_per_unit: bins_per_unit as f32,
                bins_before: bins.start as f32,
                trust: (0.5 - doubt) as f32,
            },
            halvings: candidates.next_power_of_two().ilog2(),
            by_value: self.values.is_some() && is_safe,
        }
    }

    pub(crate) async fn count(&self, call: Call<'_>, data: Slice<'_, u32>) -> Result<Vec<u64>> {
        shrinking!(call.gpu, |budget| self.count_within(call, budget, data))
    }

    async fn count_within(
        &self,
        call: Call<'_>,
        budget: Budget,
        data: Slice<'_, u32>,
    ) -> Result<Vec<u64>> {
        /// No 32-bit count overflows in this many elements.
        const BATCH: usize = 1 << 31;
        let mut totals = zeroed_vec(self.len)?;
        for bins in cuts(self.len, budget.share(6)) {
            let stretch = self.stretch(bins.clone());
            for batch in cuts(data.len(), BATCH) {
                let counts = self.count_batch(call, data.slice(batch), &stretch).await?;
                let pairs = totals[bins.clone()].iter_mut().zip(counts);
                pairs.for_each(|(total, count)| *total += u64::from(count));
            }
        }
        Ok(totals)
    }

    async fn count_batch(
        &self,
        call: Call<'_>,
        x: Slice<'_, u32>,
        stretch: &Stretch,
    ) -> Result<Vec<u32>> {
        let &Stretch { ref last_keys, scale, halvings, by_value } = stretch;
        let tile = Tile::new(call.gpu, tuning::HISTOGRAM);
        let memory = (call.gpu.capacity().workgroup_memory_bytes / 4) as usize;
        // Few sizes mean few pipelines.
        let local_bins =
            last_keys.len().next_power_of_two().max(256.max(tile.lanes.count as usize));
        let mut counts = zeroed_vec(last_keys.len())?;
        let kernel = Histogram {
            x,
            last_keys,
            counts: &mut counts,
            scale,
            lanes: tile.lanes.count,
            tile: tile.len,
            local_bins: if local_bins <= memory.min(tuning::LOCAL_BINS) {
                local_bins as u32
            } else {
                0
            },
            halvings,
            kind: self.kind as u32,
            by_value,
        };
        call.dispatch(kernel, call.grid(x.len(), tile.len)?).await.map(|()| counts)
    }
}

fn width(keys: &RangeInclusive<u32>) -> u64 {
    u64::from(keys.end() - keys.start()) + 1
}
