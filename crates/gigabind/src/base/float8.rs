//! Floats of eight bits, as model checkpoints hold them.

use std::cmp::Ordering;
use std::fmt;

/// How the seven bits behind the sign are read.
struct Encoding {
    /// Those behind the point.
    digits: u32,
    bias: u32,
    /// The least that are not finite. Rounding that overflows gives these.
    special: u8,
}

impl Encoding {
    const fn decode(&self, bits: u8) -> f32 {
        let (size, dropped) = ((bits & 0x7f) as u32, 23 - self.digits);
        let wide = if size >= self.special as u32 {
            size << dropped | 0x7f80_0000
        } else if size < 1 << self.digits {
            (size as f32 / self.subnormal_steps() as f32).to_bits()
        } else {
            (size << dropped) + ((127 - self.bias) << 23)
        };
        f32::from_bits((bits as u32 >> 7) << 31 | wide)
    }

    /// Rounds to the nearest, and ties to even.
    const fn encode(&self, value: f64) -> u8 {
        let (size, dropped) = (value.abs().to_bits(), 52 - self.digits);
        let rebias = (1023 - self.bias as u64) << 52;
        let narrow = if value.is_nan() {
            self.special | 1 << (self.digits - 1)
        } else if size < rebias + (1 << 52) {
            (value.abs() * self.subnormal_steps() as f64).round_ties_even() as u8
        } else {
            let nearest =
                (size - rebias + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
            if nearest < self.special as u64 { nearest as u8 } else { self.special }
        };
        (value.is_sign_negative() as u8) << 7 | narrow
    }

    /// One divided by the least positive value.
    const fn subnormal_steps(&self) -> u32 {
        1 << (self.bias + self.digits - 1)
    }
}

macro_rules! floats {
    ($($(#[$doc:meta])* $name:ident: $encoding:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        #[expect(non_camel_case_types, reason = "it stands beside `f16` and `f32`")]
        pub struct $name(u8);

        impl $name {
            const ENCODING: Encoding = $encoding;

            /// Zero.
            pub const ZERO: Self = Self(0);
            /// One.
            pub const ONE: Self = Self::from_f32(1.0);
            /// The greatest finite value.
            pub const MAX: Self = Self(Self::ENCODING.special - 1);

            /// The value that has these bits.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest value, with ties to even.
            pub const fn from_f32(value: f32) -> Self {
                Self::from_f64(value as f64)
            }

            /// The nearest value, with ties to even.
            pub const fn from_f64(value: f64) -> Self {
                Self(Self::ENCODING.encode(value))
            }

            /// The same value, exactly.
            pub const fn to_f32(self) -> f32 {
                Self::ENCODING.decode(self.0)
            }

            /// The same value, exactly.
            pub const fn to_f64(self) -> f64 {
                self.to_f32() as f64
            }

            /// Whether it is NaN.
            pub const fn is_nan(self) -> bool {
                self.to_f32().is_nan()
            }

            /// Whether it is neither NaN nor infinite.
            pub const fn is_finite(self) -> bool {
                self.to_f32().is_finite()
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl From<$name> for f64 {
            fn from(value: $name) -> Self {
                value.to_f64()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    )*};
}

floats! {
    /// An 8-bit float with four exponent bits and three mantissa bits. A kernel sees it as an
    /// `f32`.
    ///
    /// It is PyTorch's `float8_e4m3fn`. It reaches 448 and has no infinity, so a value that is too large becomes NaN.
    ///
    /// ```
    /// use gigabind::f8_e4m3;
    ///
    /// assert_eq!(f8_e4m3::from_f32(0.3).to_f32(), 0.3125);
    /// assert!(f8_e4m3::from_f32(500.0).is_nan());
    /// ```
    f8_e4m3: Encoding { digits: 3, bias: 7, special: 0x7f };
    /// An 8-bit float with five exponent bits and two mantissa bits. A kernel sees it as an `f32`.
    ///
    /// It is PyTorch's `float8_e5m2`. It reaches 57,344, and a value that is too large becomes infinite.
    f8_e5m2: Encoding { digits: 2, bias: 15, special: 0x7c };
}
