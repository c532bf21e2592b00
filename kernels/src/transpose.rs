//! Turns rows into columns.

use gigabind::{Gpu, GpuBindings, Result, Slice, SliceMut, block_on};

use crate::common::{Budget, Call, Lanes, Window, cuts, shrinking};
use crate::{Number, Shape, tuning};

/// As in the shader.
const SIDE: u32 = 32;

#[derive(GpuBindings)]
#[gpu(shader = "src/transpose.wgsl")]
struct Transpose<'a> {
    #[gpu(whole)]
    matrix: Slice<'a, u32>,
    #[gpu(whole)]
    out: SliceMut<'a, u32>,
    /// The columns and the rows of `matrix`.
    size: [u32; 2],
    lanes: u32,
}

/// Makes the columns of `matrix`, which has this `shape`, the rows of `out`.
///
/// Bits are kept, a NaN's too, and with an empty matrix nothing happens.
///
/// ```
/// use gigabind_kernels::{Shape, transpose};
///
/// let mut out = [0; 6];
/// transpose(&gigabind::Gpu::new()?, &[1, 2, 3, 4, 5, 6], Shape::new(2, 3), &mut out)?;
/// assert_eq!(out, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn transpose<'a, T: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(transpose_async(gpu, matrix, shape, out))
}

/// [`transpose`], without blocking.
pub async fn transpose_async<'a, T: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "transpose");
    let (matrix, mut out) = (call.words("matrix", matrix)?, call.words_mut("out", out)?);
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_shape("out", out.len(), shape)?;
    match shape.rows.min(shape.cols) {
        0 | 1 => gpu.copy_async(matrix, out).await,
        _ => shrinking!(gpu, |budget| in_blocks(call, budget, matrix, shape, out.reborrow())),
    }
}

async fn in_blocks(
    call: Call<'_>,
    budget: Budget,
    matrix: Slice<'_, u32>,
    shape: Shape,
    mut out: SliceMut<'_, u32>,
) -> Result<()> {
    let gpu = call.gpu;
    let (block, lanes) =
        (shape.part(budget.share(3)), Lanes::new(gpu, tuning::TRANSPOSE_LANES).count);
    for rows in cuts(shape.rows, block.rows) {
        for cols in cuts(shape.cols, block.cols) {
            let size = [cols.len() as u32, rows.len() as u32];
            let grid = [size[0].div_ceil(SIDE), size[1].div_ceil(SIDE), 1];
            let mut draft =
                Window::new(&cols, &rows, shape.rows).draft(gpu, out.reborrow()).await?;
            let part = Window::new(&rows, &cols, shape.cols).read(gpu, matrix).await?;
            let kernel = Transpose { matrix: part.get(), out: draft.get_mut(), size, lanes };
            call.dispatch(kernel, grid).await?;
            drop(part);
            draft.finish(gpu).await?;
        }
    }
    Ok(())
}
