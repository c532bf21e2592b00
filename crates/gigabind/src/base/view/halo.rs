//! An element and its neighbours.

use gigabind_codegen::Edge;

use crate::base::element::{GpuType, zero};

/// This item's element of a `halo` field, and those nearby, on `D` axes.
#[derive(Clone, Copy, Debug)]
pub struct Halo<'a, T, const D: usize = 1> {
    pub(crate) elements: &'a [T],
    pub(crate) size: [usize; D],
    pub(crate) coord: [usize; D],
    pub(crate) radius: usize,
    pub(crate) edge: Edge,
    /// Whether no offset leaves the item's row, nor passes both ends of another axis. A loop over such items has no branch.
    pub(crate) is_interior: bool,
}

impl<'a, T: GpuType, const D: usize> Halo<'a, T, D> {
    /// The view from `coord`, in `elements` that fill `size` with x fastest.
    pub fn new(
        elements: &'a [T],
        size: [usize; D],
        coord: [usize; D],
        radius: usize,
        edge: Edge,
    ) -> Self {
        Self { elements, size, coord, radius, edge, is_interior: false }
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
        let (mut index, mut stride, mut exists) = (0_usize, 1_usize, true);
        for (axis, step) in offset.into_iter().enumerate() {
            if step.unsigned_abs() as usize > self.radius {
                beyond(step, self.radius);
            }
            let (there, len) =
                (self.coord[axis].cast_signed() + step as isize, self.size[axis].cast_signed());
            let is_inside = step == 0 || self.is_interior && axis == 0 || (0..len).contains(&there);
            let mapped = match self.edge {
                _ if !self.is_interior && !is_inside => far_edge(self.edge, there, len),
                Edge::Wrap => {
                    if there < 0 {
                        there + len
                    } else {
                        there - len
                    }
                }
                Edge::Mirror => {
                    if there < 0 {
                        -there
                    } else {
                        2 * (len - 1) - there
                    }
                }
                _ => there.max(0).min(len - 1),
            };
            exists &= is_inside || self.edge != Edge::Zero;
            index += if is_inside { there } else { mapped }.cast_unsigned() * stride;
            stride *= self.size[axis];
        }
        let value = self.elements[index];
        if exists { value } else { zero() }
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
