//! Matrix products.

use std::sync::OnceLock;

use gigabind::{Gpu, bf16, f16, wgpu};
use gigabind_kernels::{self as kernels, Factor, Gemm, Layout, Number, Shape};

use super::edges::{DEVICES, all_devices, at_every_edge, shape_of};
use super::reference::{dot, matmul};
use super::sample::{Array, Sample, computes, exact};
use crate::support::{Case, builder, noise, report_skipped, rounds};

#[test]
fn matvec_takes_rows_of_any_length() {
    fn check<T: Sample + Number>(case: &Case) {
        if computes::<T>(case) {
            let shape = shape_of(case);
            let (a, x) = (exact::<T>(case, shape.rows * shape.cols), exact(case, shape.cols));
            let (matrix, vector, mut out) =
                (Array::new(case, &a), Array::new(case, &x), Array::sevens(case, shape.rows));
            kernels::matvec(case.gpu, matrix.get(), shape, vector.get(), out.get_mut()).unwrap();
            out.expect(&matmul(&a, &x, [shape.rows, shape.cols, 1]));
        }
    }
    at_every_edge!(check: u32, i32, f32, i64, f64);
}

#[test]
fn matmul_is_right_in_blocks_of_any_shape() {
    fn check<T: Sample + Number>(case: &Case) {
        let Shape { rows: long, cols: other } = shape_of(case);
        let mut size = [long, other, [0, 1, 5, 16, 17][case.below(5)]];
        size.rotate_left(case.below(3));
        // Thin matrices waste most of each tile, which takes long with no GPU.
        let [rows, depth, cols] = [size[0].min(1100), size[1].min(17_000), size[2].min(1100)];
        let (a, b) = (exact::<T>(case, rows * depth), exact(case, depth * cols));
        let (left, right, mut out) =
            (Array::new(case, &a), Array::new(case, &b), Array::sevens(case, rows * cols));
        kernels::matmul(
            case.gpu,
            left.get(),
            Shape::new(rows, depth),
            right.get(),
            Shape::new(depth, cols),
            out.get_mut(),
        )
        .unwrap();
        out.expect(&matmul(&a, &b, [rows, depth, cols]));
    }
    at_every_edge!(check: i32, f32);
}

/// Where the elements of a batch lie, by row, column and the two axes of the batch.
#[derive(Clone, Copy, Debug)]
struct View {
    extents: [usize; 4],
    strides: [usize; 4],
}

impl View {
    /// Nests the axes in a random order, with gaps at times. Every other view has its lines on multiples of eight.
    fn new(case: &Case, extents: [usize; 4]) -> Self {
        let order =
            [[1, 0, 2, 3], [1, 0, 2, 3], [0, 1, 2, 3], [1, 2, 0, 3], [0, 3, 1, 2], [2, 1, 0, 3]]
                [case.below(6)];
        let (mut strides, mut span, unit) = ([0; 4], 1, [1, 8][case.below(2)]);
        for axis in order {
            strides[axis] = span;
            span = (span * extents[axis].max(1) + case.below(2) * case.below(4))
                .next_multiple_of(unit);
        }
        Self { extents, strides }
    }

    fn layout(self) -> Layout {
        let Self { extents: [rows, cols, inner, outer], strides } = self;
        Layout::new(rows, cols)
            .row_stride(strides[0])
            .col_stride(strides[1])
            .batch(inner, strides[2])
            .batch(outer, strides[3])
    }

    /// An axis of one serves every index.
    fn at(self, index: [usize; 4]) -> usize {
        (0..4).map(|axis| index[axis] % self.extents[axis] * self.strides[axis]).sum()
    }

    fn len(self) -> usize {
        if self.extents.contains(&0) {
            0
        } else {
            (self.at(self.extents.map(|it| it - 1)) + 1).next_multiple_of(2)
        }
    }
}

fn check_gemm<T: Sample + Factor<Sum: Sample>>(case: &Case, [rows, depth, cols]: [usize; 3]) {
    let batch = if rows * depth * cols > 100_000 {
        [1, 1]
    } else {
        [1 + case.below(2) * case.below(4), 1 + case.below(3) / 2]
    };
    let factor = |rows, cols| {
        let [inner, outer] = batch.map(|count| if case.below(4) == 0 { 1 } else { count });
        View::new(case, [rows, cols, inner, outer])
    };
    let (of_a, of_b, of_out) = (
        factor(rows, depth),
        factor(depth, cols),
        View::new(case, [rows, cols, batch[0], batch[1]]),
    );
    let (a, b, mut expected) = (
        exact::<T>(case, of_a.len()),
        exact::<T>(case, of_b.len()),
        exact::<T::Sum>(case, of_out.len()),
    );
    let [alpha, beta] =
        [[1.0, -2.0][case.below(2)], [0.0, 0.0, 1.0, 3.0][case.below(4)]].map(T::Sum::of_value);
    let bias = exact::<T::Sum>(case, cols * case.below(2));
    let (left, right, offsets, mut out) = (
        Array::new(case, &a),
        Array::new(case, &b),
        Array::new(case, &bias),
        Array::new(case, &expected),
    );
    let gemm =
        Gemm::new(left.get(), of_a.layout(), right.get(), of_b.layout()).alpha(alpha).beta(beta);
    let gemm = if bias.is_empty() { gemm } else { gemm.bias(offsets.get()) };
    gemm.run(case.gpu, out.get_mut(), of_out.layout()).unwrap();
    for at in 0..rows * cols * batch[0] * batch[1] {
        let index @ [row, col, inner, outer] =
            [at % rows, at / rows % cols, at / rows / cols % batch[0], at / rows / cols / batch[0]];
        let terms = (0..depth).map(|k| {
            (a[of_a.at([row, k, inner, outer])].widen(), b[of_b.at([k, col, inner, outer])].widen())
        });
        let element = &mut expected[of_out.at(index)];
        *element = alpha.times_plus(
            dot(terms),
            beta.times_plus(*element, bias.get(col).copied().unwrap_or_default()),
        );
    }
    // The sign of a zero is not promised.
    assert!(out.read() == expected, "{of_a:?} × {of_b:?} into {of_out:?}");
}

#[test]
fn gemm_takes_views_batches_and_scaling() {
    fn check<T: Sample + Factor<Sum: Sample>>(case: &Case) {
        /// Sides just before, at and just after those of tiles and slabs.
        const SIDES: [usize; 12] = [1, 1, 3, 4, 15, 16, 17, 32, 33, 64, 65, 129];
        let side = || SIDES[case.below(SIDES.len())];
        let size = if case.len % 5 == 4 {
            [1 + case.below(5), case.len % 9000, 1 + case.below(9)]
        } else {
            [side(), side() - case.below(2), side()]
        };
        if computes::<T>(case) {
            check_gemm::<T>(case, size);
        }
    }
    at_every_edge!(check: f32, i32, f64, u64, f16, bf16);
}

#[test]
fn every_tile_takes_factors_in_either_order() {
    let sizes = [
        [1030, 40, 1100],
        [520, 300, 530],
        [9, 600, 1500],
        [3000, 40, 10],
        [30, 700, 1500],
        [260, 9000, 130],
        [1, 1030, 2100],
        [2, 301, 1100],
        [3, 70, 5000],
        [7, 1500, 700],
    ];
    let gpu = &DEVICES[0].gpu;
    for (seed, size) in (0..)
        .zip(sizes.iter().cycle().take(sizes.len() * if gpu.info().is_hardware() { 3 } else { 1 }))
    {
        // Plain Rust would take long over the whole of the last.
        let [rows, depth, cols] = *size;
        check_gemm::<f32>(
            &Case::new(gpu, 0, seed),
            [rows.min(50_000_000 / depth / cols), depth, cols],
        );
    }
}

#[test]
fn products_of_f16_are_exact_with_matrix_units() {
    #[expect(unsafe_code, reason = "wgpu has no other way to cooperative matrices")]
    // SAFETY: only products of `f16` use them here, within arrays of fixed sizes.
    let consent = unsafe { wgpu::ExperimentalFeatures::enabled() };
    let with_units = || builder().cooperative_matrices(consent);
    static WITH_UNITS: OnceLock<[Gpu; 2]> = OnceLock::new();
    let gpus = WITH_UNITS.get_or_init(|| {
        let tight = with_units().shared_memory(false).memory_budget(4 << 20);
        [with_units(), tight].map(|it| it.build().unwrap())
    });
    if gpus[0].capacity().cooperative_matrices.is_empty() {
        return report_skipped("has no matrix units");
    }
    let sizes = [
        [2, 1, 2],
        [3, 0, 2],
        [128, 32, 128],
        [131, 70, 260],
        [257, 37, 129],
        [140, 600, 132],
        [16, 24, 40],
        [8, 9000, 8],
    ];
    for (seed, size) in (0..2 * rounds() * sizes.len() as u32).zip(sizes.into_iter().cycle()) {
        check_gemm::<f16>(&Case::new(&gpus[usize::from(seed % 5 == 0)], 0, seed), size);
    }
}

#[test]
fn matmul_f16_adds_in_f32() {
    let (a, b) = ([1.0, 2.0, -1.0, 0.5].map(f16::from_f32), [f16::MAX; 4]);
    for device in all_devices() {
        let mut out = [0.0; 4];
        kernels::matmul_f16(&device.gpu, &a, Shape::new(2, 2), &b, Shape::new(2, 2), &mut out)
            .unwrap();
        assert_eq!(out, [3.0, 3.0, -0.5, -0.5].map(|it| it * 65504.0));
    }
}

#[test]
fn a_short_sum_rounds_alike_under_any_limits() {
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
fn a_long_sum_keeps_its_digits() {
    const DEPTH: usize = 100_000;
    for (device, [rows, cols]) in
        all_devices().step_by(2).flat_map(|it| [(it, [1, 1]), (it, [3, 1]), (it, [2, 3])])
    {
        let (a, b, mut out) =
            (vec![0.1_f32; rows * DEPTH], vec![1.0; DEPTH * cols], vec![0.0; rows * cols]);
        kernels::matmul(
            &device.gpu,
            &a,
            Shape::new(rows, DEPTH),
            &b,
            Shape::new(DEPTH, cols),
            &mut out,
        )
        .unwrap();
        assert!(
            out.iter().all(|it| (it / 10_000.0 - 1.0).abs() < 1e-5),
            "{out:?} on {}",
            device.name
        );
    }
}

#[test]
fn a_nan_spoils_only_its_own_row_and_is_not_read_from_the_output() {
    for (device, cols) in all_devices().flat_map(|it| [(it, 1), (it, 2)]) {
        let (mut a, mut out) = ([1.0; 6], vec![f32::NAN; 2 * cols]);
        a[3] = f32::NAN;
        kernels::matmul(
            &device.gpu,
            &a,
            Shape::new(2, 3),
            &vec![2.0; 3 * cols],
            Shape::new(3, cols),
            &mut out,
        )
        .unwrap();
        assert!(
            out[..cols].iter().all(|it| *it == 6.0) && out[cols..].iter().all(|it| it.is_nan())
        );
    }
}
