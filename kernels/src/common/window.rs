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

    /// This part of `matrix`, with no gaps between its rows.
    pub(crate) async fn read<'a, T: GpuType + Zeroable>(
        &self,
        gpu: &Gpu,
        matrix: Slice<'a, T>,
    ) -> Result<Packed<'a, T>> {
        let matrix = matrix.slice(self.start..);
        if !self.has_gaps() {
            return Ok(Packed::InPlace(matrix.slice(..self.len())));
        }
        let mut packed = Scratch::beside(gpu, matrix, self.len()).await?;
        copy_rows(gpu, self.shape, (matrix, self.pitch), (packed.get_mut(), self.shape.cols))
            .await?;
        Ok(Packed::Copied(packed))
    }

    /// Device memory to fill, which then becomes this part of `matrix`.
    pub(crate) async fn draft<'a>(self, gpu: &Gpu, matrix: SliceMut<'a, u32>) -> Result<Draft<'a>> {
        let matrix = matrix.slice_mut(self.start..);
        let is_reachable = matrix.as_slice().is_on_device() || gpu.info().is_embedded();
        let packed = match is_reachable && !self.has_gaps() {
            true => None,
            false => Some(Scratch::on_device(gpu, self.len()).await?),
        };
        Ok(Draft { window: self, matrix, packed })
    }
}

pub(crate) enum Packed<'a, T: GpuType> {
    InPlace(Slice<'a, T>),
    Copied(Scratch<T>),
}

impl<T: GpuType + Zeroable> Packed<'_, T> {
    pub(crate) fn get(&self) -> Slice<'_, T> {
        match self {
            Self::InPlace(part) => *part,
            Self::Copied(copy) => copy.get(),
        }
    }
}

#[must_use = "what it holds is lost unless it is finished"]
pub(crate) struct Draft<'a> {
    window: Window,
    /// From the window's start on.
    matrix: SliceMut<'a, u32>,
    /// Absent if the matrix can be written where it lies.
    packed: Option<Scratch>,
}

impl Draft<'_> {
    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, u32> {
        match &mut self.packed {
            Some(packed) => packed.get_mut(),
            None => self.matrix.reborrow().slice_mut(..self.window.len()),
        }
    }

    pub(crate) async fn finish(self, gpu: &Gpu) -> Result<()> {
        let Self { window, matrix, packed: Some(mut packed) } = self else { return Ok(()) };
        if window.has_gaps() && !matrix.as_slice().is_on_device() {
            // One download is far quicker than one for each row.
            let mut downloaded = Scratch::on_host(window.len())?;
            gpu.copy_async(packed.get(), downloaded.get_mut()).await?;
            packed = downloaded;
        }
        let pitch = if window.has_gaps() { window.pitch } else { window.shape.cols };
        copy_rows(gpu, window.shape, (packed.get(), window.shape.cols), (matrix, pitch)).await
    }
}

/// Copies a rectangle from the start of one array to the start of another. Each has its pitch.
pub(crate) async fn copy_rows<T: GpuType>(
    gpu: &Gpu,
    Shape { rows, cols }: Shape,
    (from, from_pitch): (Slice<'_, T>, usize),
    (mut to, to_pitch): (SliceMut<'_, T>, usize),
) -> Result<()> {
    let is_dense = from_pitch == cols && to_pitch == cols;
    let (rows, cols) = if is_dense { (1, rows * cols) } else { (rows, cols) };
    for row in 0..rows {
        let to = to.reborrow().slice_mut(row * to_pitch..).slice_mut(..cols);
        gpu.copy_async(from.slice(row * from_pitch..).slice(..cols), to).await?;
    }
    Ok(())
}
