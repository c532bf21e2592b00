//! Generic types, operators and traits of the user's own.

use algebra::{Either, Field, Grid, Modular, Planar, horner};
use gigabind::gpu;
use glam::Vec2;
use shapes::{Disc, Shape, Square, Twice};

use super::compare;
use crate::support::noise;

#[gpu]
mod algebra {
    use std::ops::{Add, AddAssign, Mul, Neg, Not, Shl, Sub};

    use gigabind::Float;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(super) struct Planar<T> {
        pub re: T,
        pub im: T,
    }

    impl<T: Float> Planar<T> {
        pub(super) const I: Self = Self { re: T::ZERO, im: T::ONE };

        pub(super) fn new(re: T, im: T) -> Self {
            Planar { re, im }
        }
    }

    impl Planar<f32> {
        pub(super) fn digest(self) -> u32 {
            self.re.to_bits() ^ self.im.to_bits().rotate_left(9)
        }
    }

    impl Planar<Modular> {
        pub(super) fn digest(self) -> u32 {
            self.re.0 * 256 + self.im.0
        }
    }

    impl<T: Add<Output = T>> Add for Planar<T> {
        type Output = Self;

        fn add(self, Self { re, im }: Self) -> Self::Output {
            Self::Output { re: self.re + re, im: self.im + im }
        }
    }

    impl<T> Mul for Planar<T>
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    {
        type Output = Self;

        fn mul(self, it: Self) -> Self {
            Self { re: self.re * it.re - self.im * it.im, im: self.re * it.im + self.im * it.re }
        }
    }

    impl Mul<f32> for Planar<f32> {
        type Output = Self;

        fn mul(self, by: f32) -> Self {
            self * Self::new(by, 0.0)
        }
    }

    impl Mul<Planar<f32>> for f32 {
        type Output = Planar<f32>;

        fn mul(self, it: Planar<f32>) -> Planar<f32> {
            it * (self + 1.0)
        }
    }

    /// It differs from the one by value, so that a mix-up shows.
    impl Add<&Planar<f32>> for &Planar<f32> {
        type Output = f32;

        fn add(self, it: &Planar<f32>) -> f32 {
            self.re + it.im
        }
    }

    impl<T: AddAssign> AddAssign for Planar<T> {
        fn add_assign(&mut self, it: Self) {
            self.re += it.re;
            self.im += it.im;
        }
    }

    impl<T: Neg<Output = T>> Neg for Planar<T> {
        type Output = Self;

        fn neg(mut self) -> Self {
            (self.re, self.im) = (-self.re, -self.im);
            self
        }
    }

    impl<T> std::fmt::Display for Planar<T> {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("for the host only")
        }
    }

    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Modular(pub u32);

    impl Add for Modular {
        type Output = Self;

        fn add(self, it: Self) -> Self {
            Self((self.0 + it.0) % 251)
        }
    }

    impl Sub for Modular {
        type Output = Self;

        fn sub(self, it: Self) -> Self {
            self + Self(251 - it.0)
        }
    }

    impl Mul for Modular {
        type Output = Self;

        fn mul(self, it: Self) -> Self {
            Self(self.0 * it.0 % 251)
        }
    }

    impl Shl<u8> for Modular {
        type Output = Self;

        fn shl(self, bits: u8) -> Self {
            Self((self.0 << bits) % 251)
        }
    }

    impl Not for Modular {
        type Output = bool;

        fn not(self) -> bool {
            self.0 == 0
        }
    }

    pub(super) trait Field: Copy + Add<Output = Self> + Mul<Output = Self> {
        const NOTHING: Self;

        fn squared(self) -> Self {
            self * self
        }
    }

    impl Field for f32 {
        const NOTHING: Self = 0.0;
    }

    impl Field for Modular {
        const NOTHING: Self = Self(0);
    }

    impl<T: Field + Sub<Output = T>> Field for Planar<T> {
        const NOTHING: Self = Self { re: T::NOTHING, im: T::NOTHING };
    }

    pub(super) fn horner<T: Field>(terms: &[T], x: T) -> T {
        terms.iter().fold(T::NOTHING, |sum, &term| sum * x + term)
    }

    #[derive(Clone, Copy)]
    pub(super) enum Either<A, B> {
        Left(A),
        Right { value: B },
    }

    pub(super) struct Grid<T, const N: usize>(pub [[T; N]; N]);

    impl<T: Copy, const N: usize> Grid<T, N> {
        pub(super) fn diagonal<U>(&self, convert: impl Fn(T) -> U) -> [U; N] {
            std::array::from_fn(|at| convert(self.0[at][N - 1 - at]))
        }
    }
}

#[gpu]
const TURN: Planar<f32> = Planar { re: 0.5, im: 0.75 };

#[gpu]
fn lerp<T: Copy + std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>>(a: T, b: T) -> T {
    a * 0.25 + b * 0.75
}

#[gpu]
#[expect(clippy::op_ref, reason = "the references choose another operator")]
fn operators([a, b, c, d]: [f32; 4]) -> [u32; 6] {
    let (mut z, w) = (Planar::new(a, b), Planar { re: c, im: d });
    z += w * TURN + Planar::I;
    let mut both = [z, -w];
    both[usize::from(a < b)] += 2.0 * z * 0.5;
    let mixed = lerp(a, b) + lerp(Vec2::new(a, b), Vec2::new(c, d)).y + lerp(z, w).im + (&z + &w);
    [
        z.digest(),
        both[0].digest(),
        both[1].digest(),
        mixed.to_bits(),
        horner(&both, w).squared().digest(),
        u32::from(z == w),
    ]
}

/// Small whole numbers keep the products exact, as a device may fuse those with the sums.
#[test]
fn operators_call_the_impl_for_their_exact_types() {
    compare!(operators: [f32; 4] => [u32; 6], (0..200).map(|at| [1, 2, 3, 4].map(|seed| (noise(at, seed) % 7) as f32 - 3.0)));
}

#[gpu]
fn generic_types(x: [u32; 4]) -> [u32; 5] {
    let [a, b, c, d] = x.map(|it| Modular(it % 251));
    let z = horner(
        &[Planar { re: a, im: b }, Planar::<Modular> { re: c, im: d }],
        Planar { re: b << 3, im: c },
    );
    let either = if x[0].is_multiple_of(2) {
        Either::Left(a)
    } else {
        Either::Right { value: (x[1] as u8, z) }
    };
    let chosen = match either {
        Either::Left(Modular(it)) => it,
        Either::Right { value: (byte, Planar { re, .. }) } => u32::from(byte) + re.0,
    };
    let [first, second] = Grid([[a, b], [c, d]]).diagonal(|it| it.squared().0 as u16);
    [z.digest(), chosen, first.into(), second.into(), u32::from(!(a - Field::squared(b)) || a == b)]
}

#[test]
fn structs_and_enums_are_specialised_for_their_arguments() {
    compare!(generic_types: [u32; 4] => [u32; 5], (0..500).map(|at| [1, 2, 3, 4].map(|seed| noise(at, seed))));
}

#[gpu]
mod shapes {
    pub(super) trait Shape {
        const CORNERS: u32 = 0;

        fn area(&self) -> u32;

        fn grow(&mut self, by: u32);

        fn score(&self, weigh: impl Fn(u32) -> u32) -> u32 {
            weigh(self.area()) + Self::CORNERS
        }

        #[gpu(host)]
        fn name(&self) -> String {
            format!("{} corners", Self::CORNERS)
        }
    }

    pub(super) struct Disc(pub u32);

    pub(super) struct Square {
        pub side: u32,
    }

    pub(super) struct Twice<S>(pub S);

    impl Shape for Disc {
        fn area(&self) -> u32 {
            3 * self.0 * self.0
        }

        fn grow(&mut self, by: u32) {
            self.0 += by;
        }
    }

    impl Square {
        /// A call on a `Square` itself finds this one first.
        pub(super) fn area(&self) -> u32 {
            self.side
        }
    }

    impl Shape for Square {
        const CORNERS: u32 = 4;

        fn area(&self) -> u32 {
            self.side * self.side
        }

        fn grow(&mut self, by: u32) {
            self.side += 2 * by;
        }

        fn score(&self, weigh: impl Fn(u32) -> u32) -> u32 {
            weigh(self.area()) * Self::CORNERS
        }
    }

    impl<S: Shape> Shape for Twice<S> {
        const CORNERS: u32 = 2 * S::CORNERS;

        fn area(&self) -> u32 {
            2 * self.0.area()
        }

        fn grow(&mut self, by: u32) {
            self.0.grow(by);
        }
    }
}

#[gpu]
fn grown(shape: &mut impl Shape, by: u32) -> u32 {
    shape.grow(by);
    shape.area()
}

#[gpu]
fn methods([a, b]: [u32; 2]) -> [u32; 7] {
    let (mut disc, mut square) = (Disc(a), Square { side: b });
    let mut twice = Twice(Twice(Square { side: a }));
    [
        grown(&mut disc, b) + disc.score(|it| it + b),
        grown(&mut square, a) + square.score(|it| it ^ a),
        square.area(),
        Shape::area(&square),
        <Square as Shape>::area(&square) + Square::CORNERS + <Disc as Shape>::CORNERS,
        grown(&mut twice, 1),
        twice.score(|it| it / 2),
    ]
}

#[test]
fn a_traits_member_is_that_of_the_type_or_else_the_default() {
    compare!(methods: [u32; 2] => [u32; 7], (0..100).map(|at| [1, 2].map(|seed| noise(at, seed) >> 24)));
    assert_eq!(Twice(Square { side: 1 }).name(), "8 corners");
}
