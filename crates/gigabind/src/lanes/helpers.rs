//! The threads that help with copies.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Instant;

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::tuning::{LINGER_TIME, MOST_LANES};

/// A pool of our own, as the caller's may be full of threads that wait for this very copy.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let lanes = std::thread::available_parallelism().ok()?.get().min(MOST_LANES);
    let builder = ThreadPoolBuilder::new().thread_name(|lane| format!("gigabind-lane-{lane}"));
    (lanes > 1).then(|| builder.num_threads(lanes - 1).build().ok())?
});

/// Runs `work` on up to `most` helpers, and on this thread once it has done `first`.
pub(super) fn share(most: usize, first: impl FnOnce(), work: impl Fn() + Sync) {
    let Some(pool) = &*POOL else {
        first();
        return work();
    };
    pool.in_place_scope(|scope| {
        for _ in 0..pool.current_num_threads().min(most) {
            scope.spawn(|_| {
                work();
                if !IS_LINGERING.get() {
                    pool.spawn(linger);
                }
            });
        }
        first();
        work();
    });
}

thread_local!(static IS_LINGERING: Cell<bool> = const { Cell::new(false) });

/// Keeps a helper awake for a moment, as a job's next copies come sooner than it would wake.
fn linger() {
    if IS_LINGERING.replace(true) {
        return;
    }
    let mut last_busy = Instant::now();
    while last_busy.elapsed() < LINGER_TIME {
        match rayon_core::yield_now() {
            Some(Yield::Executed) => last_busy = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
    IS_LINGERING.set(false);
}
