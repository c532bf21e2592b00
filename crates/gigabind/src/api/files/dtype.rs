//! The types of elements in files.

use std::fmt;

use gigabind_codegen::{self as codegen, Scalar};
use safetensors::Dtype;

use crate::api::runtime::field::Type;

/// The type of an array's elements. A numeric type is displayed by its name in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DType {
    /// `u8`
    U8,
    /// `i8`
    I8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `u32`
    U32,
    /// `i32`
    I32,
    /// `u64`
    U64,
    /// `i64`
    I64,
    /// `f16`
    F16,
    /// `bf16`
    Bf16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// [`f8_e4m3`](crate::f8_e4m3)
    F8E4m3,
    /// [`f8_e5m2`](crate::f8_e5m2)
    F8E5m2,
    /// A byte that is zero for false. Rust reads it as `u8`.
    Bool,
    /// A real and an imaginary part, read as `[f32; 2]` or `Complex<f32>`.
    C64,
    /// A real and an imaginary part, read as `[f64; 2]` or `Complex<f64>`.
    C128,
    /// The time since 1970, read as `i64`. `i64::MIN` is NumPy's `NaT` (not a time).
    DateTime(TimeUnit),
    /// A duration, read as `i64`. `i64::MIN` is `NaT`.
    TimeDelta(TimeUnit),
    /// A struct of this many bytes. [`ArrayInfo::members`](super::ArrayInfo::members) describes it.
    Struct(u32),
    /// A type that kernels cannot use.
    Other(OtherType),
}

/// A type that kernels cannot use, though its arrays can be copied as bytes.
///
/// It is a `.safetensors` type such as `F4`, or describes an archive member that is not an array of
/// numbers. Such a member appears as a one-dimensional array of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherType(Other);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Other {
    Tensor(Dtype),
    Opaque,
    File,
}

/// The unit of a date or a duration. It is displayed as NumPy writes it, such as `[ns]` or `[15m]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeUnit {
    count: u32,
    /// Empty if the type leaves it open.
    name: &'static str,
}

/// Each type that is one scalar, with its name in `.safetensors`.
const SCALARS: [(DType, Scalar, Dtype); 15] = [
    (DType::U8, Scalar::U8, Dtype::U8),
    (DType::I8, Scalar::I8, Dtype::I8),
    (DType::U16, Scalar::U16, Dtype::U16),
    (DType::I16, Scalar::I16, Dtype::I16),
    (DType::U32, Scalar::U32, Dtype::U32),
    (DType::I32, Scalar::I32, Dtype::I32),
    (DType::U64, Scalar::U64, Dtype::U64),
    (DType::I64, Scalar::I64, Dtype::I64),
    (DType::F16, Scalar::F16, Dtype::F16),
    (DType::Bf16, Scalar::Bf16, Dtype::BF16),
    (DType::F32, Scalar::F32, Dtype::F32),
    (DType::F64, Scalar::F64, Dtype::F64),
    (DType::F8E4m3, Scalar::F8E4m3, Dtype::F8_E4M3),
    (DType::F8E5m2, Scalar::F8E5m2, Dtype::F8_E5M2),
    (DType::Bool, Scalar::Bool, Dtype::BOOL),
];

impl DType {
    /// The integers and the real floats.
    #[rustfmt::skip]
    pub const NUMBERS: &[Self] = &[
        Self::U8, Self::I8, Self::U16, Self::I16, Self::U32, Self::I32, Self::U64, Self::I64,
        Self::F16, Self::Bf16, Self::F32, Self::F64, Self::F8E4m3, Self::F8E5m2,
    ];

    /// A `.npy` member of an archive that holds text, Python objects or another type that is not read.
    pub const OPAQUE: Self = Self::Other(OtherType(Other::Opaque));

    /// An archive member that is not a `.npy` file.
    pub const FILE: Self = Self::Other(OtherType(Other::File));

    /// The type for a field of a [`runtime::Kernel`](crate::runtime::Kernel). For a struct, see [`ArrayInfo::element`](super::ArrayInfo::element).
    pub fn element(self) -> Option<Type> {
        match self {
            Self::C64 | Self::C128 => Some(Type::array(self.part().element()?, 2)),
            _ => Some(Type(codegen::Type::Scalar(self.part().scalar()?))),
        }
    }

    /// The bits in one element.
    pub fn bits(self) -> u32 {
        match self {
            Self::C64 | Self::C128 => 2 * self.part().bits(),
            Self::Struct(bytes) => bytes.saturating_mul(8),
            Self::Other(OtherType(Other::Tensor(dtype))) => dtype.bitsize() as u32,
            _ => self.part().scalar().map_or(8, |it| 8 * it.size() as u32),
        }
    }

    /// Whether it is a real floating-point type.
    pub fn is_float(self) -> bool {
        match self {
            Self::Other(OtherType(Other::Tensor(dtype))) => dtype.to_string().starts_with('F'),
            _ => self.scalar().is_some_and(Scalar::is_float),
        }
    }

    /// Whether it is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The scalar type inside this type: the float of a complex number, or `i64` for a date or a
    /// duration. Any other type returns itself.
    pub fn part(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            Self::DateTime(_) | Self::TimeDelta(_) => Self::I64,
            other => other,
        }
    }

    fn scalar(self) -> Option<Scalar> {
        SCALARS.iter().find(|it| it.0 == self).map(|it| it.1)
    }

    pub(super) fn of_tensor(dtype: Dtype) -> Self {
        match SCALARS.iter().find(|it| it.2 == dtype) {
            Some(it) => it.0,
            None if dtype == Dtype::C64 => Self::C64,
            None => Self::Other(OtherType(Other::Tensor(dtype))),
        }
    }

    pub(super) fn tensor(self) -> Option<Dtype> {
        match self {
            Self::C64 => Some(Dtype::C64),
            Self::Other(OtherType(Other::Tensor(dtype))) => Some(dtype),
            _ => SCALARS.iter().find(|it| it.0 == self).map(|it| it.2),
        }
    }

    /// The bytes in which it is read and written. Types that kernels cannot take go as bytes.
    pub(super) fn unit(self) -> usize {
        if let Self::Other(_) = self { 1 } else { (self.bits() as usize / 8).max(1) }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::DateTime(unit) => format!("datetime64{unit}"),
            Self::TimeDelta(unit) => format!("timedelta64{unit}"),
            Self::Struct(_) => "struct".to_owned(),
            Self::Other(OtherType(Other::Tensor(dtype))) => dtype.to_string().to_lowercase(),
            Self::Other(OtherType(other)) => format!("{other:?}").to_lowercase(),
            _ if let Some(scalar) = self.scalar() => scalar.rust_name().to_owned(),
            complex => format!("c{}", complex.bits()),
        })
    }
}

impl TimeUnit {
    /// The unit that NumPy writes as `text`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        const NAMES: [&str; 13] =
            ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];
        if text.is_empty() {
            return Some(Self { count: 1, name: "" });
        }
        let inside = text.strip_prefix('[')?.strip_suffix(']')?;
        let (digits, name) = inside.split_at(inside.find(|c: char| !c.is_ascii_digit())?);
        let count = if digits.is_empty() { 1 } else { digits.parse().ok()? };
        Some(Self { count, name: NAMES.into_iter().find(|it| *it == name)? })
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { name: "", .. } => Ok(()),
            Self { count: 1, name } => write!(f, "[{name}]"),
            Self { count, name } => write!(f, "[{count}{name}]"),
        }
    }
}
