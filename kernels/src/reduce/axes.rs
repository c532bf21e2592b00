//! Sums, minima and maxima along the rows or the columns of a matrix.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};
use rayon::prelude::*;

use super::sum::{native_total, total};
use super::{cols, rows};
use crate::common::{Budget, Call, Fold, cuts, with_fold};
use crate::element::widen;
use crate::tuning::NATIVE_CHUNK;
use crate::{Number, Reduction, Shape, WidensTo};

/// Sets each element of `out` to the sum, the minimum or the maximum of a row of `matrix`, which has this `shape`.
///
/// `out` may have a wider type, in which the sums are then computed. Floats are added in a tree,
/// and the result is deterministic on one `Gpu`.
///
/// ```
/// use gigabind_kernels::{Reduction, Shape, reduce_rows};
///
/// let (gpu, mut sums) = (gigabind::Gpu::new()?, [0_u32; 2]);
/// reduce_rows(&gpu, &[200_u8, 100, 3, 4], Shape::new(2, 2), Reduction::Sum, &mut sums)?;
/// assert_eq!(sums, [300, 7]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "sum_rows", alias = "segmented_reduce")]
pub fn reduce_rows<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    reduction: Reduction,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    block_on(reduce_rows_async(gpu, matrix, shape, reduction, out))
}

/// [`reduce_rows`], without blocking.
pub async fn reduce_rows_async<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    reduction: Reduction,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    let call = Call::new(gpu, "reduce_rows");
    let (matrix, out) = (call.input("matrix", matrix)?, call.output("out", out)?);
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_len("out", out.len(), shape.rows)?;
    with_fold!(reduction, |fold| along_rows(call, matrix, shape, fold, out).await)
}

/// Sets each element of `out` to the sum, the minimum or the maximum of a column.
///
/// It behaves as [`reduce_rows`] does, but floats may round differently for data in host memory and
/// in device memory.
///
/// ```
/// use gigabind_kernels::{Reduction, Shape, reduce_cols};
///
/// let (gpu, mut least) = (gigabind::Gpu::new()?, [0; 2]);
/// reduce_cols(&gpu, &[5, -1, 3, 4], Shape::new(2, 2), Reduction::Min, &mut least)?;
/// assert_eq!(least, [3, -1]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "sum_cols")]
pub fn reduce_cols<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    reduction: Reduction,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    block_on(reduce_cols_async(gpu, matrix, shape, reduction, out))
}

/// [`reduce_cols`], without blocking.
pub async fn reduce_cols_async<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    reduction: Reduction,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    let call = Call::new(gpu, "reduce_cols");
    let (matrix, out) = (call.input("matrix", matrix)?, call.output("out", out)?);
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_len("out", out.len(), shape.cols)?;
    with_fold!(reduction, |fold| along_cols(call, matrix, shape, fold, out).await)
}

async fn along_rows<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    matrix: Slice<'_, T>,
    shape: Shape,
    fold: impl Fold<W>,
    mut out: SliceMut<'_, W>,
) -> Result<()> {
    if matrix.is_empty() {
        return call.fill(out, fold.result_of(Default::default())).await;
    }
    let native = call.gpu.run_native_async((matrix, out.reborrow()), |(matrix, out)| {
        let rows =
            matrix.par_chunks(shape.cols).zip(out).with_min_len(NATIVE_CHUNK / shape.cols + 1);
        rows.for_each(|(row, out)| *out = native_total(row, fold));
    });
    if native.await?.is_some() {
        return Ok(());
    }
    if shape.cols <= Budget::longest_row::<T>(call.gpu).min(Budget::longest_row::<W>(call.gpu)) {
        return rows::reduce(call, (matrix, shape), fold.reduction(), out).await;
    }
    let mut totals = Vec::new();
    for row in cuts(matrix.len(), shape.cols) {
        totals.push(total(call, matrix.slice(row), fold).await?);
    }
    call.gpu.copy_async(&totals, out).await
}

async fn along_cols<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    matrix: Slice<'_, T>,
    shape: Shape,
    fold: impl Fold<W>,
    mut out: SliceMut<'_, W>,
) -> Result<()> {
    if matrix.is_empty() {
        return call.fill(out, fold.result_of(Default::default())).await;
    }
    let native = call
        .gpu
        .run_native_async((matrix, out.reborrow()), |(matrix, out)| native_cols(matrix, fold, out));
    match native.await? {
        Some(()) => Ok(()),
        None => cols::reduce(call, (matrix, shape), fold.reduction(), out).await,
    }
}

fn native_cols<T: WidensTo<W>, W: Number, F: Fold<W>>(matrix: &[T], fold: F, out: &mut [W]) {
    /// The terms of this many columns stay in the nearest cache.
    const STRIP: usize = 2048;
    const LEAST_ROWS: usize = 256;
    let cols = out.len();
    let rows = (NATIVE_CHUNK / cols).max(LEAST_ROWS);
    out.par_chunks_mut(STRIP).enumerate().for_each(|(strip, out)| {
        let blocks = matrix.par_chunks(rows.saturating_mul(cols)).map(|block| {
            let mut terms = vec![F::Term::default(); out.len()];
            for row in block.chunks(cols) {
                for (term, element) in terms.iter_mut().zip(&row[strip * STRIP..]) {
                    *term = fold.merge(*term, fold.term_of(widen(*element)));
                }
            }
            terms
        });
        let blocks = Vec::from_par_iter(blocks);
        for (col, out) in out.iter_mut().enumerate() {
            *out = fold.result_of(fold.merge_all(blocks.iter().map(|terms| terms[col])));
        }
    });
}
