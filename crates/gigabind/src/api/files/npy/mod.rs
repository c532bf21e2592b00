//! The header of a `.npy` file: a magic string, a version, a length, and a Python `dict`.
//!
//! It is read here, as npyz allocates whatever length a header claims, and overflows on its shape.

mod descr;
mod literal;

use super::info::ArrayInfo;
use crate::base::{FileProblem, Result};
use descr::{MOST_AXES, unrepresentable};
use literal::{Literal, invalid};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// A hundred times what NumPy reads by default.
const MOST_HEADER_BYTES: u64 = 1 << 20;

/// Where the `dict` starts and ends, from the first bytes of a file.
fn extent(start: &[u8]) -> Result<[u64; 2], FileProblem> {
    let (first, len) = match start.get(MAGIC.len()..).unwrap_or_default() {
        &[1, _, low, high, ..] => (10, u16::from_le_bytes([low, high]).into()),
        &[2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        [version @ (0 | 4..), ..] => {
            return Err(invalid(format!("version {version} is not known")));
        }
        _ => return Err(FileProblem::Truncated { needed: 12, found: start.len() as u64 }),
    };
    Ok([first, first + u64::from(len)])
}

/// The bytes in the header of a file that has `start` and `len` bytes.
pub(super) fn header_len(start: &[u8], len: u64) -> Result<u64, FileProblem> {
    match extent(start)?[1] {
        needed if needed > len => Err(FileProblem::Truncated { needed, found: len }),
        end if end > MOST_HEADER_BYTES => {
            Err(invalid(format!("it claims {end} bytes, and may have {MOST_HEADER_BYTES}")))
        }
        end => Ok(end),
    }
}

/// `header` has the length that [`header_len`] gave.
pub(super) fn decode(header: &[u8]) -> Result<ArrayInfo, FileProblem> {
    let dict = &header[extent(header)?[0] as usize..];
    // Before version 3 it is in Latin-1.
    let text: String = match header[MAGIC.len()] {
        3 => String::from_utf8_lossy(dict).into_owned(),
        _ => dict.iter().copied().map(char::from).collect(),
    };
    let (mut element, mut is_fortran, mut shape) = (None, None, None);
    for (key, value) in literal::dict(&text)? {
        match (&*key, value) {
            ("descr", value) => element = Some(descr::decode(&value)?),
            ("fortran_order", Literal::Bool(value)) => is_fortran = Some(value),
            ("fortran_order", _) => {
                return Err(invalid("expected `True` or `False` for 'fortran_order'"));
            }
            ("shape", value) => shape = Some(value.shape()?),
            (other, _) => return Err(invalid(format!("the key '{other}' is not known"))),
        }
    }
    let (Some(element), Some(is_fortran), Some(shape)) = (element, is_fortran, shape) else {
        return Err(invalid("it needs 'descr', 'fortran_order' and 'shape'"));
    };
    if shape.len() > MOST_AXES {
        return Err(invalid(format!("it has {} axes, and may have {MOST_AXES}", shape.len())));
    }
    Ok(ArrayInfo { is_fortran, shape, ..element })
}

pub(super) fn encode(array: &ArrayInfo) -> Result<Vec<u8>, FileProblem> {
    /// NumPy starts the elements on a multiple of this.
    const ALIGN: usize = 64;
    if array.shape.len() > MOST_AXES {
        return Err(unrepresentable(format!("{} axes", array.shape.len())));
    }
    let (descr, shape) = (descr::encode(array)?, literal::tuple(&array.shape));
    let is_fortran = if array.is_fortran { "True" } else { "False" };
    let dict = format!("{{'descr': {descr}, 'fortran_order': {is_fortran}, 'shape': {shape}, }}");
    let (version, len_bytes) = if dict.len() + ALIGN < 1 << 16 { (1, 2) } else { (2, 4) };
    let before = MAGIC.len() + 2 + len_bytes;
    let end = (before + dict.len() + 1).next_multiple_of(ALIGN);
    if end as u64 > MOST_HEADER_BYTES {
        return Err(unrepresentable(format!("a header of {end} bytes")));
    }
    let len = &(end - before).to_le_bytes()[..len_bytes];
    let mut header = [MAGIC, &[version, 0], len, dict.as_bytes()].concat();
    header.resize(end - 1, b' ');
    header.push(b'\n');
    Ok(header)
}
