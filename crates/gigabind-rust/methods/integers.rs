// What all numbers have, and integers. `src/builtins.rs` says how to read this. Here `+` wraps, but on a `usize`.

impl Plain {
    fn clone(&self) -> Self { *self }
    fn from<S>(value: S) -> Self;
    fn into<U>(self) -> U;
}

impl Number {
    const ZERO: Self = 0_i32.cast();
    const ONE: Self = 1_i32.cast();
    fn cast<U>(self) -> U;
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if *self < *other { Some(Ordering::Less) } else if *self > *other { Some(Ordering::Greater) } else { (*self == *other).then_some(Ordering::Equal) }
    }
}

// The signatures of what each kind of number has in its own way.
impl Bounds {
    const MIN: Self;
    const MAX: Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
    fn abs(self) -> Self;
}

impl Bool {
    fn then<U>(self, value: impl Fn() -> U) -> Option<U> { if self { Some(value()) } else { None } }
    fn then_some<U>(self, value: U) -> Option<U> { if self { Some(value) } else { None } }
}

impl Integer {
    fn cmp(&self, other: &Self) -> Ordering { if *self < *other { Ordering::Less } else if *self > *other { Ordering::Greater } else { Ordering::Equal } }
    const MIN: Self;
    const _NOTHING: Self = 0;
    const _LEAST: Self = Self::MIN;
    const _GREATEST: Self = Self::MAX;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "the least value of `clamp` is above its greatest");
        self.max(min).min(max)
    }
    fn pow(self, exponent: u32) -> Self {
        if exponent == 2 {
            self * self
        } else {
            let (mut result, mut base, mut left) = (Self::ONE, self, exponent);
            while left > 0 {
                if left & 1 == 1 { result *= base; }
                left >>= 1;
                if left > 0 { base *= base; }
            }
            result
        }
    }
    fn abs_diff(self, other: Self) -> Unsigned { self.max(other).cast::<Unsigned>()._minus(self.min(other).cast()) }
    fn _minus(self, other: Self) -> Self;
    fn checked_div(self, by: Self) -> Option<Self> { if self._can_divide(by) { Some(self / by) } else { None } }
    fn checked_rem(self, by: Self) -> Option<Self> { if self._can_divide(by) { Some(self % by) } else { None } }
    fn count_ones(self) -> u32 {
        let low: u32 = wgsl!("countOneBits($0)", self._low());
        if Self::_IS_WIDE { low + self._high().count_ones() } else { low }
    }
    fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        let low: u32 = wgsl!("firstLeadingBit($0)", self._low());
        if Self::_IS_WIDE && self._high() != 0 { wgsl!("firstLeadingBit($0) + 32u", self._high()) } else { low }
    }
    const _IS_WIDE: bool;
    fn _low(self) -> u32 { self.cast::<Unsigned>() as u32 }
    fn _high(self) -> u32 { (self.cast::<Unsigned>() >> 16 >> 16) as u32 }
}

// What would pass 32 bits is a fault.
impl Usize {
    fn checked_add(self, other: Self) -> Option<Self> { Some(self + other) }
    fn checked_mul(self, other: Self) -> Option<Self> { Some(self * other) }
    fn saturating_add(self, other: Self) -> Self { self + other }
    fn saturating_mul(self, other: Self) -> Self { self * other }
}

impl Fixed {
    const MAX: Self;
    const BITS: u32;
    fn _narrowed(self) -> Self;
    fn wrapping_add(self, other: Self) -> Self { self + other }
    fn wrapping_sub(self, other: Self) -> Self { self - other }
    fn wrapping_mul(self, other: Self) -> Self { self * other }
    fn wrapping_neg(self) -> Self { Self::ZERO - self }
    fn wrapping_pow(self, exponent: u32) -> Self { self.pow(exponent) }
    fn wrapping_shl(self, count: u32) -> Self { self << count }
    fn wrapping_shr(self, count: u32) -> Self { self >> count }
    fn overflowing_add(self, other: Self) -> (Self, bool) { (self + other, (self + other < self) != (other < 0)) }
    fn overflowing_sub(self, other: Self) -> (Self, bool) { (self - other, (self - other > self) != (other < 0)) }
    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        (product, if product._can_divide(self) { product / self != other } else { self != 0 })
    }
    fn checked_add(self, other: Self) -> Option<Self> { let (it, wraps) = self.overflowing_add(other); (!wraps).then_some(it) }
    fn checked_sub(self, other: Self) -> Option<Self> { let (it, wraps) = self.overflowing_sub(other); (!wraps).then_some(it) }
    fn checked_mul(self, other: Self) -> Option<Self> { let (it, wraps) = self.overflowing_mul(other); (!wraps).then_some(it) }
    fn saturating_add(self, other: Self) -> Self {
        if Self::BITS < 32 { Self::_nearest(self as i32 + other as i32) } else { self.checked_add(other).unwrap_or(Self::_extreme(other < 0)) }
    }
    fn saturating_sub(self, other: Self) -> Self {
        if Self::BITS < 32 { Self::_nearest(self as i32 - other as i32) } else { self.checked_sub(other).unwrap_or(Self::_extreme(other > 0)) }
    }
    fn saturating_mul(self, other: Self) -> Self { self.checked_mul(other).unwrap_or(Self::_extreme((self < 0) != (other < 0))) }
    fn _nearest(exact: i32) -> Self { exact.max(Self::MIN as i32).min(Self::MAX as i32).cast() }
    fn _extreme(is_least: bool) -> Self { if is_least { Self::MIN } else { Self::MAX } }
    fn _bytes<const L: usize>(self) -> [u8; L] { from_fn(|at| (self >> (8 * at as u32)) as u8) }
    fn _of_bytes<const L: usize>(bytes: [u8; L]) -> Self { let mut all = Self::ZERO; for at in 0..L { all |= (bytes[at] as Self) << (8 * at as u32); } all }
    fn count_zeros(self) -> u32 { Self::BITS - self.count_ones() }
    fn leading_zeros(self) -> u32 {
        let low: u32 = wgsl!("countLeadingZeros($0)", self._low());
        if Self::_IS_WIDE && self._high() != 0 { self._high().leading_zeros() } else { low + Self::BITS - 32 }
    }
    fn trailing_zeros(self) -> u32 {
        let low: u32 = wgsl!("countTrailingZeros($0)", self._low());
        if Self::_IS_WIDE && low == 32 { 32 + self._high().trailing_zeros() } else { low.min(Self::BITS) }
    }
    fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
    fn rotate_left(self, count: u32) -> Self { let bits: Unsigned = self.cast(); (bits << count | bits >> (0 - count)).cast() }
    fn rotate_right(self, count: u32) -> Self { self.rotate_left(0 - count) }
    fn reverse_bits(self) -> Self {
        let low: u32 = wgsl!("reverseBits($0)", self._low());
        if Self::_IS_WIDE { low.cast::<Self>() << 32 | self._high().reverse_bits().cast::<Self>() } else { (low >> (32 - Self::BITS)).cast() }
    }
    fn swap_bytes(self) -> Self {
        let word = self._low();
        let low = word << 24 | (word & 0xff00) << 8 | word >> 8 & 0xff00 | word >> 24;
        if Self::_IS_WIDE { low.cast::<Self>() << 32 | self._high().swap_bytes().cast::<Self>() } else { (low >> (32 - Self::BITS)).cast() }
    }
}

impl Unsigned {
    fn _can_divide(self, by: Self) -> bool { by != 0 }
    fn abs(self) -> Self { self }
    fn cast_signed(self) -> Signed { self.cast() }
    fn checked_sub(self, other: Self) -> Option<Self> { (self >= other).then_some(self._minus(other)) }
    fn saturating_sub(self, other: Self) -> Self { self._minus(self.min(other)) }
    fn div_euclid(self, by: Self) -> Self { self / by }
    fn rem_euclid(self, by: Self) -> Self { self % by }
    fn div_ceil(self, by: Self) -> Self { self / by + (self % by != 0) as Self }
    fn next_multiple_of(self, unit: Self) -> Self { self.div_ceil(unit) * unit }
    fn is_multiple_of(self, unit: Self) -> bool { if unit == 0 { self == 0 } else { self % unit == 0 } }
    fn is_power_of_two(self) -> bool { self.count_ones() == 1 }
    fn next_power_of_two(self) -> Self { if self <= 1 { 1 } else { (Self::ONE << (self - 1).ilog2()) * 2 } }
    fn isqrt(self) -> Self {
        let (mut root, mut rest) = (Self::ZERO, self);
        for step in (0..self.max(1).ilog2() / 2 + 1).rev() {
            let trial = root + (Self::ONE << (2 * step));
            root >>= 1;
            if rest >= trial {
                rest -= trial;
                root += Self::ONE << (2 * step);
            }
        }
        root
    }
}

impl Signed {
    fn _can_divide(self, by: Self) -> bool { by != 0 && (by != -1 || self != Self::MIN) }
    fn abs(self) -> Self { self.max(-self) }
    fn wrapping_abs(self) -> Self { self.abs() }
    fn unsigned_abs(self) -> Unsigned { self.abs().cast() }
    fn cast_unsigned(self) -> Unsigned { self.cast() }
    fn signum(self) -> Self { self.clamp(-1, 1) }
    fn is_negative(self) -> bool { self < 0 }
    fn is_positive(self) -> bool { self > 0 }
    fn div_euclid(self, by: Self) -> Self { if self % by < 0 { self / by - by.signum() } else { self / by } }
    fn rem_euclid(self, by: Self) -> Self { let rest = self % by; if rest < 0 { rest + by.abs() } else { rest } }
}

impl Bits16 {
    fn to_le_bytes(self) -> [u8; 2] { self._bytes() }
    fn to_be_bytes(self) -> [u8; 2] { self.swap_bytes()._bytes() }
    fn from_le_bytes(bytes: [u8; 2]) -> Self { Self::_of_bytes(bytes) }
    fn from_be_bytes(bytes: [u8; 2]) -> Self { Self::_of_bytes(bytes).swap_bytes() }
}

impl Bits32 {
    fn to_le_bytes(self) -> [u8; 4] { self._bytes() }
    fn to_be_bytes(self) -> [u8; 4] { self.swap_bytes()._bytes() }
    fn from_le_bytes(bytes: [u8; 4]) -> Self { Self::_of_bytes(bytes) }
    fn from_be_bytes(bytes: [u8; 4]) -> Self { Self::_of_bytes(bytes).swap_bytes() }
}

impl Bits64 {
    fn to_le_bytes(self) -> [u8; 8] { self._bytes() }
    fn to_be_bytes(self) -> [u8; 8] { self.swap_bytes()._bytes() }
    fn from_le_bytes(bytes: [u8; 8]) -> Self { Self::_of_bytes(bytes) }
    fn from_be_bytes(bytes: [u8; 8]) -> Self { Self::_of_bytes(bytes).swap_bytes() }
}

impl U8 {
    fn is_ascii(&self) -> bool { *self < 128 }
    fn is_ascii_digit(&self) -> bool { matches!(*self, b'0'..=b'9') }
    fn is_ascii_lowercase(&self) -> bool { matches!(*self, b'a'..=b'z') }
    fn is_ascii_uppercase(&self) -> bool { matches!(*self, b'A'..=b'Z') }
    fn is_ascii_alphabetic(&self) -> bool { (*self | 32).is_ascii_lowercase() }
    fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() || self.is_ascii_digit() }
    fn is_ascii_whitespace(&self) -> bool { matches!(*self, 9 | 10 | 12 | 13 | 32) }
    fn to_ascii_lowercase(&self) -> u8 { if self.is_ascii_uppercase() { *self | 32 } else { *self } }
    fn to_ascii_uppercase(&self) -> u8 { if self.is_ascii_lowercase() { *self ^ 32 } else { *self } }
}
