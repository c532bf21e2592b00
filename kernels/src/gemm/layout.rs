//! Where the elements of a matrix, or of a batch of them, lie in an array.

use std::ops::Range;

use crate::Shape;
use crate::common::Window;

/// A view of an array as a matrix, or as a batch of matrices. Strides count elements.
///
/// A [`Shape`] converts to the layout of a row-major matrix. For a matrix that starts inside an
/// array, pass a slice of the array.
///
/// ```
/// use gigabind_kernels::Layout;
///
/// // Each of 12 heads has 64 neighbouring columns of a matrix that is 768 wide.
/// let heads = Layout::new(100, 64).row_stride(768).batch(12, 64);
/// assert_eq!(heads.transposed().shape().rows, 64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Along the rows, the columns and the two axes of the batch.
    pub(super) extents: [usize; 4],
    pub(super) strides: [usize; 4],
    pub(super) batch_axes: usize,
}

impl Layout {
    /// One row-major matrix, with no gaps.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { extents: [rows, cols, 1, 1], strides: [cols, 1, 0, 0], batch_axes: 0 }
    }

    /// Sets the distance between the starts of consecutive rows.
    pub const fn row_stride(mut self, stride: usize) -> Self {
        self.strides[0] = stride;
        self
    }

    /// Sets the distance between the starts of consecutive columns.
    pub const fn col_stride(mut self, stride: usize) -> Self {
        self.strides[1] = stride;
        self
    }

    /// The same elements, with the rows of each matrix as its columns.
    pub const fn transposed(mut self) -> Self {
        self.extents.swap(0, 1);
        self.strides.swap(0, 1);
        self
    }

    /// Repeats the layout `count` times, `stride` elements apart, to make a batch.
    ///
    /// It can be called twice, such as once for the attention heads of a sequence and once for
    /// several sequences.
    pub const fn batch(mut self, count: usize, stride: usize) -> Self {
        if self.batch_axes < 2 {
            (self.extents[2 + self.batch_axes], self.strides[2 + self.batch_axes]) =
                (count, stride);
        }
        self.batch_axes += 1;
        self
    }

    /// The extent of each matrix.
    pub const fn shape(self) -> Shape {
        Shape::new(self.extents[0], self.extents[1])
    }

    /// How many elements it has.
    pub(super) fn len(self) -> usize {
        self.extents.into_iter().fold(1, usize::saturating_mul)
    }

    pub(super) fn batches(self) -> usize {
        self.extents[2].saturating_mul(self.extents[3])
    }

    /// The length of the shortest array that holds it.
    pub(super) fn span(self) -> usize {
        let reach = |axis: usize| (self.extents[axis] - 1).saturating_mul(self.strides[axis]);
        if self.len() == 0 { 0 } else { (0..4).map(reach).fold(1, usize::saturating_add) }
    }

    /// With no stride on an axis that takes no step.
    pub(super) fn simplified(mut self) -> Self {
        let is_empty = self.len() == 0;
        self.strides = std::array::from_fn(|axis| {
            if self.extents[axis] > 1 && !is_empty { self.strides[axis] } else { 0 }
        });
        self
    }

    /// Whether each axis steps over all that the shorter ones cover, so that no two elements are one.
    pub(super) fn is_nested(self) -> bool {
        let mut axes = [0, 1, 2, 3].map(|axis| (self.strides[axis], self.extents[axis]));
        axes.sort_unstable();
        let cover = |span: usize, (stride, extent): (usize, usize)| {
            (extent < 2 || stride >= span).then(|| span + extent.saturating_sub(1) * stride)
        };
        self.len() == 0 || axes.into_iter().try_fold(1, cover).is_some()
    }

    /// Where the part with these indices starts, and its layout from there.
    pub(super) fn part(self, ranges: [&Range<usize>; 4]) -> (usize, Self) {
        let start =
            ranges.iter().zip(self.strides).map(|(range, stride)| range.start * stride).sum();
        (start, Self { extents: ranges.map(ExactSizeIterator::len), ..self }.simplified())
    }

    /// A window that holds it from `start` on, and its layout in there. The gaps between its rows are left out only
    /// if it is longer than `longest_span` with them. It must then fit `longest_copy`.
    pub(super) fn window(
        self,
        start: usize,
        longest_span: usize,
        longest_copy: usize,
    ) -> Option<(Window, Self)> {
        if self.span() <= longest_span {
            return Some((Window::stretch(start..start + self.span()), self));
        }
        let (major, minor) = if self.strides[0] >= self.strides[1] { (0, 1) } else { (1, 0) };
        let shape =
            Shape::new(self.extents[major], (self.extents[minor] - 1) * self.strides[minor] + 1);
        let (window, mut packed) = (Window { start, shape, pitch: self.strides[major] }, self);
        packed.strides[major] = shape.cols;
        let fits = self.batches() == 1
            && shape.cols < window.pitch
            && shape.rows * shape.cols <= longest_copy;
        fits.then_some((window, packed))
    }
}

impl From<Shape> for Layout {
    fn from(shape: Shape) -> Self {
        Self::new(shape.rows, shape.cols)
    }
}
