//! Opens a file in which the arrays follow a header, and checks that against its size.

use std::sync::Arc;

use super::array::Array;
use super::header::Header;
use super::source::Source;
use super::{npy, safetensors};
use crate::base::{FileProblem, Format, Result};

/// What opening gives, in any format.
pub(super) struct Opened {
    pub header: Header,
    pub arrays: Vec<Array>,
    pub source: Arc<Source>,
}

/// The arrays of `header`, which lie one behind the other.
pub(super) fn contiguous(header: Header, source: Arc<Source>) -> Result<Opened, FileProblem> {
    let (mut end, mut arrays) = (header.original.as_ref().map_or(0, Vec::len) as u64, Vec::new());
    for info in &header.arrays {
        let (source, contents) = (Arc::clone(&source), Arc::clone(&source));
        arrays.push(Array { info: info.clone(), source, contents, offset: end });
        end = end.saturating_add(info.bytes());
    }
    let (found, mut next) = (source.len(), [0; npy::MAGIC.len()]);
    if end > found {
        Err(FileProblem::Truncated { needed: end, found })
    } else if end == found {
        Ok(Opened { header, arrays, source })
    } else if source.fill(end, &mut next).is_ok() && next == npy::MAGIC {
        Err(FileProblem::SeveralArrays)
    } else {
        Err(FileProblem::Surplus { needed: end, found })
    }
}

/// The header of a `.npy` or `.safetensors` file.
pub(super) fn read_header(source: &Source) -> Result<Header, FileProblem> {
    const FOREIGN: [(&[u8], &str); 4] = [
        (b"PK\x03\x04", "a zip archive, as PyTorch's files are"),
        (b"version https://git-lfs", "a Git LFS pointer"),
        (b"\x89HDF\r\n", "an HDF5 file"),
        (b"GGUF", "a GGUF file"),
    ];
    let start = &source.first_bytes(256)?;
    let (bytes, header);
    if start.starts_with(npy::MAGIC) {
        bytes = source.first_bytes(npy::header_len(start, source.len())?)?;
        header = Header::new(Format::Npy, vec![npy::decode(&bytes)?]);
    } else if safetensors::is_start(start) {
        bytes = source.first_bytes(safetensors::header_len(start, source.len())?)?;
        header = safetensors::decode(&bytes)?;
    } else {
        let foreign = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic));
        return Err(
            foreign.map_or(FileProblem::Unrecognised, |(_, kind)| FileProblem::Foreign { kind })
        );
    }
    Ok(Header { original: Some(bytes), ..header })
}
