//! Turns each row into probabilities.

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, bf16, block_on, f16};
use ndarray::NdFloat;
use rayon::prelude::*;

use crate::common::{Adding, Budget, Call, Extreme, Fold, Recast, by_type, cuts};
use crate::element::{HasKind, bits_of, of_bits};
use crate::reduce::find;
use crate::tuning::NATIVE_CHUNK;
use crate::{Number, Real, Shape};

/// Replaces each row of `data`, which has this `shape`, with its softmax: each element's
/// exponential, divided by the sum of the row's exponentials.
///
/// The row's maximum is subtracted first, so nothing overflows. Minus infinity gives zero. A row
/// becomes all NaN if it has a NaN or plus infinity, or nothing but minus infinity. `data` may be
/// empty. 16-bit floats are computed in `f32`. The result is deterministic on one `Gpu`, unless a
/// row is so long that it is processed in parts.
///
/// ```
/// use gigabind_kernels::{Shape, softmax};
///
/// let mut data = [900.0, 900.0, f32::NEG_INFINITY, 0.0];
/// softmax(&gigabind::Gpu::new()?, &mut data, Shape::new(2, 2))?;
/// assert_eq!(data.map(|it| (it * 100.0).round()), [50.0, 50.0, 0.0, 100.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn softmax<'a, T: Real>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    shape: Shape,
) -> Result<()> {
    block_on(softmax_async(gpu, data, shape))
}

/// [`softmax`], without blocking.
pub async fn softmax_async<'a, T: Real>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    shape: Shape,
) -> Result<()> {
    let call = Call::new(gpu, "softmax");
    let mut data = call.output("data", data)?;
    call.require_shape("data", data.len(), shape)?;
    if data.is_empty() {
        return Ok(());
    }
    macro_rules! natively {
        ($real:ident, $sum:ident) => {{
            let data: SliceMut<$real> = data.reborrow().recast();
            let narrow = |value: $sum| of_bits($real::KIND.nearest(value.into()));
            gpu.run_native_async(data, |data| {
                let rows = data
                    .par_chunks_mut(shape.cols)
                    .with_min_len(NATIVE_CHUNK / 16 / shape.cols + 1);
                rows.for_each(|row| native_row(row, $sum::from, narrow));
            })
            .await
        }};
    }
    if by_type!(T::KIND, natively, [(f32, f32), (f64, f64), (f16, f32), (bf16, f32)])?.is_some() {
        return Ok(());
    }
    if !Budget::suits_teams::<T>(gpu, shape) {
        for row in cuts(data.len(), shape.cols) {
            wide_row(call, data.reborrow().slice_mut(row)).await?;
        }
        return Ok(());
    }
    macro_rules! run {
        ($real:ident, $sum:ident) => {
            match shape.cols.is_multiple_of(4) {
                true => run!(@ $real, "src/softmax/in_quads.wgsl"),
                false => run!(@ $real, "src/softmax/in_elements.wgsl"),
            }
        };
        (@ $real:ident, $access:tt) => {{
            #[derive(GpuBindings)]
            #[gpu(shader = "src/softmax/rows.wgsl", include = [$access], types(T = [$real]))]
            struct Softmax<'a, T: GpuType> {
                #[gpu(rows = cols, out_of_range = zero)]
                row: SliceMut<'a, T>,
                cols: u32,
                /// Minus infinity, which WGSL cannot write.
                neg_infinity: T,
            }
            call.run(Softmax { row: data.recast(), cols: shape.cols as u32, neg_infinity: $real::NEG_INFINITY }).await
        }};
    }
    by_type!(T::KIND, run, [(f32, f32), (f64, f64), (f16, f32), (bf16, f32)])
}

/// A row that is too long for one team streams three times.
async fn wide_row<T: Real>(call: Call<'_>, row: SliceMut<'_, T>) -> Result<()> {
    let top =
        find(call, row.as_slice(), Extreme::Greatest).await?.map_or(0, |(_, top)| bits_of(top));
    macro_rules! run {
        ($real:ident, $sum:ident) => {{
            #[derive(GpuBindings)]
            #[gpu(shader = "src/softmax/long_row.wgsl", entry = "weigh")]
            struct Weigh<'a> {
                x: Slice<'a, $real>,
                #[gpu(reduce = sum)]
                total: &'a mut $sum,
                top: $real,
            }

            #[derive(GpuBindings)]
            #[gpu(shader = "src/softmax/long_row.wgsl", entry = "normalise")]
            struct Normalise<'a> {
                x: SliceMut<'a, $real>,
                total: $sum,
                top: $real,
            }
            let (x, mut total, top): (SliceMut<$real>, _, _) = (row.recast(), 0.0, of_bits(top));
            call.run(Weigh { x: x.as_slice(), total: &mut total, top }).await?;
            call.run(Normalise { x, total, top }).await
        }};
    }
    by_type!(T::KIND, run, [(f32, f32), (f64, f64), (f16, f32), (bf16, f32)])
}

/// `widen` and `narrow` convert to and from the type that it is worked on in.
fn native_row<T: Copy, S: Number + NdFloat>(
    row: &mut [T],
    widen: impl Fn(T) -> S,
    narrow: impl Fn(S) -> T,
) {
    let top = row.iter().fold(S::neg_infinity(), |top, it| top.max(widen(*it)));
    let weight = |element: T| (widen(element) - top).exp();
    // A 16-bit float could not hold a weight until it is scaled, so that is worked out twice.
    let holds_weights = size_of::<T>() == size_of::<S>();
    if holds_weights {
        row.iter_mut().for_each(|it| *it = narrow(weight(*it)));
    }
    let weight = |element: T| if holds_weights { widen(element) } else { weight(element) };
    let factor = S::of_total(Adding.term_of_all(row, weight)).recip();
    row.iter_mut().for_each(|it| *it = narrow(weight(*it) * factor));
}
