//! Some consecutive items that one thread runs natively, and the loops over them.

#![expect(
    missing_docs,
    missing_debug_implementations,
    reason = "only the derive's code names these"
)]

use std::cell::Cell;

use gigabind_codegen::Edge;

use crate::base::element::{GpuType, bytes_of, elements_of, elements_of_mut, from_bytes};
use crate::base::numeric::{Integer, Number};
use crate::base::tuning::NATIVE_SUMS;
use crate::base::view::group::Group;
use crate::base::view::halo::Halo;
use crate::base::view::item::Item;
use crate::base::view::tables::{Atomic, Cells, Scatter, Unordered};

/// A kernel as machine code.
#[derive(Clone, Copy, Debug)]
pub struct NativeKernel {
    pub run: fn(&mut Block),
    pub fields: &'static [NativeField],
    /// Whether an optimised build runs [several items at once](super::lanes).
    pub has_lanes: bool,
}

/// Combines the shares in some bytes, in order. With none, it gives the identity.
pub(crate) type Fold = fn(&[u8]) -> Vec<u8>;

#[derive(Clone, Copy, Debug)]
pub struct NativeField {
    pub(crate) align: usize,
    /// Present for a custom reduction.
    pub(crate) fold: Option<Fold>,
    /// Whether the loop adds each item's share of a reduction to one of [`NATIVE_SUMS`] sums, and keeps only those.
    pub(crate) is_summed: bool,
}

impl NativeField {
    pub const fn of<T>() -> Self {
        Self { align: align_of::<T>(), fold: None, is_summed: false }
    }

    pub const fn summed<T>() -> Self {
        Self { is_summed: true, ..Self::of::<T>() }
    }

    pub const fn reduced<T>(fold: fn(&[u8]) -> Vec<u8>) -> Self {
        Self { fold: Some(fold), ..Self::of::<T>() }
    }
}

#[inline(always)]
pub fn fold<T: GpuType>(shares: &[u8], identity: T, combine: impl Fn(T, T) -> T) -> Vec<u8> {
    bytes_of(&[shares
        .chunks_exact(size_of::<T>())
        .map(from_bytes)
        .reduce(combine)
        .unwrap_or(identity)])
    .to_vec()
}

/// Runs `work`, which is inlined here, with the host's wider vectors if it has them.
///
/// The slices that it writes are parameters, as only then does the compiler know that they overlap nothing.
#[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt+f16c"))]
pub fn vectorised<A, B, C, F: FnOnce(&mut [A], &mut [B], &mut [C])>(
    a: &mut [A],
    b: &mut [B],
    c: &mut [C],
    work: F,
) {
    work(a, b, c);
}

/// What a block has of one field. Each role fills in its own members.
#[derive(Default)]
pub(crate) struct Part<'a> {
    /// What is only read, or the identity of a reduction.
    pub read: &'a [u8],
    /// The block's own elements, or its items' shares of a reduction.
    pub written: &'a mut [u8],
    /// A table that is written, and its length.
    pub cells: (Cells<'a>, usize),
    /// The row length or the radius.
    pub extent: usize,
    /// Where each ragged row starts in the block, and where the last ends.
    pub starts: &'a [usize],
    pub pushes: Vec<u8>,
}

pub struct Block<'a> {
    pub(crate) parts: Vec<Part<'a>>,
    /// The position of its first item in the arrays, and how many items it has.
    pub(crate) first: u64,
    pub(crate) len: usize,
    /// What `index()` gives for item zero of the arrays.
    pub(crate) first_index: u64,
    /// The extent of each axis, and the greatest radius of a halo.
    pub(crate) size: [usize; 3],
    pub(crate) radius: usize,
    /// After a panic, the offset of the item that had it.
    pub(crate) reached: Cell<usize>,
}

/// One item of a block.
#[derive(Clone, Copy)]
pub struct Position<const D: usize> {
    /// Its position in the block, which is below the block's `len`.
    offset: usize,
    len: usize,
    /// Which of a reduction's sums takes its share.
    pub sum: usize,
    /// Its position in the arrays, and what `index()` gives.
    own: usize,
    index: u64,
    coord: [usize; D],
    size: [usize; D],
    /// The greatest radius that `is_interior` allows for. It is absent if the item has no coordinates.
    radius: Option<usize>,
    is_interior: bool,
}

#[expect(
    unsafe_code,
    reason = "with a check, up to a vector's worth of each row runs one item at a time"
)]
impl<const D: usize> Position<D> {
    #[inline(always)]
    pub fn offset(self) -> usize {
        self.offset
    }

    /// The item's own one of the block's `elements`.
    #[inline(always)]
    pub fn of<T>(self, elements: &[T]) -> &T {
        // SAFETY: the offset is below `len`.
        unsafe { elements[..self.len].get_unchecked(self.offset) }
    }

    #[inline(always)]
    pub fn of_mut<T>(self, elements: &mut [T]) -> &mut T {
        // SAFETY: the offset is below `len`.
        unsafe { elements[..self.len].get_unchecked_mut(self.offset) }
    }

    #[inline(always)]
    pub fn item(self) -> Item<D> {
        Item::new(
            self.index,
            if D == 1 { [self.index as u32; D] } else { self.coord.map(|it| it as u32) },
        )
    }

    #[inline(always)]
    pub fn halo<T>(self, elements: &[T], radius: usize, edge: Edge) -> Halo<'_, T, D> {
        // This is the same for every item, so a compiler takes it out of the loop.
        assert!(
            Some(radius) <= self.radius && elements.len() == self.size.iter().product::<usize>()
        );
        Halo {
            elements,
            size: self.size,
            coord: self.coord,
            own: self.own,
            radius,
            edge,
            is_interior: self.is_interior,
        }
    }
}

/// Stores the offset only if a panic unwinds, so that the loop has no store of its own.
struct Reached<'a>(&'a Cell<usize>, usize);

impl Drop for Reached<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn elements<T: GpuType>(&self, field: usize) -> &'a [T] {
        elements_of(self.parts[field].read)
    }

    #[inline(always)]
    pub fn elements_mut<T: GpuType>(&mut self, field: usize) -> &'a mut [T] {
        elements_of_mut(std::mem::take(&mut self.parts[field].written))
    }

    #[inline(always)]
    pub fn identity<T: GpuType>(&self, field: usize) -> T {
        from_bytes(self.parts[field].read)
    }

    pub fn extent(&self, field: usize) -> usize {
        self.parts[field].extent
    }

    pub fn starts(&self, field: usize) -> &'a [usize] {
        self.parts[field].starts
    }

    #[inline(always)]
    pub fn scatter<T: GpuType>(&self, field: usize) -> Scatter<'a, T> {
        Scatter::of(self.parts[field].cells.1, self.parts[field].cells.0)
    }

    #[inline(always)]
    pub fn atomic<T: GpuType + Number>(&self, field: usize) -> Atomic<'a, T> {
        Atomic::of(self.parts[field].cells.1, self.parts[field].cells.0)
    }

    #[inline(always)]
    pub fn unordered<T: GpuType + Integer>(&self, field: usize) -> Unordered<'a, T> {
        Unordered::of(self.parts[field].cells.1, self.parts[field].cells.0)
    }

    pub fn append<T: GpuType>(&mut self, field: usize, values: &[T]) {
        self.parts[field].pushes = bytes_of(values).to_vec();
    }

    #[inline(always)]
    fn position<const D: usize>(&self, offset: usize, sum: usize) -> Position<D> {
        let own = self.first + offset as u64;
        let (index, own) = (self.first_index + own, own as usize);
        Position {
            offset,
            len: self.len,
            sum,
            own,
            index,
            coord: [0; D],
            size: [0; D],
            radius: None,
            is_interior: false,
        }
    }

    /// The same with its coordinates, for a kernel that has no halo.
    #[inline(always)]
    pub(super) fn located<const D: usize>(&self, offset: usize) -> Position<D> {
        let (position, [width, height, _]) =
            (self.position(offset, offset % NATIVE_SUMS), self.size.map(|it| it.max(1)));
        let (x, row) = (position.own % width, position.own / width);
        let coord = if D == 2 { [x, row, 0] } else { [x, row % height, row / height] };
        Position { coord: std::array::from_fn(|axis| coord[axis]), ..position }
    }

    /// The workgroups of the item `at`, in the order of their pushes. A row has those of its x.
    #[inline(always)]
    pub fn groups<const X: usize, const Y: usize, const Z: usize>(
        &self,
        at: Position<1>,
        has_rows: bool,
    ) -> impl Iterator<Item = Group<X, Y, Z>> {
        let count @ [width, height, depth] = self.size;
        (0..if has_rows { height * depth } else { 1 }).map(move |other| {
            let (x, rest) =
                if has_rows { (at.own, other) } else { (at.own % width, at.own / width) };
            Group::new([x, rest % height, rest / height], count)
        })
    }

    /// Runs each item, for a kernel that does not ask for its coordinates.
    #[inline(always)]
    pub fn each<const D: usize>(&self, has_sums: bool, mut run: impl FnMut(Position<D>)) {
        let (mut reached, mut offset) = (Reached(&self.reached, 0), 0);
        while offset < self.len {
            let count = (self.len - offset).min(if has_sums { NATIVE_SUMS } else { usize::MAX });
            for step in 0..count {
                reached.1 = offset + step;
                run(self.position(offset + step, step));
            }
            offset += count;
        }
    }

    /// The same for one that does. The interior of each row has a loop of its own, which the compiler can vectorise.
    #[inline(always)]
    pub fn each_in_rows<const D: usize>(&self, has_sums: bool, mut run: impl FnMut(Position<D>)) {
        let (mut reached, radius, [width, height, _]) =
            (Reached(&self.reached, 0), self.radius, self.size);
        let size: [usize; D] = std::array::from_fn(|axis| self.size[axis]);
        // A halo's loads rely on every item being inside the shape.
        let items = size.into_iter().try_fold(1, usize::checked_mul);
        assert!(Some(self.first as usize + self.len) <= items);
        let is_inside = |at: usize, len: usize| radius <= at && radius < len - at;
        let (row, mut x) =
            ((self.first / width as u64) as usize, (self.first % width as u64) as usize);
        let (mut y, mut z, mut offset) = (row % height, row / height, 0);
        while offset < self.len {
            let at = |step: usize, is_interior| {
                let coord = std::array::from_fn(|axis| [x + step, y, z][axis]);
                let position = self.position(offset + step, offset % NATIVE_SUMS + step);
                Position { coord, size, radius: Some(radius), is_interior, ..position }
            };
            let mut count = 1;
            if is_inside(x, width)
                && (radius <= 1 || (1..D).all(|axis| is_inside([x, y, z][axis], size[axis])))
            {
                let most = if has_sums { NATIVE_SUMS - offset % NATIVE_SUMS } else { usize::MAX };
                count = (width - radius - x).min(self.len - offset).min(most);
                for step in 0..count {
                    reached.1 = offset + step;
                    run(at(step, true));
                }
            } else {
                reached.1 = offset;
                run(at(0, false));
            }
            (offset, x) = (offset + count, x + count);
            if x == width {
                (x, y, z) = if y + 1 == height { (0, 0, z + 1) } else { (0, y + 1, z) };
            }
        }
    }
}
