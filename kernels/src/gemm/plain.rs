//! Products of matrices that lie row after row.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on, f16};

use super::Gemm;
use crate::common::Call;
use crate::{Factor, Number, Shape};

/// Sets `out` to `a` times `b`. `out` has as many rows as `a`, and as many columns as `b`.
///
/// This is a [`Gemm`] with no options, and its sums round in the same way. If `a` has no columns,
/// the product is zero.
///
/// ```
/// use gigabind_kernels::{Shape, matmul};
///
/// let (a, b, mut out) = ([1.0_f32, 2.0], [1.0, 2.0, 3.0, 10.0, 20.0, 30.0], [0.0; 3]);
/// matmul(&gigabind::Gpu::new()?, &a, Shape::new(1, 2), &b, Shape::new(2, 3), &mut out)?;
/// assert_eq!(out, [21.0, 42.0, 63.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn matmul<'a, T: Number>(
    gpu: &Gpu,
    a: impl Into<Slice<'a, T>>,
    a_shape: Shape,
    b: impl Into<Slice<'a, T>>,
    b_shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(matmul_async(gpu, a, a_shape, b, b_shape, out))
}

/// [`matmul`], without blocking.
pub async fn matmul_async<'a, T: Number>(
    gpu: &Gpu,
    a: impl Into<Slice<'a, T>>,
    a_shape: Shape,
    b: impl Into<Slice<'a, T>>,
    b_shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    dense(Call::new(gpu, "matmul"), (a.into(), a_shape), (b.into(), b_shape), out.into()).await
}

/// [`matmul`] for `f16`, accumulating in `f32`. Like a [`Gemm`], it runs on matrix units if the
/// `Gpu` was built with them.
///
/// ```
/// use gigabind::f16;
/// use gigabind_kernels::{Shape, matmul_f16};
///
/// let (a, b, mut out) = ([1.0, 2.0].map(f16::from_f32), [f16::MAX; 2], [0.0]);
/// matmul_f16(&gigabind::Gpu::new()?, &a, Shape::new(1, 2), &b, Shape::new(2, 1), &mut out)?;
/// assert_eq!(out, [3.0 * 65504.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn matmul_f16<'a>(
    gpu: &Gpu,
    a: impl Into<Slice<'a, f16>>,
    a_shape: Shape,
    b: impl Into<Slice<'a, f16>>,
    b_shape: Shape,
    out: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    block_on(matmul_f16_async(gpu, a, a_shape, b, b_shape, out))
}

/// [`matmul_f16`], without blocking.
pub async fn matmul_f16_async<'a>(
    gpu: &Gpu,
    a: impl Into<Slice<'a, f16>>,
    a_shape: Shape,
    b: impl Into<Slice<'a, f16>>,
    b_shape: Shape,
    out: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    dense(Call::new(gpu, "matmul_f16"), (a.into(), a_shape), (b.into(), b_shape), out.into()).await
}

/// Sets `out` to `matrix`, which has this `shape`, times `x`. It is a [`Gemm`] with one column.
///
/// Rows with no elements give zero. The result is deterministic on one `Gpu`, whether the data is
/// in host or device memory.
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
    let (matrix, x) = (call.input("matrix", matrix)?, call.input("x", x)?);
    let out = call.output("out", out)?;
    call.require_shape("matrix", matrix.len(), shape)?;
    call.require_len("x", x.len(), shape.cols)?;
    dense(call, (matrix, shape), (x, Shape::new(shape.cols, 1)), out).await
}

async fn dense<T: Factor>(
    call: Call<'_>,
    (a, a_shape): (Slice<'_, T>, Shape),
    (b, b_shape): (Slice<'_, T>, Shape),
    out: SliceMut<'_, T::Sum>,
) -> Result<()> {
    let (a, b, out) =
        (call.input::<T>("a", a)?, call.input::<T>("b", b)?, call.output::<T::Sum>("out", out)?);
    let (depth, shape) = (a_shape.cols, Shape::new(a_shape.rows, b_shape.cols));
    if b_shape.rows != depth {
        let expected = format!("{depth} rows high, as `a` is wide, and not {}", b_shape.rows);
        return Err(call.refuse_value("b_shape", &expected));
    }
    call.require_shape("a", a.len(), a_shape)?;
    call.require_shape("b", b.len(), b_shape)?;
    call.require_shape("out", out.len(), shape)?;
    Gemm::new(a, a_shape, b, b_shape).run_as(call, out, shape.into()).await
}
