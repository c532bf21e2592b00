//! The blocks in which a matrix that is too large for the device is read and written.

use std::ops::Range;

use gigabind::{Gpu, GpuType, GpuVec, Result, Slice, SliceMut, zeroed_vec};

use super::Shape;

/// A rectangle of a matrix whose rows are `pitch` apart.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub start: usize,
    pub shape: Shape,
    pub pitch: usize,
}

impl Window {
    pub(crate) fn new(rows: &Range<usize>, cols: &Range<usize>, pitch: usize) -> Self {
        let shape = Shape::new(rows.len(), cols.len());
        Self { start: rows.start * pitch + cols.start, shape, pitch }
    }

    /// A stretch of an array.
    pub(crate) fn stretch(range: Range<usize>) -> Self {
        Self::new(&(0..1), &range, range.len())
    }

    fn len(&self) -> usize {
        self.shape.rows * self.shape.cols
    }

    fn has_gaps(&self) -> bool {
        self.shape.cols < self.pitch && self.shape.rows > 1
    }

    /// This part of `matrix` where a kernel can reach it, with no gaps between its rows.
    pub(crate) async fn read<'a, T: GpuType>(
        self,
        gpu: &Gpu,
        matrix: Slice<'a, T>,
    ) -> Result<Packed<'a, T>> {
        if self.can_bind_in_place(gpu, matrix) {
            return Ok(Packed::InPlace(matrix.slice(self.start..self.start + self.len())));
        }
        let mut packed = gpu.scratch_async(self.len()).await?;
        self.pack(matrix, &mut packed).await?;
        Ok(Packed::Copied(packed))
    }

    /// Memory for a kernel to write, which then becomes this part of `matrix`. It starts as that part if `is_read`.
    pub(crate) async fn for_output<'a, T: GpuType>(
        self,
        gpu: &Gpu,
        matrix: SliceMut<'a, T>,
        is_read: bool,
    ) -> Result<OutputBlock<'a, T>> {
        let mut packed = None;
        if !self.can_bind_in_place(gpu, matrix.as_slice()) {
            let packed = packed.insert(gpu.scratch_async(self.len()).await?);
            if is_read {
                self.pack(matrix.as_slice(), packed).await?;
            }
        }
        Ok(OutputBlock { window: self, matrix: matrix.slice_mut(self.start..), packed })
    }

    fn can_bind_in_place<T: GpuType>(&self, gpu: &Gpu, matrix: Slice<T>) -> bool {
        let is_borrowed = gpu.info().is_embedded() && !matrix.is_in_file();
        self.len() == 0 || (matrix.is_on_device() || is_borrowed) && !self.has_gaps()
    }

    /// The pitch at which to copy its rows.
    fn copy_pitch(&self) -> usize {
        if self.has_gaps() { self.pitch } else { self.shape.cols }
    }

    async fn pack<T: GpuType>(&self, matrix: Slice<'_, T>, packed: &mut GpuVec<T>) -> Result<()> {
        let (gpu, from) = (&packed.gpu().clone(), (matrix.slice(self.start..), self.copy_pitch()));
        if matrix.is_on_device() || !self.has_gaps() {
            return copy_rows(gpu, self.shape, from, (packed.into(), self.shape.cols)).await;
        }
        // One upload is far quicker than one for each row.
        let mut gathered = zeroed_vec(self.len())?;
        copy_rows(gpu, self.shape, from, ((&mut gathered).into(), self.shape.cols)).await?;
        gpu.copy_async(&gathered, packed).await
    }
}

pub(crate) enum Packed<'a, T: GpuType> {
    InPlace(Slice<'a, T>),
    Copied(GpuVec<T>),
}

impl<T: GpuType> Packed<'_, T> {
    pub(crate) fn get(&self) -> Slice<'_, T> {
        match self {
            Self::InPlace(part) => *part,
            Self::Copied(copy) => copy.into(),
        }
    }
}

#[must_use = "what it holds is lost unless it is finished"]
pub(crate) struct OutputBlock<'a, T: GpuType> {
    window: Window,
    /// From the window's start on.
    matrix: SliceMut<'a, T>,
    /// Absent if the matrix can be written where it lies.
    packed: Option<GpuVec<T>>,
}

impl<T: GpuType> OutputBlock<'_, T> {
    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, T> {
        match &mut self.packed {
            Some(packed) => packed.into(),
            None => self.matrix.reborrow().slice_mut(..self.window.len()),
        }
    }

    /// Finishes only the first `len` elements of a stretch.
    pub(crate) async fn finish_first(mut self, len: usize) -> Result<()> {
        self.window.shape.cols = self.window.shape.cols.min(len);
        self.finish().await
    }

    pub(crate) async fn finish(self) -> Result<()> {
        let Self { window, matrix, packed: Some(packed) } = self else { return Ok(()) };
        let (gpu, Window { shape, .. }) = (packed.gpu(), window);
        if matrix.as_slice().is_on_device() || !window.has_gaps() {
            return copy_rows(
                gpu,
                shape,
                ((&packed).into(), shape.cols),
                (matrix, window.copy_pitch()),
            )
            .await;
        }
        // One download is far quicker than one for each row.
        let downloaded = packed.to_vec_async().await?;
        copy_rows(gpu, shape, ((&downloaded).into(), shape.cols), (matrix, window.pitch)).await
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
