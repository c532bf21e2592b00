//! Matrices, and the rectangles in which those too large for the device are worked on.

use std::ops::Range;

use gigabind::bytemuck::Zeroable;
use gigabind::{Gpu, GpuType, Result, Slice, SliceMut};

use super::Scratch;

/// The extent of a matrix or an image that is stored row after row, with no gaps.
///
/// Rows come first, as in mathematics. The `shape` of a kernel has them last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// How many rows it has.
    pub rows: usize,
    /// How many elements each row has.
    pub cols: usize,
}

impl Shape {
    /// `rows` of `cols` elements each.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols }
    }

    /// The largest part of at most `len` elements: square, or else as long as a side allows.
    pub(crate) fn part(self, len: usize) -> Self {
        let cols = self.cols.min(len.isqrt().max(len / self.rows.max(1))).max(1);
        Self::new(self.rows.min(len / cols), cols)
    }
}

/// A rectangle of a matrix whose rows are `pitch` long. It is not empty.
pub(crate) struct Window {
    start: usize,
    shape: Shape,
    pitch: usize,
}

impl Window {
    pub(crate) fn new(rows: &Range<usize>, cols: &Range<usize>, pitch: usize) -> Self {
        Self {
            start: rows.start * pitch + cols.start,
            shape: Shape::new(rows.len(), cols.len()),
            pitch,
        }
    }

    fn len(&self) -> usize {
        self.shape.rows * self.shape.cols
    }

    fn has_gaps(&self) -> bool {
        self.shape.cols < self.pitch && self.shape.rows > 1
    }

    /// Lends `work` this part of `matrix`, with no gaps between its rows.
    pub(crate) fn read<T: GpuType + Zeroable>(
        &self,
        gpu: &Gpu,
        matrix: Slice<T>,
        work: impl FnOnce(Slice<T>) -> Result<()>,
    ) -> Result<()> {
        let matrix = matrix.slice(self.start..);
        if !self.has_gaps() {
            return work(matrix.slice(..self.len()));
        }
        let mut packed = Scratch::beside(gpu, matrix, self.len())?;
        copy_rows(gpu, self.shape, (matrix, self.pitch), (packed.get_mut(), self.shape.cols))?;
        work(packed.get())
    }

    /// Lends `work` device memory to fill, which then is this part of `matrix`.
    pub(crate) fn write(
        &self,
        gpu: &Gpu,
        matrix: SliceMut<u32>,
        work: impl FnOnce(SliceMut<u32>) -> Result<()>,
    ) -> Result<()> {
        let matrix = matrix.slice_mut(self.start..);
        let is_on_device = matrix.as_slice().is_on_device();
        if !self.has_gaps() && (is_on_device || gpu.info().is_embedded()) {
            return work(matrix.slice_mut(..self.len()));
        }
        let mut packed = Scratch::on_device(gpu, self.len())?;
        work(packed.get_mut())?;
        if self.has_gaps() && !is_on_device {
            // One download is far quicker than one for each row.
            let mut landed = Scratch::on_host(self.len())?;
            gpu.copy(packed.get(), landed.get_mut())?;
            packed = landed;
        }
        let pitch = if self.has_gaps() { self.pitch } else { self.shape.cols };
        copy_rows(gpu, self.shape, (packed.get(), self.shape.cols), (matrix, pitch))
    }
}

/// Copies a rectangle from the start of one array to the start of another. Each has its pitch.
pub(crate) fn copy_rows<T: GpuType>(
    gpu: &Gpu,
    Shape { rows, cols }: Shape,
    (from, from_pitch): (Slice<T>, usize),
    (mut to, to_pitch): (SliceMut<T>, usize),
) -> Result<()> {
    let is_dense = from_pitch == cols && to_pitch == cols;
    let (rows, cols) = if is_dense { (1, rows * cols) } else { (rows, cols) };
    (0..rows).try_for_each(|row| {
        let to = to.reborrow().slice_mut(row * to_pitch..).slice_mut(..cols);
        gpu.copy(from.slice(row * from_pitch..).slice(..cols), to)
    })
}
