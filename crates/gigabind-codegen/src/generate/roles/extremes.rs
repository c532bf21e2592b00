//! The lesser or the greater of two floats, found by their bits.
//!
//! So the result depends neither on how a driver treats NaN, nor on which of two zeros came first.

use crate::Scalar;
use crate::generate::Generator;
use crate::generate::template::wgsl;

/// `gb_bits` is a function because an infinity is an error in a constant expression.
const EXTREMES: &str = "\
fn gb_bits_$F(bits: $U) -> $F { return bitcast<$F>(bits); }
fn gb_rank_$F(bits: $U) -> $U { return select(bits | $SIGN, ~bits, bits >= $SIGN); }
fn gb_pick_bits_$F(seen: $U, offered: $U, lower: bool) -> $U {
    let is_better = (gb_rank_$F(offered) < gb_rank_$F(seen)) == lower;
    let is_taken = ((offered & ~$SIGN) <= $INFINITY) & (is_better | ((seen & ~$SIGN) > $INFINITY));
    return select(seen, offered, is_taken);
}
fn gb_pick_$F(seen: $F, offered: $F, lower: bool) -> $F {
    return bitcast<$F>(gb_pick_bits_$F(bitcast<$U>(seen), bitcast<$U>(offered), lower));
}";

/// Declares those functions for `f32` or `f64`. They pass over NaN.
pub(super) fn declare_extremes(generator: &mut Generator, float: Scalar) {
    generator.shared(extremes_of(float));
}

/// The type that holds the bits of `f32` or `f64`, its sign bit, and the bits of infinity.
pub(in crate::generate) fn bits_of(float: Scalar) -> (&'static str, &'static str, &'static str) {
    match float {
        Scalar::F64 => ("u64", "0x8000000000000000lu", "0x7ff0000000000000lu"),
        _ => ("u32", "0x80000000u", "0x7f800000u"),
    }
}

pub(in crate::generate) fn extremes_of(float: Scalar) -> String {
    let (bits, sign, infinity) = bits_of(float);
    let float = float.rust_name();
    wgsl!(EXTREMES, F = float, U = bits, SIGN = sign, INFINITY = infinity)
}
