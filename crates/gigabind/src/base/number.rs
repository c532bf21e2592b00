//! Scalars whose type is known only at run time.

use gigabind_codegen::{Leaf, Scalar, Type};
use half::{bf16, f16};

use super::float8::{f8_e4m3, f8_e5m2};

/// A scalar of any type, held without loss.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Reads the `scalar` that `bytes` begin with.
    #[inline]
    pub(crate) fn read(scalar: Scalar, bytes: &[u8]) -> Self {
        let size = scalar.size() as usize;
        let bits = match bytes.first_chunk() {
            Some(word) if size == 4 => u32::from_le_bytes(*word).into(),
            _ => bytes[..size].iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte)),
        };
        let unused = 64 - 8 * size;
        match scalar {
            Scalar::F8E4m3 => Self::Float(f8_e4m3::from_bits(bits as u8).into()),
            Scalar::F8E5m2 => Self::Float(f8_e5m2::from_bits(bits as u8).into()),
            Scalar::F16 => Self::Float(f16::from_bits(bits as u16).into()),
            Scalar::Bf16 => Self::Float(bf16::from_bits(bits as u16).into()),
            Scalar::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::F64 => Self::Float(f64::from_bits(bits)),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                Self::Integer((((bits << unused) as i64) >> unused).into())
            }
            _ => Self::Integer(bits.into()),
        }
    }

    /// Writes it as `scalar` to the start of `bytes`, keeping an integer's low bits.
    pub(crate) fn write(self, scalar: Scalar, bytes: &mut [u8]) {
        let bits = match (self, scalar) {
            (Self::Integer(value), _) => value as u64,
            (Self::Float(value), Scalar::F8E4m3) => f8_e4m3::from_f64(value).to_bits().into(),
            (Self::Float(value), Scalar::F8E5m2) => f8_e5m2::from_f64(value).to_bits().into(),
            (Self::Float(value), Scalar::F16) => f16::from_f64(value).to_bits().into(),
            (Self::Float(value), Scalar::Bf16) => bf16::from_f64(value).to_bits().into(),
            (Self::Float(value), Scalar::F32) => (value as f32).to_bits().into(),
            (Self::Float(value), _) => value.to_bits(),
        };
        let size = scalar.size() as usize;
        bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }

    /// Integers wrap.
    pub(crate) fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.wrapping_add(b)),
            _ => Self::Float(self.to_f64() + other.to_f64()),
        }
    }

    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Roughly the logarithm of its size.
    pub(crate) fn magnitude(self) -> u64 {
        match self {
            Self::Integer(value) => {
                value.unsigned_abs().checked_ilog2().map_or(0, |log| u64::from(log) + 1)
            }
            Self::Float(value) => value.abs().to_bits() >> 52,
        }
    }
}

/// The scalars of one value of `ty`.
pub(crate) fn read_all(ty: &Type, bytes: &[u8]) -> Vec<Number> {
    let leaves = ty.leaves().into_iter();
    leaves.map(|leaf| Number::read(leaf.scalar, &bytes[leaf.offset as usize..])).collect()
}

/// The value of `ty` that has these scalars.
pub(crate) fn write_all(ty: &Type, numbers: &[Number]) -> Vec<u8> {
    let mut bytes = vec![0; ty.size() as usize];
    for (leaf, number) in ty.leaves().iter().zip(numbers) {
        number.write(leaf.scalar, &mut bytes[leaf.offset as usize..]);
    }
    bytes
}

/// A value's `bytes`, moved to where `leaves` say within `len` bytes.
pub(crate) fn in_wgsl_layout(leaves: &[Leaf], len: u64, bytes: &[u8]) -> Vec<u8> {
    let mut moved = vec![0; len as usize];
    for leaf in leaves {
        let (from, to) = (&bytes[leaf.offset as usize..], &mut moved[leaf.wgsl_offset as usize..]);
        match leaf.scalar.size() as usize {
            size if leaf.scalar == leaf.wgsl_scalar => to[..size].copy_from_slice(&from[..size]),
            _ => Number::read(leaf.scalar, from).write(leaf.wgsl_scalar, to),
        }
    }
    moved
}
