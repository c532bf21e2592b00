//! Sums and extremes, of arrays and along the axes of matrices.

use gigabind::{Error, bf16, f16};
use gigabind_kernels::{self as kernels, Number, Reduction, Shape, WidensTo};

use super::edges::{DEVICES, all_devices, at_every_edge, shape_of};
use super::reference::{dot, reduced};
use super::sample::{Array, Sample, adds, awkward, computes, exact};
use crate::support::{Case, noise};

#[test]
fn sums_and_dots_take_each_element_once() {
    fn check<T: Sample + Number>(case: &Case) {
        if adds::<T>(case) {
            let (x, y) = (exact::<T>(case, case.len), exact(case, case.len));
            let (placed_x, placed_y) = (Array::new(case, &x), Array::new(case, &y));
            assert_eq!(
                kernels::sum(case.gpu, placed_x.get()).unwrap(),
                reduced(Reduction::Sum, x.clone())
            );
            assert_eq!(
                kernels::dot(case.gpu, placed_x.get(), placed_y.get()).unwrap(),
                dot(x.into_iter().zip(y))
            );
        }
    }
    at_every_edge!(check: numbers);
}

#[test]
fn wide_sums_keep_the_bits_that_would_wrap() {
    fn check<T: Sample<Wide: Sample>>(case: &Case) {
        if adds::<T::Wide>(case) {
            let x = exact::<T>(case, case.len);
            let sum = kernels::wide_sum(case.gpu, Array::new(case, &x).get()).unwrap();
            assert_eq!(sum, reduced(Reduction::Sum, x));
        }
    }
    at_every_edge!(check: u32, i32, f32, u8, i8, u16, i16, f16, bf16);
}

#[test]
fn every_16_bit_float_widens_exactly() {
    fn check<T: Sample + WidensTo<f32>>() {
        let (all, gpu) = (Vec::from_iter((0..1 << 16).map(T::of_bits)), &DEVICES[0].gpu);
        let mut out = vec![0.0_f32; all.len()];
        kernels::reduce_rows(gpu, &all, Shape::new(all.len(), 1), Reduction::Max, &mut out)
            .unwrap();
        assert!(
            all.iter()
                .zip(out)
                .all(|(x, got)| got.bits() == reduced::<T, f32>(Reduction::Max, [*x]).bits())
        );
    }
    check::<f16>();
    check::<bf16>();
}

#[test]
fn extremes_are_the_first_of_their_value_and_never_nan() {
    fn check<T: Sample>(case: &Case) {
        let elements = awkward::<T>(case, case.len);
        let placed = Array::new(case, &elements);
        let (gpu, x) = (case.gpu, placed.get());
        let least = kernels::argmin(gpu, x).unwrap().zip(kernels::min(gpu, x).unwrap());
        let greatest = kernels::argmax(gpu, x).unwrap().zip(kernels::max(gpu, x).unwrap());
        let numbers = || elements.iter().copied().enumerate().filter(|it| !it.1.is_nan());
        let bits = |found: Option<(usize, T)>| found.map(|(index, it)| (index, it.bits()));
        assert_eq!(bits(least), bits(numbers().min_by(|a, b| a.1.order(b.1))));
        assert_eq!(bits(greatest), bits(numbers().min_by(|a, b| b.1.order(a.1))));
    }
    at_every_edge!(check: elements);
}

#[test]
fn nothing_but_nan_has_no_extreme() {
    for gpu in all_devices().map(|it| &it.gpu) {
        assert_eq!(kernels::max(gpu, &[f32::NAN, -f32::NAN]).unwrap(), None);
        assert_eq!(kernels::argmin(gpu, &vec![f32::NAN; 20_000]).unwrap(), None);
        assert_eq!(kernels::argmax(gpu, &[0_u32; 3]).unwrap(), Some(0));
        assert_eq!(kernels::min(gpu, &[u32::MAX; 3]).unwrap(), Some(u32::MAX));
    }
}

#[test]
fn rows_and_columns_of_any_length_reduce() {
    fn check<T: Sample + WidensTo<W>, W: Sample + Number>(case: &Case) {
        let reduction =
            [Reduction::Sum, Reduction::Sum, Reduction::Min, Reduction::Max][case.below(4)];
        let converts = size_of::<T>() < size_of::<W>();
        if (reduction == Reduction::Sum || converts) && !adds::<W>(case) {
            return;
        }
        let shape @ Shape { rows, cols } = shape_of(case);
        // A device may flush a subnormal `f32` as it converts it.
        let is_plain = reduction == Reduction::Sum || converts && size_of::<T>() == 4;
        let elements =
            if is_plain { exact::<T>(case, rows * cols) } else { awkward(case, rows * cols) };
        let (matrix, mut of_rows, mut of_cols) =
            (Array::new(case, &elements), Array::sevens(case, rows), Array::sevens(case, cols));
        kernels::reduce_rows::<T, W>(case.gpu, matrix.get(), shape, reduction, of_rows.get_mut())
            .unwrap();
        kernels::reduce_cols::<T, W>(case.gpu, matrix.get(), shape, reduction, of_cols.get_mut())
            .unwrap();
        let line = |first: usize, step: usize, len: usize| {
            reduced(reduction, (0..len).map(|at| elements[first + at * step]))
        };
        of_rows.expect(&Vec::from_iter((0..rows).map(|row| line(row * cols, 1, cols))));
        of_cols.expect(&Vec::from_iter((0..cols).map(|col| line(col, cols, rows))));
    }
    at_every_edge!(check: u32 => u32, i32 => i32, f32 => f32, i32 => i64, i64 => i64, f64 => f64, u8 => u32, i16 => i64, f16 => f32);
}

#[test]
fn long_sums_of_floats_stay_accurate_and_repeat_wherever_they_lie() {
    let data: Vec<f32> = (0..1 << 20).map(|index| 1.0 + noise(index, 1) as f32 / 4e9).collect();
    let exact: f64 = data.iter().map(|x| f64::from(*x)).sum();
    let devices = all_devices().filter(|it| ["best", "no subgroups", "native"].contains(&it.name));
    let sums = Vec::from_iter(devices.map(|device| {
        let (gpu, mut along) = (&device.gpu, [0.0_f32; 2]);
        let sum = kernels::sum(gpu, &data).unwrap();
        assert_eq!(kernels::sum(gpu, &gpu.upload(&data).unwrap()).unwrap(), sum);
        kernels::reduce_rows(
            gpu,
            &data,
            Shape::new(1, data.len()),
            Reduction::Sum,
            &mut along[..1],
        )
        .unwrap();
        kernels::reduce_cols(
            gpu,
            &data,
            Shape::new(data.len(), 1),
            Reduction::Sum,
            &mut along[1..],
        )
        .unwrap();
        assert!(
            [sum, along[0], along[1]]
                .iter()
                .all(|got| (f64::from(*got) - exact).abs() < 1e-6 * exact)
        );
        sum
    }));
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn results_of_64_bits_stay_on_the_device() {
    fn check<T: Sample + Number>(case: &Case) {
        let (x, wild) = (exact::<T>(case, case.len), awkward::<T>(case, case.len));
        let (placed, placed_wild, mut result) =
            (Array::new(case, &x), Array::new(case, &wild), Array::sevens(case, 1));
        kernels::min_into(case.gpu, placed_wild.get(), result.get_mut()).unwrap();
        result.expect(&[reduced(Reduction::Min, wild.clone())]);
        kernels::max_into(case.gpu, placed_wild.get(), result.get_mut()).unwrap();
        result.expect(&[reduced(Reduction::Max, wild)]);
        if adds::<T>(case) {
            kernels::sum_into(case.gpu, placed.get(), result.get_mut()).unwrap();
            result.expect(&[reduced(Reduction::Sum, x.clone())]);
        }
        if computes::<T>(case) {
            kernels::dot_into(case.gpu, placed.get(), placed.get(), result.get_mut()).unwrap();
            result.expect(&[dot(x.iter().map(|it| (*it, *it)))]);
            let mut kept = case.gpu.list(case.len.max(1)).unwrap();
            kernels::select_into(
                case.gpu,
                placed.get(),
                kernels::Keep::Below(T::of_value(2.0)),
                &mut kept,
            )
            .unwrap();
            assert!(
                kept.to_vec()
                    .unwrap()
                    .into_iter()
                    .eq(x.into_iter().filter(|it| *it < T::of_value(2.0)))
            );
        }
    }
    at_every_edge!(check: u64, i64, f64);
}

#[test]
fn only_arithmetic_on_64_bit_floats_and_products_of_64_bits_need_a_feature() {
    let gpu = &DEVICES[1].gpu;
    let (mut keys, mut words) = ([2.0, f64::NAN, -1.0], [u64::MAX, 1 << 32, 2]);
    kernels::sort(gpu, &mut keys).unwrap();
    assert_eq!((&keys[..2], kernels::max(gpu, &keys).unwrap()), (&[-1.0, 2.0][..], Some(2.0)));
    kernels::inclusive_scan(gpu, &mut words).unwrap();
    assert_eq!(words, [u64::MAX, (1 << 32) - 1, (1 << 32) + 1]);
    let one = Shape::new(1, 1);
    for outcome in [
        kernels::sum(gpu, &keys).map(drop),
        kernels::matmul(gpu, &[1], one, &[1], one, &mut words[..1]),
    ] {
        assert!(matches!(outcome, Err(Error::MissingFeature { .. })), "{outcome:?}");
    }
}
