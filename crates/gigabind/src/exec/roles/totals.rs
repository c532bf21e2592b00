//! A sum, a minimum or a maximum on the host, for each scalar of a type.

use gigabind_codegen::{Reduction, Scalar, Type};

use crate::base::{Number, write_all};

/// So many separate totals hide the latency of an addition.
const LANES: usize = 64;

pub(in crate::exec) struct Totals {
    reduction: Reduction,
    ty: Type,
    /// Floats are `f64` here, whatever they are in the kernel.
    pub(super) numbers: Vec<Number>,
}

impl Totals {
    /// The identity of a built-in `reduction`.
    pub(super) fn new(reduction: &Reduction, ty: &Type) -> Self {
        let numbers = ty.leaves().iter().map(|it| identity(reduction, it.scalar)).collect();
        Self { reduction: reduction.clone(), ty: ty.clone(), numbers }
    }

    /// Takes out all that has been taken in.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(&self.reduction, &self.ty))
    }

    /// Takes in `shares`, which are values of `ty`. That is its own type, or the same with wider scalars.
    pub(super) fn absorb(&mut self, ty: &Type, shares: &[u8]) {
        let leaves = ty.leaves();
        let is_uniform = !shares.is_empty()
            && ty.size() == 4 * leaves.len() as u64
            && leaves.iter().all(|it| it.scalar == leaves[0].scalar);
        match is_uniform
            .then(|| {
                lanes_of(&self.reduction, leaves[0].scalar, shares.as_chunks().0, leaves.len())
            })
            .flatten()
        {
            Some(lanes) => {
                lanes.chunks(leaves.len()).for_each(|share| self.add(share.iter().copied()))
            }
            None => {
                for share in shares.chunks(ty.size() as usize) {
                    self.add(
                        leaves
                            .iter()
                            .map(|it| Number::read(it.scalar, &share[it.offset as usize..])),
                    );
                }
            }
        }
    }

    /// Takes in one share, as its scalars. Nothing is rounded to the kernel's type on the way.
    pub(super) fn add(&mut self, share: impl IntoIterator<Item = Number>) {
        for (total, next) in self.numbers.iter_mut().zip(share) {
            *total = combine(&self.reduction, *total, next);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.add(other.numbers.iter().copied());
    }

    /// The result in its own type.
    pub(super) fn value(&self) -> Vec<u8> {
        write_all(&self.ty, &self.numbers)
    }
}

fn identity(reduction: &Reduction, scalar: Scalar) -> Number {
    match (reduction, scalar.integer_range()) {
        (Reduction::Min, Some((_, most))) => Number::Integer(most),
        (Reduction::Max, Some((least, _))) => Number::Integer(least),
        (_, Some(_)) => Number::Integer(0),
        (Reduction::Min, None) => Number::Float(f64::INFINITY),
        (Reduction::Max, None) => Number::Float(f64::NEG_INFINITY),
        (_, None) => Number::Float(0.0),
    }
}

/// Combines `shares` of `per_share` 32-bit scalars each, in lanes that a compiler can vectorise. The lanes are a
/// multiple of `per_share`.
#[inline(always)]
fn in_lanes<L: Copy>(
    shares: &[[u8; 4]],
    per_share: usize,
    start: L,
    combine: impl Fn(L, [u8; 4]) -> L,
) -> Vec<L> {
    let mut lanes = vec![start; LANES.next_multiple_of(per_share).min(shares.len()).max(1)];
    for row in shares.chunks(lanes.len()) {
        lanes.iter_mut().zip(row).for_each(|(lane, share)| *lane = combine(*lane, *share));
    }
    lanes
}

/// The same for any reduction, if `scalar` has 32 bits.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn lanes_of(
    reduction: &Reduction,
    scalar: Scalar,
    words: &[[u8; 4]],
    per_share: usize,
) -> Option<Vec<Number>> {
    let integers = |lanes: Vec<i32>| {
        Vec::from_iter(lanes.iter().map(|it| Number::read(scalar, &it.to_le_bytes())))
    };
    // These turn each type's order into that of `i32`, and back.
    let (is_float, flip) =
        (scalar == Scalar::F32, if scalar == Scalar::U32 { i32::MIN } else { 0 });
    let rank = |bits: i32| bits ^ flip ^ if is_float { (bits >> 31) & i32::MAX } else { 0 };
    let ranked = |share, worst| match i32::from_le_bytes(share) {
        bits if is_float && bits & i32::MAX > f32::INFINITY.to_bits().cast_signed() => worst,
        bits => rank(bits),
    };
    let extremes = match (reduction, scalar) {
        (Reduction::Sum, Scalar::F32) => {
            let sums =
                in_lanes(words, per_share, 0.0, |sum, it| sum + f64::from(f32::from_le_bytes(it)));
            return Some(sums.into_iter().map(Number::Float).collect());
        }
        (Reduction::Sum, Scalar::U32 | Scalar::I32) => {
            return Some(integers(in_lanes(words, per_share, 0, |sum: i32, it| {
                sum.wrapping_add(i32::from_le_bytes(it))
            })));
        }
        (Reduction::Min, Scalar::F32 | Scalar::U32 | Scalar::I32) => {
            in_lanes(words, per_share, i32::MAX, |least, it| least.min(ranked(it, i32::MAX)))
        }
        (Reduction::Max, Scalar::F32 | Scalar::U32 | Scalar::I32) => {
            in_lanes(words, per_share, i32::MIN, |most, it| most.max(ranked(it, i32::MIN)))
        }
        _ => return None,
    };
    Some(integers(extremes.into_iter().map(rank).collect()))
}

/// `min` and `max` are as on the device: NaN is neither less nor greater, and −0 is less than 0.
fn combine(reduction: &Reduction, total: Number, next: Number) -> Number {
    let is_below = |a, b| match (a, b) {
        (Number::Float(a), Number::Float(b)) => a <= b && a.total_cmp(&b).is_lt(),
        _ => a < b,
    };
    match reduction {
        Reduction::Min if is_below(next, total) => next,
        Reduction::Max if is_below(total, next) => next,
        Reduction::Min | Reduction::Max => total,
        _ => total.plus(next),
    }
}
