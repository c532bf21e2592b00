//! What every random kernel can use.

pub(crate) use common::{Pair, Shape, float_digest, mix};
pub(crate) use gigabind::gpu;
pub(crate) use glam::{IVec2, Vec2Swizzles};

pub(crate) use crate::compare::compare;

#[gpu]
mod common {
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

    pub(crate) fn mix(all: u32, next: u32) -> u32 {
        ((all ^ next) * 0x9e37_79b9).rotate_left(13) + 1
    }

    /// Rust does not say which NaN an operation gives, nor which zero `min` does.
    pub(crate) fn float_digest(x: f32) -> u32 {
        if x.is_nan() || x == 0.0 { x.is_nan().into() } else { x.to_bits() }
    }
}
