//! Elements, rows, parameters and positions.

use gigabind::{Gpu, GpuBindings, GpuType, Slice, SliceMut};
use gigabind_kernels::{Add, Axpy, Cosine};

use crate::support::{
    Stamp, assert_same, builder, default_limits, for_all_cases, gpu, noisy, stamped,
};

#[test]
fn each_item_runs_once_under_its_own_index() {
    for_all_cases(40_000, |case| {
        let before = case.values(case.len, |n| n);
        let (mut value, (range, items)) = (case.place(&before), case.range(case.len));
        let report = case.gpu.run_range(Stamp { value: value.get_mut() }, items).unwrap();
        assert_eq!(report.items(), range.len() as u64);
        value.expect(&stamped(&before, range));
    });
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { if (small & 1u) == 1u { wide += small + u32(half.y); triple += vec3(small, 1u, 2u); } }"
)]
struct Widths<'a> {
    small: Slice<'a, u8>,
    half: Slice<'a, [i16; 3]>,
    #[gpu(out)]
    wide: SliceMut<'a, u32>,
    #[gpu(out)]
    triple: SliceMut<'a, [u8; 3]>,
}

#[test]
fn out_starts_at_zero_and_packed_stores_spare_their_neighbours() {
    for_all_cases(9000, |case| {
        let small = case.values(case.len, |n| n as u8);
        let half = case.values(case.len, |n| [1, (n >> 8) as i16, 3]);
        let (mut wide, mut triple) =
            (case.values(case.len, |n| n), case.values(case.len, |n| [n as u8; 3]));
        let (a, b, mut c, mut d) =
            (case.place(&small), case.place(&half), case.place(&wide), case.place(&triple));
        let (range, items) = case.range(case.len);
        case.gpu
            .run_range(
                Widths { small: a.get(), half: b.get(), wide: c.get_mut(), triple: d.get_mut() },
                items,
            )
            .unwrap();
        for i in range {
            let written = (u32::from(small[i]).wrapping_add(half[i][1] as u32), [small[i], 1, 2]);
            (wide[i], triple[i]) = if small[i] & 1 == 1 { written } else { Default::default() };
        }
        c.expect(&wide);
        d.expect(&triple);
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = sin(x * 0.37) * exp(fract(x)) + sqrt(x); }")]
struct Wave<'a> {
    x: Slice<'a, f32>,
    #[gpu(out)]
    y: SliceMut<'a, f32>,
}

#[test]
fn floats_are_the_same_to_the_bit_at_any_chunk_size() {
    for_all_cases(20_000, |case| {
        let input = case.values(case.len, |n| (n % 100_000) as f32 / 64.0);
        let mut unsplit = vec![0.0; case.len];
        assert!(
            gpu().run(Wave { x: (&input).into(), y: (&mut unsplit).into() }).unwrap().chunks() <= 1
        );
        let (x, mut y) = (case.place(&input), case.place(&input));
        case.gpu.run(Wave { x: x.get(), y: y.get_mut() }).unwrap();
        y.expect(&unsplit);
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var k = 0u; k <= running_len(); k++) {
        running_set(k, running_at(k) + running_at(k - 1u) + pairs_at(2u * k) + pairs_at(2u * k + 1u));
    }
    ends_set(0u, pairs_len() + pairs_at(pairs_len()));
    ends_set(3u, 99u);
}")]
struct Rows<'a> {
    #[gpu(rows = cols * 2, out_of_range = zero)]
    pairs: Slice<'a, u8>,
    #[gpu(rows = cols, out_of_range = zero)]
    running: SliceMut<'a, u16>,
    #[gpu(out, rows = 3, out_of_range = zero)]
    ends: SliceMut<'a, u8>,
    cols: u32,
}

#[test]
fn each_item_sees_its_own_row_and_nothing_beyond() {
    for_all_cases(700, |case| {
        let cols = case.below(24);
        let pairs = case.values(case.len * cols * 2, |n| n as u8);
        let (mut running, mut ends) =
            (case.values(case.len * cols, |n| n as u16), case.values(case.len * 3, |n| n as u8));
        let (a, mut b, mut c) = (case.place(&pairs), case.place(&running), case.place(&ends));
        let (range, items) = case.range(case.len);
        case.gpu
            .run_range(
                Rows { pairs: a.get(), running: b.get_mut(), ends: c.get_mut(), cols: cols as u32 },
                items,
            )
            .unwrap();
        for row in range {
            let mut before = 0_u16;
            for at in row * cols..(row + 1) * cols {
                before = before
                    .wrapping_add(running[at])
                    .wrapping_add(u16::from(pairs[2 * at]) + u16::from(pairs[2 * at + 1]));
                running[at] = before;
            }
            ends[row * 3..][..3].copy_from_slice(&[2 * cols as u8, 0, 0]);
        }
        b.expect(&running);
        c.expect(&ends);
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { seen_push(index64()); }")]
struct Positions<'a> {
    #[gpu(append)]
    seen: &'a mut Vec<[u32; 2]>,
}

#[test]
fn index64_carries_past_32_bits() {
    for start in [(1 << 32) - 500, (7 << 32) - 1, u64::MAX - 1000] {
        let mut seen = Vec::new();
        gpu().run_range(Positions { seen: &mut seen }, start..start + 1000).unwrap();
        assert_same(
            &seen,
            &(start..start + 1000).map(|i| [i as u32, (i >> 32) as u32]).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn empty_input_is_ok() {
    let report = gpu().run(Stamp { value: (&mut [0_u32; 0]).into() }).unwrap();
    assert_eq!((report.items(), report.chunks()), (0, 0));
}

#[test]
fn add_and_axpy_match_rust() {
    let x: Vec<f32> = noisy(5001).iter().map(|n| (n % 1000) as f32).collect();
    let mut y: Vec<f32> = (0..5001).map(|i| i as f32).collect();
    gpu().run(Axpy { a: 3.0, x: (&x).into(), y: (&mut y).into() }).unwrap();
    gpu().run(Add { value: (&mut y).into(), amount: 0.5 }).unwrap();
    assert_same(
        &y,
        &x.iter().enumerate().map(|(i, x)| 3.0 * x + i as f32 + 0.5).collect::<Vec<_>>(),
    );

    let mut integers = [i32::MAX, -5];
    gpu().run(Add { value: (&mut integers).into(), amount: 1 }).unwrap();
    assert_eq!(integers, [i32::MIN, -4]);
}

fn assert_cosines<T: GpuType + Into<f64>>(gpu: &Gpu, angles: &[T])
where
    for<'a> Cosine<'a, T>: GpuBindings,
{
    let mut cosines = vec![9.0; angles.len()];
    gpu.run(Cosine { angle: angles.into(), cosine: (&mut cosines).into() }).unwrap();
    for (angle, cosine) in angles.iter().map(|it| (*it).into()).zip(cosines) {
        let is_close = (f64::cos(angle) - f64::from(cosine)).abs() < 1e-6;
        assert!(is_close || !angle.is_finite() && cosine.is_nan(), "cos({angle}) is not {cosine}");
    }
}

#[test]
fn cosine_of_1028_integers_under_default_limits() {
    assert_cosines(default_limits(), &Vec::from_iter(0..1028_u32));
}

#[test]
fn cosine_of_angles_of_any_size() {
    let mut words = noisy(20_000);
    words.extend([16_777_217, 1_000_000_001, 1 << 31, u32::MAX]);
    words.extend([0.0, 3.99, 4.0, 1e6, 1e10, f32::MAX, f32::INFINITY].map(f32::to_bits));
    assert_cosines(gpu(), &words);
    assert_cosines(gpu(), &Vec::from_iter(words.iter().map(|it| it.cast_signed())));
    assert_cosines(gpu(), &Vec::from_iter(words.into_iter().map(f32::from_bits)));
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { byte = byte * 3u + index(); }")]
struct StampBytes<'a> {
    byte: &'a mut [u8],
}

/// Only copies of a megabyte or more are shared among threads, and cut at cache lines.
#[test]
fn large_copies_start_and_end_at_any_byte() {
    let across_a_bus = builder().shared_memory(false).build().unwrap();
    let mapped = Gpu::from_device(across_a_bus.device().clone()).unwrap();
    for (gpu, skip) in [(gpu(), 1), (&across_a_bus, 37), (&mapped, 63)] {
        let mut bytes: Vec<_> = (0..17_000_003).map(|i: u32| (i % 251) as u8).collect();
        let mut expected = bytes.clone();
        gpu.run(StampBytes { byte: &mut bytes[skip..17_000_001] }).unwrap();
        for (index, byte) in expected[skip..17_000_001].iter_mut().enumerate() {
            *byte = byte.wrapping_mul(3).wrapping_add(index as u8);
        }
        assert_same(&bytes, &expected);
        assert_same(&gpu.upload(&bytes[skip..]).unwrap().to_vec().unwrap(), &expected[skip..]);
    }
}

#[test]
fn a_part_of_a_larger_job_keeps_its_numbers() {
    for_all_cases(5000, |case| {
        let (values, first) = (noisy(case.len), case.below(case.len + 1));
        let mut part = case.place(&values[first..]);
        case.gpu.job(Stamp { value: part.get_mut() }).numbered_from(first as u64).run().unwrap();
        part.expect(&stamped(&values, 0..case.len)[first..]);
    });
    for first in [u32::MAX.into(), u64::MAX] {
        let outcome = gpu().job(Stamp { value: (&mut [0; 2]).into() }).numbered_from(first).run();
        assert!(matches!(outcome, Err(gigabind::Error::Limit { .. })));
    }
}
