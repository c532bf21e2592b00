//! The header of a `.safetensors` file: a length, and that much JSON.

use std::collections::{HashMap, HashSet};

use safetensors::tensor::Metadata;
use serde_json::json;
use serde_json::value::RawValue;

use super::dtype::DType;
use super::header::Header;
use super::info::ArrayInfo;
use crate::base::{FileProblem, Format, Result};

const LEN_BYTES: usize = 8;
const METADATA: &str = "__metadata__";

/// The bound that safetensors sets.
const MOST_JSON_BYTES: u64 = 100_000_000;

/// The format has no magic number. So this asks for the start of a JSON object, as far as a key that
/// is text, which raw numbers hardly ever are.
pub(super) fn is_start(start: &[u8]) -> bool {
    let Some((len, json)) = start.split_first_chunk::<LEN_BYTES>() else { return false };
    let is_plausible = u64::from_le_bytes(*len) >> 32 == 0;
    let Some(inside) = json.trim_ascii_start().strip_prefix(b"{") else { return false };
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    match inside.trim_ascii_start() {
        [b'"', key @ ..] if is_plausible => key.iter().take(2).all(|byte| *byte >= b' '),
        [b'"', key @ ..] => key.iter().take(16).all(is_text),
        [b'}', ..] | [] => is_plausible,
        _ => false,
    }
}

/// The bytes in the header of a file that has `start` and `len` bytes.
pub(super) fn header_len(start: &[u8], len: u64) -> Result<u64, FileProblem> {
    let json = start.first_chunk().map_or(0, |len| u64::from_le_bytes(*len));
    match json.saturating_add(LEN_BYTES as u64) {
        needed if needed > len => Err(FileProblem::Truncated { needed, found: len }),
        end if end > MOST_JSON_BYTES => {
            let reason = format!("it claims {end} bytes, and may have {MOST_JSON_BYTES}");
            Err(FileProblem::header(Format::Safetensors, reason))
        }
        end => Ok(end),
    }
}

/// `header` has the length that [`header_len`] gave.
pub(super) fn decode(header: &[u8]) -> Result<Header, FileProblem> {
    let json = &header[LEN_BYTES..];
    let invalid = |error| FileProblem::header(Format::Safetensors, error);
    let entries: HashMap<String, &RawValue> = serde_json::from_slice(json).map_err(invalid)?;
    // This checks that the tensors' sizes fit their shapes, and that they leave no gaps.
    let tensors: Metadata = serde_json::from_slice(json).map_err(invalid)?;
    let mut tensors = Vec::from_iter(tensors.tensors());
    tensors.sort_by(|a, b| (a.1.data_offsets, &a.0).cmp(&(b.1.data_offsets, &b.0)));
    let arrays = tensors.into_iter().map(|(name, tensor)| {
        let shape: Vec<_> = tensor.shape.iter().map(|extent| *extent as u64).collect();
        ArrayInfo::new(&name, DType::of_tensor(tensor.dtype), &shape)
    });
    let metadata = entries.get(METADATA).map(|raw| raw.get().to_owned());
    Ok(Header { metadata, ..Header::new(Format::Safetensors, arrays.collect()) })
}

pub(super) fn encode(arrays: &[ArrayInfo], metadata: Option<&str>) -> Result<Vec<u8>, FileProblem> {
    let refuse = |what| Err(FileProblem::Unrepresentable { format: Format::Safetensors, what });
    let mut entries = Vec::from_iter(metadata.map(|json| format!("\"{METADATA}\":{json}")));
    let (mut names, mut end) = (HashSet::from([METADATA]), 0_u64);
    for array in arrays {
        let name = &array.name;
        if !names.insert(name) {
            return refuse(format!("a second entry named {name:?}"));
        } else if array.is_transposed() || array.is_big_endian {
            return refuse("an array that is in Fortran order, or big-endian".to_owned());
        }
        let Some(dtype) = array.dtype.tensor() else {
            return refuse(format!("the dtype {} of {name:?}", array.dtype));
        };
        let start = end;
        end = end.saturating_add(array.bytes());
        let tensor = json!({ "dtype": dtype, "shape": array.shape, "data_offsets": [start, end] });
        entries.push(format!("{}:{tensor}", json!(array.name)));
    }
    let mut json = format!("{{{}}}", entries.join(",")).into_bytes();
    json.resize(json.len().next_multiple_of(LEN_BYTES), b' ');
    Ok([&(json.len() as u64).to_le_bytes(), &json[..]].concat())
}
