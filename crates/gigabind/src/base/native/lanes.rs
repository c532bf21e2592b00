//! Runs several items at once, one in each lane of the host's vectors. `gigabind-rust` prints the code that calls this.

#![expect(
    missing_docs,
    missing_debug_implementations,
    reason = "only the derive's code names these"
)]

pub use core::primitive::{bool, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, usize};

pub use half::{bf16, f16};

use super::block::{Block, Position};
pub use crate::base::element::zero;
use crate::base::element::{GpuType, bytes_of, bytes_of_mut, from_bytes};
pub use crate::base::float8::{f8_e4m3, f8_e5m2};
pub use crate::base::numeric::Float as _;
use crate::base::tuning::{NATIVE_LANES, NATIVE_LEAST_LANES};
use crate::base::view::Rows;

pub const LANES: usize = NATIVE_LANES;

/// All bits or none for each lane.
pub type Mask = [i32; LANES];

pub const ALL: Mask = [-1; LANES];
pub const NONE: Mask = [0; LANES];

/// `std::array::from_fn` is not always inlined.
#[inline(always)]
pub fn each<T: Copy>(mut value: impl FnMut(usize) -> T) -> [T; LANES] {
    let mut all = [value(0); LANES];
    for (lane, own) in all.iter_mut().enumerate() {
        *own = value(lane);
    }
    all
}

#[inline(always)]
pub fn mask(holds: bool) -> i32 {
    -i32::from(holds)
}

#[inline(always)]
pub fn is_set(mask: i32) -> bool {
    mask < 0
}

#[inline(always)]
pub fn any(mask: Mask) -> bool {
    mask.into_iter().fold(0, |all, it| all | it) != 0
}

#[inline(always)]
pub fn both(a: Mask, b: Mask) -> Mask {
    each(|lane| a[lane] & b[lane])
}

#[inline(always)]
pub fn either(a: Mask, b: Mask) -> Mask {
    each(|lane| a[lane] | b[lane])
}

#[inline(always)]
pub fn without(a: Mask, b: Mask) -> Mask {
    each(|lane| a[lane] & !b[lane])
}

#[inline(always)]
pub fn blend<T: Copy>(mask: Mask, new: [T; LANES], old: [T; LANES]) -> [T; LANES] {
    each(|lane| std::hint::select_unpredictable(is_set(mask[lane]), new[lane], old[lane]))
}

/// The scalar that starts at the byte `offset` of `element`.
#[inline(always)]
pub fn read<S: GpuType>(element: &impl GpuType, offset: usize) -> S {
    from_bytes(&bytes_of(std::slice::from_ref(element))[offset..][..size_of::<S>()])
}

#[inline(always)]
pub fn write<S: GpuType>(element: &mut impl GpuType, offset: usize, scalar: S) {
    bytes_of_mut(std::slice::from_mut(element))[offset..][..size_of::<S>()]
        .copy_from_slice(bytes_of(&[scalar]));
}

/// A lane that is not running may have any index. One that is has been checked, so there is an element.
#[inline(always)]
pub fn clamped<T>(elements: &[T], index: usize) -> &T {
    &elements[index.min(elements.len() - 1)]
}

/// The same for a row.
#[inline(always)]
pub fn row<'a, T>(rows: &Rows<'a, T>, index: usize) -> &'a [T] {
    rows.row(index.min(rows.len() - 1))
}

#[inline(always)]
pub fn columns<T>(rows: &Rows<T>) -> usize {
    rows.columns
}

/// The pushes or the atomic updates of a batch, each with its lane and its index.
pub type Effects<T> = Vec<(usize, usize, T)>;

/// Up to [`LANES`] consecutive items of a block. Spare lanes repeat the last.
pub struct Batch<'b, const D: usize> {
    block: &'b Block<'b>,
    offset: usize,
    pub len: usize,
}

impl<'b, const D: usize> Batch<'b, D> {
    #[inline(always)]
    pub fn all(block: &'b Block<'b>) -> impl Iterator<Item = Self> {
        (0..block.len).step_by(LANES).map(move |offset| Self {
            block,
            offset,
            len: LANES.min(block.len - offset),
        })
    }

    /// Whether it has enough items to gain from the lanes.
    #[inline(always)]
    pub fn is_worthwhile(&self) -> bool {
        self.len >= NATIVE_LEAST_LANES
    }

    #[inline(always)]
    pub fn at(&self, lane: usize) -> Position<D> {
        self.block.located(self.offset + lane.min(self.len - 1))
    }

    /// The same for an item that is about to run alone, and may panic.
    #[inline(always)]
    pub fn start(&self, lane: usize) -> Position<D> {
        self.block.reached.set(self.offset + lane);
        self.at(lane)
    }

    /// Takes the indices and the values of `effects`, in the order of the items.
    pub fn in_order<'e, T>(
        &self,
        effects: &'e mut Effects<T>,
    ) -> impl Iterator<Item = (usize, T)> + use<'e, T, D> {
        effects.retain(|it| it.0 < self.len);
        effects.sort_by_key(|it| it.0);
        effects.drain(..).map(|(_, index, value)| (index, value))
    }
}

/// As [`super::block::vectorised`]. Masks gain much from AVX-512, which is not worth its build time for other kernels.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512cd+avx2+fma+f16c+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+fma+f16c+bmi1+bmi2+lzcnt+popcnt",
))]
pub fn vectorised<A, B, C, F: FnOnce(&mut [A], &mut [B], &mut [C])>(
    a: &mut [A],
    b: &mut [B],
    c: &mut [C],
    work: F,
) {
    work(a, b, c);
}
