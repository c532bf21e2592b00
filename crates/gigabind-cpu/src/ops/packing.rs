//! The built-in functions that keep several numbers in one word.

use naga::MathFunction as Math;

use super::convert::{low_word, narrow, widen};
use super::{Kind, Op, op};

/// What turns one component into its bits, of which only the low ones count.
pub(crate) fn pack(function: Math) -> Option<&'static Op> {
    Some(match function {
        Math::Pack4x8snorm => op!(|a: f32| -> u32 { quantize(a, -1.0, 127.0) }),
        Math::Pack4x8unorm => op!(|a: f32| -> u32 { quantize(a, 0.0, 255.0) }),
        Math::Pack2x16snorm => op!(|a: f32| -> u32 { quantize(a, -1.0, 32767.0) }),
        Math::Pack2x16unorm => op!(|a: f32| -> u32 { quantize(a, 0.0, 65535.0) }),
        Math::Pack2x16float => op!(|a: f32| -> u32 { narrow(a) }),
        Math::Pack4xI8 | Math::Pack4xU8 => op!(|a: u32| -> u32 { a }),
        Math::Pack4xI8Clamp => op!(|a: i32| -> i32 { a.clamp(-128, 127) }),
        Math::Pack4xU8Clamp => op!(|a: u32| -> u32 { a.min(255) }),
        _ => return None,
    })
}

/// What turns the low bits of a word into one component, how many there are, and their type.
pub(crate) fn unpack(function: Math) -> Option<(&'static Op, u32, Kind)> {
    let floats = |op, count| Some((op, count, Kind::F32));
    match function {
        Math::Unpack4x8snorm => {
            floats(op!(|a: u32| -> f32 { (f32::from(a as i8) / 127.0).max(-1.0) }), 4)
        }
        Math::Unpack4x8unorm => floats(op!(|a: u32| -> f32 { f32::from(a as u8) / 255.0 }), 4),
        Math::Unpack2x16snorm => {
            floats(op!(|a: u32| -> f32 { (f32::from(a as i16) / 32767.0).max(-1.0) }), 2)
        }
        Math::Unpack2x16unorm => floats(op!(|a: u32| -> f32 { f32::from(a as u16) / 65535.0 }), 2),
        Math::Unpack2x16float => floats(op!(|a: u32| -> f32 { widen(a) }), 2),
        Math::Unpack4xI8 => Some((op!(|a: u32| -> i32 { (a as i8).into() }), 4, Kind::I32)),
        Math::Unpack4xU8 => Some((op!(|a: u32| -> u32 { a & 0xff }), 4, Kind::U32)),
        _ => None,
    }
}

/// The nearest of `steps` to a number from `least` to one.
#[inline(always)]
pub(crate) fn quantize(number: f32, least: f32, steps: f32) -> u32 {
    let within = if number.is_nan() { 0.0 } else { number.clamp(least, 1.0) };
    low_word((0.5 + f64::from(steps) * f64::from(within)).floor())
}
