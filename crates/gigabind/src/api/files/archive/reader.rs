//! Lists the members of an archive, and checks each against its own header.

use std::collections::HashSet;
use std::io::{self, BufReader};
use std::sync::Arc;

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::member::{Entry, Member, Reader};
use crate::api::files::array::Array;
use crate::api::files::dtype::DType;
use crate::api::files::header::Header;
use crate::api::files::info::ArrayInfo;
use crate::api::files::npy;
use crate::api::files::single::Opened;
use crate::api::files::source::Source;
use crate::base::{FileProblem, Format, Result};

/// Deflate cannot make anything smaller than by this factor.
const BEST_RATIO: u64 = 1032;

/// The second is how an archive with no members starts.
pub(crate) fn is_start(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

fn invalid(error: ZipError) -> FileProblem {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        other => FileProblem::header(
            Format::Npz,
            format!("it starts as a zip archive, and may be truncated: {other}"),
        ),
    }
}

pub(crate) fn open(source: Arc<Source>) -> Result<Opened, FileProblem> {
    let entries = entries(&source)?;
    let is_compressed = entries.iter().any(|it| it.is_compressed);
    let (mut arrays, mut names, mut unsupported) = (Vec::new(), HashSet::new(), None);
    for entry in entries {
        let member = Member::new(Arc::clone(&source), entry);
        let Entry { name, len, .. } = &member.entry;
        let key = name.strip_suffix(".npy").unwrap_or(name);
        let (info, offset) = match describe(&member) {
            Ok(Some((info, offset))) => (ArrayInfo { name: key.to_owned(), ..info }, offset),
            Ok(None) => (ArrayInfo::new(name, DType::FILE, &[*len]), 0),
            Err(problem @ FileProblem::UnsupportedType { .. }) => {
                unsupported.get_or_insert(problem);
                (ArrayInfo::new(key, DType::OPAQUE, &[*len]), 0)
            }
            Err(problem) => return Err(member.explain(problem)),
        };
        if !names.insert(info.name.clone()) {
            return Err(info.problem("is in the archive twice"));
        }
        arrays.push(Array {
            info,
            source: Arc::clone(&source),
            contents: Arc::new(member),
            offset,
        });
    }
    if !arrays.is_empty() && arrays.iter().all(|it| matches!(it.info.dtype, DType::Other(_))) {
        let kind = "a zip archive with no .npy files, as PyTorch's files are";
        return Err(unsupported.unwrap_or(FileProblem::Foreign { kind }));
    }
    let header = Header::new(Format::Npz, arrays.iter().map(|it| it.info.clone()).collect());
    Ok(Opened { header: header.with_compression(is_compressed), arrays, source })
}

/// The files in the archive, without what macOS adds to one.
fn entries(source: &Arc<Source>) -> Result<Vec<Entry>, FileProblem> {
    let reader = BufReader::new(Reader::new(Arc::clone(source), 0..source.len()));
    let mut zip = ZipArchive::new(reader).map_err(invalid)?;
    // Members that share bytes could unpack to far more than the ratio allows.
    if zip.has_overlapping_entries().map_err(invalid)? {
        return Err(FileProblem::header(Format::Npz, "its members overlap"));
    }
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(invalid)?;
        let name = file.name().map_err(invalid)?.into_owned();
        if file.is_dir() || name.starts_with("__MACOSX/") {
            continue;
        }
        let (start, packed, len) =
            (file.data_start().unwrap_or(0), file.compressed_size(), file.size());
        let is_compressed = file.compression() == CompressionMethod::Deflated;
        let reason = match file.compression() {
            _ if file.encrypted() => "is encrypted",
            _ if start.saturating_add(packed) > source.len() => "ends beyond the archive",
            CompressionMethod::Stored if len == packed => "",
            CompressionMethod::Deflated if len / BEST_RATIO <= packed => "",
            CompressionMethod::Stored | CompressionMethod::Deflated => {
                "claims more or fewer bytes than it can hold"
            }
            _ => "is compressed by another method than deflate, which is the one that NumPy uses",
        };
        if !reason.is_empty() {
            return Err(FileProblem::Array { name, reason: reason.to_owned() });
        }
        entries.push(Entry {
            name,
            bytes: start..start + packed,
            len,
            crc: file.crc32(),
            is_compressed,
        });
    }
    Ok(entries)
}

/// The array in `member` and the offset of its elements, if it is a `.npy` file.
fn describe(member: &Member) -> Result<Option<(ArrayInfo, u64)>, FileProblem> {
    let (start, found) = (member.first_bytes(4096)?, member.entry.len);
    if !start.starts_with(npy::MAGIC) {
        let is_damaged = member.entry.name.ends_with(".npy");
        return if is_damaged {
            Err(FileProblem::header(Format::Npy, "it is missing"))
        } else {
            Ok(None)
        };
    }
    let offset = npy::header_len(&start, found)?;
    let info = match start.get(..offset as usize) {
        Some(header) => npy::decode(header)?,
        None => npy::decode(&member.first_bytes(offset)?)?,
    };
    match offset.saturating_add(info.bytes()) {
        needed if needed > found => Err(FileProblem::Truncated { needed, found }),
        needed if needed < found => Err(FileProblem::Surplus { needed, found }),
        _ => Ok(Some((info, offset))),
    }
}
