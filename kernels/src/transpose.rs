//! Turns rows into columns.

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, block_on};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::common::{Budget, Call, Lanes, Recast, Window, cuts, shrinking, with_bits, wrong_type};
use crate::{Element, Shape, tuning};

#[derive(GpuBindings)]
#[gpu(shader = "src/transpose.wgsl", types(B = [u8, u16, u32, [u32; 2]]))]
struct Transpose<'a, B: GpuType> {
    #[gpu(whole)]
    matrix: Slice<'a, B>,
    #[gpu(whole)]
    out: SliceMut<'a, B>,
    /// The columns and the rows of `matrix`.
    size: [u32; 2],
    lanes: u32,
    high: u32,
    wide: u32,
}

/// Writes the transpose of `matrix`, which has this `shape`, to `out`.
///
/// Elements are copied bit for bit, NaNs included. The matrix may be empty.
///
/// ```
/// use gigabind_kernels::{Shape, transpose};
///
/// let mut out = [0; 6];
/// transpose(&gigabind::Gpu::new()?, &[1, 2, 3, 4, 5, 6], Shape::new(2, 3), &mut out)?;
/// assert_eq!(out, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn transpose<'a, T: Element>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(transpose_async(gpu, matrix, shape, out))
}

/// [`transpose`], without blocking.
pub async fn transpose_async<'a, T: Element>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "transpose");
    let (matrix, mut out) = (call.input("matrix", matrix)?, call.output("out", out)?);
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_shape("out", out.len(), shape)?;
    if shape.rows.min(shape.cols) < 2 {
        return gpu.copy_async(matrix, out).await;
    }
    let native = gpu.run_native_async((matrix, out.reborrow()), |(matrix, out)| {
        let from = ArrayView2::from_shape((shape.rows, shape.cols), matrix).ok()?;
        copy_in_halves(
            from.reversed_axes(),
            ArrayViewMut2::from_shape((shape.cols, shape.rows), out).ok()?,
        );
        Some(())
    });
    match native.await? {
        Some(outcome) => outcome.ok_or_else(wrong_type),
        None => shrinking!(gpu, |budget| in_blocks(call, budget, matrix, shape, out.reborrow())),
    }
}

/// Halves the longer side until both parts fit the nearest cache.
fn copy_in_halves<T: Element>(from: ArrayView2<T>, mut to: ArrayViewMut2<T>) {
    const LEAF: usize = 1024;
    if to.len() <= LEAF {
        return to.assign(&from);
    }
    let (axis, is_large) =
        (Axis(usize::from(to.ncols() > to.nrows())), to.len() > tuning::NATIVE_CHUNK);
    let middle = to.len_of(axis) / 2;
    let (from, to) = (from.split_at(axis, middle), to.split_at(axis, middle));
    let (first, second) =
        (move || copy_in_halves(from.0, to.0), move || copy_in_halves(from.1, to.1));
    if is_large {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}

async fn in_blocks<T: Element>(
    call: Call<'_>,
    budget: Budget,
    matrix: Slice<'_, T>,
    shape: Shape,
    mut out: SliceMut<'_, T>,
) -> Result<()> {
    let (gpu, block) = (call.gpu, shape.part(budget.share::<T>(3)));
    let lanes = Lanes::new(gpu, tuning::TRANSPOSE_LANES).count;
    // A thin matrix gets a tile that is as thin, so that no lane idles.
    let area = tuning::TRANSPOSE_PER_LANE * lanes / T::KIND.words();
    let most = |side: usize| side.min(area as usize).next_power_of_two() as u32;
    let wide = most(block.cols).min((1 << (area.ilog2() / 2)).max(area / most(block.rows)));
    let high = area / wide;
    for rows in cuts(shape.rows, block.rows) {
        for cols in cuts(shape.cols, block.cols) {
            let size = [cols.len() as u32, rows.len() as u32];
            let grid = [size[0].div_ceil(wide), size[1].div_ceil(high), 1];
            let mut output = Window::new(&cols, &rows, shape.rows)
                .for_output(gpu, out.reborrow(), false)
                .await?;
            let part = Window::new(&rows, &cols, shape.cols).read(gpu, matrix).await?;
            with_bits!(size_of::<T>(), B => {
                let (matrix, out) = (part.get().recast(), output.get_mut().recast());
                call.dispatch(Transpose::<B> { matrix, out, size, lanes, high, wide }, grid).await
            })?;
            drop(part);
            output.finish().await?;
        }
    }
    Ok(())
}
