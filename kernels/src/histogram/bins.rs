//! The edges of bins, and how to estimate an element's bin among them.

use std::ops::{Range, RangeInclusive};

use gigabind::GpuType;

use crate::Element;
use crate::common::parameters;
use crate::element::{bits_of, key_of, of_words, words_of};
use crate::kind::Kind;

/// Equal parts of a range.
pub(crate) struct Bins {
    kind: Kind,
    keys: RangeInclusive<u64>,
    /// The ends of the range, if it is floats that are divided rather than keys.
    values: Option<[f64; 2]>,
    pub(super) len: usize,
}

/// As many bins as one kernel counts.
pub(super) struct Stretch {
    pub last_keys: Vec<u64>,
    pub scale: Scale,
    /// Whether an estimate comes from a float's value, and not from its key.
    pub by_value: bool,
}

/// The keys that some bins cover, and the terms of an estimate.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub(super) struct Scale {
    low: [u32; 2],
    high: [u32; 2],
    /// The start of the whole range: a key, or an `f32`.
    origin: [u32; 2],
    bins_per_unit: f32,
    bins_before: f32,
    /// An element lies in one of the 2^halvings bins around its estimate.
    halvings: u32,
    /// Adding this to an estimate, and taking `zero` from the sum's bits, gives fixed point with `point` bits of fraction.
    offset: f32,
    zero: u32,
    point: u32,
    /// That has been lowered by its greatest error, so its whole part is the bin if its fraction is below this.
    certain: u32,
}
parameters!(Scale);

impl Bins {
    /// It is `None` unless the range is finite and not empty.
    pub(super) fn new(kind: Kind, [low, high]: [u64; 2], len: usize) -> Option<Self> {
        let keys = *kind.keys_equal_to(low)?.start()..=*kind.keys_equal_to(high)?.end();
        let values = kind.is_float().then(|| [low, high].map(|it| kind.value_of(it)));
        let is_finite = values.is_none_or(|ends| ends.iter().all(|end| end.is_finite()));
        (is_finite && !keys.is_empty()).then_some(Self { kind, keys, values, len })
    }

    /// At most `most` bins, each with a key or more of `keys`, which is not empty.
    pub(crate) fn of_keys(kind: Kind, keys: RangeInclusive<u64>, most: usize) -> Self {
        let len = (most as u128).min(width(&keys)) as usize;
        Self { kind, keys, values: None, len }
    }

    /// The keys that these bins hold.
    pub(crate) fn keys_in(&self, bins: Range<usize>) -> RangeInclusive<u64> {
        let (first, next) = (self.first_key(bins.start), self.first_key(bins.end));
        // A bin that starts past the last key holds nothing.
        if first < next { first as u64..=(next - 1) as u64 } else { RangeInclusive::new(1, 0) }
    }

    /// The least key in `bin` or after it.
    fn first_key(&self, bin: usize) -> u128 {
        let (first, past_end) = (u128::from(*self.keys.start()), u128::from(*self.keys.end()) + 1);
        match self.values {
            _ if bin == self.len => past_end,
            _ if bin == 0 => first,
            None => first + (bin as u128 * width(&self.keys)).div_ceil(self.len as u128),
            Some([low, high]) => {
                // The widest ranges of `f64` overflow unless they are halved.
                let scale = if (high - low).is_finite() { 1.0 } else { 0.5 };
                let step = (high * scale - low * scale) / self.len as f64;
                let edge = ((low * scale + step * bin as f64) / scale).min(high);
                self.kind
                    .keys_equal_to(self.kind.nearest(edge))
                    .map_or(past_end, |keys| (*keys.start()).into())
            }
        }
    }

    pub(super) fn stretch(&self, bins: Range<usize>) -> Stretch {
        /// Within these, neither overflow nor flushing to zero harms the estimate.
        const SAFE: Range<f64> = 1e-20..1e30;
        /// An estimate is rounded up to six times, each by at most 2⁻²³ of the number of bins.
        const ERROR_PER_BIN: f64 = 1.0 / (1 << 20) as f64;
        const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
        let (origin, width, size) = match self.values {
            None => (*self.keys.start(), width(&self.keys) as f64, 0.0),
            Some([low, high]) => {
                ((low as f32).to_bits().into(), high - low, low.abs().max(high.abs()))
            }
        };
        let is_safe = SAFE.contains(&width) && size < SAFE.end;
        // An edge is rounded to the element's type, and an `f64` to an `f32`. Halves have coarse subnormals too.
        let rounding = if self.kind.is_double() {
            0.5_f64.powi(22)
        } else {
            0.5_f64.powi(self.kind.fraction as i32 + 1)
        };
        let edge_shift = if self.values.is_some() {
            (size * rounding).max(self.kind.value_of(1)) / width
        } else {
            0.0
        };
        // The error is in bins. With no estimate, an element may lie in any.
        let (bins_per_unit, error) = match is_safe {
            true => (self.len as f64 / width, self.len as f64 * (ERROR_PER_BIN + edge_shift)),
            false => (0.0, bins.len() as f64),
        };
        // An integer's exact bin is a multiple of 1 / width, so half of that moves it off the edges and into no other bin.
        let nudge = if self.values.is_none() { 0.5 / width } else { 0.0 };
        let exponent = bins.len().next_power_of_two().ilog2().min(FRACTION_BITS);
        let (power, point) = (f64::from(1 << exponent), FRACTION_BITS - exponent);
        let margin = (error * f64::from(1 << point)).ceil().min(f64::from(1 << point)) as u32 + 1;
        let (low, high) = self.keys_in(bins.clone()).into_inner();
        let candidates = (2.0 * error).ceil().min(2.0 * bins.len() as f64) as u64 + 1;
        let scale = Scale {
            low: words_of(low),
            high: words_of(high),
            origin: words_of(origin),
            bins_per_unit: bins_per_unit as f32,
            bins_before: bins.start as f32,
            halvings: candidates.next_power_of_two().ilog2(),
            offset: (power + nudge - bins.start as f64) as f32,
            zero: (power as f32).to_bits() + margin,
            point,
            certain: (1_u32 << point).saturating_sub(2 * margin),
        };
        let last_keys = bins.map(|bin| self.first_key(bin + 1).saturating_sub(1) as u64).collect();
        Stretch { last_keys, scale, by_value: self.values.is_some() && is_safe }
    }
}

impl Stretch {
    /// As `count` in the shader finds it.
    #[inline]
    pub(super) fn bin_of<T: Element>(&self, element: T) -> Option<usize> {
        let scale = &self.scale;
        let distance = match T::KIND.is_float() && self.by_value {
            true => T::KIND.value_of(bits_of(element)) as f32 - f32::from_bits(scale.origin[0]),
            false => {
                (key_of(element).wrapping_sub(of_words(&scale.origin)) & T::KIND.all_bits()) as f32
            }
        };
        let fixed =
            (distance * scale.bins_per_unit + scale.offset).to_bits().wrapping_sub(scale.zero);
        let bin = (fixed >> scale.point) as usize;
        match bin < self.last_keys.len() && fixed & ((1 << scale.point) - 1) < scale.certain {
            true => Some(bin),
            false => self.look_up(key_of(element)),
        }
    }

    fn look_up(&self, key: u64) -> Option<usize> {
        let is_inside = (of_words(&self.scale.low)..=of_words(&self.scale.high)).contains(&key);
        is_inside.then(|| self.last_keys.partition_point(|last| *last < key))
    }
}

fn width(keys: &RangeInclusive<u64>) -> u128 {
    u128::from(keys.end() - keys.start()) + 1
}
