//! Transposes, softmax and convolution.

use gigabind::{bf16, f16};
use gigabind_kernels::{self as kernels, Edge, Number, Real, Shape};

use super::edges::{all_devices, at_every_edge, shape_of};
use super::reference::{assert_softmax, convolve, transposed};
use super::sample::{Array, Sample, awkward, computes, exact};
use crate::support::Case;

#[test]
fn transpose_keeps_every_bit() {
    fn check<T: Sample>(case: &Case) {
        let shape = shape_of(case);
        let elements = awkward::<T>(case, shape.rows * shape.cols);
        let (matrix, mut out) = (Array::new(case, &elements), Array::sevens(case, elements.len()));
        kernels::transpose(case.gpu, matrix.get(), shape, out.get_mut()).unwrap();
        out.expect(&transposed(&elements, shape));
    }
    at_every_edge!(check: f32, f64, f16, u8);
}

#[test]
fn softmax_is_accurate_for_large_values_and_long_rows() {
    fn check<T: Sample + Real>(case: &Case) {
        if computes::<T>(case) {
            let (shape, offset) = (shape_of(case), [0.0, -500.0, 500.0][case.below(3)]);
            let data = case.values(shape.rows * shape.cols, |it| {
                T::of_value(offset + f64::from(it % 4000) / 200.0)
            });
            let mut placed = Array::new(case, &data);
            kernels::softmax(case.gpu, placed.get_mut(), shape).unwrap();
            assert_softmax(&placed.read(), &data, shape.cols);
        }
    }
    at_every_edge!(check: f32, f64, f16, bf16);
}

#[test]
fn softmax_masks_minus_infinity_and_spoils_rows_that_have_no_answer() {
    const MASK: f32 = f32::NEG_INFINITY;
    for (device, cols) in all_devices().flat_map(|device| [(device, 5), (device, 1500)]) {
        let rows = [
            (0.0, MASK),
            (0.0, -f32::NAN),
            (0.0, f32::INFINITY),
            (MASK, MASK),
            (f32::MAX, f32::MIN),
        ];
        let row = |(rest, last)| std::iter::repeat_n(rest, cols - 1).chain([last]);
        let mut data: Vec<f32> = rows.into_iter().flat_map(row).collect();
        kernels::softmax(&device.gpu, &mut data, Shape::new(rows.len(), cols)).unwrap();
        assert!(data[cols..4 * cols].iter().all(|it| it.is_nan()), "{}", device.name);
        for row in [&data[..cols], &data[4 * cols..]] {
            assert!(row[cols - 1] == 0.0 && (row[0] * (cols - 1) as f32 - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn convolution_is_right_at_every_border_and_in_strips() {
    fn check<T: Sample + Number>(case: &Case) {
        if computes::<T>(case) {
            let (shape, extent) =
                (shape_of(case), Shape::new(1 + case.below(3), 1 + case.below(5)));
            let edge = [Edge::Clamp, Edge::Wrap, Edge::Mirror, Edge::Zero][case.below(4)];
            let (pixels, taps) =
                (exact::<T>(case, shape.rows * shape.cols), exact(case, extent.rows * extent.cols));
            let (image, weights, mut out) = (
                Array::new(case, &pixels),
                Array::new(case, &taps),
                Array::sevens(case, pixels.len()),
            );
            kernels::convolve(
                case.gpu,
                image.get(),
                shape,
                weights.get(),
                extent,
                edge,
                out.get_mut(),
            )
            .unwrap();
            out.expect(&convolve((&pixels, shape), (&taps, extent), edge));
        }
    }
    at_every_edge!(check: u32, i32, f32, i64, f64);
}
