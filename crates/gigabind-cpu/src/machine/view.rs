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
    stripes: Vec<Stripe<'a>>,
    /// The words in each but the last: a power of two.
    pub width: usize,
    pub len: usize,
    address: usize,
}

/// Alone in its lines of the cache, as its neighbours are other threads'.
#[repr(align(128))]
struct Stripe<'a>(Mutex<&'a mut [u32]>);

impl<'a> View<'a> {
    /// Where a buffer lies, as a hint for the cache.
    pub(super) fn start(&self) -> *const u32 {
        match self {
            Self::Words(Words::Read(words)) => words.as_ptr(),
            Self::Words(Words::Shared(words)) => words.as_ptr().cast(),
            Self::Stripes(stripes) => std::ptr::without_provenance(stripes.address),
            Self::Image(_) | Self::Sampler(_) => std::ptr::null(),
        }
    }

    /// `shares` is how many shares of the dispatch the threads take.
    pub(crate) fn new(resource: Resource<'a>, need: Need, shares: u64) -> Self {
        match (resource, need) {
            (Resource::Buffer(Memory::Write(words)), Need::Buffer { writes: false, .. }) => {
                Self::Words(Words::Read(words))
            }
            (Resource::Buffer(Memory::Write(words)), Need::Buffer { is_swept: true, .. }) => {
                let (len, share) = (words.len(), words.len() as u64 / shares.max(1));
                // Rounded down, as threads that shared a stripe would fight over it.
                let width = 1 << (share as usize).max(MOST_LANES).ilog2();
                Self::Stripes(Stripes {
                    address: words.as_ptr().addr(),
                    stripes: words.chunks_mut(width).map(Mutex::new).map(Stripe).collect(),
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
    /// Calls `work` with one stripe. Those beyond the end are empty.
    pub(super) fn with(&self, stripe: usize, work: impl FnOnce(&[Cell<u32>])) {
        self.with_words(stripe, |words| work(Cell::from_mut(words).as_slice_of_cells()));
    }

    #[inline(always)]
    pub(super) fn with_words<T>(&self, stripe: usize, work: impl FnOnce(&mut [u32]) -> T) -> T {
        let mut guard =
            self.stripes.get(stripe).map(|it| it.0.lock().unwrap_or_else(PoisonError::into_inner));
        work(guard.as_mut().map_or(&mut [][..], |words| words))
    }
}
