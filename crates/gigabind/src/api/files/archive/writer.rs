//! Writes an archive, member after member.

use std::collections::HashSet;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::member::sought;
use crate::api::files::container::Container;
use crate::api::files::destination::{Destination, stays_inside};
use crate::api::files::dtype::DType;
use crate::api::files::header::Header;
use crate::api::files::info::ArrayInfo;
use crate::api::files::npy;
use crate::base::{FileProblem, Format, Result, lock};

/// For each array: its file's name, that file's options, and the bytes before the elements.
pub(crate) struct Members(Vec<(String, SimpleFileOptions, Vec<u8>)>);

impl Members {
    pub(crate) fn new(header: &Header) -> Result<Self, FileProblem> {
        let method = if header.is_compressed {
            CompressionMethod::Deflated
        } else {
            CompressionMethod::Stored
        };
        let refuse = |what| Err(FileProblem::Unrepresentable { format: Format::Npz, what });
        let mut names = HashSet::new();
        let member = |array: &ArrayInfo| {
            let name =
                format!("{}{}", array.name, if array.dtype == DType::FILE { "" } else { ".npy" });
            if !names.insert(array.name.clone()) {
                return refuse(format!("a second array named {:?}", array.name));
            } else if !stays_inside(&name) {
                return refuse(format!(
                    "the name {:?}, which could lead outside the folder that it is unpacked in",
                    array.name
                ));
            }
            let start = if [DType::FILE, DType::OPAQUE].contains(&array.dtype) {
                Vec::new()
            } else {
                npy::encode(array)?
            };
            let options = SimpleFileOptions::default().compression_method(method);
            Ok((name, options.large_file(array.bytes() >= 1 << 31), start))
        };
        header.arrays.iter().map(member).collect::<Result<_, _>>().map(Self)
    }
}

pub(crate) fn create(members: Members, destination: Destination) -> Box<dyn Container> {
    let is_file = destination.is_file();
    let target = Target(Arc::new(Mutex::new(State { destination: Ok(destination), rest: 0..0 })));
    // Some readers need each member's size before its bytes, which takes going back.
    match is_file {
        true => Box::new(Archive { zip: Some(ZipWriter::new(target.clone())), target, members }),
        false => {
            Box::new(Archive { zip: Some(ZipWriter::new_stream(target.clone())), target, members })
        }
    }
}

struct Archive<W: Write + Seek> {
    zip: Option<ZipWriter<W>>,
    target: Target,
    members: Members,
}

impl<W: Write + Seek + Send> Container for Archive<W> {
    fn begin(&mut self, array: usize) -> io::Result<()> {
        let (name, options, start) = &mut self.members.0[array];
        self.zip.as_mut().map_or(Ok(()), |zip| zip.start_file(&*name, *options))?;
        let start = std::mem::take(start);
        self.write_all(&start)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.zip.as_mut().map_or(Ok(()), |zip| zip.write_all(bytes))?;
        self.target.with(|_| Ok(()))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.zip.take().map(ZipWriter::finish).transpose()?;
        self.target.with(Destination::sync)
    }

    fn commit(self: Box<Self>) -> io::Result<()> {
        Box::new(self.target.take()?).commit()
    }
}

impl<W: Write + Seek> Drop for Archive<W> {
    fn drop(&mut self) {
        drop(self.target.take());
    }
}

/// What a `ZipWriter` writes to. When one is dropped it completes its archive, and prints any error. So this
/// keeps errors from it, and discards what comes after a failure.
#[derive(Clone)]
struct Target(Arc<Mutex<State>>);

struct State {
    destination: io::Result<Destination>,
    /// From the position to the end.
    rest: Range<u64>,
}

impl Target {
    fn take(&self) -> io::Result<Destination> {
        std::mem::replace(
            &mut lock(&self.0).destination,
            Err(io::Error::other("an earlier write has failed")),
        )
    }

    /// Runs `action`, or gives the error that has been kept.
    fn with(&self, action: impl FnOnce(&mut Destination) -> io::Result<()>) -> io::Result<()> {
        let mut destination = self.take()?;
        action(&mut destination).map(|()| lock(&self.0).destination = Ok(destination))
    }

    /// Moves on to `position` by `action`, and keeps any error.
    fn advance(&self, position: u64, action: impl FnOnce(&mut Destination) -> io::Result<()>) {
        let outcome = self.with(action);
        let state = &mut *lock(&self.0);
        state.rest = position..state.rest.end.max(position);
        if let Err(error) = outcome {
            state.destination = Err(error);
        }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = lock(&self.0).rest.start + bytes.len() as u64;
        self.advance(end, |it| it.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Target {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = sought(to, &lock(&self.0).rest)?;
        self.advance(position, |it| it.seek(position));
        Ok(position)
    }
}
