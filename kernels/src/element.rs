//! The types that the primitives take.

use std::fmt::Debug;

use gigabind::bytemuck::{self, Pod};
use gigabind::{GpuType, bf16, f16};

use crate::kind::{Family, Kind};

/// An element that can be compared and moved: an integer of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`.
pub trait Element:
    GpuType + Pod + Debug + Default + PartialOrd + WidensTo<<Self as Element>::Wide>
{
    /// The type in which [`wide_sum`](crate::wide_sum) accumulates: `u64` or `i64` for an integer,
    /// `f32` for a 16-bit float, and otherwise `f64`.
    type Wide: Number;
}

/// An element type for the inputs of a matrix product: a [`Number`], `f16` or `bf16`.
pub trait Factor: Element + WidensTo<<Self as Factor>::Sum> {
    /// The type in which products are accumulated: `f32` for a 16-bit float, and otherwise `Self`.
    type Sum: Number;
}

/// An element whose sums have its own type: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
pub trait Number: Factor<Sum = Self> + sealed::Arithmetic {}

/// A float of any format.
pub trait Real: Factor {}

/// An unsigned integer.
pub trait Unsigned: Element {}

/// An element that converts to `W` with no loss: to itself, or to a wider number of its own sort, such
/// as `u8` to `u32`, `i32` to `i64`, `f16` to `f32` or `f32` to `f64`.
pub trait WidensTo<W>: sealed::Widens<W> {}

/// These functions take no `self`, so that a method call in users' code never finds them.
pub(crate) mod sealed {
    use super::{GpuType, Kind, Pod};

    pub trait HasKind: GpuType + Pod {
        const KIND: Kind;
    }

    pub trait Widens<W>: HasKind {
        fn widen(element: Self) -> W;
    }

    /// Integers wrap.
    pub trait Arithmetic: Sized {
        /// What the host adds partial sums in.
        type Total: Arithmetic + Copy + Default + Send + Sync;
        const ONE: Self;

        fn plus(a: Self, b: Self) -> Self;
        fn times(a: Self, b: Self) -> Self;
        fn to_total(number: Self) -> Self::Total;
        fn of_total(total: Self::Total) -> Self;
    }
}
pub(crate) use sealed::{Arithmetic, HasKind};

macro_rules! elements {
    ($($element:ty: $family:ident, fraction $fraction:literal, wide $wide:ty, to [$($wider:ty),*];)*) => {$(
        impl Element for $element {
            type Wide = $wide;
        }

        impl HasKind for $element {
            const KIND: Kind =
                Kind { family: Family::$family, bits: 8 * size_of::<Self>() as u32, fraction: $fraction };
        }
        $(
            impl WidensTo<$wider> for $element {}

            impl sealed::Widens<$wider> for $element {
                #[inline]
                fn widen(element: Self) -> $wider {
                    element.into()
                }
            }
        )*
    )*};
}
elements! {
    u8: Unsigned, fraction 0, wide u64, to [u32, u64];
    u16: Unsigned, fraction 0, wide u64, to [u32, u64];
    u32: Unsigned, fraction 0, wide u64, to [u32, u64];
    u64: Unsigned, fraction 0, wide u64, to [u64];
    i8: Signed, fraction 0, wide i64, to [i32, i64];
    i16: Signed, fraction 0, wide i64, to [i32, i64];
    i32: Signed, fraction 0, wide i64, to [i32, i64];
    i64: Signed, fraction 0, wide i64, to [i64];
    f16: Float, fraction 10, wide f32, to [f32];
    bf16: Float, fraction 7, wide f32, to [f32];
    f32: Float, fraction 23, wide f64, to [f32, f64];
    f64: Float, fraction 52, wide f64, to [f64];
}

macro_rules! numbers {
    ($($number:ty: total $total:ty, $plus:path, $times:path;)*) => {$(
        impl Number for $number {}

        impl Factor for $number {
            type Sum = Self;
        }

        impl Arithmetic for $number {
            type Total = $total;
            const ONE: Self = 1 as Self;

            #[inline]
            fn plus(a: Self, b: Self) -> Self {
                $plus(a, b)
            }

            #[inline]
            fn times(a: Self, b: Self) -> Self {
                $times(a, b)
            }

            #[inline]
            fn to_total(number: Self) -> $total {
                number.into()
            }

            #[inline]
            fn of_total(total: $total) -> Self {
                total as Self
            }
        }
    )*};
}
numbers! {
    u32: total u32, u32::wrapping_add, u32::wrapping_mul;
    i32: total i32, i32::wrapping_add, i32::wrapping_mul;
    u64: total u64, u64::wrapping_add, u64::wrapping_mul;
    i64: total i64, i64::wrapping_add, i64::wrapping_mul;
    f32: total f64, std::ops::Add::add, std::ops::Mul::mul;
    f64: total f64, std::ops::Add::add, std::ops::Mul::mul;
}

impl Factor for f16 {
    type Sum = f32;
}

impl Factor for bf16 {
    type Sum = f32;
}

impl Real for f16 {}
impl Real for bf16 {}
impl Real for f32 {}
impl Real for f64 {}

impl Unsigned for u8 {}
impl Unsigned for u16 {}
impl Unsigned for u32 {}
impl Unsigned for u64 {}

#[inline]
pub(crate) fn widen<T: WidensTo<W>, W>(element: T) -> W {
    <T as sealed::Widens<W>>::widen(element)
}

#[inline]
pub(crate) fn bits_of<T: HasKind>(element: T) -> u64 {
    match size_of::<T>() {
        1 => bytemuck::cast::<T, u8>(element).into(),
        2 => bytemuck::cast::<T, u16>(element).into(),
        4 => bytemuck::cast::<T, u32>(element).into(),
        _ => bytemuck::cast(element),
    }
}

/// The element that the lowest of these bits are.
#[inline]
pub(crate) fn of_bits<T: HasKind>(bits: u64) -> T {
    match size_of::<T>() {
        1 => bytemuck::cast(bits as u8),
        2 => bytemuck::cast(bits as u16),
        4 => bytemuck::cast(bits as u32),
        _ => bytemuck::cast(bits),
    }
}

/// See [`Kind::key_of`].
#[inline]
pub(crate) fn key_of<T: HasKind>(element: T) -> u64 {
    T::KIND.key_of(bits_of(element))
}

#[inline]
pub(crate) fn of_key<T: HasKind>(key: u64) -> T {
    of_bits(T::KIND.bits_of(key))
}

/// Bits as a shader holds them, the low word first.
#[inline]
pub(crate) fn words_of(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

/// The bits in one word or two.
#[inline]
pub(crate) fn of_words(words: &[u32]) -> u64 {
    words.iter().rfold(0, |bits, word| bits << 32 | u64::from(*word))
}
