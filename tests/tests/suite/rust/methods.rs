//! Every built-in method of numbers and of glam, on the values where they go wrong.

#![expect(
    clippy::all,
    reason = "these are written to exercise the translator, and not to be good Rust"
)]

use gigabind::{bf16, f16, gpu};
use glam::{
    BVec3, DVec2, IVec3, Mat2, Mat3, Mat4, Quat, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, vec3,
};

use super::compare;
use crate::support::{noise, noisy};

/// Each pair of `edges`, and some other pairs.
fn pairs<T: Copy>(edges: &[T], other: impl Fn(u64) -> T) -> Vec<[T; 2]> {
    let random = |at, seed| {
        other(
            (u64::from(noise(at, seed)) << 32 | u64::from(noise(at, !seed)))
                >> (noise(at, seed + 2) % 4 * 16),
        )
    };
    edges
        .iter()
        .flat_map(|a| edges.iter().map(|b| [*a, *b]))
        .chain((0..300).map(|at| [random(at, 1), random(at, 2)]))
        .collect()
}

macro_rules! integers {
    (|$a:ident, $b:ident| $own:expr, $name:ident: $type:ty $(, $names:ident: $types:ty)*) => {
        $(integers!(|$a, $b| $own, $names: $types);)*

        #[test]
        fn $name() {
            #[gpu]
            fn run([a, b]: [$type; 2]) -> [u64; 45] {
                let (count, by) = (b as u32, if a.checked_div(b).is_some() { b } else { 3 });
                let flagged = |(value, wraps): ($type, bool)| value as u64 ^ (wraps as u64) << 40;
                let optional = |value: Option<$type>| value.map_or(12345, |it| it as u64);
                [
                    a.wrapping_add(b) as u64, a.wrapping_sub(b) as u64, a.wrapping_mul(b) as u64, a.wrapping_neg() as u64,
                    (a / by) as u64, (a % by) as u64, a.div_euclid(by) as u64, a.rem_euclid(by) as u64, (!a & b | a ^ 5) as u64,
                    a.wrapping_shl(count) as u64, a.wrapping_shr(count) as u64, a.rotate_left(count) as u64, a.rotate_right(count) as u64,
                    flagged(a.overflowing_add(b)), flagged(a.overflowing_sub(b)), flagged(a.overflowing_mul(b)),
                    optional(a.checked_add(b)), optional(a.checked_sub(b)), optional(a.checked_mul(b)), optional(a.checked_rem(b)),
                    a.saturating_add(b) as u64, a.saturating_sub(b) as u64, a.saturating_mul(b) as u64, a.abs_diff(b) as u64,
                    a.min(b) as u64, std::cmp::max(a, b) as u64, a.clamp(3, 100) as u64, a.wrapping_pow(count % 9) as u64, (a % 4).pow(3) as u64,
                    a.count_ones() as u64, a.count_zeros() as u64, a.leading_zeros() as u64, a.trailing_zeros() as u64,
                    (a.leading_ones() + 100 * a.trailing_ones()) as u64, a.reverse_bits() as u64, a.swap_bytes() as u64, a.max(1).ilog2() as u64,
                    a as u8 as u64 ^ (a as i16 as u64) << 8, a as i32 as u64, a as u32 as u64, (a as f32).to_bits() as u64, (a as f64).to_bits(),
                    (a < b) as u64 + <$type>::MAX as u64 / 2, <$type>::MIN as u64 ^ <$type>::BITS as u64,
                    { let ($a, $b) = (a, b); $own },
                ]
            }
            compare!(run: [$type; 2] => [u64; 45], pairs(&[0, 1, 2, 7, 100, !0, <$type>::MAX, <$type>::MAX / 2 + 1, <$type>::MIN, <$type>::MIN + 1], |it| it as $type));
        }
    };
}

integers!(
    |x, y| {
        let (unit, small) = (y % 9 + 1, x / 4);
        let sizes = x.div_ceil(unit) ^ small.next_multiple_of(unit) ^ small.next_power_of_two() ^ x.isqrt();
        sizes as u64 ^ x.cast_signed() as u64 ^ (x.is_power_of_two() as u64) << 50 ^ (x.is_multiple_of(y) as u64) << 51
    },
    of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64
);

integers!(
    |x, y| {
        let signs = x.signum() ^ x.wrapping_abs() ^ (y / 2).abs() ^ -(y / 2);
        signs as u64 ^ (x.unsigned_abs() / 3 ^ y.cast_unsigned()) as u64 ^ (x.is_negative() as u64) << 50 ^ (x.is_positive() as u64) << 51
    },
    of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64
);

#[test]
fn of_usize() {
    #[gpu]
    fn run([a, b]: [u32; 2]) -> [u32; 8] {
        let (a, b) = (a as usize, b as usize);
        let small = a % 65536;
        [
            a >> b % 64,
            small << b % 16,
            small * (b % 65536),
            a.saturating_sub(b),
            a.abs_diff(b),
            a.div_ceil(b.max(1)),
            a.checked_sub(b).unwrap_or(1),
            (small % 256).pow(4),
        ]
        .map(|it| it as u32)
    }
    compare!(run: [u32; 2] => [u32; 8], pairs(&[0, 1, 31, 32, 63, 65535, u32::MAX], |it| it as u32));
}

/// Whether each is within `epsilon` of the other, relative to its size. Zeros must have the same sign.
fn are_close<const N: usize>(a: [f64; N], b: [f64; N], epsilon: f64) -> bool {
    a.iter().zip(b).all(|(a, b)| {
        a.to_bits() == b.to_bits()
            || a.is_nan() && b.is_nan()
            || b != 0.0 && ((a - b) / b).abs() <= epsilon
    })
}

macro_rules! floats {
    ($exact:ident, $close:ident, $type:ty) => {
        #[test]
        fn $exact() {
            #[gpu]
            fn run([a, b]: [$type; 2]) -> [$type; 26] {
                let flags = [a.is_nan(), a.is_finite(), a.is_infinite(), !a.is_nan() && a.is_sign_negative(), a < b, a >= b, a == b, a != b];
                let tame = if b.is_nan() { 1.0 } else { b };
                [
                    a.round(), a.round_ties_even(), a.floor(), a.ceil(), a.trunc(), a.fract().abs(), a.signum(), a.abs(), -a, a.copysign(tame),
                    a.min(b).abs(), a.max(b).abs(), a.clamp(-1.5, 2.5), (a % b).abs(), a.rem_euclid(b).abs(), a.div_euclid(b).abs(), a.recip(), a.sqrt(),
                    a as u8 as $type, a as i16 as $type, a as i32 as $type, a as u32 as $type, a as i64 as $type, a as u64 as $type,
                    a as f32 as f64 as $type, flags.iter().fold(0, |all, it| 2 * all + *it as u32) as $type,
                ]
            }
            let edges = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.499_999_97, 255.9, -7.0, 8_388_609.0, 3e9, -3e9, 1e19, 1e30, <$type>::INFINITY, <$type>::NEG_INFINITY, <$type>::NAN];
            let inputs = pairs(&edges[..], |it| it as i16 as $type / 16.0).into_iter().filter(|[a, b]| !(a / b).is_subnormal());
            compare!(run: [$type; 2] => [$type; 26], inputs, |a, b| are_close(a.map(f64::from), b.map(f64::from), 0.0));
        }

        #[test]
        fn $close() {
            #[gpu]
            fn run([a, b]: [$type; 2]) -> [$type; 27] {
                let (unit, (sine, cosine)) = (a / (1.0 + a.abs()), a.sin_cos());
                [
                    a.exp(), a.exp2(), a.exp_m1(), b.ln(), b.log2(), b.log10(), b.log(3.0), a.abs().ln_1p(), b.powf(a), a.powi(2), a.powi(3), b.powi(-5),
                    a.cbrt(), a.hypot(b), sine, cosine, a.tan(), unit.asin(), unit.acos(), a.atan(), a.atan2(b), a.sinh() * a.cosh(), a.tanh(),
                    a.asinh() * (b + 2.0).acosh(), a.to_degrees() * b.to_radians(), a.mul_add(a, b), inverse_root(b),
                ]
            }
            let inputs = pairs(&[1e-6, 0.1, 1.0, 3.0], |it| (it as i16 | 1) as $type / 4096.0).into_iter().map(|[a, b]| [a, b.abs()]);
            compare!(run: [$type; 2] => [$type; 27], inputs, |a, b| are_close(a.map(f64::from), b.map(f64::from), 6.0 * f64::from(<$type>::EPSILON)));
        }
    };
}

#[gpu]
fn inverse_root<T: gigabind::Float>(x: T) -> T {
    x.inverse_sqrt()
}

floats!(exact_of_f32, close_of_f32, f32);
floats!(exact_of_f64, close_of_f64, f64);

#[test]
fn halves_round_as_on_the_host() {
    #[gpu]
    fn run(x: f32) -> [f32; 3] {
        let (half, brain) = (f16::from_f32(x), bf16::from_f32(x));
        [half.to_f32(), f32::from(brain), (half > f16::ONE) as u8 as f32]
    }
    let edges = [
        0.0,
        -0.0,
        65519.0,
        65520.0,
        1e-7,
        2.980_232_2e-8,
        1.000_488_3,
        1.001_464_8,
        1.003_906_3,
        f32::MAX,
        f32::NAN,
    ];
    let inputs = noisy(2000)
        .into_iter()
        .map(|it| f32::from_bits(it & 0x8fff_ffff | 0x3000_0000) * [1.0, 1e6][it as usize % 2])
        .chain(edges);
    compare!(run: f32 => [f32; 3], inputs, |a, b| are_close(a.map(f64::from), b.map(f64::from), 0.0));
}

fn are_near<const N: usize>(a: &[Vec3; N], b: &[Vec3; N]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff_eq(*b, 2e-5 * b.length().max(1.0)))
}

fn vectors() -> impl Iterator<Item = [Vec3; 2]> {
    (0..200).map(|at| {
        [0, 3].map(|seed| {
            Vec3::from([0, 1, 2].map(|axis| (noise(at, seed + axis) % 64) as f32 / 8.0 - 3.9375))
        })
    })
}

#[test]
fn of_vectors() {
    #[gpu]
    fn run([a, b]: [Vec3; 2]) -> [Vec3; 22] {
        let (mut c, whole, flat) = (a, (a * 4.0).as_ivec3(), a.truncate());
        c += b;
        c *= 0.5;
        c.y = -c.z;
        c[(a.x > 0.0) as usize] /= 4.0;
        let Vec3 { x, y, .. } = b;
        let mask: BVec3 = a.cmplt(b) & !a.cmpge(Vec3::ONE) | a.cmpeq(b);
        [
            c,
            2.0 * a - b / 2.0 + 1.0,
            -a * b / (b.abs() + Vec3::X),
            a.cross(b),
            a.zxy() + b.xx().extend(y),
            vec3(a.dot(b), a.length(), a.distance(b)),
            a.normalize() + Vec3::ZERO.normalize_or_zero(),
            a.min(b) + a.max(b) * 2.0,
            a.clamp(Vec3::NEG_ONE, Vec3::splat(2.0)),
            a.lerp(b, 0.25),
            a.floor() + a.ceil() * 8.0 + a.trunc() * 64.0 + a.fract(),
            a.signum() + a.recip() + a.exp() + a.abs().powf(1.5),
            a.mul_add(b, c),
            Vec3::new(a.min_element(), a.max_element(), a.element_sum() + a.element_product()),
            a.reflect(b.normalize())
                + a.project_onto(b)
                + a.normalize().refract(b.normalize(), 0.7)
                + a.clamp_length_max(1.5),
            Vec3::select(mask, a, b),
            Vec3::from([
                mask.any() as u8 as f32,
                mask.all() as u8 as f32,
                (a == b || a.is_nan() || !a.is_finite()) as u8 as f32,
            ]),
            ((whole / 3 + whole % IVec3::new(2, 3, -4)) * 2 - (whole.abs() << 1_u32)
                & IVec3::splat(!1))
            .as_vec3(),
            (flat.perp() + flat.rotate(Vec2::from_angle(x)))
                .extend(flat.perp_dot(b.xy()) + flat.to_angle()),
            (a.extend(x) * Vec4::new(1.0, 2.0, 3.0, 4.0) + Vec4::W)
                .truncate()
                .map(|it| it + a.to_array()[2]),
            ((flat.abs().as_uvec2() + UVec2::Y).as_dvec2() * DVec2::new(0.5, 2.0))
                .as_vec2()
                .extend(a.distance_squared(b)),
            [a, b, c].iter().sum::<Vec3>() + Vec3::from_slice(&[x, y, 1.0, 2.0]),
        ]
    }
    compare!(run: [Vec3; 2] => [Vec3; 22], vectors(), are_near);
}

#[gpu]
const TURN: Mat2 = Mat2::from_cols(Vec2::Y, Vec2::NEG_X);

#[test]
fn of_matrices_and_quaternions() {
    #[gpu]
    fn run([a, b]: [Vec3; 2]) -> [Vec3; 12] {
        let m = Mat3::from_cols(a, b, a * b) + Mat3::from_diagonal(Vec3::splat(40.0));
        let (small, mut large) = (TURN * Mat2::from_angle(a.x) * 2.0, Mat4::IDENTITY);
        large.w_axis = b.extend(2.0);
        large *= Mat4::from_cols(a.extend(0.0), Vec4::Y, Vec4::Z, Vec4::W);
        let (q, r) = (
            Quat::from_axis_angle(a.normalize(), b.x),
            Quat::from_xyzw(b.x, b.y, b.z, 1.0).normalize(),
        );
        [
            m * a,
            (m * m.transpose() - m).mul_vec3(b),
            m.inverse() * a,
            m.col(1) + m.row((a.x > 0.0) as usize) + (-m).z_axis,
            (small.inverse() * a.truncate() + small.mul_vec2(b.truncate()))
                .extend(small.determinant()),
            Vec3::splat(m.determinant()),
            large.transform_vector3(a) + large.mul_vec4(b.extend(1.0)).truncate(),
            large.project_point3(b),
            Mat4::from_diagonal(a.extend(1.0)).transform_point3(b),
            q * b,
            (q * r).conjugate().mul_vec3(a),
            r.inverse().mul_quat(q).xyz() * (q.dot(r) + r.length() + Quat::IDENTITY.to_array()[3]),
        ]
    }
    compare!(run: [Vec3; 2] => [Vec3; 12], vectors(), are_near);
}

#[test]
fn orderings() {
    use std::cmp::{self, Ordering};

    #[gpu]
    fn order_of<T: gigabind::Number>(a: T, b: T) -> Option<Ordering> {
        a.partial_cmp(&b)
    }
    #[gpu]
    fn run(x: [f32; 4]) -> [i32; 8] {
        let (a, b) = (x[0], x[1]);
        let bits = x.map(f32::to_bits);
        let greatest = x.iter().enumerate().max_by(|p, q| p.1.total_cmp(q.1)).unwrap();
        let least = (0..4).min_by(|&p, &q| x[p].partial_cmp(&x[q]).unwrap_or(Ordering::Equal));
        let order = (bits[0] % 2).cmp(&(bits[1] % 2)).then(bits[2].cmp(&bits[3]).reverse());
        let tests = [
            order.is_lt(),
            order.is_le(),
            order.is_eq(),
            order.is_ne(),
            order.is_ge(),
            order.is_gt(),
        ];
        let sign = match order_of(a, b) {
            Some(Ordering::Less) => 1,
            Some(cmp::Ordering::Equal) => 2,
            Some(_) => 3,
            None => 4,
        };
        [
            a.total_cmp(&b) as i32,
            greatest.0 as i32,
            least.unwrap() as i32,
            order as i32,
            sign,
            tests.iter().fold(0, |all, it| 2 * all + *it as i32),
            (order == Ordering::Less) as i32,
            *bits.iter().max_by(|p, q| (*p % 7).cmp(&(*q % 7))).unwrap() as i32,
        ]
    }
    let edges = [0.0, -0.0, 1.5, -1.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
    compare!(run: [f32; 4] => [i32; 8], (0..4096).map(|at| [0, 3, 6, 9].map(|shift| edges[at >> shift & 7])));
}
