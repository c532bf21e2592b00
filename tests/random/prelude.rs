//! What every random kernel can use.

pub(crate) use common::{Digest, Duo, Pair, Shape, float_digest, mix};
pub(crate) use gigabind::view::{Group, Scatter};
pub(crate) use gigabind::{Rng, gpu};
pub(crate) use glam::{IVec2, Vec2Swizzles};

pub(crate) use crate::compare::compare;
pub(crate) use crate::groups::compare_groups;

#[gpu]
mod common {
    use std::ops::{Add, BitXorAssign, Mul, Not};

    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct Pair {
        pub low: u16,
        pub high: i64,
    }

    #[derive(Clone, Copy)]
    pub(crate) enum Shape {
        Empty,
        Dot(i16),
        Box { wide: u8, high: u64 },
    }

    impl Pair {
        pub(crate) const START: Self = Self { low: 9, high: -1 };

        pub(crate) fn digest(&self) -> u32 {
            mix(mix(self.low.into(), self.high as u32), (self.high >> 32) as u32)
        }
    }

    impl Shape {
        pub(crate) fn digest(self) -> u32 {
            match self {
                Self::Empty => 1,
                Self::Dot(at) => at as u32,
                Self::Box { wide, high } => mix(wide.into(), (high ^ high >> 32) as u32),
            }
        }
    }

    #[derive(Clone, Copy)]
    pub(crate) struct Duo<T>(pub T, pub T);

    impl<T: Copy> Duo<T> {
        pub(crate) fn both(value: T) -> Self {
            Self(value, value)
        }
    }

    impl<T: Add<Output = T>> Add for Duo<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.1, self.1 + other.0)
        }
    }

    impl<T: Mul<Output = T>> Mul<T> for Duo<T> {
        type Output = Self;

        fn mul(self, by: T) -> Self {
            Self(self.0 * by, self.1)
        }
    }

    impl<T: Not<Output = T>> Not for Duo<T> {
        type Output = Self;

        fn not(self) -> Self {
            Self(!self.1, self.0)
        }
    }

    impl<T: BitXorAssign> BitXorAssign for Duo<T> {
        fn bitxor_assign(&mut self, other: Self) {
            self.0 ^= other.0;
            self.1 ^= other.1;
        }
    }

    pub(crate) trait Digest {
        fn once(&self) -> u32;

        fn twice(&self) -> u32 {
            mix(self.once(), self.once())
        }
    }

    impl Digest for u8 {
        fn once(&self) -> u32 {
            u32::from(*self)
        }
    }

    impl Digest for i64 {
        fn once(&self) -> u32 {
            (*self ^ *self >> 32) as u32
        }

        fn twice(&self) -> u32 {
            !self.once()
        }
    }

    impl<T: Digest> Digest for Duo<T> {
        fn once(&self) -> u32 {
            mix(self.0.once(), self.1.twice())
        }
    }

    pub(crate) fn mix(all: u32, next: u32) -> u32 {
        ((all ^ next) * 0x9e37_79b9).rotate_left(13) + 1
    }

    /// Rust does not say which NaN an operation gives, nor which zero `min` does.
    pub(crate) fn float_digest(x: f32) -> u32 {
        if x.is_nan() || x == 0.0 { x.is_nan().into() } else { x.to_bits() }
    }
}
