//! The numbers inside an array's elements, so that each member of a struct can be taken as an array of its own.

use std::borrow::Cow;

use gigabind::bytemuck::{self, Pod};
use gigabind::files::{ArrayInfo, DType};

/// One member of all elements. For an array of numbers, it is the whole array.
#[derive(Clone)]
pub(crate) struct Column {
    /// What follows the array's name, such as `.position`.
    pub path: String,
    pub dtype: DType,
    /// The shape of what one element has of it.
    pub shape: Vec<u64>,
    /// Where its values are in an element, and the bytes of that.
    offsets: Vec<usize>,
    stride: usize,
}

/// The bytes of one element, or one for a type that has no whole number of those.
pub(crate) fn element_bytes(array: &ArrayInfo) -> usize {
    if let DType::Other(_) = array.dtype { 1 } else { array.dtype.bits() as usize / 8 }
}

impl Column {
    pub(crate) fn all(array: &ArrayInfo) -> Vec<Self> {
        let (stride, mut columns) = (element_bytes(array), Vec::new());
        let whole = Self {
            path: String::new(),
            dtype: array.dtype,
            shape: Vec::new(),
            offsets: vec![0],
            stride,
        };
        whole.split(&array.members, &mut columns);
        columns
    }

    fn split(self, members: &[ArrayInfo], columns: &mut Vec<Self>) {
        if members.is_empty() {
            return columns.push(self);
        }
        let mut start = 0;
        for member in members {
            // Padding has no name.
            if !member.name.is_empty() {
                self.member(member, start).split(&member.members, columns);
            }
            start += member.bytes() as usize;
        }
    }

    fn member(&self, member: &ArrayInfo, start: usize) -> Self {
        let inside = (start..start + member.bytes() as usize).step_by(element_bytes(member));
        Self {
            path: format!("{}.{}", self.path, member.name),
            dtype: member.dtype,
            shape: [&self.shape[..], &member.shape].concat(),
            offsets: self
                .offsets
                .iter()
                .flat_map(|outer| inside.clone().map(move |it| outer + it))
                .collect(),
            stride: self.stride,
        }
    }

    /// Itself, or the two halves of a complex number.
    pub(crate) fn real_parts(self) -> Vec<Self> {
        let half = |name| ArrayInfo::new(name, self.dtype.part(), &[]);
        match self.dtype {
            DType::C64 | DType::C128 => vec![
                self.member(&half("re"), 0),
                self.member(&half("im"), half("").bytes() as usize),
            ],
            _ => vec![self],
        }
    }

    /// What it is as a part of `array`.
    pub(crate) fn info(&self, array: &ArrayInfo) -> ArrayInfo {
        ArrayInfo::new(
            &format!("{}{}", array.name, self.path),
            self.dtype,
            &[&array.shape[..], &self.shape].concat(),
        )
    }

    /// Its values among some whole `elements`. `T` has the size of one.
    pub(crate) fn values<'a, T: Pod>(&self, elements: &'a [u8]) -> Cow<'a, [T]> {
        match bytemuck::try_cast_slice(elements) {
            Ok(values) if size_of::<T>() == self.stride => Cow::Borrowed(values),
            _ => {
                let read = |element: &'a [u8]| {
                    self.offsets.iter().map(move |at| {
                        bytemuck::pod_read_unaligned::<T>(&element[*at..][..size_of::<T>()])
                    })
                };
                elements.chunks_exact(self.stride).flat_map(read).collect()
            }
        }
    }
}
