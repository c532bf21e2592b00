//! Reads one member of an archive at any offset, and checks its length and its checksum at its end.
//!
//! The zip crate's own reader borrows the whole archive, so it could not serve two fields of one job.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use flate2::Crc;
use flate2::bufread::DeflateDecoder;

use crate::api::files::scratch::Scratch;
use crate::api::files::source::{Contents, Source};
use crate::base::{Error, FileProblem, Result, lock};

/// Going back in compressed data means starting again. After this many starts, a member is unpacked to a temporary file.
const MOST_PASSES: u32 = 3;

/// The bytes that are skipped or unpacked at a time. A member that has no more is never worth a temporary file.
const PIECE_BYTES: u64 = 1 << 20;

/// What the archive's directory says of a member.
#[derive(Debug)]
pub(super) struct Entry {
    pub name: String,
    /// Where it lies in the archive.
    pub bytes: Range<u64>,
    /// Its length and its checksum when it is unpacked.
    pub len: u64,
    pub crc: u32,
    pub is_compressed: bool,
}

#[derive(Debug)]
pub(super) struct Member {
    source: Arc<Source>,
    pub entry: Entry,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Absent once it has reached the end, which frees its buffers.
    pass: Option<Pass>,
    passes: u32,
    is_checked: bool,
    unpacked: Option<Scratch>,
}

/// One reading of a member from its start.
#[derive(Debug)]
struct Pass {
    stream: Stream,
    position: u64,
    crc: Crc,
}

#[derive(Debug)]
enum Stream {
    Stored(Reader),
    Compressed(Box<DeflateDecoder<BufReader<Reader>>>),
}

impl Member {
    pub(super) fn new(source: Arc<Source>, entry: Entry) -> Self {
        Self { source, entry, state: Mutex::default() }
    }

    /// Up to `len` bytes from its start.
    pub(super) fn first_bytes(&self, len: u64) -> Result<Vec<u8>, FileProblem> {
        let mut bytes = vec![0; len.min(self.entry.len) as usize];
        self.start_pass().fill(&mut bytes, &self.entry).map(|()| bytes)
    }

    /// `problem` with the member's name, unless it is one of the whole file.
    pub(super) fn explain(&self, problem: FileProblem) -> FileProblem {
        match problem {
            FileProblem::Changed | FileProblem::Array { .. } => problem,
            _ => self.entry.problem(&format!("cannot be read: {problem}")),
        }
    }

    fn error(&self, problem: FileProblem) -> Error {
        self.explain(problem).at(&self.source.path)
    }

    fn start_pass(&self) -> Pass {
        let reader = Reader::new(Arc::clone(&self.source), self.entry.bytes.clone());
        let stream = match self.entry.is_compressed {
            true => Stream::Compressed(Box::new(DeflateDecoder::new(BufReader::with_capacity(
                1 << 16,
                reader,
            )))),
            false => Stream::Stored(reader),
        };
        Pass { stream, position: 0, crc: Crc::new() }
    }

    /// Goes on with the pass if it has not yet reached `offset`, or else starts another.
    fn read_on(&self, state: &mut State, offset: u64, bytes: &mut [u8]) -> Result<(), FileProblem> {
        let mut pass = state.pass.take().filter(|it| it.position <= offset).unwrap_or_else(|| {
            state.passes = state.passes.saturating_add(1);
            self.start_pass()
        });
        let mut skipped = vec![0; (offset - pass.position).min(PIECE_BYTES) as usize];
        while pass.position < offset {
            pass.fill(
                &mut skipped[..(offset - pass.position).min(PIECE_BYTES) as usize],
                &self.entry,
            )?;
        }
        pass.fill(bytes, &self.entry)?;
        state.is_checked |= pass.position == self.entry.len;
        state.pass = Some(pass).filter(|it| it.position < self.entry.len);
        Ok(())
    }

    fn unpack(&self) -> Result<Scratch> {
        let (mut pass, len) = (self.start_pass(), self.entry.len);
        let (copy, mut piece) =
            (Scratch::create(std::env::temp_dir(), len)?, vec![0; PIECE_BYTES as usize]);
        for start in (0..len).step_by(piece.len()) {
            let piece = &mut piece[..(len - start).min(PIECE_BYTES) as usize];
            pass.fill(piece, &self.entry).map_err(|problem| self.error(problem))?;
            copy.write_at(start, piece)?;
        }
        Ok(copy)
    }
}

impl Contents for Member {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let (state, entry) = (&mut *lock(&self.state), &self.entry);
        let position = state
            .pass
            .as_ref()
            .map_or(if state.is_checked { entry.len } else { 0 }, |it| it.position);
        // What the checksum has covered of a stored member can be read where it lies.
        let known = if entry.is_compressed {
            0
        } else {
            position.saturating_sub(offset).min(bytes.len() as u64)
        };
        let (behind, ahead) = bytes.split_at_mut(known as usize);
        if !behind.is_empty() {
            self.source.read_at(entry.bytes.start + offset, behind)?;
        }
        let is_restarting = entry.is_compressed && offset < position && state.unpacked.is_none();
        if is_restarting && state.passes >= MOST_PASSES && entry.len > PIECE_BYTES {
            (state.unpacked, state.pass) = (Some(self.unpack()?), None);
        }
        match &state.unpacked {
            _ if ahead.is_empty() => Ok(()),
            Some(copy) => copy.read_at(offset, ahead),
            None => {
                self.read_on(state, offset + known, ahead).map_err(|problem| self.error(problem))
            }
        }
    }
}

impl Entry {
    fn problem(&self, reason: &str) -> FileProblem {
        FileProblem::Array { name: self.name.clone(), reason: reason.to_owned() }
    }
}

impl Pass {
    fn fill(&mut self, bytes: &mut [u8], entry: &Entry) -> Result<(), FileProblem> {
        let stream: &mut dyn Read = match &mut self.stream {
            Stream::Stored(it) => it,
            Stream::Compressed(it) => it,
        };
        stream.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => entry.problem("is smaller than its header says"),
            _ => error.into(),
        })?;
        self.crc.update(bytes);
        self.position += bytes.len() as u64;
        if self.position < entry.len {
            Ok(())
        } else if stream.read(&mut [0])? > 0 {
            Err(entry.problem("is larger than its header says"))
        } else if self.crc.sum() != entry.crc {
            Err(entry.problem("is damaged: its checksum is wrong"))
        } else {
            Ok(())
        }
    }
}

/// Some bytes of a file as a stream. Its positions count from the start of the file.
#[derive(Debug)]
pub(super) struct Reader {
    source: Arc<Source>,
    rest: Range<u64>,
}

impl Reader {
    pub(super) fn new(source: Arc<Source>, bytes: Range<u64>) -> Self {
        Self { source, rest: bytes }
    }
}

impl Read for Reader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.rest.end.saturating_sub(self.rest.start).min(bytes.len() as u64);
        if len > 0 {
            self.source
                .fill(self.rest.start, &mut bytes[..len as usize])
                .map_err(io::Error::other)?;
        }
        self.rest.start += len;
        Ok(len as usize)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.rest.start = sought(to, &self.rest)?;
        Ok(self.rest.start)
    }
}

/// Where a stream is after it seeks, if it has the `rest` of its bytes before it.
pub(super) fn sought(to: SeekFrom, rest: &Range<u64>) -> io::Result<u64> {
    let position = match to {
        SeekFrom::Start(position) => Some(position),
        SeekFrom::Current(step) => rest.start.checked_add_signed(step),
        SeekFrom::End(step) => rest.end.checked_add_signed(step),
    };
    position.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}
