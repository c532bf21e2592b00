//! The parameters that stand for no field.

use std::iter::Sum;

use crate::base::numeric::Number;

/// Which item is running. `D` is the number of axes of the job's `shape`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item<const D: usize = 1> {
    index: u64,
    coord: [u32; D],
}

impl<const D: usize> Item<D> {
    /// The item at this position.
    #[inline(always)]
    pub fn new(index: u64, coord: [u32; D]) -> Self {
        Self { index, coord }
    }

    /// The item's index in the whole job. A job whose indices would not fit 32 bits is refused.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The item's index in a job of any size. The device needs `SHADER_INT64`.
    #[inline(always)]
    pub fn index64(self) -> u64 {
        self.index
    }

    /// Its position in the job's shape, x first.
    #[inline(always)]
    pub fn coord(self) -> [u32; D] {
        self.coord
    }
}

/// The lanes (GPU threads) that run one item together. Each method divides a loop among the lanes,
/// and gives every lane the result.
///
/// On the CPU, a team is one thread. The number of lanes affects only how a sum of floats rounds.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Team;

impl Team {
    /// A team of one.
    #[inline(always)]
    pub fn new() -> Self {
        Self
    }

    /// The sum of `term(k)` for each `k` below `count`, in any order. The terms are numbers or glam's vectors.
    #[inline(always)]
    pub fn sum<T: Sum + Copy>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        // Separate sums fill the lanes of a vector, and lose fewer digits.
        const LANES: usize = 16;
        let (mut sums, whole) = ([T::sum(std::iter::empty()); LANES], count / LANES * LANES);
        for first in (0..whole).step_by(LANES) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = [*sum, term(first + lane)].into_iter().sum();
            }
        }
        sums.into_iter().chain((whole..count).map(term)).sum()
    }

    /// The minimum of `term(k)` for `k` below `count`, ignoring NaN. With no terms, it is infinity
    /// or the type's greatest value.
    #[inline(always)]
    pub fn min<T: Number>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        (0..count).map(term).fold(T::GREATEST, T::min)
    }

    /// The maximum of `term(k)` for `k` below `count`, ignoring NaN. With no terms, it is minus
    /// infinity or the type's least value.
    #[inline(always)]
    pub fn max<T: Number>(self, count: usize, term: impl Fn(usize) -> T) -> T {
        (0..count).map(term).fold(T::LEAST, T::max)
    }

    /// Sets each `row[k]` to `value(k)`.
    #[inline(always)]
    pub fn fill<T: Copy>(self, row: &mut [T], value: impl Fn(usize) -> T) {
        self.update(row, |k, _| value(k));
    }

    /// Sets each `row[k]` to `value(k, row[k])`.
    #[inline(always)]
    pub fn update<T: Copy>(self, row: &mut [T], value: impl Fn(usize, T) -> T) {
        for (k, element) in row.iter_mut().enumerate() {
            *element = value(k, *element);
        }
    }

    /// Calls `work(k)` for each `k` below `count`, in any order.
    #[inline(always)]
    pub fn for_each(self, count: usize, work: impl Fn(usize)) {
        (0..count).for_each(work);
    }
}
