//! A matrix times a vector. The matrix streams, and is read once.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::common::{Call, Teams, cooperative, cuts};
use crate::number::Kind;
use crate::sum::total;
use crate::{Number, Shape};

cooperative! {
    #[gpu(shader = "src/matvec.wgsl", include = ["src/common/teams.wgsl"])]
    struct Matvec<'a> {
        #[gpu(rows = teams * cols)]
        matrix: Slice<'a, u32>,
        #[gpu(whole)]
        x: Slice<'a, u32>,
        #[gpu(out, rows = teams)]
        out: SliceMut<'a, u32>,
        cols: u32,
        teams: u32,
        kind: u32,
        in_quads: bool,
    }
}

/// Sets `out` to `matrix`, which has this `shape`, times `x`. Integers wrap.
///
/// Rows with no elements give zero, and a NaN spreads to every sum that it is in. On one `Gpu` it
/// repeats exactly, wherever the data lies.
///
/// ```
/// use gigabind_kernels::{Shape, matvec};
///
/// let mut out = [0; 2];
/// matvec(&gigabind::Gpu::new()?, &[1, 2, 3, 4], Shape::new(2, 2), &[10, 1], &mut out)?;
/// assert_eq!(out, [12, 34]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "gemv")]
pub fn matvec<'a, T: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    x: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(matvec_async(gpu, matrix, shape, x, out))
}

/// [`matvec`], without blocking.
pub async fn matvec_async<'a, T: Number>(
    gpu: &Gpu,
    matrix: impl Into<Slice<'a, T>>,
    shape: Shape,
    x: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "matvec");
    let (matrix, x) = (call.words("matrix", matrix)?, call.words("x", x)?);
    let out = call.words_mut("out", out)?;
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_len("x", x.len(), shape.cols)?;
    call.require_len("out", out.len(), shape.rows)?;
    multiply(call, T::KIND, matrix, x, out).await
}

async fn multiply(
    call: Call<'_>,
    kind: Kind,
    matrix: Slice<'_, u32>,
    x: Slice<'_, u32>,
    out: SliceMut<'_, u32>,
) -> Result<()> {
    if matrix.is_empty() {
        return call.fill(out, 0).await;
    }
    if x.len() > Teams::widest(call.gpu) {
        let mut dots = Vec::new();
        for row in cuts(matrix.len(), x.len()) {
            dots.push(total(call, kind, matrix.slice(row), Some(x)).await?);
        }
        return call.gpu.copy_async(&dots, out).await;
    }
    let Teams { lanes, count: teams, cols } = Teams::new(call.gpu, x.len());
    let grid = call.grid(out.len(), teams)?;
    let (kind, in_quads) = (kind as u32, cols.is_multiple_of(4));
    Matvec { matrix, x, out, cols, teams, kind, in_quads }.dispatch(call, lanes, grid).await
}
