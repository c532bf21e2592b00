//! Casts, quantisation and random numbers.

use gigabind::{GpuType, bf16, f16};
use gigabind_kernels::{self as kernels, CastTo};

use super::edges::{all_devices, at_every_edge};
use super::sample::{Array, Sample, awkward, computes};
use crate::support::{Case, assert_same};

/// Casts `data`, and compares with `round`. All NaNs count as one.
fn check_cast<A, B>(case: &Case, data: &[A], round: fn(f32) -> B)
where
    A: CastTo<B> + Into<f32>,
    B: GpuType + Into<f32> + PartialEq + std::fmt::Debug,
{
    let bits = |it: B| Some(it.into()).filter(|it: &f32| !it.is_nan()).map(f32::to_bits);
    let (from, mut out) = (case.place(data), case.place(&vec![round(7.0); data.len()]));
    kernels::cast(case.gpu, from.get(), out.get_mut()).unwrap();
    let expected: Vec<_> = data.iter().map(|it| bits(round((*it).into()))).collect();
    assert_same(&out.read().into_iter().map(bits).collect::<Vec<_>>(), &expected);
}

#[test]
fn floats_narrow_to_the_nearest_even() {
    fn check<T: Sample>(case: &Case) {
        let mut data: Vec<_> =
            awkward::<T>(case, case.len).into_iter().map(|it| f32::of_bits(it.bits())).collect();
        // Ties of both formats, within the range of `f16`.
        let ties = case.values(case.len, |it| {
            f32::from_bits(0x3300_0000 + it % 0x1500_0000 / 0x1000 * 0x1000)
        });
        data.iter_mut().zip(ties).step_by(2).for_each(|(x, tie)| *x = tie);
        check_cast(case, &data, f16::from_f32);
        check_cast(case, &data, bf16::from_f32);
    }
    at_every_edge!(check: f32);
}

#[test]
fn every_16_bit_float_converts_to_every_format() {
    for gpu in all_devices().step_by(6).map(|it| &it.gpu) {
        let case = &Case::new(gpu, 0, 0);
        let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
        let brains: Vec<_> = (0..=u16::MAX).map(bf16::from_bits).collect();
        check_cast(case, &halves, |it| it);
        check_cast(case, &halves, f16::from_f32);
        check_cast(case, &halves, bf16::from_f32);
        check_cast(case, &brains, |it| it);
        check_cast(case, &brains, f16::from_f32);
        check_cast(case, &brains, bf16::from_f32);
        check_cast(case, &[1e-40_f32, -0.0, f32::MAX], |it| it);
    }
}

#[test]
fn quantised_blocks_come_back_within_half_a_step() {
    fn check<T: Sample>(case: &Case) {
        let block = [1, 3, 32, 64, 1000, 9000][case.below(6)];
        let data = case.values(case.len, |it| {
            T::of_value(f64::from(it.cast_signed()) / f64::from(1 << (it % 16))).widen::<f32>()
        });
        let (mut codes, mut back) =
            (case.place(&vec![7_i8; case.len]), case.place(&vec![7.0; case.len]));
        let mut scales = case.place(&vec![7.0; case.len.div_ceil(block)]);
        kernels::quantise(
            case.gpu,
            case.place(&data).get(),
            block,
            codes.get_mut(),
            scales.get_mut(),
        )
        .unwrap();
        kernels::dequantise(case.gpu, codes.get(), scales.get(), block, back.get_mut()).unwrap();
        let (codes, scales) = (codes.read(), scales.read());
        back.expect(
            &(0..case.len).map(|at| f32::from(codes[at]) * scales[at / block]).collect::<Vec<_>>(),
        );
        for ((data, codes), scale) in data.chunks(block).zip(codes.chunks(block)).zip(scales) {
            let largest = data.iter().fold(0.0, |largest, x| x.abs().max(largest));
            assert!((scale * 127.0 - largest).abs() <= 1e-6 * largest);
            assert!(
                data.iter()
                    .zip(codes)
                    .all(|(x, code)| (x - f32::from(*code) * scale).abs() <= 0.5001 * scale)
            );
        }
    }
    at_every_edge!(check: f32);
}

#[test]
fn quantising_special_values_harms_no_neighbour() {
    for gpu in all_devices().step_by(6).map(|it| &it.gpu) {
        let data = [
            [f32::NAN, -127.0, 3.0],
            [f32::INFINITY, f32::NEG_INFINITY, 1.0],
            [0.0, 1e-38, -0.0],
            [f32::MAX, f32::MIN, 1.0],
        ];
        let (mut codes, mut scales, mut back) = ([7; 12], [7.0; 4], [0.0; 12]);
        kernels::quantise(gpu, data.as_flattened(), 3, &mut codes, &mut scales).unwrap();
        assert_eq!(codes, [0, -127, 3, 127, -127, 127, 0, 0, 0, 127, -127, 0]);
        assert_eq!(scales[2], 0.0);
        kernels::dequantise(gpu, &codes, &scales, 3, &mut back).unwrap();
        assert!(back.iter().all(|it| it.is_finite()) && back[9] > 0.999_999 * f32::MAX);
    }
}

/// Threefry-2x32-20, a round at a time.
fn threefry(seed: u64, position: u64) -> u64 {
    let key = [seed as u32, (seed >> 32) as u32, seed as u32 ^ (seed >> 32) as u32 ^ 0x1bd1_1bda];
    let mut state =
        [(position as u32).wrapping_add(key[0]), ((position >> 32) as u32).wrapping_add(key[1])];
    for round in 1..=20 {
        state[0] = state[0].wrapping_add(state[1]);
        state[1] = state[1].rotate_left([24, 13, 15, 26, 6, 17, 29, 16][round % 8]) ^ state[0];
        if round % 4 == 0 {
            state[0] = state[0].wrapping_add(key[round / 4 % 3]);
            state[1] =
                state[1].wrapping_add(key[(round / 4 + 1) % 3]).wrapping_add(round as u32 / 4);
        }
    }
    u64::from(state[0]) << 32 | u64::from(state[1])
}

#[test]
fn random_numbers_are_those_that_random123_publishes() {
    for gpu in all_devices().step_by(6).map(|it| &it.gpu) {
        let known = [
            (0, 0, 0x6b20_0159_99ba_4efe),
            (u64::MAX, u64::MAX, 0x1cb9_96fc_bb00_2be7),
            (0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88, 0xc492_3a9c_483d_f7a0),
        ];
        for (seed, position, expected) in known {
            let (mut out, mut wide) = ([0_u32], [0_u64]);
            kernels::random(gpu, seed, position, &mut wide).unwrap();
            kernels::random(gpu, seed, position, &mut out).unwrap();
            assert_eq!(
                (u64::from(out[0]), wide[0], threefry(seed, position)),
                (expected >> 32, expected, expected)
            );
        }
    }
}

#[test]
fn random_numbers_depend_on_their_position_alone() {
    fn check<T: Sample>(case: &Case) {
        let seed = (case.below(1 << 32) * 0x1234_5679) as u64;
        let first = [0_u64, 1 << 32][case.below(2)].wrapping_sub(case.len as u64 / 2);
        // A float has as many digits as there are halvings of one that still show beside it.
        let digits = (1..).find(|it| T::of_value(1.0 + 0.5_f64.powi(*it)).value() == 1.0).unwrap();
        let element = |bits: u64| match T::IS_FLOAT {
            true => T::of_value((bits >> (64 - digits)) as f64 * 0.5_f64.powi(digits)),
            false => T::of_bits(bits >> (64 - 8 * size_of::<T>())),
        };
        let mut out = Array::sevens(case, case.len);
        kernels::random(case.gpu, seed, first, out.get_mut()).unwrap();
        out.expect(&Vec::from_iter(
            (0..case.len as u64).map(|at| element(threefry(seed, first.wrapping_add(at)))),
        ));
    }
    at_every_edge!(check: i32, f32, u64, f64, u8, i16, f16, bf16);
}

#[test]
fn doubles_narrow_and_singles_widen() {
    fn check<T: Sample>(case: &Case) {
        if computes::<T>(case) {
            let data = case.values(case.len, |it| f64::from(it.cast_signed()).powi(5) / 7e6);
            let (mut narrow, mut wide) =
                (Array::<f32>::sevens(case, case.len), Array::<f64>::sevens(case, case.len));
            kernels::cast(case.gpu, Array::new(case, &data).get(), narrow.get_mut()).unwrap();
            kernels::cast(case.gpu, narrow.get(), wide.get_mut()).unwrap();
            wide.expect(&Vec::from_iter(data.iter().map(|it| f64::from(*it as f32))));
        }
    }
    at_every_edge!(check: f64);
}
