//! Floats of eight bits, on the host and in kernels, against a search of all their values.

use gigabind::{GpuBindings, f8_e4m3, f8_e5m2};

use crate::support::{assert_same, every_device, gpu, noise};

/// The values of the bits from zero up, and one past the last that is finite.
fn ladder(digits: u32, bias: i32, special: u8) -> Vec<f64> {
    let value = |bits: u8| match (
        i32::from(bits >> digits),
        f64::from(bits % (1 << digits)) / f64::from(1 << digits),
    ) {
        (0, fraction) => fraction * 2_f64.powi(1 - bias),
        (exponent, fraction) => (1.0 + fraction) * 2_f64.powi(exponent - bias),
    };
    (0..=special).map(value).collect()
}

fn nearest(ladder: &[f64], value: f32) -> u8 {
    let size = f64::from(value.abs()).min(ladder[ladder.len() - 1]);
    let key = |bits: &usize| ((ladder[*bits] - size).abs().to_bits(), bits % 2);
    (0..ladder.len()).min_by_key(key).unwrap() as u8 | u8::from(value.is_sign_negative()) << 7
}

/// Every value and every tie, their neighbours, and others of all sizes.
pub(crate) fn hard_values() -> Vec<f32> {
    let steps = (108 << 4..145 << 4).map(|step: u32| step << 19);
    let near = steps
        .flat_map(|bits| [bits - 1, bits, bits + 1, bits | 1 << 31])
        .chain((0..999).map(|it| noise(it, 8)));
    near.map(f32::from_bits)
        .filter(|it| !it.is_nan())
        .chain([0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY])
        .collect()
}

#[derive(GpuBindings)]
#[gpu(types(A = [f32, f8_e4m3, f8_e5m2], B = [f32, f8_e4m3, f8_e5m2]), wgsl = "fn kernel() { to = source; }")]
struct Convert<'a, A, B> {
    source: &'a [A],
    #[gpu(out)]
    to: &'a mut [B],
}

macro_rules! check {
    ($float:ident, $ladder:expr) => {{
        let (ladder, values) = ($ladder, hard_values());
        let expected = Vec::from_iter(values.iter().map(|it| nearest(&ladder, *it)));
        assert_same(
            &Vec::from_iter(values.iter().map(|it| $float::from_f32(*it).to_bits())),
            &expected,
        );
        let mut narrow = vec![$float::ZERO; values.len()];
        gpu().run(Convert { source: &values, to: &mut narrow }).unwrap();
        assert_same(&Vec::from_iter(narrow.iter().map(|it| it.to_bits())), &expected);

        let (all, mut wide) =
            (Vec::from_iter((0..=255).map($float::from_bits)), vec![0.0_f32; 256]);
        gpu().run(Convert { source: &all, to: &mut wide }).unwrap();
        for (bits, (own, wide)) in all.iter().zip(&wide).enumerate() {
            assert!(own.to_f32().to_bits() == wide.to_bits() || own.is_nan() && wide.is_nan());
            match ladder[..ladder.len() - 1].get(bits % 128) {
                Some(size) => assert_eq!(own.to_f64(), if bits < 128 { *size } else { -size }),
                None => assert!(!own.is_finite()),
            }
        }
        gpu().run(Convert { source: &[f32::NAN], to: &mut narrow[..1] }).unwrap();
        assert!(narrow[0].is_nan() && $float::from_f32(f32::NAN).is_nan());
    }};
}

#[test]
fn conversions_round_to_the_nearest_and_ties_to_even() {
    check!(f8_e4m3, ladder(3, 7, 0x7f));
    check!(f8_e5m2, ladder(2, 15, 0x7c));
    assert_eq!((f8_e4m3::MAX.to_f32(), f8_e5m2::MAX.to_f32()), (448.0, 57344.0));
    assert!(f8_e4m3::from_f32(465.0).is_nan() && f8_e5m2::from_f32(61440.0).to_f32().is_infinite());
    // Through `f32`, this would be a tie.
    assert_eq!(f8_e4m3::from_f64(1.0625 + 1e-12).to_f32(), 1.125);
}

#[test]
fn they_take_every_role_that_other_packed_types_do() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { y += u_at(-1) * by + table_at(index() % 3u); most = u; }")]
    struct Roles<'a> {
        #[gpu(halo = 1, edge = wrap)]
        u: &'a [f8_e4m3],
        #[gpu(whole)]
        table: &'a [f8_e5m2],
        by: f8_e4m3,
        y: &'a mut [f8_e5m2],
        #[gpu(reduce = max)]
        most: &'a mut f8_e4m3,
    }
    let u = Vec::from_iter((0..5001).map(|it| f8_e4m3::from_bits((noise(it, 0) % 0x70) as u8)));
    let (table, by) = ([0.5, -3.0, 12.0].map(f8_e5m2::from_f32), f8_e4m3::from_f32(2.0));
    let sum = |it: usize| 1.0 + (u[(it + 5000) % 5001].to_f32() * 2.0 + table[it % 3].to_f32());
    for gpu in every_device() {
        let (mut y, mut most) = (vec![f8_e5m2::ONE; 5001], f8_e4m3::ZERO);
        gpu.run(Roles { u: &u, table: &table, by, y: &mut y, most: &mut most }).unwrap();
        assert_same(&y, &Vec::from_iter((0..5001).map(sum).map(f8_e5m2::from_f32)));
        assert_eq!(most.to_bits(), 0x6f);
    }
}
