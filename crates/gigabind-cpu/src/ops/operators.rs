//! WGSL's operators. Integers wrap, a division that has no result gives the dividend, and its
//! remainder is zero.

use naga::{BinaryOperator as Binary, UnaryOperator as Unary};

use super::convert::low_word;
use super::{Kind, Law, Op, floats, integers, narrow, op, typed};

pub(crate) fn unary(operator: Unary, kind: Kind) -> Option<&'static Op> {
    match operator {
        Unary::Negate => {
            integers!(kind, |a: T| -> T { a.wrapping_neg() }).or(floats!(kind, |a: T| -> T { -a }))
        }
        Unary::LogicalNot | Unary::BitwiseNot => {
            typed!(kind, [Bool, U32, I32, U64, I64], |a: T| -> T { !a })
        }
    }
}

/// Takes the word for `false`, the word for `true`, and the condition.
pub(crate) fn select() -> &'static Op {
    op!(Law::Select; |reject: u32, accept: u32, holds: bool| -> u32 {
        if holds { accept } else { reject }
    })
}

pub(crate) fn binary(operator: Binary, kind: Kind) -> Option<&'static Op> {
    // Where the sign makes no difference, one operation serves both, and so results are shared.
    let unsigned = match kind {
        Kind::I32 | Kind::Bool => Kind::U32,
        Kind::I64 => Kind::U64,
        other => other,
    };
    macro_rules! bitwise {
        ($law:expr; $($op:tt)+) => { typed!(unsigned, [U32, U64], narrow::<T>($law); $($op)+) };
    }
    macro_rules! equality {
        ($sign:tt) => {
            bitwise!(Law::Equality; |a: T, b: T| -> bool { a $sign b })
                .or(floats!(kind, |a: T, b: T| -> bool { a $sign b }))
        };
    }
    macro_rules! order {
        ($sign:tt) => {
            integers!(kind,
                narrow::<T>(Law::Order { is_signed: T::MIN != 0, is_less: 1 $sign 2, or_equal: 1 $sign 1 });
                |a: T, b: T| -> bool { a $sign b })
            .or(floats!(kind, |a: T, b: T| -> bool { a $sign b }))
        };
    }
    match operator {
        Binary::Add => bitwise!(Law::Add; |a: T, b: T| -> T { a.wrapping_add(b) })
            .or(floats!(kind, |a: T, b: T| -> T { a + b })),
        Binary::Subtract => bitwise!(Law::Subtract; |a: T, b: T| -> T { a.wrapping_sub(b) })
            .or(floats!(kind, |a: T, b: T| -> T { a - b })),
        Binary::Multiply => bitwise!(Law::Multiply; |a: T, b: T| -> T { a.wrapping_mul(b) })
            .or(floats!(kind, |a: T, b: T| -> T { a * b })),
        Binary::Divide => divide(kind),
        Binary::Modulo => remainder(kind),
        Binary::Equal => equality!(==),
        Binary::NotEqual => equality!(!=),
        Binary::Less => order!(<),
        Binary::LessEqual => order!(<=),
        Binary::Greater => order!(>),
        Binary::GreaterEqual => order!(>=),
        Binary::And | Binary::LogicalAnd => bitwise!(Law::And; |a: T, b: T| -> T { a & b }),
        Binary::InclusiveOr | Binary::LogicalOr => bitwise!(Law::Or; |a: T, b: T| -> T { a | b }),
        Binary::ExclusiveOr => bitwise!(Law::None; |a: T, b: T| -> T { a ^ b }),
        Binary::ShiftLeft => bitwise!(Law::ShiftLeft; |a: T, b: u32| -> T { a.wrapping_shl(b) }),
        Binary::ShiftRight => {
            integers!(kind, narrow::<T>(if T::MIN == 0 { Law::ShiftRight } else { Law::None });
                |a: T, b: u32| -> T { a.wrapping_shr(b) })
        }
    }
}

/// Which of `+`, `-` and `*` on `f32` an operation is.
fn fusible(op: &Op) -> Option<usize> {
    [Binary::Add, Binary::Subtract, Binary::Multiply]
        .iter()
        .position(|it| binary(*it, Kind::F32) == Some(op))
}

pub(crate) fn is_fusible(op: &Op) -> bool {
    fusible(op).is_some()
}

/// `second` on the result of `first` and a third operand, which comes first if `is_swapped`.
pub(crate) fn fused(first: &Op, second: &Op, is_swapped: bool) -> Option<&'static Op> {
    macro_rules! after {
        ($first:tt) => {
            match (fusible(second)?, is_swapped) {
                (0, _) => op!(|a: f32, b: f32, c: f32| -> f32 { (a $first b) + c }),
                (1, false) => op!(|a: f32, b: f32, c: f32| -> f32 { (a $first b) - c }),
                (1, true) => op!(|a: f32, b: f32, c: f32| -> f32 { c - (a $first b) }),
                _ => op!(|a: f32, b: f32, c: f32| -> f32 { (a $first b) * c }),
            }
        };
    }
    Some(match fusible(first)? {
        0 => after!(+),
        1 => after!(-),
        _ => after!(*),
    })
}

/// Vector units divide no integers, and `f64` does so exactly for those of 32 bits.
#[inline(always)]
fn quotient<T: Into<f64>>(a: T, b: T) -> u32 {
    let (a, b) = (a.into(), b.into());
    low_word((a / if b == 0.0 { 1.0 } else { b }).trunc())
}

fn divide(kind: Kind) -> Option<&'static Op> {
    typed!(kind, [U32, I32], if T::MIN == 0 { Law::Divide } else { Law::None };
        |a: T, b: T| -> u32 { quotient(a, b) })
    .or(typed!(kind, [U64, I64], |a: T, b: T| -> T { a.checked_div(b).unwrap_or(a) }))
    .or(floats!(kind, |a: T, b: T| -> T { a / b }))
}

fn remainder(kind: Kind) -> Option<&'static Op> {
    typed!(kind, [U32, I32], if T::MIN == 0 { Law::Remainder } else { Law::None };
        |a: T, b: T| -> T { if b == 0 { 0 } else { a.wrapping_sub(b.wrapping_mul(quotient(a, b) as _)) } })
    .or(typed!(kind, [U64, I64], |a: T, b: T| -> T { a.checked_rem(b).unwrap_or(0) }))
    .or(typed!(kind, [F32], |a: T, b: T| -> T { float_remainder(a, b) }))
    .or(typed!(kind, [F64], |a: T, b: T| -> T { a % b }))
}

/// Rust's `%` is a slow call. `f64` holds every step exactly while the quotient is short.
#[inline(always)]
fn float_remainder(a: f32, b: f32) -> f32 {
    let quotient = (f64::from(a) / f64::from(b)).trunc();
    if quotient.abs() < f64::from(1 << 28) && b.is_finite() {
        ((f64::from(a) - quotient * f64::from(b)) as f32).copysign(a)
    } else {
        a % b
    }
}

/// Takes the old word and the new.
pub(crate) fn exchange(kind: Kind) -> &'static Op {
    match kind.words() {
        1 => op!(|_old: u32, new: u32| -> u32 { new }),
        _ => op!(|_old: u64, new: u64| -> u64 { new }),
    }
}

/// Takes the old value, the new, and the one expected.
pub(crate) fn compare_exchange(kind: Kind) -> &'static Op {
    match kind.words() {
        1 => op!(|old: u32, new: u32, expected: u32| -> u32 {
            if old == expected { new } else { old }
        }),
        _ => op!(|old: u64, new: u64, expected: u64| -> u64 {
            if old == expected { new } else { old }
        }),
    }
}

/// Takes the old word, 16 bits, and how far up they go.
pub(crate) fn replace_half() -> &'static Op {
    op!(|old: u32, half: u32, shift: u32| -> u32 {
        old & !0xffff_u32.wrapping_shl(shift) | half.wrapping_shl(shift)
    })
}
