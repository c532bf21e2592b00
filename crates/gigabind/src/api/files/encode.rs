//! Writes a header in its own format.

use super::header::{ArrayInfo, Header};
use super::{npy, safetensors};
use crate::base::{FileProblem, Format, Result};

impl Header {
    /// The bytes that come before the elements.
    pub(super) fn encode(&self) -> Result<Vec<u8>, FileProblem> {
        let format = self.format;
        let refuse = |what: String| Err(FileProblem::Unrepresentable { format, what });
        let is_odd = |array: &ArrayInfo| array.is_transposed() || array.is_big_endian;
        match (&self.original, format, &self.arrays[..]) {
            (Some(original), ..) => Ok(original.clone()),
            (_, Format::Npy, [array]) => npy::encode(array),
            (_, Format::Safetensors | Format::Raw, arrays) if arrays.iter().any(is_odd) => {
                refuse("an array that is in Fortran order, or big-endian".to_owned())
            }
            (_, Format::Safetensors, arrays) => {
                safetensors::encode(arrays, self.metadata.as_deref())
            }
            (_, Format::Raw, [_]) => Ok(Vec::new()),
            (.., arrays) => refuse(format!("{} arrays", arrays.len())),
        }
    }
}
