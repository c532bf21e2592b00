//! Products on the CPU. rayon shares out blocks, and ndarray multiplies those of floats.

use gigabind::{Result, Slice, SliceMut, bf16, f16};
use ndarray::linalg::general_mat_mul;
use ndarray::prelude::*;
use ndarray::{RawData, StrideShape};

use super::Layout;
use super::plan::IN_ORDER;
use super::product::{Product, View};
use crate::common::{Call, Recast, by_type, sum_of_pairs, wrong_type};
use crate::element::{Arithmetic, bits_of, of_bits, widen};
use crate::{Factor, Number};

/// Less work than this many terms is not worth another thread.
const LEAST_TERMS: usize = 1 << 18;

/// A longer sum is added in halves, to keep its error small.
const LONGEST_RUN: usize = 1 << 13;

/// `alpha`, both factors, `beta` and the output.
type Kernel<T, S> = fn(S, &ArrayView2<T>, &ArrayView2<T>, S, &mut ArrayViewMut2<S>);

/// Says whether the device could run it natively.
pub(super) async fn multiply<T: Factor>(
    call: Call<'_>,
    product: Product<'_, T, T::Sum>,
    out: View<SliceMut<'_, T::Sum>>,
) -> Result<bool> {
    let Product { a, b, alpha, beta, bias } = product;
    let layouts = [a.layout, b.layout, out.layout];
    macro_rules! run {
        (f32, $sum:ident) => {
            run!(f32, $sum, of_floats)
        };
        (f64, $sum:ident) => {
            run!(f64, $sum, of_floats)
        };
        ($half:ident, f32) => {
            run!($half, f32, of_halves)
        };
        ($integer:ident, $sum:ident) => {
            run!($integer, $sum, of_integers)
        };
        ($factor:ident, $sum:ident, $kernel:ident) => {{
            let arrays: (Slice<$factor>, Slice<$factor>, Slice<$sum>, SliceMut<$sum>) =
                (a.data.recast(), b.data.recast(), bias.recast(), out.data.recast());
            let [alpha, beta] = [alpha, beta].map(|it| of_bits(bits_of(it)));
            let native = Native::<$factor> { kernel: $kernel, alpha, beta };
            call.gpu
                .run_native_async(arrays, |(a, b, bias, out)| native.run(a, b, bias, out, layouts))
                .await
        }};
    }
    match by_type!(
        T::KIND,
        run,
        [(f32, f32), (u32, u32), (f64, f64), (u64, u64), (f16, f32), (bf16, f32)]
    )? {
        Some(outcome) => outcome.map(|()| true).ok_or_else(wrong_type),
        None => Ok(false),
    }
}

fn only_matrix<D: RawData>(batch: ArrayBase<D, Ix4>) -> ArrayBase<D, Ix2> {
    batch.index_axis_move(Axis(3), 0).index_axis_move(Axis(2), 0)
}

/// ndarray would panic where a sum overflows in a debug build.
fn of_integers<T: Number>(
    alpha: T,
    a: &ArrayView2<T>,
    b: &ArrayView2<T>,
    beta: T,
    out: &mut ArrayViewMut2<T>,
) {
    let b = b.as_standard_layout();
    for (mut sums, factors) in out.rows_mut().into_iter().zip(a.rows()) {
        sums.mapv_inplace(|it| T::times(beta, it));
        for (factor, row) in factors.iter().map(|it| T::times(alpha, *it)).zip(b.rows()) {
            sums.zip_mut_with(&row, |sum, it| *sum = T::plus(*sum, T::times(factor, *it)));
        }
    }
}

fn of_floats<T: Number + NdFloat>(
    alpha: T,
    a: &ArrayView2<T>,
    b: &ArrayView2<T>,
    beta: T,
    out: &mut ArrayViewMut2<T>,
) {
    general_mat_mul(alpha, a, b, beta, out);
}

fn of_halves<T: Factor<Sum = f32>>(
    alpha: f32,
    a: &ArrayView2<T>,
    b: &ArrayView2<T>,
    beta: f32,
    out: &mut ArrayViewMut2<f32>,
) {
    general_mat_mul(alpha, &a.mapv(widen::<T, f32>), &b.mapv(widen::<T, f32>), beta, out);
}

#[derive(Clone, Copy)]
struct Native<T: Factor> {
    kernel: Kernel<T, T::Sum>,
    alpha: T::Sum,
    beta: T::Sum,
}

impl<T: Factor> Native<T> {
    fn run(
        self,
        a: &[T],
        b: &[T],
        bias: &[T::Sum],
        out: &mut [T::Sum],
        [of_a, of_b, of_out]: [Layout; 3],
    ) -> Option<()> {
        let shape = |layout: Layout| -> StrideShape<Ix4> { layout.extents.strides(layout.strides) };
        let (a, b) = (
            ArrayView4::from_shape(shape(of_a), a).ok()?,
            ArrayView4::from_shape(shape(of_b), b).ok()?,
        );
        self.share_out(
            a,
            b,
            bias,
            ArrayViewMut4::from_shape(shape(of_out), out).ok()?,
            rayon::current_num_threads(),
        );
        Some(())
    }

    /// Halves the batches, and then the longer side of the output, until each of `threads` has a part.
    fn share_out(
        self,
        a: ArrayView4<T>,
        b: ArrayView4<T>,
        bias: &[T::Sum],
        out: ArrayViewMut4<T::Sum>,
        threads: usize,
    ) {
        /// A narrower block would spend its time on loading the other factor.
        const LEAST_SIDE: usize = 64;
        let ((rows, cols, inner, outer), depth) = (out.dim(), a.dim().1);
        let is_shared = threads > 1 && out.len().saturating_mul(depth + 1) > LEAST_TERMS;
        let axis = match () {
            () if outer > 1 => 3,
            () if inner > 1 => 2,
            () if is_shared && rows.max(cols) >= 2 * LEAST_SIDE => usize::from(cols > rows),
            () => {
                let mut out = only_matrix(out);
                self.multiply(only_matrix(a), only_matrix(b), &mut out, threads);
                for row in out.rows_mut().into_iter().take(if bias.is_empty() { 0 } else { rows }) {
                    row.into_iter()
                        .zip(bias)
                        .for_each(|(out, bias)| *out = T::Sum::plus(*out, *bias));
                }
                return;
            }
        };
        let middle = out.len_of(Axis(axis)) / 2;
        let (a, b, out) = (
            if axis == 1 { (a, a) } else { a.split_at(Axis(axis), middle) },
            if axis == 0 { (b, b) } else { b.split_at(Axis(axis), middle) },
            out.split_at(Axis(axis), middle),
        );
        let bias = if axis == 1 && !bias.is_empty() { bias.split_at(middle) } else { (bias, bias) };
        let first = move || self.share_out(a.0, b.0, bias.0, out.0, threads.div_ceil(2));
        let second = move || self.share_out(a.1, b.1, bias.1, out.1, threads.div_ceil(2));
        if is_shared {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }

    /// Threads that are left over share out the depth.
    fn multiply(
        self,
        a: ArrayView2<T>,
        b: ArrayView2<T>,
        out: &mut ArrayViewMut2<T::Sum>,
        threads: usize,
    ) {
        let (depth, plus, times) = (a.ncols(), T::Sum::plus, T::Sum::times);
        if out.nrows().min(out.ncols()) == 1 && a.strides()[1] == 1 && b.strides()[0] == 1 {
            // Packing such a matrix would take longer than multiplying it.
            return out.indexed_iter_mut().for_each(|((row, col), out)| {
                let (row, col) = (
                    a.row(row).to_slice().unwrap_or_default(),
                    b.column(col).to_slice().unwrap_or_default(),
                );
                let sum = times(
                    self.alpha,
                    T::Sum::of_total(sum_of_pairs(row, col, |a, b| times(widen(a), widen(b)))),
                );
                *out = if self.beta == T::Sum::default() {
                    sum
                } else {
                    plus(sum, times(self.beta, *out))
                };
            });
        }
        let is_shared =
            threads > 1 && depth > IN_ORDER && out.len().saturating_mul(depth) > LEAST_TERMS;
        if !is_shared && depth <= LONGEST_RUN {
            return (self.kernel)(self.alpha, &a, &b, self.beta, out);
        }
        let (a, b, threads) =
            (a.split_at(Axis(1), depth / 2), b.split_at(Axis(0), depth / 2), threads.div_ceil(2));
        let (afresh, mut rest) =
            (Self { beta: T::Sum::default(), ..self }, Array2::default(out.dim()));
        let mut first = || self.multiply(a.0, b.0, out, threads);
        let mut second = || afresh.multiply(a.1, b.1, &mut rest.view_mut(), threads);
        if is_shared {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
        out.zip_mut_with(&rest, |out, rest| *out = plus(*out, *rest));
    }
}
