//! A writer's pending array while a job fills it. A thread writes each block while the next is computed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::blocks::no_thread;
use super::info::ArrayInfo;
use super::scratch::Scratch;
use super::sink::Sink;
use super::source::Source;
use crate::base::{Error, FileArray, FileProblem, Origin, Result, lock};

pub(super) struct Output {
    path: PathBuf,
    info: ArrayInfo,
    sink: Arc<Mutex<Sink>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The bytes that it has been given; `None` once a write has failed.
    written: Option<u64>,
    writing: Option<JoinHandle<std::io::Result<Vec<u8>>>>,
    /// The start of an element whose bytes cannot be swapped before the rest has come.
    partial: Vec<u8>,
    replaced: Option<Arc<Source>>,
}

impl Output {
    pub(super) fn new(
        path: PathBuf,
        info: ArrayInfo,
        sink: Arc<Mutex<Sink>>,
        written: Option<u64>,
    ) -> Self {
        Self { path, info, sink, state: Mutex::new(State { written, ..State::default() }) }
    }

    /// Waits for the writes, and gives the bytes that are in the file, if that is known.
    pub(super) fn written(&self) -> Option<u64> {
        let state = &mut *lock(&self.state);
        self.wait(state).ok().and(state.written).filter(|_| state.partial.is_empty())
    }

    /// The input that the file will replace, if a job has read one.
    pub(super) fn replaced(&self) -> Option<Arc<Source>> {
        lock(&self.state).replaced.clone()
    }

    /// Gives back the block that was being written.
    fn wait(&self, state: &mut State) -> Result<Vec<u8>> {
        let Some(thread) = state.writing.take() else { return Ok(Vec::new()) };
        let written = state.written.take();
        let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let block = outcome.map_err(|error| FileProblem::from(error).at(&self.path))?;
        state.written = written;
        Ok(block)
    }

    fn refuse(&self, reason: impl ToString) -> Error {
        self.info.problem(reason).at(&self.path)
    }
}

impl FileArray for Output {
    fn is_readable(&self) -> bool {
        false
    }

    fn read(&self, _: u64, _: &mut [u8]) -> Result<()> {
        Err(self.refuse("is being written, and cannot be read"))
    }

    fn write(&self, offset: u64, mut block: Vec<u8>) -> Result<Vec<u8>> {
        let state = &mut *lock(&self.state);
        let spare = self.wait(state)?;
        match state.written {
            Some(written) if written == offset => state.written = None,
            Some(written) => {
                return Err(self.refuse(format!(
                    "is written once and in order, so byte {written} is next, and not {offset}"
                )));
            }
            None => return Err(self.refuse("has been written in part")),
        }
        let end = offset + block.len() as u64;
        if self.info.needs_swapping() {
            block.splice(..0, state.partial.drain(..));
            state.partial = block.split_off(block.len() - block.len() % self.info.dtype.unit());
        }
        let (sink, info) = (Arc::clone(&self.sink), self.info.clone());
        let write = move || {
            info.swap_if_needed(&mut block);
            lock(&sink).write_all(&block).map(|()| block)
        };
        let thread = thread::Builder::new().name("gigabind-file".to_owned()).spawn(write);
        (state.writing, state.written) = (Some(thread.map_err(|_| no_thread())?), Some(end));
        Ok(spare)
    }

    fn flush(&self) -> Result<()> {
        self.wait(&mut lock(&self.state)).map(drop)
    }

    fn abandon(&self) {
        let state = &mut *lock(&self.state);
        drop(self.wait(state));
        state.written = None;
    }

    fn note_origin(&self, origin: Origin) {
        if let Some(source) = origin.downcast::<Source>().ok().filter(|it| it.is_at(&self.path)) {
            lock(&self.state).replaced = Some(source);
        }
    }

    fn scratch(&self, len: u64) -> Result<Box<dyn FileArray>> {
        Ok(Box::new(Scratch::create(lock(&self.sink).scratch.clone(), len)?))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // A file that is not finished must be gone once its writer is.
        drop(lock(&self.state).writing.take().map(JoinHandle::join));
    }
}
