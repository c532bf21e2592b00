//! `select`, runs of keys, `histogram` and `gather`.

use std::fmt::Debug;

use gigabind::{GpuType, bf16, f16};
use gigabind_kernels::{self as kernels, Keep, Number, Reduction, WidensTo};

use super::edges::{DEVICES, all_devices, at_every_edge};
use super::reference::{counted, reduced};
use super::sample::{Array, Sample, adds, awkward, exact, special};
use crate::support::{Case, assert_same, noise};

const RULES: usize = 7;

fn rule<T: Sample>(number: usize, [a, b]: [T; 2]) -> Keep<'static, T> {
    use Keep::*;
    [Above(a), AtLeast(a), Below(a), AtMost(a), Between(a, b), Equal(a), NotEqual(a)][number]
}

fn passing<T: Sample>(elements: &[T], number: usize, [a, b]: [T; 2]) -> Vec<T> {
    let passes =
        |x: &T| [*x > a, *x >= a, *x < a, *x <= a, a <= *x && *x <= b, *x == a, *x != a][number];
    elements.iter().copied().filter(passes).collect()
}

/// An output for `count` of the case's elements: just long enough, a little longer, or as long as the data.
fn output<T: Sample>(case: &Case, count: usize) -> Array<T> {
    Array::sevens(case, [count, count + 2, case.len][case.below(3)])
}

fn any_of<T: Sample>(case: &Case, elements: &[T]) -> T {
    elements.get(case.below(elements.len() + 1)).copied().unwrap_or_default()
}

#[test]
fn select_keeps_order_and_leaves_the_rest_of_its_output() {
    fn check<T: Sample>(case: &Case) {
        let elements = awkward::<T>(case, case.len);
        let (number, bounds) = (case.below(RULES), [(); 2].map(|()| any_of(case, &elements)));
        let flags = case.values(case.len, |it| (it % 3 * 64) as u8);
        let flagged = elements.iter().zip(&flags).filter(|it| *it.1 != 0).map(|it| *it.0).collect();
        let (data, flags) = (Array::new(case, &elements), case.place(&flags));
        for (keep, expected) in [
            (rule(number, bounds), passing(&elements, number, bounds)),
            (Keep::Flagged(flags.get()), flagged),
        ] {
            let mut out = output(case, expected.len());
            assert_eq!(
                kernels::select(case.gpu, data.get(), keep, out.get_mut()).unwrap(),
                expected.len()
            );
            out.expect_start(&expected);
        }
    }
    at_every_edge!(check: elements);
}

#[test]
fn select_compares_special_values_as_rust_does() {
    fn check<T: Sample>() {
        let special = special::<T>();
        for (device, number) in
            all_devices().step_by(6).flat_map(|device| (0..RULES).map(move |it| (device, it)))
        {
            for (at, bound) in special.into_iter().enumerate() {
                let (bounds, mut out) = ([bound, special[(at + 7) % special.len()]], special);
                let count =
                    kernels::select(&device.gpu, &special, rule(number, bounds), &mut out).unwrap();
                let bits = |all: &[T]| Vec::from_iter(all.iter().map(|it| it.bits()));
                assert_eq!(
                    bits(&out[..count]),
                    bits(&passing(&special, number, bounds)),
                    "{number} {bounds:?}"
                );
            }
        }
    }
    [
        check::<u32>,
        check::<i32>,
        check::<f32>,
        check::<u64>,
        check::<i64>,
        check::<f64>,
        check::<i8>,
        check::<f16>,
    ]
    .iter()
    .for_each(|it| it());
}

/// Awkward keys, in runs of about one length.
fn runs<T: Sample>(case: &Case) -> Vec<T> {
    let (keys, every) = (awkward::<T>(case, case.len + 1), [1, 3, 100, 10_000][case.below(4)]);
    let steps = case.values(case.len, |it| usize::from(it % every == 0)).into_iter();
    let run_numbers = steps.scan(0, |run, step| {
        *run += step;
        Some(*run)
    });
    run_numbers.map(|run| keys[run]).collect()
}

#[test]
fn unique_is_dedup() {
    fn check<T: Sample>(case: &Case) {
        let mut elements = runs::<T>(case);
        let data = Array::new(case, &elements);
        elements.dedup();
        let mut out = output(case, elements.len());
        assert_eq!(kernels::unique(case.gpu, data.get(), out.get_mut()).unwrap(), elements.len());
        out.expect_start(&elements);
    }
    at_every_edge!(check: u32, f32, f64, u8, bf16);
}

#[test]
fn each_run_of_keys_reduces_its_values() {
    fn check<T: Sample + WidensTo<W>, W: Sample + Number>(case: &Case) {
        let reduction =
            [Reduction::Sum, Reduction::Sum, Reduction::Min, Reduction::Max][case.below(4)];
        if reduction == Reduction::Sum && !adds::<W>(case) {
            return;
        }
        let elements = if reduction == Reduction::Sum {
            exact::<T>(case, case.len)
        } else {
            awkward(case, case.len)
        };
        let pairs = Vec::from_iter(runs::<u32>(case).into_iter().zip(elements.iter().copied()));
        let of_run =
            |run: &[(u32, T)]| (run[0].0, reduced::<T, W>(reduction, run.iter().map(|it| it.1)));
        let (firsts, totals): (Vec<_>, Vec<_>) =
            pairs.chunk_by(|a, b| a.0 == b.0).map(of_run).unzip();
        let (keys, values) = (
            Array::new(case, &Vec::from_iter(pairs.iter().map(|it| it.0))),
            Array::new(case, &elements),
        );
        let (mut out_keys, mut out_values) =
            (output(case, firsts.len()), output::<W>(case, firsts.len()));
        let count = kernels::reduce_by_key(
            case.gpu,
            keys.get(),
            values.get(),
            reduction,
            out_keys.get_mut(),
            out_values.get_mut(),
        );
        assert_eq!(count.unwrap(), firsts.len());
        out_keys.expect_start(&firsts);
        out_values.expect_start(&totals);
    }
    at_every_edge!(check: f32 => f32, i32 => i64, f64 => f64, u8 => u32);
}

fn check_histogram<T: Sample>(case: &Case, elements: &[T], [low, high]: [T; 2], bins: usize) {
    let counts = kernels::histogram(case.gpu, Array::new(case, elements).get(), low..=high, bins);
    assert_same(&counts.unwrap(), &counted(elements, [low, high], bins));
}

#[test]
fn histograms_are_exact_for_any_range_and_number_of_bins() {
    fn check<T: Sample>(case: &Case) {
        let elements = awkward::<T>(case, case.len);
        let mut ends = [(); 2].map(|()| {
            Some(any_of(case, &elements)).filter(|it| it.value().is_finite()).unwrap_or_default()
        });
        ends.sort_by(|a, b| a.order(*b));
        check_histogram(case, &elements, ends, [1, 7, 256, 257, 5000][case.below(5)]);
    }
    at_every_edge!(check: elements);
}

#[test]
fn floats_beside_an_edge_fall_on_their_own_side() {
    fn check<T: Sample>() {
        let widest =
            [T::ENDS[0].bits() - 1, T::ENDS[1].bits() - 1, 700].map(|it| T::of_bits(it).value());
        let ranges = [
            (0.0, 1.0),
            (-1.0, 1.0),
            (-0.3, 77.7),
            (1e4, 1e4 + 0.005),
            (1e7, 1e7 + 5.0),
            (2.0, 2.0),
            (widest[0], widest[1]),
            (0.0, widest[2]),
        ];
        for (device, bins) in all_devices().zip([10, 256, 1000, 3000, 6, 300, 100]) {
            for (low, high) in ranges.into_iter().filter(|it| T::of_value(it.1).value().is_finite())
            {
                let edge = |bin| {
                    T::of_value(low + (high / bins as f64 - low / bins as f64) * bin as f64).bits()
                };
                let near =
                    (0..=bins).map(edge).flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
                let elements = Vec::from_iter(near.map(T::of_bits).chain(special()));
                check_histogram(
                    &Case::new(&device.gpu, 0, 0),
                    &elements,
                    [low, high].map(T::of_value),
                    bins,
                );
            }
        }
    }
    [check::<f32>, check::<f64>, check::<f16>].iter().for_each(|it| it());
}

#[test]
fn bins_may_be_finer_than_f32_can_tell() {
    for device in all_devices().step_by(6) {
        let case = Case::new(&device.gpu, 0, 0);
        let words = Vec::from_iter((0..20_000).map(|at| noise(at, 1)));
        check_histogram(&case, &words, [3, u32::MAX - 5], 9_000_001);
        check_histogram(
            &case,
            &Vec::from_iter(words.iter().map(|it| *it as f32 / 6e7 - 0.3)),
            [-0.3, 71.1],
            9_000_001,
        );
    }
}

#[test]
fn more_bins_than_integers_leave_some_empty() {
    let counts = kernels::histogram(
        &DEVICES[0].gpu,
        &[u32::MAX, u32::MAX - 1, 5],
        u32::MAX - 1..=u32::MAX,
        5,
    );
    assert_eq!(counts.unwrap(), [1, 0, 1, 0, 0]);
}

#[test]
fn gather_keeps_every_bit_of_any_type() {
    fn check<Edges, T: GpuType + bytemuck::Pod + PartialEq + Debug>(case: &Case) {
        // Some sources take more bindings than a kernel has.
        let (source_len, len) =
            (1 + case.len * [4, 4, 20][case.below(3)] / size_of::<T>().max(4), case.len);
        let bytes = case.values(source_len * size_of::<T>(), |it| it as u8);
        let source =
            Vec::from_iter(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
        let indices = case.values(len / size_of::<T>().div_ceil(size_of::<Edges>().max(8)), |it| {
            it % source_len as u32
        });
        let (from, by, mut out) = (
            case.place(&source),
            case.place(&indices),
            case.place(&vec![T::zeroed(); indices.len()]),
        );
        kernels::gather(case.gpu, from.get(), by.get(), out.get_mut()).unwrap();
        out.expect(&Vec::from_iter(indices.iter().map(|it| source[*it as usize])));
    }
    at_every_edge!(check: u32 => u32, u64 => u64, u8 => u8, u8 => [u8; 3], u16 => [u16; 5], u64 => [u32; 3], u64 => [u32; 64]);
}

#[test]
fn a_histogram_of_f64_resolves_a_range_that_f32_cannot() {
    for device in all_devices() {
        for low in [-1_000_000_063.0, -1_000_000_001.0, 1_000_000_001.0, 1_000_000_062.0_f64] {
            let data = [0.1, 0.3, 0.4, 0.6, 0.65, 0.7, 0.9, 1.5].map(|it| low + it);
            let counts = kernels::histogram(&device.gpu, &data, low..=low + 1.0, 4).unwrap();
            assert_eq!(counts, [1, 2, 3, 1], "from {low} on `{}`", device.name);
        }
    }
}
