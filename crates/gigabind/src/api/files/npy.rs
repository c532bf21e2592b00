//! The header of a `.npy` file: a magic string, a version, a length, and a Python `dict`.
//!
//! It is read here, as npyz allocates whatever length a header claims, and overflows on its shape.

use super::dtype::DType;
use super::header::{ArrayInfo, Header};
use crate::base::{FileProblem, Format, Result, inert};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

fn invalid(reason: impl ToString) -> FileProblem {
    FileProblem::header(Format::Npy, reason)
}

/// Where the `dict` starts and ends, from the first bytes of a file.
pub(super) fn extent(start: &[u8]) -> Result<[u64; 2], FileProblem> {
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

pub(super) fn decode(dict: &[u8]) -> Result<Header, FileProblem> {
    let text = String::from_utf8_lossy(dict);
    let mut rest = Cursor(&text);
    let (mut descr, mut is_fortran, mut shape) = (None, None, None);
    rest.expect("{")?;
    while !rest.skip("}") {
        let key = rest.string()?;
        rest.expect(":")?;
        match key {
            "descr" if rest.skip("[") => {
                return Err(FileProblem::UnsupportedType {
                    name: "of a structured array".to_owned(),
                });
            }
            "descr" => descr = Some(rest.string()?),
            "fortran_order" if rest.skip("True") => is_fortran = Some(true),
            "fortran_order" => is_fortran = Some(rest.expect("False").map(|()| false)?),
            "shape" => shape = Some(rest.tuple()?),
            other => return Err(invalid(format!("the key '{other}' is not known"))),
        }
        rest.skip(",");
    }
    let (Some(descr), Some(is_fortran), Some(shape)) = (descr, is_fortran, shape) else {
        return Err(invalid("it needs 'descr', 'fortran_order' and 'shape'"));
    };
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let dtype = DType::NUMBERS.iter().find(|dtype| code_of(**dtype).as_deref() == Some(code));
    let dtype =
        *dtype.ok_or_else(|| FileProblem::UnsupportedType { name: describe(descr, code) })?;
    let is_big_endian = descr.starts_with('>');
    let plain = ArrayInfo::new(ArrayInfo::NAMELESS, dtype, &shape);
    let array = ArrayInfo { is_fortran, is_big_endian, ..plain };
    Ok(Header::new(Format::Npy, vec![array]))
}

pub(super) fn encode(array: &ArrayInfo) -> Result<Vec<u8>, FileProblem> {
    /// NumPy starts the elements on a multiple of this, and reads no more axes than that.
    const ALIGN: usize = 64;
    const MOST_AXES: usize = 64;
    let refuse = |what| FileProblem::Unrepresentable { format: Format::Npy, what };
    let code = code_of(array.dtype).ok_or_else(|| refuse(format!("the dtype {}", array.dtype)))?;
    if array.shape.len() > MOST_AXES {
        return Err(refuse(format!("{} axes", array.shape.len())));
    }
    let order = if array.is_big_endian { '>' } else { '<' };
    let order = if array.dtype.bits() == 8 { '|' } else { order };
    let is_fortran = if array.is_fortran { "True" } else { "False" };
    let shape: String = array.shape.iter().map(|extent| format!("{extent}, ")).collect();
    let dict = format!(
        "{{'descr': '{order}{code}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}"
    );
    let before = MAGIC.len() + 4;
    let len = (before + dict.len() + 1).next_multiple_of(ALIGN) - before;
    let dict = format!("{dict:0$}\n", len - 1);
    Ok([MAGIC, &[1, 0], &(len as u16).to_le_bytes(), dict.as_bytes()].concat())
}

fn code_of(dtype: DType) -> Option<String> {
    let kind = match dtype {
        DType::Bf16 | DType::Other(_) => return None,
        _ if dtype.is_float() => 'f',
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    };
    Some(format!("{kind}{}", dtype.bits() / 8))
}

fn describe(descr: &str, code: &str) -> String {
    let meaning = match code.chars().next() {
        Some('b' | '?') => " (bool)",
        Some('c') => " (complex)",
        Some('O') => " (Python objects)",
        Some('S' | 'U') => " (text)",
        Some('M' | 'm') => " (time)",
        _ => "",
    };
    format!("'{}'{meaning}", inert(descr))
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn skip(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn missing(&self, wanted: &str) -> FileProblem {
        let found = String::from_iter(self.0.trim().chars().take(20));
        invalid(format!("expected {wanted} at `{found}`"))
    }

    fn expect(&mut self, token: &str) -> Result<(), FileProblem> {
        if self.skip(token) { Ok(()) } else { Err(self.missing(&format!("`{token}`"))) }
    }

    fn string(&mut self) -> Result<&'a str, FileProblem> {
        let quote = ["'", "\""].into_iter().find(|quote| self.skip(quote));
        let string;
        (string, self.0) =
            quote.and_then(|it| self.0.split_once(it)).ok_or_else(|| self.missing("a string"))?;
        Ok(string)
    }

    fn tuple(&mut self) -> Result<Vec<u64>, FileProblem> {
        let mut extents = Vec::new();
        self.expect("(")?;
        while !self.skip(")") {
            let rest = self.0.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &self.0[..self.0.len() - rest.len()];
            extents.push(digits.parse().map_err(|_| self.missing("a length"))?);
            // Python 2 marked its long integers.
            self.0 = rest.strip_prefix('L').unwrap_or(rest);
            if !self.skip(",") {
                return self.expect(")").map(|()| extents);
            }
        }
        Ok(extents)
    }
}
