//! A matrix times a vector, where each sum runs along neighbouring elements. The matrix streams, and is read once.

use gigabind::{GpuBindings, GpuType, Result, Slice, SliceMut, bf16, f16, zeroed_vec};

use super::product::{Product, View};
use crate::common::{Budget, Call, Recast, by_type, cuts};
use crate::element::{Arithmetic, bits_of, of_bits};
use crate::reduce::sum_of_products;
use crate::{Factor, Shape};

/// Does nothing, and says so, for any other product.
pub(super) async fn multiply<T: Factor>(
    call: Call<'_>,
    product: Product<'_, T, T::Sum>,
    out: View<SliceMut<'_, T::Sum>>,
) -> Result<bool> {
    let Product { a, b, alpha, beta, bias } = product;
    let transposed = |view: View<_>| View { layout: view.layout.transposed(), ..view };
    // A row times a matrix is the transpose of a matrix times a column.
    let (matrix, vector, layout, bias_stride) = match out.layout.extents {
        [_, 1, 1, 1] => (a, b, out.layout, 0),
        [1, _, 1, 1] => (transposed(b), transposed(a), out.layout.transposed(), 1),
        _ => return Ok(false),
    };
    let shape @ Shape { rows, cols } = matrix.layout.shape();
    let is_dense = |layout: super::Layout| {
        layout
            == super::Layout { batch_axes: layout.batch_axes, ..layout.shape().into() }.simplified()
    };
    // The bias is a table, which a budget may have no space for.
    if cols == 0
        || ![matrix.layout, vector.layout, layout].into_iter().all(is_dense)
        || bias.len() > Budget::longest_row::<T::Sum>(call.gpu)
    {
        return Ok(false);
    }
    let (matrix, vector, out) =
        (matrix.data.slice(..rows * cols), vector.data.slice(..cols), out.data.slice_mut(..rows));
    if !Budget::suits_teams::<T>(call.gpu, shape) {
        return long_rows(call, product, (matrix, vector), out).await.map(|()| true);
    }
    macro_rules! run {
        ($factor:ident, $sum:ident) => {{
            #[derive(GpuBindings)]
            #[gpu(shader = "src/gemm/vector.wgsl", types(S = [$sum]))]
            struct Matvec<'a, S: GpuType> {
                #[gpu(rows = cols, out_of_range = zero)]
                matrix: Slice<'a, $factor>,
                #[gpu(whole, out_of_range = zero)]
                vector: Slice<'a, $factor>,
                #[gpu(whole, out_of_range = zero)]
                bias: Slice<'a, S>,
                /// As an element, it would cost the team a barrier on storage, which is slow.
                #[gpu(rows = 1, out_of_range = zero)]
                out: SliceMut<'a, S>,
                alpha: S,
                beta: S,
                cols: u32,
                bias_stride: u32,
            }
            let (matrix, vector, bias, out) =
                (matrix.recast(), vector.recast(), bias.recast(), out.recast());
            let [alpha, beta] = [alpha, beta].map(|it| of_bits::<$sum>(bits_of(it)));
            call.run(Matvec {
                matrix,
                vector,
                bias,
                out,
                alpha,
                beta,
                cols: cols as u32,
                bias_stride,
            })
            .await
        }};
    }
    by_type!(
        T::KIND,
        run,
        [(f32, f32), (u32, u32), (f64, f64), (u64, u64), (f16, f32), (bf16, f32)]
    )
    .map(|()| true)
}

/// Each row is a job of its own, beside which the rest is little work for the host.
async fn long_rows<T: Factor>(
    call: Call<'_>,
    product: Product<'_, T, T::Sum>,
    (matrix, vector): (Slice<'_, T>, Slice<'_, T>),
    out: SliceMut<'_, T::Sum>,
) -> Result<()> {
    let (plus, times) = (T::Sum::plus, T::Sum::times);
    let (mut results, mut bias) = (zeroed_vec(out.len())?, zeroed_vec(product.bias.len())?);
    call.gpu.copy_async(product.bias, &mut bias).await?;
    if product.reads_out() {
        call.gpu.copy_async(out.as_slice(), &mut results).await?;
    }
    for (number, (row, result)) in cuts(matrix.len(), vector.len()).zip(&mut results).enumerate() {
        let sum = sum_of_products(call, matrix.slice(row), vector).await?;
        let bias = bias.get(number).or(bias.first()).copied().unwrap_or_default();
        *result = plus(plus(times(product.alpha, sum), bias), times(product.beta, *result));
    }
    call.gpu.copy_async(&results, out).await
}
