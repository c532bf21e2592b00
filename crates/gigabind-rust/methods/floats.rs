// Floats. `src/builtins.rs` says how to read this. A WGSL function appears only where an item kernel's gives Rust's answer.

impl F32 {
    const MAX: Self = Self::from_bits(0x7f7f_ffff);
    const MIN_POSITIVE: Self = Self::from_bits(0x0080_0000);
    const EPSILON: Self = Self::from_bits(0x3400_0000);
    const INFINITY: Self = Self::from_bits(0x7f80_0000);
    const NAN: Self = Self::from_bits(0x7fc0_0000);
    fn to_bits(self) -> u32;
    fn from_bits(bits: u32) -> Self;
}

impl F64 {
    const MAX: Self = Self::from_bits(0x7fef_ffff_ffff_ffff);
    const MIN_POSITIVE: Self = Self::from_bits(0x0010_0000_0000_0000);
    const EPSILON: Self = Self::from_bits(0x3cb0_0000_0000_0000);
    const INFINITY: Self = Self::from_bits(0x7ff0_0000_0000_0000);
    const NAN: Self = Self::from_bits(0x7ff8_0000_0000_0000);
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
}

impl Float {
    const MIN: Self = -Self::MAX;
    const INFINITY: Self;
    const NEG_INFINITY: Self = -Self::INFINITY;
    const EPSILON: Self;
    const NAN: Self;
    const _NOTHING: Self = -0.0;
    const _LEAST: Self = Self::NEG_INFINITY;
    const _GREATEST: Self = Self::INFINITY;
    const E: Self = 2.718281828459045;
    const PI: Self = 3.141592653589793;
    const TAU: Self = 6.283185307179586;
    const SQRT_2: Self = 1.4142135623730951;
    const LN_2: Self = 0.6931471805599453;
    const LN_10: Self = 2.302585092994046;
    const LOG2_E: Self = 1.4426950408889634;
    const LOG10_E: Self = 0.4342944819032518;
    const LOG2_10: Self = 3.321928094887362;
    const LOG10_2: Self = 0.3010299956639812;
    const FRAC_1_PI: Self = 0.3183098861837907;
    const FRAC_2_PI: Self = 0.6366197723675814;
    const FRAC_2_SQRT_PI: Self = 1.1283791670955126;
    const FRAC_1_SQRT_2: Self = 0.7071067811865476;
    const FRAC_PI_2: Self = 1.5707963267948966;
    const FRAC_PI_3: Self = 1.0471975511965979;
    const FRAC_PI_4: Self = 0.7853981633974483;
    const FRAC_PI_6: Self = 0.5235987755982989;
    const FRAC_PI_8: Self = 0.39269908169872414;

    fn _narrowed(self) -> Self { self }
    fn is_nan(self) -> bool { wgsl!("is_nan($0)", self) }
    fn is_finite(self) -> bool { wgsl!("is_finite($0)", self) }
    fn is_infinite(self) -> bool { !self.is_finite() && !self.is_nan() }
    fn is_sign_negative(self) -> bool { self.to_bits() > Unsigned::MAX >> 1 }
    fn _rank(self) -> Unsigned { if self.is_sign_negative() { !self.to_bits() } else { self.to_bits() | !(Unsigned::MAX >> 1) } }
    fn total_cmp(&self, other: &Self) -> Ordering { self._rank().cmp(&other._rank()) }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
    fn copysign(self, sign: Self) -> Self {
        let size = Unsigned::MAX >> 1;
        Self::from_bits(self.to_bits() & size | sign.to_bits() & !size)
    }
    fn signum(self) -> Self { if self.is_nan() { Self::NAN } else { Self::ONE.copysign(self) } }
    fn abs(self) -> Self { wgsl!("abs($0)", self) }
    fn min(self, other: Self) -> Self { wgsl!("min($0, $1)", self, other) }
    fn max(self, other: Self) -> Self { wgsl!("max($0, $1)", self, other) }
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "the least value of `clamp` is above its greatest, or one is NaN");
        wgsl!("clamp($0, $1, $2)", self, min, max)
    }

    fn floor(self) -> Self { wgsl!("floor($0)", self) }
    fn ceil(self) -> Self { wgsl!("ceil($0)", self) }
    fn trunc(self) -> Self { wgsl!("trunc($0)", self) }
    fn round_ties_even(self) -> Self { wgsl!("round($0)", self) }
    fn round(self) -> Self {
        let whole = self.trunc();
        if (self - whole).abs() >= 0.5 { whole + Self::ONE.copysign(self) } else { whole }
    }
    fn fract(self) -> Self { self - self.trunc() }
    fn rem_euclid(self, by: Self) -> Self { let rest = self % by; if rest < 0.0 { rest + by.abs() } else { rest } }
    fn div_euclid(self, by: Self) -> Self {
        let whole = (self / by).trunc();
        if self % by < 0.0 { whole - by.signum() } else { whole }
    }

    fn mul_add(self, by: Self, plus: Self) -> Self { wgsl!("fma($0, $1, $2)", self, by, plus) }
    fn recip(self) -> Self { 1.0 / self }
    fn sqrt(self) -> Self { wgsl!("sqrt($0)", self) }
    fn inverse_sqrt(self) -> Self { wgsl!("inverseSqrt($0)", self) }
    // One step of Newton's method makes up for a third that is not exact.
    fn cbrt(self) -> Self {
        let root = self.abs().powf(1.0 / 3.0).copysign(self);
        if self == 0.0 || !self.is_finite() { self } else { root + (self / (root * root) - root) / 3.0 }
    }
    fn hypot(self, other: Self) -> Self {
        if self.is_infinite() || other.is_infinite() { Self::INFINITY } else { wgsl!("length(vec2($0, $1))", self, other) }
    }
    fn powf(self, exponent: Self) -> Self { wgsl!("pow($0, $1)", self, exponent) }
    fn powi(self, exponent: i32) -> Self {
        if exponent == 2 {
            self * self
        } else if exponent == 3 {
            self * self * self
        } else {
            let (mut result, mut base, mut left) = (Self::ONE, self, exponent.unsigned_abs());
            while left > 0 {
                if left & 1 == 1 { result *= base; }
                left >>= 1;
                base *= base;
            }
            if exponent < 0 { 1.0 / result } else { result }
        }
    }
    fn exp(self) -> Self { wgsl!("exp($0)", self) }
    fn exp2(self) -> Self { wgsl!("exp2($0)", self) }
    fn ln(self) -> Self { wgsl!("log($0)", self) }
    fn log2(self) -> Self { wgsl!("log2($0)", self) }
    fn log10(self) -> Self { self.log2() / Self::LOG2_10 }
    fn log(self, base: Self) -> Self { self.ln() / base.ln() }
    // In these two, the rounding error of the value near one cancels in the quotient.
    fn exp_m1(self) -> Self {
        let near = self.exp();
        if near == 1.0 { self } else if self.abs() < 1.0 { (near - 1.0) * (self / near.ln()) } else { near - 1.0 }
    }
    fn ln_1p(self) -> Self {
        let near = 1.0 + self;
        if near == 1.0 { self } else if self.abs() < 1.0 { near.ln() * (self / (near - 1.0)) } else { near.ln() }
    }

    fn to_degrees(self) -> Self { wgsl!("degrees($0)", self) }
    fn to_radians(self) -> Self { wgsl!("radians($0)", self) }
    fn sin(self) -> Self { wgsl!("sin($0)", self) }
    fn cos(self) -> Self { wgsl!("cos($0)", self) }
    fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }
    fn tan(self) -> Self { wgsl!("tan($0)", self) }
    fn asin(self) -> Self { wgsl!("asin($0)", self) }
    fn acos(self) -> Self { wgsl!("acos($0)", self) }
    fn atan(self) -> Self { wgsl!("atan($0)", self) }
    fn atan2(self, x: Self) -> Self { wgsl!("atan2($0, $1)", self, x) }
    fn sinh(self) -> Self { wgsl!("sinh($0)", self) }
    fn cosh(self) -> Self { wgsl!("cosh($0)", self) }
    fn tanh(self) -> Self { wgsl!("tanh($0)", self) }
    fn asinh(self) -> Self { wgsl!("asinh($0)", self) }
    fn acosh(self) -> Self { wgsl!("acosh($0)", self) }
    fn atanh(self) -> Self { wgsl!("atanh($0)", self) }
}

// A device holds these as the `f32` of the same value.
impl Half {
    const ZERO: Self = Self::from(0.0_f32);
    const ONE: Self = Self::from(1.0_f32);
    fn to_f32(self) -> f32 { self.into() }
    fn to_f64(self) -> f64 { self.into() }
    fn is_nan(self) -> bool { self.to_f32().is_nan() }
    fn is_finite(self) -> bool { self.to_f32().is_finite() }
    fn _rounded(value: f32, digits: u32, bias: u32, most: f32, past: f32) -> Self {
        let (size, dropped) = (value.to_bits() & 0x7fff_ffff, 23 - digits);
        let rounded = if size > 0x7f80_0000 {
            size | 0x0040_0000
        } else if size >= (128 - bias) << 23 {
            let nearest = (size + (0x3f_ffff >> digits) + (size >> dropped & 1)) >> dropped << dropped;
            if nearest > most.to_bits() { past.to_bits() } else { nearest }
        } else {
            let steps = f32::from_bits((126 + bias + digits) << 23);
            ((f32::from_bits(size) * steps).round_ties_even() / steps).to_bits()
        };
        Self::from(f32::from_bits(value.to_bits() & 0x8000_0000 | rounded))
    }
}

impl F16 {
    fn from_f32(value: f32) -> Self { Self::_rounded(value, 10, 15, 65504.0, f32::INFINITY) }
}

impl F8E5m2 {
    const MAX: Self = Self::from(57344.0_f32);
    fn from_f32(value: f32) -> Self { Self::_rounded(value, 2, 15, 57344.0, f32::INFINITY) }
}

impl F8E4m3 {
    const MAX: Self = Self::from(448.0_f32);
    fn from_f32(value: f32) -> Self { Self::_rounded(value, 3, 7, 448.0, f32::NAN) }
}

impl Bf16 {
    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        let rounded = if bits & 0x7fff_ffff > 0x7f80_0000 { bits | 0x0040_0000 } else { bits + 0x7fff + (bits >> 16 & 1) };
        Self::from(f32::from_bits(rounded & 0xffff_0000))
    }
}
