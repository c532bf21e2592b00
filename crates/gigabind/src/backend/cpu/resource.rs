//! The parts of stores that operations work on.

use std::ops::Range;
use std::sync::Arc;

use gigabind_cpu::{Sampler, TexelFormat};
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use super::store::Store;

/// A word of a store, and the words from there to the next row and to the next image.
#[derive(Clone)]
pub(super) struct Place {
    pub store: Arc<Store>,
    pub first: usize,
    pub pitches: [usize; 2],
}

/// All of a texture.
#[derive(Clone)]
pub(super) struct View {
    pub store: Arc<Store>,
    pub size: [u32; 3],
    pub texel: TexelFormat,
    pub format: TextureFormat,
    pub dimension: TextureViewDimension,
    pub usage: TextureUsages,
}

/// What stands behind one binding.
#[derive(Clone)]
pub(super) enum Bound {
    Buffer { place: Place, words: usize, buffer_bytes: u64 },
    Texture(Arc<View>),
    Sampler(Sampler),
}

impl Place {
    pub(super) fn new(store: &Arc<Store>, first: usize) -> Self {
        Self { store: Arc::clone(store), first, pitches: [0; 2] }
    }

    /// Each row of a box that starts here.
    pub(super) fn rows(
        &self,
        [len, rows, images]: [usize; 3],
    ) -> impl Iterator<Item = Range<usize>> {
        let (first, [row, image]) = (self.first, self.pitches);
        let starts = (0..images).flat_map(move |z| (0..rows).map(move |y| y * row + z * image));
        starts.filter(move |_| len > 0).map(move |start| first + start..first + start + len)
    }

    pub(super) fn write<'a>(&self, size: [usize; 3], rows: impl Iterator<Item = &'a [u32]>) {
        let mut words = self.store.words();
        let words = Arc::make_mut(&mut words);
        self.rows(size).zip(rows).for_each(|(range, row)| words[range].copy_from_slice(row));
    }
}

impl Bound {
    pub(super) fn store(&self) -> Option<&Arc<Store>> {
        match self {
            Self::Buffer { place, .. } => Some(&place.store),
            Self::Texture(view) => Some(&view.store),
            Self::Sampler(_) => None,
        }
    }
}
