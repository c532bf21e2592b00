//! The built-in functions on an integer's bits.

use naga::MathFunction as Math;

use super::{Kind, Op, integers};

pub(super) fn function(function: Math, kind: Kind) -> Option<&'static Op> {
    match function {
        Math::CountTrailingZeros => integers!(kind, |a: T| -> T { a.trailing_zeros() as _ }),
        Math::CountLeadingZeros => integers!(kind, |a: T| -> T { a.leading_zeros() as _ }),
        Math::CountOneBits => integers!(kind, |a: T| -> T { a.count_ones() as _ }),
        Math::ReverseBits => integers!(kind, |a: T| -> T { a.reverse_bits() }),
        Math::FirstTrailingBit => {
            integers!(kind, |a: T| -> T { if a == 0 { !0 } else { a.trailing_zeros() as _ } })
        }
        // Of a negative number, it is the highest bit that is clear.
        Math::FirstLeadingBit => integers!(kind, |a: T| -> T {
            let magnitude = if i128::from(a) < 0 { !a } else { a };
            let digits: T = (T::BITS - magnitude.leading_zeros()) as _;
            digits.wrapping_sub(1)
        }),
        Math::ExtractBits => integers!(kind, |a: T, offset: u32, count: u32| -> T {
            let (offset, count) = field(offset, count, T::BITS);
            let at_top = a.wrapping_shl(T::BITS - offset - count);
            if count == 0 { 0 } else { at_top.wrapping_shr(T::BITS - count) }
        }),
        Math::InsertBits => integers!(kind, |a: T, new: T, offset: u32, count: u32| -> T {
            let (offset, count) = field(offset, count, T::BITS);
            let mask = (!T::unbounded_shl(!0, count)).unbounded_shl(offset);
            a & !mask | new.unbounded_shl(offset) & mask
        }),
        _ => None,
    }
}

/// The part of a bit field that lies within `width` bits.
#[inline(always)]
fn field(offset: u32, count: u32, width: u32) -> (u32, u32) {
    let offset = offset.min(width);
    (offset, count.min(width - offset))
}
