//! Works out a summary in `f64`, on the CPU or on a device.

use anyhow::Result;
use gigabind::files::{Array, DType};
use gigabind::{Gpu, GpuType, bf16, f16};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::Value;

use super::device::{self, Passes};

/// A histogram needs the range first, so an array is read twice.
pub(super) const PASSES: u64 = 2;

/// The elements that a thread takes at a time. It is fixed, so that sums repeat exactly.
const PIECE: usize = 1 << 16;

pub(super) struct Summary {
    pub nans: u64,
    pub infinities: u64,
    /// Of the other elements, if there are any.
    pub finite: Option<Finite>,
}

pub(super) struct Finite {
    pub min: Value,
    pub max: Value,
    pub mean: f64,
    /// One more than the bins. Each bin holds its lower edge, and the last both.
    pub edges: Vec<f64>,
    pub counts: Vec<u64>,
}

trait Element: GpuType + PartialOrd {
    fn float(self) -> f64;
    /// The element that [`float`](Self::float) has given `exact` for.
    fn of_float(exact: f64) -> Self;
    /// Exact, also for integers that `f64` would round.
    fn json(self) -> Value;
    /// The nearest that this type holds, unless it is an integer.
    fn edge(exact: f64) -> f64;
}

macro_rules! elements {
    ($($dtype:ident: $rust:ty as $wide:ty $(, $round:expr)? => $back:expr);*) => {
        $(impl Element for $rust {
            fn float(self) -> f64 {
                <$wide>::from(self) as f64
            }
            fn of_float(exact: f64) -> Self {
                $back(exact)
            }
            fn json(self) -> Value {
                <$wide>::from(self).into()
            }
            fn edge(exact: f64) -> f64 {
                $(let exact = $round(exact).float();)?
                exact
            }
        })*

        /// The summary of `array`, unless its type cannot be read.
        pub(super) fn of(array: &Array, bins: usize, gpu: Option<&Gpu>, bar: &ProgressBar) -> Result<Option<Summary>> {
            match array.info().dtype {
                $(DType::$dtype => summarise::<$rust>(array, bins, gpu, bar).map(Some),)*
                _ => Ok(None),
            }
        }
    };
}
elements!(
    U8: u8 as u32 => |it| it as u8; U16: u16 as u32 => |it| it as u16;
    U32: u32 as u32 => |it| it as u32; U64: u64 as u64 => |it| it as u64;
    I8: i8 as i32 => |it| it as i8; I16: i16 as i32 => |it| it as i16;
    I32: i32 as i32 => |it| it as i32; I64: i64 as i64 => |it| it as i64;
    F16: f16 as f32, f16::from_f64 => f16::from_f64; Bf16: bf16 as f32, bf16::from_f64 => bf16::from_f64;
    F32: f32 as f32, |exact| exact as f32 => |it| it as f32; F64: f64 as f64 => |it| it
);

#[derive(Clone, Copy)]
struct Tally<T> {
    nans: u64,
    infinities: u64,
    ends: Option<[T; 2]>,
    sum: f64,
    /// The sum times [`SHRINK`], for when that overflows.
    small_sum: f64,
}

const SHRINK: f64 = 1.0 / (1_u128 << 64) as f64;

impl<T: Element> Tally<T> {
    const EMPTY: Self = Self { nans: 0, infinities: 0, ends: None, sum: 0.0, small_sum: 0.0 };

    fn of(value: T) -> Self {
        match value.float() {
            x if x.is_finite() => {
                Self { ends: Some([value; 2]), sum: x, small_sum: x * SHRINK, ..Self::EMPTY }
            }
            x => {
                Self { nans: x.is_nan().into(), infinities: x.is_infinite().into(), ..Self::EMPTY }
            }
        }
    }

    fn and(self, other: Self) -> Self {
        let both = self
            .ends
            .zip(other.ends)
            .map(|([a, b], [c, d])| [if c < a { c } else { a }, if d > b { d } else { b }]);
        Self {
            nans: self.nans + other.nans,
            infinities: self.infinities + other.infinities,
            ends: both.or(self.ends).or(other.ends),
            sum: self.sum + other.sum,
            small_sum: self.small_sum + other.small_sum,
        }
    }
}

/// Folds what `of_piece` makes of each piece of `array` into `total`, in order.
fn fold<T: Element, R: Send>(
    array: &Array,
    bar: &ProgressBar,
    of_piece: impl Fn(&[T]) -> R + Send + Sync,
    mut total: impl FnMut(R),
) -> gigabind::Result<()> {
    array.for_each_block(|_, block: &[T]| {
        block.par_chunks(PIECE).map(&of_piece).collect::<Vec<_>>().into_iter().for_each(&mut total);
        bar.inc(size_of_val(block) as u64);
        Ok(())
    })
}

fn tally<T: Element>(
    array: &Array,
    on_device: Option<&Passes>,
    bar: &ProgressBar,
) -> Result<Tally<T>> {
    if let Some(passes) = on_device {
        let ([nans, infinities], [low, high, sum]) = passes.tally()?;
        let ends = (low <= high).then(|| [low, high].map(T::of_float));
        return Ok(Tally { nans, infinities, ends, sum, small_sum: sum * SHRINK });
    }
    let mut tally = Tally::EMPTY;
    let of_piece =
        |piece: &[T]| piece.iter().map(|value| Tally::of(*value)).fold(Tally::EMPTY, Tally::and);
    fold(array, bar, of_piece, |piece| tally = tally.and(piece))?;
    Ok(tally)
}

fn histogram<T: Element>(array: &Array, edges: &[f64], bar: &ProgressBar) -> Result<Vec<u64>> {
    let mut counts = vec![0; edges.len() - 1];
    let add = |piece: Vec<u32>| {
        counts.iter_mut().zip(piece).for_each(|(total, count)| *total += u64::from(count))
    };
    fold(array, bar, |piece: &[T]| count_in_bins(piece, edges), add)?;
    Ok(counts)
}

fn summarise<T: Element>(
    array: &Array,
    bins: usize,
    gpu: Option<&Gpu>,
    bar: &ProgressBar,
) -> Result<Summary> {
    let on_device =
        gpu.filter(|_| device::takes(array.info().dtype)).map(|gpu| Passes { gpu, array, bar });
    let Tally { nans, infinities, ends, sum, small_sum } =
        tally::<T>(array, on_device.as_ref(), bar)?;
    let Some([min, max]) = ends else { return Ok(Summary { nans, infinities, finite: None }) };

    let count = (array.info().len() - nans - infinities) as f64;
    let mean = if sum.is_finite() { sum / count } else { small_sum / count / SHRINK };
    let edges = edges::<T>([min.float(), max.float()], bins);
    let counts =
        on_device.map_or_else(|| histogram::<T>(array, &edges, bar), |it| it.count(&edges))?;
    Ok(Summary {
        nans,
        infinities,
        finite: Some(Finite { min: min.json(), max: max.json(), mean, edges, counts }),
    })
}

/// Equal bins with NumPy's edges, or a single one if all elements are equal. Halves keep the width from overflowing.
fn edges<T: Element>([low, high]: [f64; 2], bins: usize) -> Vec<f64> {
    let half_step = (high / 2.0 - low / 2.0) / bins as f64;
    let inner = (1..bins)
        .filter(|_| low < high)
        .map(|bin| T::edge(2.0 * (low / 2.0 + half_step * bin as f64)).clamp(low, high));
    [low].into_iter().chain(inner).chain([high]).collect()
}

fn count_in_bins<T: Element>(piece: &[T], edges: &[f64]) -> Vec<u32> {
    let bins = edges.len() - 1;
    let (mut counts, scale) = (vec![0; bins], bins as f64 / (edges[bins] - edges[0]));
    for x in piece.iter().map(|value| value.float()).filter(|x| x.is_finite()) {
        let guess = (((x - edges[0]) * scale) as usize).min(bins - 1);
        let is_right = edges[guess] <= x && x < edges[guess + 1];
        counts[if is_right { guess } else { edges[1..bins].partition_point(|edge| *edge <= x) }] +=
            1;
    }
    counts
}
