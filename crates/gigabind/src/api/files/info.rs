//! One array of a file, apart from its elements.

use super::dtype::DType;
use crate::base::FileProblem;

/// What is known of an array without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// Its name, which may hold any character. A format that has no names gives `data`.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Its extent along each axis. With no axes it has one element.
    pub shape: Vec<u64>,
    /// Whether the first axis is the fastest, rather than the last.
    pub is_fortran: bool,
    /// Whether the file has it big-endian. Reading and writing convert.
    pub is_big_endian: bool,
    /// The members of a struct, packed with no alignment. Padding is listed as a member of `u8`
    /// with an empty name.
    pub members: Vec<ArrayInfo>,
    /// A member's NumPy title, which is an optional second name.
    pub title: Option<String>,
}

impl ArrayInfo {
    pub(super) const NAMELESS: &str = "data";

    /// A little-endian array whose last axis is the fastest.
    pub fn new(name: &str, dtype: DType, shape: &[u64]) -> Self {
        let (name, shape) = (name.to_owned(), shape.to_vec());
        Self {
            name,
            dtype,
            shape,
            is_fortran: false,
            is_big_endian: false,
            members: Vec::new(),
            title: None,
        }
    }

    /// Like [`new`](Self::new), for an array of structs that have these `members`.
    pub fn structure(name: &str, members: Vec<Self>, shape: &[u64]) -> Self {
        let bytes = members.iter().fold(0_u64, |sum, it| sum.saturating_add(it.bytes()));
        Self {
            members,
            ..Self::new(name, DType::Struct(bytes.try_into().unwrap_or(u32::MAX)), shape)
        }
    }

    /// The number of elements, saturating at `u64::MAX`.
    pub fn len(&self) -> u64 {
        self.shape.iter().fold(1, |len, extent| len.saturating_mul(*extent))
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size in bytes, saturating at `u64::MAX`.
    pub fn bytes(&self) -> u64 {
        (u128::from(self.len()) * u128::from(self.dtype.bits()) / 8).try_into().unwrap_or(u64::MAX)
    }

    /// Whether the order of its elements differs from C order. That needs Fortran order, and at
    /// least two axes longer than one.
    pub fn is_transposed(&self) -> bool {
        self.is_fortran
            && !self.is_empty()
            && self.shape.iter().filter(|extent| **extent > 1).count() > 1
    }

    pub(super) fn problem(&self, reason: impl ToString) -> FileProblem {
        FileProblem::Array { name: self.name.clone(), reason: reason.to_string() }
    }

    /// Its length in the units that it is read and written in.
    pub(super) fn units(&self) -> u64 {
        self.bytes() / self.dtype.unit() as u64
    }
}
