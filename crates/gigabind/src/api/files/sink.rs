//! Takes the elements of a header's arrays, one after another, and puts them where its format wants them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::container::Container;
use super::destination::{Destination, parent};
use super::header::Header;
use super::info::ArrayInfo;
use super::{archive, npy, safetensors, shards};
use crate::base::{FileProblem, Format, Result};

pub(super) struct Sink {
    container: Box<dyn Container>,
    /// The number and the bytes of each array that has not begun.
    arrays: std::iter::Enumerate<std::vec::IntoIter<u64>>,
    /// What the last to begin still lacks.
    missing_bytes: u64,
    /// Where temporary files go.
    pub scratch: PathBuf,
}

impl Sink {
    /// Writes to `stream` if there is one, and otherwise to `path`.
    pub(super) fn open(
        path: &Path,
        stream: Option<Box<dyn Write + Send>>,
        header: &Header,
    ) -> Result<Self, FileProblem> {
        // The system's temporary folder is often in memory, and the output's folder is not.
        let (mut scratch, is_stream) =
            (if path.is_dir() { path } else { parent(path) }.to_owned(), stream.is_some());
        let open = || -> io::Result<_> {
            let destination =
                stream.map_or_else(|| Destination::open(path), |it| Ok(Destination::Stream(it)))?;
            if !destination.is_file() {
                scratch = std::env::temp_dir();
            }
            Ok(destination)
        };
        let container = match header.format {
            Format::Sharded if is_stream => {
                return Err(FileProblem::checkpoint("a sharded checkpoint needs a folder"));
            }
            Format::Sharded => shards::writer::create(path, header)?,
            Format::Npz => archive::writer::create(archive::writer::Members::new(header)?, open()?),
            _ => {
                let (start, mut destination) = (encode(header)?, open()?);
                destination.write_all(&start)?;
                Box::new(destination)
            }
        };
        let arrays =
            Vec::from_iter(header.arrays.iter().map(ArrayInfo::bytes)).into_iter().enumerate();
        Ok(Self { container, arrays, missing_bytes: 0, scratch })
    }

    /// `bytes` all belong to one array.
    pub(super) fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.begin_next()?;
        self.missing_bytes -= bytes.len() as u64;
        self.container.write_all(bytes)
    }

    /// Moves on to an array that lacks bytes, if any is left.
    fn begin_next(&mut self) -> io::Result<()> {
        while self.missing_bytes == 0
            && let Some((array, bytes)) = self.arrays.next()
        {
            self.missing_bytes = bytes;
            self.container.begin(array)?;
        }
        Ok(())
    }

    /// Gives the container, once it only has to be committed.
    pub(super) fn sync(&mut self) -> io::Result<Box<dyn Container>> {
        self.begin_next()?;
        self.container.sync()?;
        Ok(std::mem::replace(
            &mut self.container,
            Box::new(Destination::Stream(Box::new(io::sink()))),
        ))
    }
}

/// The bytes that come before the elements of a single file.
fn encode(header: &Header) -> Result<Vec<u8>, FileProblem> {
    let format = header.format;
    let refuse = |what: String| Err(FileProblem::Unrepresentable { format, what });
    match (&header.original, format, &header.arrays[..]) {
        (Some(original), ..) => Ok(original.clone()),
        (_, Format::Npy, [array]) => npy::encode(array),
        (_, Format::Safetensors, arrays) => safetensors::encode(arrays, header.metadata.as_deref()),
        (_, Format::Raw, [array]) if array.is_transposed() || array.needs_swapping() => {
            refuse("an array that is in Fortran order, or big-endian".to_owned())
        }
        (_, Format::Raw, [_]) => Ok(Vec::new()),
        (.., arrays) => refuse(format!("{} arrays", arrays.len())),
    }
}
