//! Products on the CPU. rayon shares out blocks, and ndarray multiplies those of floats.

use gigabind::{Result, SliceMut, bf16, f16};
use ndarray::{
    Array2, ArrayBase, ArrayView2, ArrayView4, ArrayViewMut4, Axis, Ix2, Ix4, RawData,
    ShapeBuilder, StrideShape, Zip,
};

use super::Layout;
use super::product::{Product, View};
use crate::Factor;
use crate::common::{Call, Recast, by_type, sum_of_pairs, wrong_type};
use crate::element::{Arithmetic, bits_of, of_bits, widen};

/// Less work than this many terms is not worth another thread.
const LEAST_TERMS: usize = 1 << 18;

/// A longer sum is added in halves, to keep its error small.
const LONGEST_RUN: usize = 1 << 13;

type Kernel<T> = fn(ArrayView2<T>, ArrayView2<T>) -> Array2<<T as Factor>::Sum>;

/// Says whether the device could run it natively.
pub(super) async fn multiply<T: Factor>(
    call: Call<'_>,
    product: Product<'_, T, T::Sum>,
    out: View<SliceMut<'_, T::Sum>>,
) -> Result<bool> {
    let Product { a, b, alpha, beta, bias } = product;
    let layouts = [a.layout, b.layout, out.layout];
    macro_rules! run {
        (u32, $sum:ident) => {
            run!(u32, $sum, of_integers)
        };
        (u64, $sum:ident) => {
            run!(u64, $sum, of_integers)
        };
        ($factor:ident, $sum:ident) => {
            run!($factor, $sum, |a, b| a.mapv(widen::<_, $sum>).dot(&b.mapv(widen)))
        };
        ($factor:ident, $sum:ident, $kernel:expr) => {{
            let arrays: (
                gigabind::Slice<$factor>,
                gigabind::Slice<$factor>,
                gigabind::Slice<$sum>,
                SliceMut<$sum>,
            ) = (a.data.recast()?, b.data.recast()?, bias.recast()?, out.data.recast()?);
            let [alpha, beta] = [alpha, beta].map(|it| of_bits(bits_of(it)));
            call.gpu
                .run_native_async(arrays, |(a, b, bias, out)| {
                    Native { kernel: $kernel, alpha, beta }.run(a, b, bias, out, layouts)
                })
                .await
        }};
    }
    macro_rules! choose {
        (f32, $sum:ident) => {
            run!(f32, f32, |a, b| a.dot(&b))
        };
        (f64, $sum:ident) => {
            run!(f64, f64, |a, b| a.dot(&b))
        };
        ($factor:ident, $sum:ident) => {
            run!($factor, $sum)
        };
    }
    match by_type!(
        T::KIND,
        choose,
        [(f32, f32), (u32, u32), (f64, f64), (u64, u64), (f16, f32), (bf16, f32)]
    )? {
        Some(outcome) => outcome.map(|()| true).ok_or_else(wrong_type),
        None => Ok(false),
    }
}

fn only_matrix<D: RawData>(batch: ArrayBase<D, Ix4>) -> ArrayBase<D, Ix2> {
    batch.index_axis_move(Axis(3), 0).index_axis_move(Axis(2), 0)
}

fn of_integers<T: crate::Number>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    let (b, mut sums) = (b.as_standard_layout(), Array2::default((a.nrows(), b.ncols())));
    for (mut sums, factors) in sums.rows_mut().into_iter().zip(a.rows()) {
        for (factor, row) in factors.iter().zip(b.rows()) {
            sums.zip_mut_with(&row, |sum, it| *sum = T::plus(*sum, T::times(*factor, *it)));
        }
    }
    sums
}

#[derive(Clone, Copy)]
struct Native<T: Factor> {
    kernel: Kernel<T>,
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
                return self.store(self.sums(only_matrix(a), only_matrix(b), threads), bias, out);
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
    fn sums(self, a: ArrayView2<T>, b: ArrayView2<T>, threads: usize) -> Array2<T::Sum> {
        let ((rows, depth), cols) = (a.dim(), b.ncols());
        if rows.min(cols) == 1 && a.strides()[1] == 1 && b.strides()[0] == 1 {
            // Packing such a matrix would take longer than multiplying it.
            let dot = |(row, col)| {
                let (row, col) = (
                    a.row(row).to_slice().unwrap_or_default(),
                    b.column(col).to_slice().unwrap_or_default(),
                );
                T::Sum::of_total(sum_of_pairs(row, col, |a, b| T::Sum::times(widen(a), widen(b))))
            };
            return Array2::from_shape_fn((rows, cols), dot);
        }
        let is_shared = threads > 1
            && depth > super::plan::IN_ORDER
            && (rows * cols).saturating_mul(depth) > LEAST_TERMS;
        if !is_shared && depth <= LONGEST_RUN {
            return (self.kernel)(a, b);
        }
        let (a, b, threads) =
            (a.split_at(Axis(1), depth / 2), b.split_at(Axis(0), depth / 2), threads.div_ceil(2));
        let (mut first, second) =
            rayon::join(|| self.sums(a.0, b.0, threads), || self.sums(a.1, b.1, threads));
        first.zip_mut_with(&second, |first, second| *first = T::Sum::plus(*first, *second));
        first
    }

    fn store(self, sums: Array2<T::Sum>, bias: &[T::Sum], out: ArrayViewMut4<T::Sum>) {
        let (plus, times, zero) = (T::Sum::plus, T::Sum::times, T::Sum::default());
        let bias = if bias.is_empty() { std::slice::from_ref(&zero) } else { bias };
        let (out, bias) = (only_matrix(out), ndarray::aview1(bias));
        Zip::from(out).and(&sums).and_broadcast(bias).for_each(|out, sum, bias| {
            let value = plus(times(self.alpha, *sum), *bias);
            *out = if self.beta == zero { value } else { plus(value, times(self.beta, *out)) };
        });
    }
}
