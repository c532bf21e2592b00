//! An element and its neighbours.

use gigabind_codegen::Edge;

use crate::base::element::{GpuType, zero};

/// This item's element of a `halo` field and its neighbours, in `D` dimensions.
// Whoever makes one ensures that `elements` fill `size`, that `coord` lies inside that, and that `own` is its index.
#[derive(Clone, Copy, Debug)]
pub struct Halo<'a, T, const D: usize = 1> {
    pub(crate) elements: &'a [T],
    pub(crate) size: [usize; D],
    pub(crate) coord: [usize; D],
    /// The index of the item's own element.
    pub(crate) own: usize,
    pub(crate) radius: usize,
    pub(crate) edge: Edge,
    /// Whether no offset leaves the item's row, nor any axis if the radius is above one. A loop over such items has no branch.
    pub(crate) is_interior: bool,
}

impl<'a, T: GpuType, const D: usize> Halo<'a, T, D> {
    /// The halo of the element at `coord`. `elements` is an array of extents `size`, with x varying
    /// fastest.
    ///
    /// # Panics
    ///
    /// If the length of `elements` does not match `size`, or `coord` is out of bounds.
    pub fn new(
        elements: &'a [T],
        size: [usize; D],
        coord: [usize; D],
        radius: usize,
        edge: Edge,
    ) -> Self {
        let len = size.into_iter().try_fold(1, usize::checked_mul);
        assert!(len == Some(elements.len()), "{} elements do not fill {size:?}", elements.len());
        assert!(
            coord.iter().zip(size).all(|(at, len)| *at < len),
            "{coord:?} lies outside {size:?}"
        );
        let own = coord.iter().zip(size).rfold(0, |rows, (at, len)| rows * len + at);
        Self { elements, size, coord, own, radius, edge, is_interior: false }
    }

    /// The item's own element.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        self.at([0; D])
    }

    /// The element that is `offset` away along each axis.
    ///
    /// # Panics
    ///
    /// If an offset is beyond the radius.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, offset: [i32; D]) -> T {
        let (mut index, mut stride, mut exists) = (self.own.cast_signed(), 1, true);
        for (axis, step) in offset.into_iter().enumerate() {
            if step.unsigned_abs() as usize > self.radius {
                beyond(step, self.radius);
            }
            let (distance, is_inside) = self.along(axis, step as isize);
            exists &= is_inside || self.edge != Edge::Zero;
            index += distance * stride;
            stride *= self.size[axis].cast_signed();
        }
        #[expect(
            unsafe_code,
            reason = "with a check, up to a vector's worth of each row runs one item at a time"
        )]
        // SAFETY: each step is within the radius, so `along` keeps every axis inside `size`, which `elements` fill.
        let value = unsafe { *self.elements.get_unchecked(index.cast_unsigned()) };
        if exists { value } else { zero() }
    }

    /// How far along `axis` the element lies that stands for the one `step` away, and whether it is that one itself.
    ///
    /// The first two cases are short and linear in `step`, or a compiler would not unroll a kernel's loops.
    #[inline(always)]
    fn along(&self, axis: usize, step: isize) -> (isize, bool) {
        let (here, len) = (self.coord[axis].cast_signed(), self.size[axis].cast_signed());
        if self.is_interior && (axis == 0 || self.radius > 1) {
            (step, true)
        } else if self.radius <= 1 {
            let past_end = match self.edge {
                Edge::Wrap => 1 - len,
                Edge::Mirror => (1 - len).max(-1),
                _ => 0,
            };
            let (is_first, is_last) = (here == 0, here == len - 1);
            let [back, forth] = [is_first, is_last].map(|is_end| if is_end { past_end } else { 1 });
            (
                step * if step < 0 { back } else { forth },
                !(step < 0 && is_first || step > 0 && is_last),
            )
        } else if (0..len).contains(&(here + step)) {
            (step, true)
        } else {
            (far_edge(self.edge, here + step, len) - here, false)
        }
    }
}

/// What stands for the position `there`, which lies any distance outside an axis of `len` elements.
#[inline]
fn far_edge(edge: Edge, there: isize, len: isize) -> isize {
    match edge {
        Edge::Wrap => there.rem_euclid(len),
        Edge::Mirror => {
            let period = (2 * (len - 1)).max(1);
            (there.abs() % period).min(period - there.abs() % period)
        }
        _ => there.clamp(0, len - 1),
    }
}

#[cold]
#[track_caller]
fn beyond(offset: i32, radius: usize) -> ! {
    panic!("the offset {offset} is beyond the halo, which is {radius}")
}
