//! The bounds that a kernel's type parameters can have.

use std::fmt::Debug;
use std::iter::{Product, Sum};
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

/// An integer of up to 64 bits, `f32` or `f64`, as the type parameter of a `#[gpu]` function.
///
/// It has the arithmetic operators, comparisons, `MIN`, `MAX`, `min`, `max`, `clamp` and `abs`.
///
/// ```
/// use gigabind::{Number, gpu};
///
/// #[gpu]
/// fn mean<T: Number>(row: &[T]) -> f32 {
///     row.iter().copied().sum::<T>().cast::<f32>() / row.len() as f32
/// }
///
/// assert_eq!(mean(&[1, 2]), 1.5);
/// ```
pub trait Number:
    sealed::Number
    + Copy
    + Debug
    + PartialOrd
    + Sum
    + Product
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// What `self as U` gives.
    fn cast<U: Number>(self) -> U;
}

/// A [`Number`] that also has the bit operators, shifts by a `u32`, `BITS`, `pow`, `count_ones`, `leading_zeros`,
/// `trailing_zeros`, `rotate_left`, `rotate_right`, and `add`, `sub` and `mul` that wrap, saturate or are checked.
pub trait Integer:
    Number
    + sealed::Integer
    + Eq
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
}

/// A [`Number`] that also has negation, `INFINITY`, `NEG_INFINITY`, `NAN`, `EPSILON`, and the common methods of `f32`:
/// rounding, roots, powers, logarithms and trigonometry.
pub trait Float: Number + sealed::Float + Neg<Output = Self> {
    /// `1.0 / self.sqrt()`, to within 2 ulp. On a GPU that is one instruction, where the exact form takes about twenty.
    #[inline(always)]
    fn inverse_sqrt(self) -> Self {
        Self::ONE / self.sqrt()
    }
}

/// Methods that the types have themselves are kept in traits that cannot be imported, as they would clash with `Ord`'s.
mod sealed {
    /// Declares a trait whose methods call the inherent ones of the same names.
    macro_rules! forwarding {
        ($name:ident for $types:tt $items:tt) => {
            forwarding!(@declare $name $items);
            forwarding!(@each $name $types $items);
        };
        (@declare $name:ident { $(const $constant:ident: $of:ty;)* $(fn $method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)* }) => {
            #[allow(clippy::wrong_self_convention, reason = "these are the standard library's signatures")]
            pub trait $name: Sized {
                $(const $constant: $of;)*
                $(fn $method(self, $($argument: $ty),*) -> $result;)*
            }
        };
        (@each $name:ident [$($type:ty),*] $items:tt) => { $(forwarding!(@implement $name $type $items);)* };
        (@implement $name:ident $type:ty { $(const $constant:ident: $of:ty;)* $(fn $method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)* }) => {
            impl $name for $type {
                $(const $constant: $of = <$type>::$constant;)*
                $(
                    #[inline(always)]
                    fn $method(self, $($argument: $ty),*) -> $result {
                        <$type>::$method(self, $($argument),*)
                    }
                )*
            }
        };
    }

    forwarding!(Integer for [u8, i8, u16, i16, u32, i32, u64, i64, usize] {
        const BITS: u32;
        fn pow(exponent: u32) -> Self;
        fn count_ones() -> u32;
        fn leading_zeros() -> u32;
        fn trailing_zeros() -> u32;
        fn rotate_left(count: u32) -> Self;
        fn rotate_right(count: u32) -> Self;
        fn wrapping_add(other: Self) -> Self;
        fn wrapping_sub(other: Self) -> Self;
        fn wrapping_mul(other: Self) -> Self;
        fn saturating_add(other: Self) -> Self;
        fn saturating_sub(other: Self) -> Self;
        fn saturating_mul(other: Self) -> Self;
        fn checked_add(other: Self) -> Option<Self>;
        fn checked_sub(other: Self) -> Option<Self>;
        fn checked_mul(other: Self) -> Option<Self>;
    });

    forwarding!(Float for [f32, f64] {
        const INFINITY: Self;
        const NEG_INFINITY: Self;
        const NAN: Self;
        const EPSILON: Self;
        fn is_nan() -> bool;
        fn is_finite() -> bool;
        fn signum() -> Self;
        fn copysign(sign: Self) -> Self;
        fn floor() -> Self;
        fn ceil() -> Self;
        fn round() -> Self;
        fn trunc() -> Self;
        fn fract() -> Self;
        fn mul_add(by: Self, plus: Self) -> Self;
        fn recip() -> Self;
        fn sqrt() -> Self;
        fn hypot(other: Self) -> Self;
        fn powi(exponent: i32) -> Self;
        fn powf(exponent: Self) -> Self;
        fn exp() -> Self;
        fn exp2() -> Self;
        fn ln() -> Self;
        fn log2() -> Self;
        fn sin() -> Self;
        fn cos() -> Self;
        fn tan() -> Self;
        fn asin() -> Self;
        fn acos() -> Self;
        fn atan() -> Self;
        fn atan2(x: Self) -> Self;
        fn sinh() -> Self;
        fn cosh() -> Self;
        fn tanh() -> Self;
    });

    pub trait Number: Sized {
        const MIN: Self;
        const MAX: Self;
        /// The same, but infinite for a float.
        const LEAST: Self;
        const GREATEST: Self;
        const IS_FLOAT: bool;
        fn min(self, other: Self) -> Self;
        fn max(self, other: Self) -> Self;
        fn clamp(self, min: Self, max: Self) -> Self;
        fn abs(self) -> Self;
        /// Every cast goes through one of these, which hold its operand exactly.
        fn from_integer(value: i128) -> Self;
        fn from_float(value: f64) -> Self;
    }
}

macro_rules! numbers {
    ($kind:ident, $from:ident, $is_float:literal, $least:ident, $greatest:ident, $order:ident, $abs:expr, $($type:ty),*) => {$(
        impl $kind for $type {}

        impl Number for $type {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            #[inline(always)]
            fn cast<U: Number>(self) -> U {
                U::$from(self as _)
            }
        }

        impl sealed::Number for $type {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            const IS_FLOAT: bool = $is_float;

            #[inline(always)]
            fn min(self, other: Self) -> Self { $order::min(self, other) }
            #[inline(always)]
            fn max(self, other: Self) -> Self { $order::max(self, other) }
            #[inline(always)]
            #[track_caller]
            fn clamp(self, min: Self, max: Self) -> Self { $order::clamp(self, min, max) }
            #[inline(always)]
            fn abs(self) -> Self { $abs(self) }
            #[inline(always)]
            fn from_integer(value: i128) -> Self { value as Self }
            #[inline(always)]
            fn from_float(value: f64) -> Self { value as Self }
        }
    )*};
}

numbers!(
    Integer,
    from_integer,
    false,
    MIN,
    MAX,
    Ord,
    std::convert::identity,
    u8,
    u16,
    u32,
    u64,
    usize
);
numbers!(Integer, from_integer, false, MIN, MAX, Ord, Self::abs, i8, i16, i32, i64);
numbers!(Float, from_float, true, NEG_INFINITY, INFINITY, Self, Self::abs, f32, f64);
