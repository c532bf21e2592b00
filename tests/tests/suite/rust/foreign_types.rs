//! Complex numbers, `Vec3A` and floats of eight bits, against their own methods on the host.

use gigabind::{GpuType, f8_e4m3, f8_e5m2, gpu};
use glam::{Mat3, Quat, Vec3, Vec3A, Vec3Swizzles, vec3a};
use num_complex::{Complex, Complex32};

use super::compare;
use crate::float8::hard_values;
use crate::support::noise;

fn value(index: usize, seed: u32) -> f32 {
    noise(index, seed) as f32 / 1e9 - 2.1
}

fn is_near(a: f32, b: f32) -> bool {
    a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 2e-5 * b.abs().max(1.0)
}

#[gpu]
const TURN: Complex<f32> = Complex { re: 0.5, im: -0.75 };

#[derive(Clone, Copy, Debug, GpuType)]
#[repr(C)]
struct Pair {
    z: Complex32,
    w: Complex<f32>,
}

#[gpu]
fn complex(Pair { z, w }: Pair) -> [Complex<f32>; 12] {
    let mut sum = Complex::new(0.0, 1.0);
    sum += z;
    sum *= TURN;
    sum -= w.im;
    let (radius, phase) = z.to_polar();
    [
        sum,
        z * w - z / w,
        (z + 2.0) * 3.0 - (w - 1.0) / 4.0,
        (2.0 + z) + (1.0 - w) + 3.0 * z + 2.0 / w,
        -z.conj().scale(2.0) + w.inv().unscale(3.0),
        z.exp(),
        z.ln(),
        Complex::from_polar(radius, phase) * Complex::i(),
        Complex::cis(w.re) + Complex32::ONE + Complex32::I,
        Complex { re: z.norm_sqr(), im: w.l1_norm() },
        Complex::new(z.norm(), w.arg()),
        if z == w || z.is_nan() || !w.is_finite() { Complex::ZERO } else { w },
    ]
}

#[gpu]
fn exponential(z: Complex32) -> Complex32 {
    z.exp()
}

#[test]
fn complex_numbers_have_their_operators_and_methods() {
    let number = |it, seed| Complex::new(value(it, seed), value(it, seed + 1));
    let pairs = (0..200)
        .map(|it| Pair { z: number(it, 0), w: number(it, if it % 9 == 0 { 0 } else { 2 }) });
    compare!(complex: Pair => [Complex32; 12], pairs, |a, b| {
        a.iter().zip(b).all(|(a, b)| is_near(a.re, b.re) && is_near(a.im, b.im))
    });
    let odd = [0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let all = odd.into_iter().flat_map(|re| odd.map(|im| Complex::new(re, im)));
    compare!(exponential: Complex32 => Complex32, all, |a, b| is_near(a.re, b.re) && is_near(a.im, b.im));
}

#[gpu]
const UP: Vec3A = Vec3A::new(0.0, 1.0, 0.5);

#[gpu]
fn padded([a, b]: [Vec3A; 2]) -> [Vec3A; 6] {
    let (mut c, plain) = (vec3a(a.x, b[1], 2.0), Vec3::from(a));
    c.z += a.dot(b);
    c *= b.length();
    [
        c + UP - Vec3A::X,
        a.cross(b).normalize() / 2.0,
        Vec3A::select(a.cmplt(b), a.zyx(), b.abs()).min(Vec3A::splat(1.0)),
        Mat3::from_cols(plain, b.to_vec3(), Vec3::Z) * a,
        Quat::from_axis_angle(Vec3::Y, b.x) * a,
        a.map(|it| it * it).lerp(plain.to_vec3a(), 0.25)
            + Vec3A::from(b.truncate().extend(a.max_element())),
    ]
}

#[test]
fn a_padded_vector_has_the_methods_of_the_others() {
    let vector = |it, seed| vec3a(value(it, seed), value(it, seed + 1), value(it, seed + 2));
    compare!(padded: [Vec3A; 2] => [Vec3A; 6], (0..200).map(|it| [vector(it, 0), vector(it, 3)]), |a, b| {
        a.iter().zip(b).all(|(a, b)| (0..3).all(|at| is_near(a[at], b[at])))
    });
}

#[derive(Clone, Copy, Debug, GpuType)]
#[repr(C)]
struct Rounded {
    fine: f8_e4m3,
    wide: f8_e5m2,
    is_one: [u8; 2],
    sum: f32,
}

#[gpu]
fn rounded(value: f32) -> Rounded {
    let (fine, wide) = (f8_e4m3::from_f32(value), f8_e5m2::from_f32(value));
    let is_one = [(fine == f8_e4m3::ONE) as u8, (wide.is_finite() && wide >= f8_e5m2::ONE) as u8];
    Rounded { fine, wide, is_one, sum: fine.to_f32() + f32::from(wide) }
}

#[test]
fn floats_of_eight_bits_round_as_on_the_host() {
    compare!(rounded: f32 => Rounded, hard_values(), |a, b| {
        let rest = |it: &Rounded| (it.fine.to_bits(), it.wide.to_bits(), it.is_one);
        rest(a) == rest(b) && (a.sum == b.sum || a.sum.is_nan() && b.sum.is_nan())
    });
}
