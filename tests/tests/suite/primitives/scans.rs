//! Scans: plain, widening and segmented.

use gigabind::f16;
use gigabind_kernels::{self as kernels, Number, WidensTo, tile_lengths};

use super::edges::{DEVICES, all_devices, at_every_edge};
use super::reference::running_sums;
use super::sample::{Array, Sample, adds, exact};
use crate::support::{Case, assert_same, bare_device_with, builder, noise, noisy};

#[test]
fn scans_carry_across_every_edge() {
    fn check<T: Sample + Number>(case: &Case) {
        if adds::<T>(case) {
            let elements = exact::<T>(case, case.len);
            let (mut inclusive, mut exclusive) =
                (Array::new(case, &elements), Array::new(case, &elements));
            kernels::inclusive_scan(case.gpu, inclusive.get_mut()).unwrap();
            kernels::exclusive_scan(case.gpu, exclusive.get_mut()).unwrap();
            let sums = running_sums(&elements);
            inclusive.expect(&sums[1..]);
            exclusive.expect(&sums[..case.len]);
        }
    }
    at_every_edge!(check: numbers);
}

#[test]
fn scans_into_another_array_may_widen() {
    fn check<T: Sample + WidensTo<W>, W: Sample + Number>(case: &Case) {
        if adds::<W>(case) {
            let elements = exact::<T>(case, case.len);
            let (data, mut out, sums) = (
                Array::new(case, &elements),
                Array::<W>::sevens(case, case.len),
                running_sums(&elements),
            );
            kernels::inclusive_scan_into(case.gpu, data.get(), out.get_mut()).unwrap();
            out.expect(&sums[1..]);
            kernels::exclusive_scan_into(case.gpu, data.get(), out.get_mut()).unwrap();
            out.expect(&sums[..case.len]);
        }
    }
    at_every_edge!(check: u32 => u64, f32 => f64, i8 => i32, i64 => i64, u16 => u64, f16 => f32);
}

#[test]
fn segments_start_afresh_however_long_they_are() {
    fn check<T: Sample + Number>(case: &Case) {
        if !adds::<T>(case) {
            return;
        }
        let (elements, every) = (exact::<T>(case, case.len), [1, 3, 100, 10_000][case.below(4)]);
        let flags =
            case.values(case.len, |it| if it % every == 0 { (it >> 24) as u8 | 1 } else { 0 });
        let (mut inclusive, mut exclusive) =
            (Array::new(case, &elements), Array::new(case, &elements));
        let heads = case.place(&flags);
        kernels::segmented_inclusive_scan(case.gpu, inclusive.get_mut(), heads.get()).unwrap();
        kernels::segmented_exclusive_scan(case.gpu, exclusive.get_mut(), heads.get()).unwrap();
        let sums = elements.iter().zip(flags).scan(T::default(), |sum, (element, flag)| {
            let before = if flag == 0 { *sum } else { T::default() };
            *sum = before.plus(*element);
            Some((before, *sum))
        });
        let (before, after): (Vec<_>, Vec<_>) = sums.unzip();
        inclusive.expect(&after);
        exclusive.expect(&before);
    }
    at_every_edge!(check: u32, f32, i64, f64);
}

/// On a driver that runs on the CPU, most of these tiles are late for some other, and so are helped.
#[test]
fn a_scan_of_many_tiles_goes_up_the_tree_and_on_to_further_blocks() {
    for device in [&DEVICES[0], &DEVICES[1], &DEVICES[3]] {
        let (gpu, tile) = (&device.gpu, tile_lengths::<u32>(&device.gpu)[0]);
        let most = if device.name == "best" && gpu.info().is_hardware() { 33 * 1024 } else { 130 };
        for len in [32 * tile, 32 * tile + 1, most * tile - 1] {
            let (words, mut sums) = (noisy(len), gpu.zeros::<u32>(len).unwrap());
            let (mut data, expected) =
                (gpu.upload(&words).unwrap(), running_sums::<u32, u32>(&words));
            kernels::inclusive_scan_into(gpu, &data, &mut sums).unwrap();
            kernels::inclusive_scan(gpu, &mut data).unwrap();
            assert_same(&data.to_vec().unwrap(), &expected[1..]);
            assert_same(&sums.to_vec().unwrap(), &expected[1..]);
        }
    }
}

#[test]
fn float_scans_stay_accurate_and_repeat_whatever_the_timing_or_the_subgroups() {
    let data: Vec<f32> = (0..1 << 20).map(|index| 1.0 + noise(index, 1) as f32 / 4e9).collect();
    let exact = running_sums::<f32, f64>(&data);
    // The limits decide the tiles, and those the order of the sums.
    let (best, native) = (&DEVICES[0].gpu, builder().device("cpu").build().unwrap());
    let (bare, _queue) = bare_device_with(best.device().limits());
    let no_subgroups = builder().native(false).adopt(bare).unwrap();
    let results = [best, &no_subgroups, &native].map(|gpu| {
        let scans = [(); 3].map(|()| {
            let mut resident = gpu.upload(&data).unwrap();
            kernels::inclusive_scan(gpu, &mut resident).unwrap();
            resident.to_vec().unwrap()
        });
        assert!(
            scans[0]
                .iter()
                .zip(&exact[1..])
                .all(|(got, exact)| (f64::from(*got) - exact).abs() < 1e-6 * exact)
        );
        assert!(scans.iter().all(|it| *it == scans[0]), "{}", gpu.info());
        scans
    });
    assert!(results[0] == results[1]);
}

#[test]
fn nan_and_infinity_reach_only_the_sums_that_hold_them() {
    for gpu in all_devices().map(|it| &it.gpu) {
        let (mut data, mut heads) = (vec![1.0; 10_000], vec![0; 10_000]);
        (data[5000], data[9000], heads[9500]) = (f32::INFINITY, f32::NAN, 1);
        assert!(kernels::sum(gpu, &data).unwrap().is_nan());
        assert_eq!(kernels::sum(gpu, &data[..9000]).unwrap(), f32::INFINITY);
        let mut segments = data.clone();
        kernels::segmented_inclusive_scan(gpu, &mut segments, &heads).unwrap();
        assert!(segments[9499].is_nan() && segments[9999] == 500.0);
        kernels::exclusive_scan(gpu, &mut data).unwrap();
        assert_eq!((data[5000], data[5001], data[9000]), (5000.0, f32::INFINITY, f32::INFINITY));
        assert!(data[9001..].iter().all(|it| it.is_nan()));
    }
}
