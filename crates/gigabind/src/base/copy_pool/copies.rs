//! A batch of copies between the user's memory and staging.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use wgpu::WriteOnly;

use super::non_temporal;
use crate::base::sync::lock::lock;
use crate::base::tuning::{MOST_COPY_THREADS, PARALLEL_COPY_BYTES, PIECE_BYTES};
use crate::base::workers::share;

/// Copies between the user's memory and staging, which may run in any order.
#[derive(Default)]
pub(crate) struct Copies<'a> {
    pieces: Vec<Mutex<Piece<'a>>>,
    bytes: usize,
}

enum Piece<'a> {
    Stage {
        from: &'a [u8],
        staging: WriteOnly<'a, [u8]>,
    },
    Unstage {
        staging: &'a [u8],
        to: &'a mut [u8],
    },
    /// Both at once, so that each line of staging enters a core's cache once and not twice.
    Swap {
        to: &'a mut [u8],
        staging: &'a mut [u8],
        from: &'a [u8],
    },
}

impl<'a> Copies<'a> {
    /// Adds a copy of `from` to the start of `staging`, and returns the rest of `staging`.
    pub(crate) fn stage(
        &mut self,
        from: &'a [u8],
        mut staging: WriteOnly<'a, [u8]>,
    ) -> WriteOnly<'a, [u8]> {
        self.bytes += from.len();
        for from in from.chunks(PIECE_BYTES) {
            let (head, rest) = staging.split_at(from.len());
            self.pieces.push(Mutex::new(Piece::Stage { from, staging: head }));
            staging = rest;
        }
        staging
    }

    /// Adds a copy of the start of `staging` to `to`.
    pub(crate) fn unstage(&mut self, staging: &'a [u8], to: &'a mut [u8]) {
        self.bytes += to.len();
        let pieces = staging[..to.len()].chunks(PIECE_BYTES).zip(to.chunks_mut(PIECE_BYTES));
        self.pieces.extend(pieces.map(|(staging, to)| Mutex::new(Piece::Unstage { staging, to })));
    }

    /// Adds a copy of the start of `staging` to `to`, and of `from` into its place.
    pub(crate) fn swap(&mut self, to: &'a mut [u8], staging: &'a mut [u8], from: &'a [u8]) {
        let both = to.len().min(from.len());
        let ((to, to_rest), (from, from_rest)) = (to.split_at_mut(both), from.split_at(both));
        let (staging, staging_rest) = staging.split_at_mut(both);
        self.bytes += 2 * both;
        let outgoing = to.chunks_mut(PIECE_BYTES).zip(staging.chunks_mut(PIECE_BYTES));
        let pieces = outgoing.zip(from.chunks(PIECE_BYTES));
        self.pieces.extend(
            pieces.map(|((to, staging), from)| Mutex::new(Piece::Swap { to, staging, from })),
        );
        if from_rest.is_empty() {
            self.unstage(staging_rest, to_rest);
        } else {
            self.stage(from_rest, WriteOnly::from_mut(staging_rest));
        }
    }

    pub(crate) fn run(self) {
        self.run_beside(|| ());
    }

    /// Starts the copies on the pool. This thread does `other` meanwhile, and then joins in.
    pub(crate) fn run_beside<T>(self, other: impl FnOnce() -> T) -> T {
        if self.bytes < PARALLEL_COPY_BYTES {
            let value = other();
            // The caller of a small job will want its result in the cache.
            self.pieces
                .iter()
                .for_each(|piece| lock(piece).copy(|from, to| to.copy_from_slice(from)));
            return value;
        }
        let (next, count) = (AtomicUsize::new(0), self.pieces.len());
        share((count - 1).min(MOST_COPY_THREADS - 1), other, || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|number| *number < count) {
                // Staging may lie across the bus. Taking from both ends overlaps its copies with others.
                let index = if number % 2 == 0 { number / 2 } else { count - 1 - number / 2 };
                lock(&self.pieces[index]).copy(non_temporal::copy_past_cache);
            }
        })
    }
}

impl Piece<'_> {
    /// `deliver` is what copies into the user's memory.
    fn copy(&mut self, deliver: fn(&[u8], &mut [u8])) {
        match self {
            Self::Stage { from, staging } => staging.copy_from_slice(from),
            Self::Unstage { staging, to } => deliver(staging, to),
            Self::Swap { to, staging, from } => {
                deliver(staging, to);
                staging.copy_from_slice(from);
            }
        }
    }
}

/// Copies `from` to `to`, which is equally long.
pub(crate) fn copy_on_host(from: &[u8], to: &mut [u8]) {
    let mut copies = Copies::default();
    copies.unstage(from, to);
    copies.run();
}
