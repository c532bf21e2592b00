//! The pools of threads, which help with copies and with work on the CPU.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};
use web_time::Instant;

use crate::base::sync::lock::lock;
use crate::base::tuning::LINGER_TIME;

/// A pool of our own, as the caller's may be full of threads that wait for this very work.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().ok()?.get();
    let builder = ThreadPoolBuilder::new().thread_name(|index| format!("gigabind-{index}"));
    (threads > 1).then(|| builder.num_threads(threads - 1).build().ok())?
});

/// The work that workers may join, until its caller takes it back.
type Offer = RwLock<Option<&'static (dyn Fn() + Sync)>>;

/// Takes the work back, which waits for the workers that have joined it.
struct Withdraw(Arc<Offer>);

impl Drop for Withdraw {
    fn drop(&mut self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `work` on up to `most` workers, and on this thread once it has done `first`. A worker's panic is
/// raised again here.
///
/// A rayon scope will not do. If the caller is a worker of another pool, it runs that pool's tasks
/// while it waits for the scope, on this stack and under whatever locks it holds.
pub(crate) fn share<T>(most: usize, first: impl FnOnce() -> T, work: impl Fn() + Sync) -> T {
    let panic = Mutex::new(None);
    let guarded =
        || catch_unwind(AssertUnwindSafe(&work)).unwrap_or_else(|it| *lock(&panic) = Some(it));
    #[expect(unsafe_code, reason = "threads that are already awake borrow the caller's data")]
    // SAFETY: only the lifetime changes. Workers use the reference only under the read lock, and
    // `Withdraw` removes it under the write lock before `guarded` is dropped, even in a panic.
    let erased =
        unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(&guarded) };
    let offer = Withdraw(Arc::new(RwLock::new(Some(erased))));
    if let Some(pool) = (most > 0).then(|| POOL.as_ref()).flatten() {
        for _ in 0..pool.current_num_threads().min(most) {
            let offer = Arc::clone(&offer.0);
            pool.spawn(move || {
                // A worker that cannot have the lock has come too late.
                if let Ok(Some(work)) = offer.try_read().as_deref() {
                    work();
                }
                linger();
            });
        }
    }
    let value = first();
    work();
    drop(offer);
    lock(&panic).take().map_or(value, |it| resume_unwind(it))
}

thread_local!(static IS_LINGERING: Cell<bool> = const { Cell::new(false) });

/// Keeps a worker awake for a moment, as a job's next piece of work comes sooner than it would wake.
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

/// Runs `work` in a pool with a thread for every core, while this thread sleeps. It is `None` where no thread can start.
pub(crate) fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    static FULL_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .thread_name(|index| format!("gigabind-native-{index}"))
            .build()
            .ok()
    });
    let pool = FULL_POOL.as_ref()?;
    if rayon_core::current_thread_index().is_none() {
        return Some(pool.install(work));
    }
    // A worker of another pool would run that pool's tasks while it waits, so a plain thread waits for it.
    std::thread::scope(|scope| {
        let waiter = std::thread::Builder::new().spawn_scoped(scope, || pool.install(work)).ok()?;
        Some(waiter.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
