//! Conversions between scalar types. A float goes to the nearest integer towards zero that both
//! types hold, and NaN to zero.

use half::f16;

use super::{Kind, Op, op, typed};

/// The low 32 bits of a whole number below 2^51. Unlike `as`, it vectorises.
#[inline(always)]
pub(super) fn low_word(whole: f64) -> u32 {
    const ONES_PLACE: f64 = (3_u64 << 51) as f64;
    (whole + ONES_PLACE).to_bits() as u32
}

#[inline(always)]
pub(super) fn widen(bits: u32) -> f32 {
    f16::from_bits(bits as u16).to_f32_const()
}

#[inline(always)]
pub(super) fn narrow(value: f32) -> u32 {
    f16::from_f32_const(value).to_bits().into()
}

pub(crate) fn from_half() -> &'static Op {
    op!(|bits: u32| -> f32 { widen(bits) })
}

pub(crate) fn to_half() -> &'static Op {
    op!(|value: f32| -> u32 { narrow(value) })
}

/// The float `$value` of the type `T`, within what the integer type `$to` holds.
macro_rules! clamped {
    ($value:expr, $to:ty) => {{
        let spare_bits = (<$to>::MAX.count_ones()).saturating_sub(T::MANTISSA_DIGITS);
        let (least, most) = (<$to>::MIN as T, (<$to>::MAX >> spare_bits << spare_bits) as T);
        if $value.is_nan() { 0.0 } else { $value.clamp(least, most) }
    }};
}

/// `None` where the words stay as they are.
pub(crate) fn convert(from: Kind, to: Kind) -> Option<&'static Op> {
    macro_rules! cast {
        ($sources:tt, $to:ty) => {
            typed!(from, $sources, |a: T| -> $to { a as $to })
        };
    }
    macro_rules! to_word {
        ($to:ty) => {
            typed!(from, [F32, F64], |a: T| -> u32 {
                let whole: T = clamped!(a, $to).trunc();
                low_word(Into::<f64>::into(whole))
            })
            .or(cast!([U64, I64], u32))
        };
    }
    macro_rules! to_pair {
        ($to:ty) => {
            typed!(from, [F32, F64], |a: T| -> $to { clamped!(a, $to) as $to })
                .or(cast!([Bool, U32, I32], $to))
        };
    }
    // A `bool` is 0 or 1 already.
    let number = if from == Kind::Bool { Kind::U32 } else { from };
    match to {
        Kind::Bool => {
            typed!(from, [U32, I32, U64, I64, F32, F64], |a: T| -> bool { a != T::default() })
        }
        Kind::U32 => to_word!(u32),
        Kind::I32 => to_word!(i32),
        Kind::U64 => to_pair!(u64),
        Kind::I64 => to_pair!(i64),
        Kind::F16 | Kind::F32 => {
            typed!(number, [U32, I32, U64, I64, F64], |a: T| -> f32 { a as f32 })
        }
        Kind::F64 => typed!(number, [U32, I32, U64, I64, F32], |a: T| -> f64 { a as f64 }),
    }
}
