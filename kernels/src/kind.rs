//! What the bits of an element stand for. `kind.wgsl` has the device's side.
//!
//! Shaders work on bits, so that one serves every type, and 64-bit types need no device feature.

use std::ops::RangeInclusive;

use gigabind::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub(crate) family: Family,
    pub(crate) bits: u32,
    /// How many of those lie behind a float's point.
    pub(crate) fraction: u32,
}

impl Kind {
    /// The value of the override `kind`.
    pub(crate) fn code(self) -> u32 {
        self.family as u32 | self.bits << 8 | self.fraction << 16
    }

    #[inline]
    pub(crate) fn is_float(self) -> bool {
        matches!(self.family, Family::Float)
    }

    pub(crate) fn is_double(self) -> bool {
        self.is_float() && self.bits == 64
    }

    /// How many words a shader holds an element in.
    pub(crate) fn words(self) -> u32 {
        self.bits.div_ceil(32)
    }

    /// How many elements a shader loads at once.
    pub(crate) fn per_pack(self) -> u32 {
        4 / self.words()
    }

    /// Integers of either sign add and multiply alike.
    pub(crate) fn without_sign(self) -> Self {
        if self.is_float() { self } else { Self { family: Family::Unsigned, ..self } }
    }

    #[inline]
    pub(crate) fn all_bits(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    #[inline]
    fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// Subtracting this from a float's key wraps the negative NaNs round to the end.
    #[inline]
    fn fraction_bits(self) -> u64 {
        (1 << self.fraction) - 1
    }

    /// Keys order as the elements do, with `-0.0` before `0.0`, and NaN last. The least is zero.
    #[inline]
    pub(crate) fn key_of(self, bits: u64) -> u64 {
        match self.family {
            Family::Unsigned => bits,
            Family::Signed => bits ^ self.sign_bit(),
            Family::Float => {
                let flipped = (bits >> (self.bits - 1)).wrapping_neg() | self.sign_bit();
                (bits ^ flipped).wrapping_sub(self.fraction_bits()) & self.all_bits()
            }
        }
    }

    #[inline]
    pub(crate) fn bits_of(self, key: u64) -> u64 {
        if !self.is_float() {
            return self.key_of(key);
        }
        let ordered = key.wrapping_add(self.fraction_bits()) & self.all_bits();
        ordered ^ if ordered < self.sign_bit() { self.all_bits() } else { self.sign_bit() }
    }

    /// The greatest key that is not a NaN's.
    #[inline]
    pub(crate) fn greatest_key(self) -> u64 {
        self.all_bits() - 2 * self.fraction_bits()
    }

    /// The keys of the elements that equal `bits`: both zeros for a zero, and none for NaN.
    #[inline]
    pub(crate) fn keys_equal_to(self, bits: u64) -> Option<RangeInclusive<u64>> {
        if self.is_float() && bits & !self.sign_bit() == 0 {
            return Some(self.key_of(self.sign_bit())..=self.key_of(0));
        }
        let key = self.key_of(bits);
        (key <= self.greatest_key()).then_some(key..=key)
    }

    /// The value of a float.
    #[inline]
    pub(crate) fn value_of(self, bits: u64) -> f64 {
        match self.fraction {
            7 => bf16::from_bits(bits as u16).into(),
            10 => f16::from_bits(bits as u16).into(),
            23 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the float that is nearest to `value`.
    #[inline]
    pub(crate) fn nearest(self, value: f64) -> u64 {
        match self.fraction {
            7 => bf16::from_f32(value as f32).to_bits().into(),
            10 => f16::from_f32(value as f32).to_bits().into(),
            23 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}
