//! Arguments that do not fit are refused by name, and nothing is written.

use gigabind::{Error, Result, f16};
use gigabind_kernels::{self as kernels, Edge, Gemm, Keep, Layout, Reduction, Shape};

use crate::support::{builder, gpu, tiny_limits};

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, message: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::Mismatch { .. }) && error.resume_at().is_none());
    assert_eq!(error.to_string(), message);
}

#[test]
fn lengths_and_shapes_must_agree() {
    let (gpu, x, mut out) = (gpu(), [1, 2, 3, 4_u32], [9; 3]);
    let (square, huge) = (Shape::new(2, 2), Shape::new(usize::MAX, 2));
    refused(kernels::dot(gpu, &x, &out), "`dot`: `y` has 3 elements, and needs 4");
    refused(
        kernels::select(gpu, &x, Keep::Above(0), &mut out),
        "`select`: `out` has 3 elements, and needs 4",
    );
    let flagged = Keep::Flagged((&[1]).into());
    refused(
        kernels::select(gpu, &x, flagged, &mut out),
        "`select`: `flags` has 1 elements, and needs 4",
    );
    refused(
        kernels::sort_by_key(gpu, &mut out, &mut [0; 2]),
        "`sort_by_key`: `values` has 2 elements, and needs 3",
    );
    refused(
        kernels::gather(gpu, &x, &[0; 2], &mut out),
        "`gather`: `out` has 3 elements, and needs 2",
    );
    refused(
        kernels::transpose(gpu, &x, square, &mut out),
        "`transpose`: `out` has 3 elements, and needs 4",
    );
    let message = format!("`transpose`: `matrix` has 4 elements, and needs {}", usize::MAX);
    refused(kernels::transpose(gpu, &x, huge, &mut out), &message);
    refused(
        kernels::matvec(gpu, &x, square, &x, &mut out),
        "`matvec`: `x` has 4 elements, and needs 2",
    );
    refused(
        kernels::matmul(gpu, &x, square, &x, Shape::new(4, 1), &mut out),
        "`matmul`: `b_shape` must be 2 rows high, as `a` is wide, and not 4",
    );
    refused(
        kernels::softmax(gpu, &mut [0.0; 3], square),
        "`softmax`: `data` has 3 elements, and needs 4",
    );
    refused(
        kernels::cast(gpu, &[0_f32], &mut [f16::ZERO; 2]),
        "`cast`: `out` has 2 elements, and needs 1",
    );
    refused(
        kernels::quantise(gpu, &[0.0; 5], 2, &mut [0; 5], &mut [0.0; 2]),
        "`quantise`: `scales` has 2 elements, and needs 3",
    );
    refused(
        kernels::quantise(gpu, &[0.0; 4], 2, &mut [0; 2], &mut [0.0; 2]),
        "`quantise`: `codes` has 2 elements, and needs 4",
    );
    assert_eq!(out, [9; 3]);
}

#[test]
fn values_that_mean_nothing_are_refused() {
    let (gpu, mut out) = (gpu(), [9; 3]);
    refused(kernels::histogram(gpu, &[1], 0..=1, 0), "`histogram`: `bins` must be at least 1");
    for (low, high) in [(1.0, 0.0), (0.0, f32::INFINITY), (f32::NAN, 1.0)] {
        refused(
            kernels::histogram(gpu, &[1.0], low..=high, 4),
            "`histogram`: `range` must be finite and not empty",
        );
    }
    let too_many = kernels::histogram(gpu, &[1], 0..=1, usize::MAX);
    assert!(matches!(too_many, Err(Error::OutOfMemory { .. })));
    refused(
        kernels::gather(gpu, &[5, 6], &[1, 2, 0], &mut out),
        "`gather`: element 1 of `indices` is the index 2, which does not lie within 0..2",
    );
    refused(
        kernels::dequantise(gpu, &[1], &[1.0], 0, &mut [0.0]),
        "`dequantise`: `block` must be at least 1",
    );
    refused(
        kernels::convolve(
            gpu,
            &[1; 3],
            Shape::new(1, 3),
            &[],
            Shape::new(0, 3),
            Edge::Zero,
            &mut out,
        ),
        "`convolve`: `weights` must be at least one number",
    );
    assert_eq!(out, [9; 3]);
}

#[test]
fn a_bad_slice_is_not_taken_for_an_empty_one() {
    let (gpu, other) = (gpu(), builder().build().unwrap());
    let mut data = gpu.upload(&[2, 1_u32]).unwrap();
    refused(kernels::sum(gpu, data.slice(1..3)), "`sum`: the range 1..3 does not lie within 0..2");
    refused(
        kernels::sort(gpu, data.slice_mut(..3)),
        "`sort`: the range 0..3 does not lie within 0..2",
    );
    refused(kernels::sort(&other, &mut data), "`sort`: `keys` lives on another device");
    assert_eq!(data.to_vec().unwrap(), [2, 1]);
}

#[test]
fn weights_too_wide_for_any_strip_are_refused_before_the_first() {
    let (gpu, mut out) =
        (builder().native(false).limits(tiny_limits(4096)).build().unwrap(), [9; 6000]);
    let (shape, extent) = (Shape::new(100, 60), Shape::new(1, 32));
    let outcome =
        kernels::convolve(&gpu, &[1; 6000], shape, &[1; 32], extent, Edge::Clamp, &mut out);
    assert!(matches!(outcome, Err(Error::Limit { .. })) && out == [9; 6000]);
}

#[test]
fn layouts_must_fit_their_arrays_and_each_other() {
    let (gpu, x, mut out, square) = (gpu(), [1_u32; 8], [9; 8], Layout::new(2, 2));
    let mut check = |a: Layout, b: Layout, layout: Layout, message: &str| {
        refused(Gemm::new(&x, a, &x, b).run(gpu, &mut out, layout), &format!("`Gemm`: {message}"));
    };
    check(
        square,
        Layout::new(3, 2),
        square,
        "`b_layout` must be 2 rows high, as `a` is wide, and not 3",
    );
    check(
        square,
        square,
        Layout::new(1, 4),
        "`layout` must be 2 × 2, as the product is, and not 1 × 4",
    );
    check(square.row_stride(7), square, square, "`a` has 8 elements, and needs 9");
    check(
        square,
        square.col_stride(usize::MAX),
        square,
        &format!("`b` has 8 elements, and needs {}", usize::MAX),
    );
    check(square, square, square.batch(3, 4), "`out` has 8 elements, and needs 12");
    check(
        square.batch(2, 4),
        square,
        square,
        "`a_layout` must be a batch of 1 or of 1, as `out` is, and not of 2",
    );
    check(
        square,
        square,
        square.row_stride(1),
        "`layout` must be one whose elements do not overlap",
    );
    check(square, square, square.batch(2, 0), "`layout` must be one whose elements do not overlap");
    check(
        square.batch(1, 0).batch(1, 0).batch(1, 0),
        square,
        square,
        "`a_layout` must be batched at most twice",
    );
    refused(
        Gemm::new(&x, square, &x, square).bias(&x).run(gpu, &mut out, square),
        "`Gemm`: `bias` has 8 elements, and needs 2",
    );
    assert_eq!(out, [9; 8]);
}

#[test]
fn outputs_of_runs_and_ranges_of_bits_are_checked_before_any_write() {
    let (gpu, keys, mut long, mut short) = (gpu(), [1, 2, 3_u32], [9_u32; 3], [9_u32; 2]);
    refused(
        kernels::reduce_by_key(gpu, &keys, &keys, Reduction::Sum, &mut long, &mut short),
        "`reduce_by_key`: `out_values` has 2 elements, and needs 3",
    );
    refused(kernels::unique(gpu, &keys, &mut short), "`unique`: `out` has 2 elements, and needs 3");
    refused(
        kernels::argsort(gpu, &keys, &mut short),
        "`argsort`: `order` has 2 elements, and needs 3",
    );
    refused(
        kernels::sort_bits(gpu, &mut long, 8..33),
        "`sort_bits`: `bits` must be a range within 0..32",
    );
    refused(
        kernels::segmented_inclusive_scan(gpu, &mut long, &[]),
        "`segmented_inclusive_scan`: `heads` has 0 elements, and needs 3",
    );
    refused(
        kernels::reduce_cols(gpu, &keys, Shape::new(1, 3), Reduction::Max, &mut short),
        "`reduce_cols`: `out` has 2 elements, and needs 3",
    );
    assert_eq!((long, short), ([9; 3], [9; 2]));
}
