//! The resources of a dispatch, in the form that its threads share.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, PoisonError};

use crate::code::Need;
use crate::lanes::MOST_LANES;
use crate::resource::atomics;
use crate::{Memory, Resource, Sampler, TexelFormat};

pub(crate) enum View<'a> {
    Words(Words<'a>),
    Stripes(Stripes<'a>),
    Image(Image<'a>),
    Sampler(Sampler),
}

#[derive(Clone, Copy)]
pub(crate) enum Words<'a> {
    Read(&'a [u32]),
    Shared(&'a [AtomicU32]),
}

#[derive(Clone, Copy)]
pub(crate) struct Image<'a> {
    pub texels: Words<'a>,
    pub size: [u32; 3],
    pub format: TexelFormat,
}

/// Writable words behind locks. The compiler moves atomics one at a time, which halves the speed
/// of a kernel that sweeps through memory, and under a lock it moves whole vectors.
pub(crate) struct Stripes<'a> {
    stripes: Vec<Mutex<&'a mut [u32]>>,
    /// The words in each but the last: a power of two.
    pub width: usize,
    pub len: usize,
}

impl<'a> View<'a> {
    /// `turns` is how many shares of the dispatch the threads take.
    pub(crate) fn new(resource: Resource<'a>, need: Need, turns: u64) -> Self {
        match (resource, need) {
            (Resource::Buffer(Memory::Write(words)), Need::Buffer { writes: false, .. }) => {
                Self::Words(Words::Read(words))
            }
            (Resource::Buffer(Memory::Write(words)), Need::Buffer { is_swept: true, .. }) => {
                let (len, share) = (words.len(), words.len() as u64 / turns.max(1));
                let width = (share as usize).max(MOST_LANES).next_power_of_two();
                Self::Stripes(Stripes {
                    stripes: words.chunks_mut(width).map(Mutex::new).collect(),
                    width,
                    len,
                })
            }
            (Resource::Buffer(memory), _) => Self::Words(memory.into()),
            (Resource::Texture(it), _) => {
                Self::Image(Image { texels: it.texels.into(), size: it.size, format: it.format })
            }
            (Resource::Sampler(sampler), _) => Self::Sampler(sampler),
        }
    }
}

impl<'a> From<Memory<'a>> for Words<'a> {
    fn from(memory: Memory<'a>) -> Self {
        match memory {
            Memory::Read(words) => Self::Read(words),
            Memory::Write(words) => Self::Shared(atomics(words)),
            Memory::Shared(words) => Self::Shared(words),
        }
    }
}

impl Words<'_> {
    /// The words in `range`, if all are there.
    pub(super) fn slice(self, range: std::ops::Range<usize>) -> Option<Self> {
        match self {
            Self::Read(words) => words.get(range).map(Self::Read),
            Self::Shared(words) => words.get(range).map(Self::Shared),
        }
    }
}

impl Stripes<'_> {
    /// Lends `work` one stripe. Those beyond the end are empty.
    pub(super) fn with(&self, stripe: usize, work: impl FnOnce(&[Cell<u32>])) {
        let mut guard =
            self.stripes.get(stripe).map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        let words = guard.as_mut().map_or(&mut [][..], |words| words);
        work(Cell::from_mut(words).as_slice_of_cells());
    }
}
