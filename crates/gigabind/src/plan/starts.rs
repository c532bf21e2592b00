//! The offsets of ragged rows, where the host has them.

use gigabind_codegen::{Field, Scalar, Type};

use crate::base::Mismatch;

/// They never fall, and are at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Starts<'a> {
    bytes: &'a [u8],
    is_wide: bool,
    /// The elements of the longest row.
    pub longest: u64,
}

impl<'a> Starts<'a> {
    /// Checks the `bytes` of the offsets `field`.
    pub(crate) fn new(field: &Field, bytes: &'a [u8]) -> Result<Self, Mismatch> {
        let mut starts = Self { bytes, is_wide: field.ty.size() == 8, longest: 0 };
        let refuse =
            |expected: String| Err(Mismatch::Value { field: field.name.clone(), expected });
        let Some(rows) = (bytes.len() as u64 / field.ty.size()).checked_sub(1) else {
            return refuse("one offset for each row, and one more for the end".to_owned());
        };
        let is_signed = matches!(field.ty, Type::Scalar(Scalar::I32 | Scalar::I64));
        let most = u64::MAX >> (64 - 8 * field.ty.size() + u64::from(is_signed));
        let mut start = starts.at(0);
        for position in 0..=rows {
            let end = starts.at(position);
            if end > most {
                return refuse(format!("offsets that are not negative, as element {position} is"));
            } else if end < start {
                return refuse(format!(
                    "offsets that never fall, and element {position} falls from {start} to {end}"
                ));
            }
            (starts.longest, start) = (starts.longest.max(end - start), end);
        }
        Ok(starts)
    }

    pub(crate) fn rows(&self) -> u64 {
        self.bytes.len() as u64 / if self.is_wide { 8 } else { 4 } - 1
    }

    /// Where `row` starts. One past the last gives the end.
    pub(crate) fn at(&self, row: u64) -> u64 {
        match self.is_wide {
            true => u64::from_ne_bytes(self.bytes.as_chunks().0[row as usize]),
            false => u32::from_ne_bytes(self.bytes.as_chunks().0[row as usize]).into(),
        }
    }

    /// The elements of an average row, rounded up.
    pub(crate) fn average(&self) -> u64 {
        (self.at(self.rows()) - self.at(0)).div_ceil(self.rows().max(1))
    }
}
