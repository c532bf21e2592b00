//! Copies host memory on all cores, as one core moves a small part of what the bus can.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use wgpu::WriteOnly;

use crate::sync::lock;
use crate::tuning::{PARALLEL_COPY_BYTES, PIECE, THREADS};

/// A pool of our own, as the caller's may be full of threads that wait for this very copy.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let lanes = std::thread::available_parallelism().ok()?.get().min(*THREADS as usize);
    let builder = ThreadPoolBuilder::new().thread_name(|lane| format!("gigabind-lane-{lane}"));
    (lanes > 1).then(|| builder.num_threads(lanes - 1).build().ok())?
});

/// Copies that may run in any order.
#[derive(Default)]
pub(crate) struct Copies<'a> {
    pieces: Vec<Mutex<(&'a [u8], WriteOnly<'a, [u8]>)>>,
    bytes: usize,
}

impl<'a> Copies<'a> {
    /// Adds a copy of `from` to the start of `to`, and returns the rest of `to`.
    pub(crate) fn add(
        &mut self,
        from: &'a [u8],
        mut to: WriteOnly<'a, [u8]>,
    ) -> WriteOnly<'a, [u8]> {
        self.bytes += from.len();
        for piece in from.chunks(*PIECE as usize) {
            let (head, rest) = to.split_at(piece.len());
            self.pieces.push(Mutex::new((piece, head)));
            to = rest;
        }
        to
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn run(self) {
        let next = AtomicUsize::new(0);
        let lane = || {
            while let Some(piece) = self.pieces.get(next.fetch_add(1, Ordering::Relaxed)) {
                let (from, to) = &mut *lock(piece);
                to.copy_from_slice(from);
            }
        };
        match (self.bytes >= PARALLEL_COPY_BYTES).then(|| HELPERS.as_ref()).flatten() {
            Some(pool) => pool.in_place_scope(|scope| {
                let helpers = pool.current_num_threads().min(self.pieces.len() - 1);
                (0..helpers).for_each(|_| scope.spawn(|_| lane()));
                lane();
            }),
            None => lane(),
        }
    }
}

/// Copies `from` to the start of `to`.
pub(crate) fn copy<'a>(from: &'a [u8], to: WriteOnly<'a, [u8]>) {
    let mut copies = Copies::default();
    copies.add(from, to);
    copies.run();
}
