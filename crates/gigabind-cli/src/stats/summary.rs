//! Works out a summary in `f64`, on the CPU or on a device.

use anyhow::Result;
use gigabind::bytemuck::Pod;
use gigabind::files::{Array, DType};
use gigabind::{Gpu, bf16, f8_e4m3, f8_e5m2, f16};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::Value;

use super::Entry;
use super::device::{self, Passes};
use crate::columns::Column;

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

trait Element: Pod + PartialOrd + Send + Sync {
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

        /// There is none for a type that cannot be read.
        fn summariser(column: &Column) -> Option<Box<dyn Summariser + '_>> {
            Some(match column.dtype {
                $(DType::$dtype => Box::new(Partial::<$rust>::new(column, None)),)*
                DType::Bool => Box::new(Partial::<u8>::new(column, None)),
                DType::DateTime(_) | DType::TimeDelta(_) => Box::new(Partial::new(column, Some(i64::MIN))),
                _ => return None,
            })
        }
    };
}
elements!(
    U8: u8 as u32 => |it| it as u8; U16: u16 as u32 => |it| it as u16;
    U32: u32 as u32 => |it| it as u32; U64: u64 as u64 => |it| it as u64;
    I8: i8 as i32 => |it| it as i8; I16: i16 as i32 => |it| it as i16;
    I32: i32 as i32 => |it| it as i32; I64: i64 as i64 => |it| it as i64;
    F16: f16 as f32, f16::from_f64 => f16::from_f64; Bf16: bf16 as f32, bf16::from_f64 => bf16::from_f64;
    F8E4m3: f8_e4m3 as f32, f8_e4m3::from_f64 => f8_e4m3::from_f64;
    F8E5m2: f8_e5m2 as f32, f8_e5m2::from_f64 => f8_e5m2::from_f64;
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

    fn of(value: T, float: f64) -> Self {
        match float {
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

/// The two passes over one column, whatever its type. A block has whole elements of the array.
trait Summariser {
    fn tally(&mut self, block: &[u8]);
    /// Whether there is anything to count.
    fn choose_edges(&mut self, bins: usize) -> bool;
    fn count(&mut self, block: &[u8]);
    fn run_on(&mut self, device: &Passes, bins: usize) -> Result<()>;
    /// The column has `len` values.
    fn finish(self: Box<Self>, len: u64) -> Summary;
}

struct Partial<'a, T> {
    column: &'a Column,
    /// A value that counts as NaN.
    missing: Option<T>,
    tally: Tally<T>,
    edges: Vec<f64>,
    counts: Vec<u64>,
}

impl<'a, T: Element> Partial<'a, T> {
    fn new(column: &'a Column, missing: Option<T>) -> Self {
        Self { column, missing, tally: Tally::EMPTY, edges: Vec::new(), counts: Vec::new() }
    }

    fn float(&self, value: T) -> f64 {
        if self.missing == Some(value) { f64::NAN } else { value.float() }
    }

    fn pieces<R: Send>(&self, block: &[u8], of_piece: impl Fn(&[T]) -> R + Send + Sync) -> Vec<R> {
        self.column.values(block).par_chunks(PIECE).map(of_piece).collect()
    }
}

impl<T: Element> Summariser for Partial<'_, T> {
    fn tally(&mut self, block: &[u8]) {
        let of_piece = |piece: &[T]| {
            piece.iter().map(|it| Tally::of(*it, self.float(*it))).fold(Tally::EMPTY, Tally::and)
        };
        self.tally = self.pieces(block, of_piece).into_iter().fold(self.tally, Tally::and);
    }

    fn choose_edges(&mut self, bins: usize) -> bool {
        let Some(ends) = self.tally.ends else { return false };
        self.edges = edges::<T>(ends.map(T::float), bins);
        self.counts = vec![0; self.edges.len() - 1];
        true
    }

    fn count(&mut self, block: &[u8]) {
        let of_piece =
            |piece: &[T]| count_in_bins(piece.iter().map(|it| self.float(*it)), &self.edges);
        for piece in self.pieces(block, of_piece) {
            self.counts.iter_mut().zip(piece).for_each(|(total, count)| *total += u64::from(count));
        }
    }

    fn run_on(&mut self, device: &Passes, bins: usize) -> Result<()> {
        let ([nans, infinities], [low, high, sum]) = device.tally()?;
        let ends = (low <= high).then(|| [low, high].map(T::of_float));
        self.tally = Tally { nans, infinities, ends, sum, small_sum: sum * SHRINK };
        if self.choose_edges(bins) {
            self.counts = device.count(&self.edges)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, len: u64) -> Summary {
        let Self { tally: Tally { nans, infinities, ends, sum, small_sum }, edges, counts, .. } =
            *self;
        let count = (len - nans - infinities) as f64;
        let mean = if sum.is_finite() { sum / count } else { small_sum / count / SHRINK };
        let finite =
            ends.map(|[min, max]| Finite { min: min.json(), max: max.json(), mean, edges, counts });
        Summary { nans, infinities, finite }
    }
}

/// A summary of `array`, or of each real number in its elements.
pub(super) fn of(
    array: &Array,
    bins: usize,
    gpu: Option<&Gpu>,
    bar: &ProgressBar,
) -> Result<Vec<Entry>> {
    let columns =
        Vec::from_iter(Column::all(array.info()).into_iter().flat_map(Column::real_parts));
    let Some(mut all) = columns.iter().map(summariser).collect::<Option<Vec<_>>>() else {
        return Ok(vec![(array.info().clone(), None)]);
    };
    let pass = |work: &mut dyn FnMut(&[u8])| {
        array.for_each_block(|_, block: &[u8]| {
            work(block);
            bar.inc(block.len() as u64);
            anyhow::Ok(())
        })
    };
    if let Some(gpu) = gpu.filter(|_| device::takes(array.info().dtype)) {
        all[0].run_on(&Passes { gpu, array, bar }, bins)?;
    } else {
        pass(&mut |block| all.iter_mut().for_each(|it| it.tally(block)))?;
        let mut finite =
            Vec::from_iter(all.iter_mut().filter_map(|it| it.choose_edges(bins).then_some(it)));
        if !finite.is_empty() {
            pass(&mut |block| finite.iter_mut().for_each(|it| it.count(block)))?;
        }
    }
    let infos = Vec::from_iter(columns.iter().map(|it| it.info(array.info())));
    let summaries =
        Vec::from_iter(all.into_iter().zip(&infos).map(|(it, info)| Some(it.finish(info.len()))));
    Ok(infos.into_iter().zip(summaries).collect())
}

/// Equal bins with NumPy's edges, or a single one if all elements are equal. Halves keep the width from overflowing.
fn edges<T: Element>([low, high]: [f64; 2], bins: usize) -> Vec<f64> {
    let half_step = (high / 2.0 - low / 2.0) / bins as f64;
    let inner = (1..bins)
        .filter(|_| low < high)
        .map(|bin| T::edge(2.0 * (low / 2.0 + half_step * bin as f64)).clamp(low, high));
    [low].into_iter().chain(inner).chain([high]).collect()
}

fn count_in_bins(values: impl Iterator<Item = f64>, edges: &[f64]) -> Vec<u32> {
    let bins = edges.len() - 1;
    let (mut counts, scale) = (vec![0; bins], bins as f64 / (edges[bins] - edges[0]));
    for x in values.filter(|x| x.is_finite()) {
        let guess = (((x - edges[0]) * scale) as usize).min(bins - 1);
        let is_right = edges[guess] <= x && x < edges[guess + 1];
        counts[if is_right { guess } else { edges[1..bins].partition_point(|edge| *edge <= x) }] +=
            1;
    }
    counts
}
