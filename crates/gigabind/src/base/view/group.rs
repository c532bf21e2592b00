//! What a workgroup kernel in Rust is written with.

use std::ops::{Index, IndexMut};

use crate::base::numeric::Number;

/// One workgroup of `X` by `Y` by `Z` lanes (threads).
///
/// A function that takes a `Group` describes the work of the whole workgroup, and is run with
/// [`Gpu::dispatch`](crate::Gpu::dispatch). The work is divided into *phases*, such as calls of
/// [`each`](Self::each), with a barrier after each one.
///
/// ```
/// use gigabind::gpu;
/// use gigabind::view::{Group, Scatter};
///
/// #[gpu]
/// fn reverse(group: Group<4>, x: &Scatter<u32>) {
///     let mut tile = [0; 4];
///     group.each(|lane| tile[lane.x] = x.get(lane.x));
///     group.each(|lane| x.set(lane.x, tile[3 - lane.x]));
/// }
///
/// let mut x = [1, 2, 3, 4];
/// reverse(Group::new([0; 3], [1; 3]), &Scatter::new(&mut x));
/// assert_eq!(x, [4, 3, 2, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group<const X: usize, const Y: usize = 1, const Z: usize = 1> {
    id: [usize; 3],
    count: [usize; 3],
}

/// The lane that runs a phase.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    /// Its position along the first axis of its workgroup.
    pub x: usize,
    /// Its position along the second axis.
    pub y: usize,
    /// Its position along the third axis.
    pub z: usize,
    index: usize,
}

impl Lane {
    /// Its position among all the lanes of its workgroup, x fastest.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index
    }
}

/// A value for each lane of a [`Group`], which lasts from one phase to the next. A lane accesses
/// its own value as `values[lane]`.
#[derive(Debug)]
pub struct PerLane<T, const X: usize, const Y: usize = 1, const Z: usize = 1>([[[T; X]; Y]; Z]);

impl<T, const X: usize, const Y: usize, const Z: usize> Index<Lane> for PerLane<T, X, Y, Z> {
    type Output = T;

    #[inline(always)]
    fn index(&self, lane: Lane) -> &T {
        &self.0.as_flattened().as_flattened()[lane.index]
    }
}

impl<T, const X: usize, const Y: usize, const Z: usize> IndexMut<Lane> for PerLane<T, X, Y, Z> {
    #[inline(always)]
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        &mut self.0.as_flattened_mut().as_flattened_mut()[lane.index]
    }
}

impl<const X: usize, const Y: usize, const Z: usize> Group<X, Y, Z> {
    /// The workgroup at `id`, in a grid of `count`.
    #[inline(always)]
    pub fn new(id: [usize; 3], count: [usize; 3]) -> Self {
        Self { id, count }
    }

    /// Its position in the grid, x first.
    #[inline(always)]
    pub fn id(self) -> [usize; 3] {
        self.id
    }

    /// How many workgroups the grid has along each axis.
    #[inline(always)]
    pub fn count(self) -> [usize; 3] {
        self.count
    }

    /// Runs `phase` on every lane, in any order or at once, and then waits for them all.
    ///
    /// A variable that is declared outside the closure and assigned inside it becomes workgroup
    /// memory. No lane may read or write what another lane writes in the same phase.
    #[inline(always)]
    pub fn each(self, mut phase: impl FnMut(Lane)) {
        for z in 0..Z {
            for y in 0..Y {
                for x in 0..X {
                    phase(Lane { x, y, z, index: (z * Y + y) * X + x });
                }
            }
        }
    }

    /// A copy of `value` for each lane.
    #[inline(always)]
    pub fn per_lane<T: Copy>(self, value: T) -> PerLane<T, X, Y, Z> {
        PerLane([[[value; X]; Y]; Z])
    }

    /// A phase that adds up the value of each lane, in any order.
    #[inline(always)]
    pub fn sum<T: Number>(self, value: impl FnMut(Lane) -> T) -> T {
        self.exclusive_scan(value).1
    }

    /// A phase that returns the minimum of the lanes' values. It ignores NaN.
    #[inline(always)]
    pub fn min<T: Number>(self, mut value: impl FnMut(Lane) -> T) -> T {
        let mut least = T::GREATEST;
        self.each(|lane| least = least.min(value(lane)));
        least
    }

    /// A phase that returns the maximum of the lanes' values. It ignores NaN.
    #[inline(always)]
    pub fn max<T: Number>(self, mut value: impl FnMut(Lane) -> T) -> T {
        let mut greatest = T::LEAST;
        self.each(|lane| greatest = greatest.max(value(lane)));
        greatest
    }

    /// A phase that gives each lane the sum of the values of the lanes before it. It also returns
    /// the sum over all lanes.
    #[inline(always)]
    pub fn exclusive_scan<T: Number>(
        self,
        mut value: impl FnMut(Lane) -> T,
    ) -> (PerLane<T, X, Y, Z>, T) {
        let (mut sums, mut total) = (self.per_lane(T::ZERO), T::ZERO);
        self.each(|lane| (sums[lane], total) = (total, total + value(lane)));
        (sums, total)
    }

    /// Like [`exclusive_scan`](Self::exclusive_scan), but each lane's sum includes its own value.
    #[inline(always)]
    pub fn inclusive_scan<T: Number>(
        self,
        mut value: impl FnMut(Lane) -> T,
    ) -> (PerLane<T, X, Y, Z>, T) {
        let (mut sums, mut total) = (self.per_lane(T::ZERO), T::ZERO);
        self.each(|lane| {
            total += value(lane);
            sums[lane] = total;
        });
        (sums, total)
    }
}
