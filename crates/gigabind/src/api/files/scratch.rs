//! A temporary file for what has to be kept and may not fit memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use super::source::Contents;
use crate::base::{FileArray, FileProblem, Result, lock};

/// It has no name, so not even a kill leaves it behind.
#[derive(Debug)]
pub(super) struct Scratch {
    folder: PathBuf,
    file: Mutex<File>,
}

impl Scratch {
    pub(super) fn create(folder: PathBuf, len: u64) -> Result<Self> {
        let file = tempfile::tempfile_in(&folder).and_then(|file| file.set_len(len).map(|()| file));
        let file = Mutex::new(file.map_err(|error| FileProblem::from(error).at(&folder))?);
        Ok(Self { folder, file })
    }

    pub(super) fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.at(offset, |file| file.write_all(bytes))
    }

    fn at(&self, offset: u64, access: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let file = &mut *lock(&self.file);
        let outcome = file.seek(SeekFrom::Start(offset)).and_then(|_| access(file));
        outcome.map_err(|error| FileProblem::from(error).at(&self.folder))
    }
}

impl Contents for Scratch {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.at(offset, |file| file.read_exact(bytes))
    }
}

impl FileArray for Scratch {
    fn is_readable(&self) -> bool {
        true
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.read_at(offset, bytes)
    }

    fn write(&self, offset: u64, block: Vec<u8>) -> Result<Vec<u8>> {
        self.write_at(offset, &block).map(|()| block)
    }

    fn scratch(&self, len: u64) -> Result<Box<dyn FileArray>> {
        Ok(Box::new(Self::create(self.folder.clone(), len)?))
    }
}
