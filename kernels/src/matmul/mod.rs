//! A matrix times a matrix.

mod halves;
mod product;
mod words;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on, f16};

use crate::common::Call;
use crate::number::Kind;
use crate::{Number, Shape};

/// Sets `out` to `a` times `b`. It has the rows of `a` and the columns of `b`. Integers wrap.
///
/// If `a` has no columns the product is zero, and a NaN spreads to every sum that it is in. Each sum
/// is taken in order, in `f32`. So on one adapter it repeats exactly, under any limits and wherever the
/// data lies. For a `b` of one column, [`matvec`](crate::matvec) does less work.
///
/// ```
/// use gigabind_kernels::{Shape, matmul};
///
/// let (a, b, mut out) = ([1.0, 2.0], [1.0, 2.0, 3.0, 10.0, 20.0, 30.0], [0.0; 3]);
/// matmul(&gigabind::Gpu::new()?, &a, Shape::new(1, 2), &b, Shape::new(2, 3), &mut out)?;
/// assert_eq!(out, [21.0, 42.0, 63.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "gemm")]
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
    let call = Call::new(gpu, "matmul");
    let (a, b, out) = (call.words("a", a)?, call.words("b", b)?, call.words_mut("out", out)?);
    product::in_blocks(call, (a, a_shape), (b, b_shape), out, T::KIND).await
}

/// [`matmul`] of `f16`, with sums in `f32`.
///
/// It runs on the matrix units of a `Gpu` that was built with
/// [`cooperative_matrices`](gigabind::GpuBuilder::cooperative_matrices), if they take 16 × 16 and
/// subgroups have 32 lanes. The units choose how sums round, and it repeats exactly on one `Gpu`.
/// Anywhere else it gives what `matmul` gives for the same numbers in `f32`.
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
    let call = Call::new(gpu, "matmul_f16");
    let (a, b, out) = (a.into(), b.into(), call.words_mut("out", out)?);
    call.check("a", a)?;
    call.check("b", b)?;
    product::in_blocks(call, (a, a_shape), (b, b_shape), out, Kind::Float).await
}
