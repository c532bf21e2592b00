//! Sums, extremes and scans.

use gigabind_kernels as kernels;

use super::edges::{DEVICES, at_every_edge};
use super::reference::{Kind, awkward, typed, word};
use crate::support::{assert_same, gpu, noise, noisy};

#[test]
fn sums_and_dots_take_each_element_once() {
    at_every_edge(|case| {
        let kind = Kind::pick(case);
        let (x, y) = (kind.exact(case, case.len), kind.exact(case, case.len));
        let (placed_x, placed_y) = (case.place(&x), case.place(&y));
        let (sum, dot) = typed!(kind, {
            let (x, y) = (placed_x.get().cast::<T>(), placed_y.get().cast::<T>());
            (word(kernels::sum(case.gpu, x).unwrap()), word(kernels::dot(case.gpu, x, y).unwrap()))
        });
        assert_eq!(sum, kind.running_sums(&x)[case.len]);
        assert_eq!(dot, kind.dot(x.into_iter().zip(y)));
    });
}

#[test]
fn extremes_are_the_first_of_their_value_and_never_nan() {
    at_every_edge(|case| {
        let (kind, words) = (Kind::pick(case), awkward(case, case.len));
        let placed = case.place(&words);
        let (least, greatest) = typed!(kind, {
            let (gpu, x) = (case.gpu, placed.get().cast::<T>());
            let least =
                kernels::argmin(gpu, x).unwrap().zip(kernels::min(gpu, x).unwrap().map(word));
            (least, kernels::argmax(gpu, x).unwrap().zip(kernels::max(gpu, x).unwrap().map(word)))
        });
        let numbers = || words.iter().copied().enumerate().filter(|it| !kind.is_nan(it.1));
        assert_eq!(least, numbers().min_by(|a, b| kind.order(a.1, b.1)));
        assert_eq!(greatest, numbers().min_by(|a, b| kind.order(b.1, a.1)));
    });
}

#[test]
fn nothing_but_nan_has_no_extreme() {
    assert_eq!(kernels::max(gpu(), &[f32::NAN, -f32::NAN]).unwrap(), None);
    assert_eq!(kernels::argmin(gpu(), &vec![f32::NAN; 20_000]).unwrap(), None);
    assert_eq!(kernels::argmax(gpu(), &[0_u32; 3]).unwrap(), Some(0));
    assert_eq!(kernels::min(gpu(), &[u32::MAX; 3]).unwrap(), Some(u32::MAX));
}

#[test]
fn scans_carry_across_every_edge() {
    at_every_edge(|case| {
        let kind = Kind::pick(case);
        let words = kind.exact(case, case.len);
        let (mut inclusive, mut exclusive) = (case.place(&words), case.place(&words));
        typed!(kind, {
            kernels::inclusive_scan(case.gpu, inclusive.get_mut().cast::<T>()).unwrap();
            kernels::exclusive_scan(case.gpu, exclusive.get_mut().cast::<T>()).unwrap();
        });
        let sums = kind.running_sums(&words);
        inclusive.expect(&sums[1..]);
        exclusive.expect(&sums[..case.len]);
    });
}

#[test]
fn a_scan_of_more_tiles_than_a_tile_holds_goes_a_level_deeper() {
    let gpu = &DEVICES.iter().find(|it| it.name == "16 lanes").unwrap().gpu;
    for len in [240 * 240, 240 * 240 + 1, 130_000] {
        let mut data = gpu.upload(&noisy(len)).unwrap();
        kernels::inclusive_scan(gpu, &mut data).unwrap();
        assert_same(&data.to_vec().unwrap(), &Kind::U32.running_sums(&noisy(len))[1..]);
    }
}

#[test]
fn float_sums_stay_accurate_and_repeat_with_or_without_subgroups() {
    let data: Vec<f32> = (0..1 << 20).map(|index| 1.0 + noise(index, 1) as f32 / 4e9).collect();
    let exact = data.iter().scan(0.0, |sum, x| {
        *sum += f64::from(*x);
        Some(*sum)
    });
    let exact: Vec<f64> = exact.collect();
    let is_close = |got: f32, exact: f64| (f64::from(got) - exact).abs() < 1e-6 * exact;
    let results = [0, 1].map(|number| {
        let gpu = &DEVICES[number].gpu;
        let mut resident = gpu.upload(&data).unwrap();
        let sum = kernels::sum(gpu, &data).unwrap();
        assert!(is_close(sum, exact[data.len() - 1]));
        assert_eq!(kernels::sum(gpu, &resident).unwrap(), sum);
        kernels::inclusive_scan(gpu, &mut resident).unwrap();
        let scanned = resident.to_vec().unwrap();
        assert!(scanned.iter().zip(&exact).all(|(got, exact)| is_close(*got, *exact)));
        (sum, scanned)
    });
    assert!(results[0] == results[1]);
}

#[test]
fn nan_and_infinity_reach_only_the_sums_that_hold_them() {
    let mut data = vec![1.0; 10_000];
    (data[5000], data[9000]) = (f32::INFINITY, f32::NAN);
    assert!(kernels::sum(gpu(), &data).unwrap().is_nan());
    assert_eq!(kernels::sum(gpu(), &data[..9000]).unwrap(), f32::INFINITY);
    kernels::exclusive_scan(gpu(), &mut data).unwrap();
    assert_eq!((data[5000], data[5001], data[9000]), (5000.0, f32::INFINITY, f32::INFINITY));
    assert!(data[9001..].iter().all(|it| it.is_nan()));
}
