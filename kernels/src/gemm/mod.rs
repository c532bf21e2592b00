//! Matrix products.

mod blocks;
mod kernels;
mod layout;
mod native;
mod plain;
mod plan;
mod product;
mod vector;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::Factor;
use crate::common::Call;
use crate::element::Arithmetic;
pub use layout::Layout;
pub use plain::{matmul, matmul_async, matmul_f16, matmul_f16_async, matvec, matvec_async};
use product::{Product, View};

/// The general matrix product: `out = alpha * a * b + beta * out + bias`, for each matrix of a batch.
///
/// Each array has a [`Layout`], so it can be transposed, a part of a larger matrix, or a batch.
/// Along each batch axis, `a` and `b` have either as many matrices as `out`, or one, which is
/// broadcast. Elements of `out` outside its layout are not changed. Integers wrap, and a NaN
/// spreads to every sum that includes it.
///
/// The order of a sum depends on the shapes and the device, and the result is deterministic on one
/// `Gpu`. A long sum is added in parts, which keeps its rounding error small. A sum of up to 256
/// terms is never split, however little memory there is.
///
/// `f16` and `bf16` accumulate in `f32`. If the `Gpu` was built with
/// [`cooperative_matrices`](gigabind::GpuBuilder::cooperative_matrices), `f16` runs on the matrix
/// units (tensor cores), provided that they support 16 × 16 matrices and subgroups have 32 lanes.
/// The hardware then decides how sums round.
///
/// ```
/// use gigabind_kernels::{Gemm, Layout, Shape};
///
/// // A layer of a network, whose weights have a row for each of its three outputs.
/// let (x, weights, mut y) = ([1.0_f32, 2.0], [1.0, 10.0, 2.0, 20.0, 3.0, 30.0], [0.0; 3]);
/// Gemm::new(&x, Shape::new(1, 2), &weights, Layout::new(3, 2).transposed())
///     .bias(&[0.5; 3])
///     .run(&gigabind::Gpu::new()?, &mut y, Shape::new(1, 3))?;
/// assert_eq!(y, [21.5, 42.5, 63.5]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a product does nothing until it is run"]
#[doc(alias = "bmm", alias = "linear")]
pub struct Gemm<'a, T: Factor> {
    a: (Slice<'a, T>, Layout),
    b: (Slice<'a, T>, Layout),
    alpha: T::Sum,
    beta: T::Sum,
    bias: Option<Slice<'a, T::Sum>>,
}

impl<'a, T: Factor> Gemm<'a, T> {
    /// The plain product of `a` and `b`.
    pub fn new(
        a: impl Into<Slice<'a, T>>,
        a_layout: impl Into<Layout>,
        b: impl Into<Slice<'a, T>>,
        b_layout: impl Into<Layout>,
    ) -> Self {
        let (a, b) = ((a.into(), a_layout.into()), (b.into(), b_layout.into()));
        Self { a, b, alpha: T::Sum::ONE, beta: T::Sum::default(), bias: None }
    }

    /// Sets the factor by which the product is multiplied. The default is one.
    pub fn alpha(self, alpha: T::Sum) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the factor for the old contents of `out`. With zero, which is the default, `out` is not
    /// read.
    pub fn beta(self, beta: T::Sum) -> Self {
        Self { beta, ..self }
    }

    /// Adds `bias` to every row of the result. It has one element for each column.
    pub fn bias(self, bias: impl Into<Slice<'a, T::Sum>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Writes the result to `out`. Its `layout` must not map two elements to the same place.
    pub fn run(
        self,
        gpu: &Gpu,
        out: impl Into<SliceMut<'a, T::Sum>>,
        layout: impl Into<Layout>,
    ) -> Result<()> {
        block_on(self.run_async(gpu, out, layout))
    }

    /// [`run`](Self::run), without blocking.
    pub async fn run_async(
        self,
        gpu: &Gpu,
        out: impl Into<SliceMut<'a, T::Sum>>,
        layout: impl Into<Layout>,
    ) -> Result<()> {
        self.run_as(Call::new(gpu, "Gemm"), out.into(), layout.into()).await
    }

    async fn run_as(self, call: Call<'_>, out: SliceMut<'_, T::Sum>, layout: Layout) -> Result<()> {
        let mut data = call.output::<T::Sum>("out", out)?;
        let product = self.checked(call, layout)?;
        call.require_at_least("out", data.len(), layout.span())?;
        call.require(layout.is_nested(), "layout", "one whose elements do not overlap")?;
        let layout = layout.simplified();
        if layout.len() == 0
            || native::multiply(call, product, View { data: data.reborrow(), layout }).await?
        {
            return Ok(());
        }
        if vector::multiply(call, product, View { data: data.reborrow(), layout }).await? {
            return Ok(());
        }
        blocks::multiply(call, product, View { data, layout }).await
    }

    fn checked(self, call: Call, out: Layout) -> Result<Product<'a, T, T::Sum>> {
        let Self { a, b, alpha, beta, bias } = self;
        let ([rows, depth, ..], [b_rows, cols, ..]) = (a.1.extents, b.1.extents);
        if b_rows != depth {
            return Err(call.refuse_value(
                "b_layout",
                &format!("{depth} rows high, as `a` is wide, and not {b_rows}"),
            ));
        }
        if out.extents[..2] != [rows, cols] {
            let [high, wide, ..] = out.extents;
            return Err(call.refuse_value(
                "layout",
                &format!("{rows} × {cols}, as the product is, and not {high} × {wide}"),
            ));
        }
        call.require(out.batch_axes <= 2, "layout", "batched at most twice")?;
        if let Some(bias) = bias {
            call.require_len("bias", call.input::<T::Sum>("bias", bias)?.len(), cols)?;
        }
        let (a, b) =
            (factor(call, ["a", "a_layout"], a, out)?, factor(call, ["b", "b_layout"], b, out)?);
        Ok(Product { a, b, alpha, beta, bias: bias.unwrap_or_default() })
    }
}

/// Checks a factor, and gives it the batches of `out`.
fn factor<'a, T: Factor>(
    call: Call,
    [field, layout_field]: [&str; 2],
    (data, layout): (Slice<'a, T>, Layout),
    out: Layout,
) -> Result<View<Slice<'a, T>>> {
    call.require(layout.batch_axes <= 2, layout_field, "batched at most twice")?;
    call.require_at_least(field, call.input::<T>(field, data)?.len(), layout.span())?;
    let mut layout = layout.simplified();
    for axis in [2, 3] {
        let (own, wanted) = (layout.extents[axis], out.extents[axis]);
        if own != wanted && own != 1 {
            return Err(call.refuse_value(
                layout_field,
                &format!("a batch of 1 or of {wanted}, as `out` is, and not of {own}"),
            ));
        }
        layout.extents[axis] = wanted;
    }
    Ok(View { data, layout })
}
