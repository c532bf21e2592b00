//! The types of elements in files.

use std::fmt;

use half::{bf16, f16};
use safetensors::Dtype;

use crate::api::runtime::field::Type;
use crate::base::GpuType;

/// A type of `.safetensors` that kernels cannot take, such as `BOOL` or `F8_E4M3`. It can be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherType(Dtype);

macro_rules! dtypes {
    ($($variant:ident: $rust:ident, $tensor:ident;)*) => {
        /// The type of an array's elements. It is displayed by its name in Rust.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($rust), "`")] $variant,)*
            /// Any other.
            Other(OtherType),
        }

        impl DType {
            /// All that kernels can take.
            pub const NUMBERS: &[Self] = &[$(Self::$variant),*];

            /// The type for a field of a [`runtime::Kernel`](crate::runtime::Kernel).
            pub fn element(self) -> Option<Type> {
                match self {
                    $(Self::$variant => Some(Type::of::<$rust>()),)*
                    Self::Other(_) => None,
                }
            }

            pub(super) fn of_tensor(dtype: Dtype) -> Self {
                match dtype {
                    $(Dtype::$tensor => Self::$variant,)*
                    other => Self::Other(OtherType(other)),
                }
            }

            pub(super) fn tensor(self) -> Dtype {
                match self {
                    $(Self::$variant => Dtype::$tensor,)*
                    Self::Other(other) => other.0,
                }
            }
        }

        impl fmt::Display for DType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant => f.pad(stringify!($rust)),)*
                    Self::Other(other) => f.pad(&other.0.to_string().to_lowercase()),
                }
            }
        }
    };
}
dtypes! {
    U8: u8, U8;
    I8: i8, I8;
    U16: u16, U16;
    I16: i16, I16;
    U32: u32, U32;
    I32: i32, I32;
    U64: u64, U64;
    I64: i64, I64;
    F16: f16, F16;
    Bf16: bf16, BF16;
    F32: f32, F32;
    F64: f64, F64;
}

impl DType {
    /// The bits in one element.
    pub fn bits(self) -> u32 {
        self.tensor().bitsize() as u32
    }

    /// Whether it is a real floating-point type.
    pub fn is_float(self) -> bool {
        self.to_string().starts_with('f') || self == Self::Bf16
    }

    /// Whether it is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The bytes in which it is read and written. Types that kernels cannot take go as bytes.
    pub(super) fn unit(self) -> usize {
        if let Self::Other(_) = self { 1 } else { self.bits() as usize / 8 }
    }

    /// Whether `T` is this type, or the bytes that can stand for any.
    pub(super) fn is_viewed_as<T: GpuType>(self) -> bool {
        [self.element(), Self::U8.element()].contains(&Some(Type::of::<T>()))
    }
}
