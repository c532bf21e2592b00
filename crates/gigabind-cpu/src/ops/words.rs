//! The scalar types, and how each lies in one word or two.

use naga::{Scalar, ScalarKind};

/// A `bool` is 0 or 1, and an `f16` is its bits. Arithmetic on `f16` happens in `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Kind {
    pub(crate) fn of(scalar: Scalar) -> Option<Self> {
        Some(match (scalar.kind, scalar.width) {
            (ScalarKind::Bool, _) => Self::Bool,
            (ScalarKind::Uint, 4) => Self::U32,
            (ScalarKind::Sint, 4) => Self::I32,
            (ScalarKind::Uint, 8) => Self::U64,
            (ScalarKind::Sint, 8) => Self::I64,
            (ScalarKind::Float, 2) => Self::F16,
            (ScalarKind::Float, 4) => Self::F32,
            (ScalarKind::Float, 8) => Self::F64,
            _ => return None,
        })
    }

    pub(crate) fn words(self) -> usize {
        if matches!(self, Self::U64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    pub(crate) fn bytes(self) -> u32 {
        if self == Self::F16 { 2 } else { 4 * self.words() as u32 }
    }

    /// The words of its least and its greatest number.
    pub(crate) fn extremes(self) -> [[u32; 2]; 2] {
        match self {
            Self::Bool | Self::U32 | Self::U64 => [0, u64::MAX].map(Words::words),
            Self::I32 => [i32::MIN, i32::MAX].map(Words::words),
            Self::I64 => [i64::MIN, i64::MAX].map(Words::words),
            _ => [f64::NEG_INFINITY, f64::INFINITY].map(|it| self.encode(it)),
        }
    }

    /// The words of `number` in this type.
    pub(crate) fn encode(self, number: f64) -> [u32; 2] {
        match self {
            Self::Bool | Self::U32 | Self::I32 | Self::U64 | Self::I64 => (number as i64).words(),
            Self::F16 => [half::f16::from_f64(number).to_bits().into(), 0],
            Self::F32 => (number as f32).words(),
            Self::F64 => number.words(),
        }
    }
}

/// The Rust type of each [`Kind`], under its name.
pub(super) mod rust {
    pub(crate) type Bool = bool;
    pub(crate) type U32 = u32;
    pub(crate) type I32 = i32;
    pub(crate) type U64 = u64;
    pub(crate) type I64 = i64;
    pub(crate) type F32 = f32;
    pub(crate) type F64 = f64;
}

pub(super) trait Words: Copy {
    const COUNT: usize;
    /// Reads one from the front of `rest`.
    fn take(rest: &mut &[u32]) -> Self;
    fn words(self) -> [u32; 2];
}

macro_rules! words {
    ($($ty:ty: $count:literal, |$bits:ident| $decode:expr, |$it:ident| $encode:expr;)+) => {$(
        impl Words for $ty {
            const COUNT: usize = $count;

            #[inline(always)]
            fn take(rest: &mut &[u32]) -> Self {
                let high = if $count == 2 { u64::from(rest[1]) << 32 } else { 0 };
                let $bits = u64::from(rest[0]) | high;
                *rest = &rest[$count..];
                $decode
            }

            #[inline(always)]
            fn words(self) -> [u32; 2] {
                let $it = self;
                let bits: u64 = $encode;
                [bits as u32, (bits >> 32) as u32]
            }
        }
    )+};
}

words! {
    bool: 1, |bits| bits != 0, |it| it.into();
    u32: 1, |bits| bits as u32, |it| it.into();
    i32: 1, |bits| bits as i32, |it| it.cast_unsigned().into();
    f32: 1, |bits| f32::from_bits(bits as u32), |it| it.to_bits().into();
    u64: 2, |bits| bits, |it| it;
    i64: 2, |bits| bits.cast_signed(), |it| it.cast_unsigned();
    f64: 2, |bits| f64::from_bits(bits), |it| it.to_bits();
}
