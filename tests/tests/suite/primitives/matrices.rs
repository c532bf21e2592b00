//! Transposes, products, softmax and convolution.

use std::sync::OnceLock;

use gigabind::{Gpu, f16, wgpu};
use gigabind_kernels::{self as kernels, Edge, Shape};

use super::edges::{DEVICES, at_every_edge};
use super::reference::{Kind, assert_softmax, awkward, transposed, typed};
use crate::support::{Case, builder, gpu, noise};

/// Sides just before, at and just after the edges of teams and tiles.
const SIDES: [usize; 14] = [1, 2, 3, 7, 8, 9, 17, 31, 32, 33, 64, 127, 128, 129];

/// A shape of about the case's length, which is one of its sides at times.
fn shape_of(case: &Case) -> Shape {
    let side = SIDES[case.below(SIDES.len())];
    match case.below(4) {
        0 => Shape::new(1 + case.below(3), case.len),
        1 => Shape::new(case.len, 1 + case.below(3)),
        2 => Shape::new(side, case.len.div_ceil(side)),
        _ => Shape::new(case.len.div_ceil(side), side),
    }
}

#[test]
fn transpose_keeps_every_bit() {
    at_every_edge(|case| {
        let shape = shape_of(case);
        let words = awkward(case, shape.rows * shape.cols);
        let (matrix, mut out) = (case.place(&words), case.place(&vec![7; words.len()]));
        kernels::transpose::<f32>(case.gpu, matrix.get().cast(), shape, out.get_mut().cast())
            .unwrap();
        out.expect(&transposed(&words, shape));
    });
}

#[test]
fn matvec_takes_rows_of_any_length() {
    at_every_edge(|case| {
        let (kind, shape) = (Kind::pick(case), shape_of(case));
        let (a, x) = (kind.exact(case, shape.rows * shape.cols), kind.exact(case, shape.cols));
        let (matrix, vector, mut out) =
            (case.place(&a), case.place(&x), case.place(&vec![7; shape.rows]));
        let (matrix, vector, to) = (matrix.get(), vector.get(), out.get_mut());
        typed!(
            kind,
            kernels::matvec::<T>(case.gpu, matrix.cast(), shape, vector.cast(), to.cast()).unwrap()
        );
        out.expect(&kind.matmul(&a, &x, [shape.rows, shape.cols, 1]));
    });
}

#[test]
fn matmul_is_right_in_blocks_of_any_shape() {
    at_every_edge(|case| {
        let (kind, Shape { rows: long, cols: other }) = (Kind::pick(case), shape_of(case));
        let mut size = [long, other, [0, 1, 5, 16, 17][case.below(5)]];
        size.rotate_left(case.below(3));
        // Thin matrices waste most of each tile, which takes long with no GPU.
        let [rows, depth, cols] = [size[0].min(1100), size[1].min(17_000), size[2].min(1100)];
        let (a, b) = (kind.exact(case, rows * depth), kind.exact(case, depth * cols));
        let (left, right, mut out) =
            (case.place(&a), case.place(&b), case.place(&vec![7; rows * cols]));
        let (a_shape, b_shape) = (Shape::new(rows, depth), Shape::new(depth, cols));
        let (left, right, to) = (left.get(), right.get(), out.get_mut());
        typed!(
            kind,
            kernels::matmul::<T>(case.gpu, left.cast(), a_shape, right.cast(), b_shape, to.cast())
                .unwrap()
        );
        out.expect(&kind.matmul(&a, &b, [rows, depth, cols]));
    });
}

#[test]
fn matmul_rounds_alike_under_any_limits() {
    let (a_shape, b_shape) = (Shape::new(130, 150), Shape::new(150, 140));
    let floats = |len, seed| (0..len).map(|at| noise(at, seed) as f32 / 4e9).collect::<Vec<_>>();
    let (a, b) = (floats(130 * 150, 1), floats(150 * 140, 2));
    let products = [0, 1, 2, 3].map(|number| {
        let mut out = vec![0.0; 130 * 140];
        kernels::matmul(&DEVICES[number].gpu, &a, a_shape, &b, b_shape, &mut out).unwrap();
        out
    });
    assert!(products.iter().all(|it| *it == products[0]));
    for (at, got) in products[0].iter().enumerate() {
        let term = |k: usize| f64::from(a[at / 140 * 150 + k]) * f64::from(b[k * 140 + at % 140]);
        let exact: f64 = (0..150).map(term).sum();
        assert!((f64::from(*got) - exact).abs() < 2e-6 * exact);
    }
}

#[test]
fn products_of_f16_are_exact_with_matrix_units() {
    #[expect(unsafe_code, reason = "wgpu has no other way to cooperative matrices")]
    // SAFETY: only `matmul_f16` uses them here, within arrays of fixed sizes.
    let consent = unsafe { wgpu::ExperimentalFeatures::enabled() };
    let with_units = || builder().cooperative_matrices(consent);
    static WITH_UNITS: OnceLock<[Gpu; 2]> = OnceLock::new();
    let gpus = WITH_UNITS.get_or_init(|| {
        let tight = with_units().shared_memory(false).memory_budget(1 << 20);
        [with_units(), tight].map(|it| it.build().unwrap())
    });
    if gpus[0].capacity().cooperative_matrices.is_empty() {
        return crate::support::report_skipped("has no matrix units");
    }
    check_products_of_f16(gpus.each_ref());
}

#[test]
fn products_of_f16_are_exact_without_matrix_units() {
    check_products_of_f16([gpu(), &DEVICES[2].gpu, &DEVICES[4].gpu]);
}

fn check_products_of_f16(gpus: impl IntoIterator<Item = &'static Gpu>) {
    let sizes =
        [[1, 1, 1], [3, 0, 2], [128, 32, 128], [131, 70, 260], [257, 37, 129], [140, 600, 132]];
    for gpu in gpus {
        for (seed, [rows, depth, cols]) in (0..).zip(sizes) {
            let case = Case::new(gpu, 0, seed);
            let small = |len| case.values(len, |it| (it % 63) as f32 / 8.0 - 4.0);
            let (a, b) = (small(rows * depth), small(depth * cols));
            let place =
                |it: &[f32]| case.place(&Vec::from_iter(it.iter().map(|x| f16::from_f32(*x))));
            let (left, right, mut out) =
                (place(&a), place(&b), case.place(&vec![7.0; rows * cols]));
            let (a_shape, b_shape) = (Shape::new(rows, depth), Shape::new(depth, cols));
            kernels::matmul_f16(gpu, left.get(), a_shape, right.get(), b_shape, out.get_mut())
                .unwrap();
            let sum = |at: usize| {
                (0..depth).map(|k| a[at / cols * depth + k] * b[k * cols + at % cols]).sum()
            };
            out.expect(&(0..rows * cols).map(sum).collect::<Vec<f32>>());
        }
    }
}

#[test]
fn a_nan_in_a_factor_spoils_only_its_own_row() {
    let (mut a, mut out) = ([1.0; 6], [0.0; 4]);
    a[3] = f32::NAN;
    kernels::matmul(gpu(), &a, Shape::new(2, 3), &[2.0; 6], Shape::new(3, 2), &mut out).unwrap();
    assert!(out[..2] == [6.0; 2] && out[2..].iter().all(|it| it.is_nan()));
}

#[test]
fn softmax_is_accurate_for_large_values_and_long_rows() {
    at_every_edge(|case| {
        let (shape, offset) = (shape_of(case), [0.0, -500.0, 500.0][case.below(3)]);
        let data = case.values(shape.rows * shape.cols, |it| offset + (it % 4000) as f32 / 200.0);
        let mut placed = case.place(&data);
        kernels::softmax(case.gpu, placed.get_mut(), shape).unwrap();
        assert_softmax(&placed.read(), &data, shape.cols);
    });
}

#[test]
fn softmax_masks_minus_infinity_and_spoils_rows_that_have_no_answer() {
    const MASK: f32 = f32::NEG_INFINITY;
    for (device, cols) in DEVICES.iter().flat_map(|device| [(device, 5), (device, 1500)]) {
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
    at_every_edge(|case| {
        let (kind, shape) = (Kind::pick(case), shape_of(case));
        let extent = Shape::new(1 + case.below(3), 1 + case.below(5));
        let edge = [Edge::Clamp, Edge::Wrap, Edge::Mirror, Edge::Zero][case.below(4)];
        let (pixels, taps) = (
            kind.exact(case, shape.rows * shape.cols),
            kind.exact(case, extent.rows * extent.cols),
        );
        let (image, weights, mut out) =
            (case.place(&pixels), case.place(&taps), case.place(&vec![7; pixels.len()]));
        let (image, weights, to) = (image.get(), weights.get(), out.get_mut());
        typed!(
            kind,
            kernels::convolve::<T>(
                case.gpu,
                image.cast(),
                shape,
                weights.cast(),
                extent,
                edge,
                to.cast()
            )
            .unwrap()
        );
        out.expect(&kind.convolve((&pixels, shape), (&taps, extent), edge));
    });
}
