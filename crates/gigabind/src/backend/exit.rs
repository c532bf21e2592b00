//! Keeps other threads out of the driver while the process exits.
//!
//! `exit` runs the destructors of a driver and its compiler while other threads carry on, and one
//! that is inside them then corrupts the heap. So every use of the driver holds an [`InDriver`], and
//! an exit hook waits until none is held. A thread that wants one after that sleeps for good.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, Weak};
use std::time::Duration;

use web_time::Instant;

use super::exit_hooks;
use crate::base::{lock, wait_while};

/// How long the exit waits for the work that a software driver has been given.
const DRAIN_TIME: Duration = Duration::from_secs(10);

/// The least time that a thread waits to enter while the exit waits for others to leave.
const LEAST_DELAY: Duration = Duration::from_millis(200);

struct State {
    /// How many threads hold an [`InDriver`].
    inside: usize,
    phase: Phase,
    /// The devices whose work runs on threads of the driver's own, in this process.
    software: Vec<Weak<dyn Drain>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Exiting { since: Instant },
    Closed,
}

static STATE: Mutex<State> =
    Mutex::new(State { inside: 0, phase: Phase::Running, software: Vec::new() });
static CHANGED: Condvar = Condvar::new();

// This has no destructor, so it can still be used while a thread ends.
thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

/// The right to call the driver, or to drop its objects. It must end on the thread that took it.
pub(crate) struct InDriver(());

impl InDriver {
    pub(crate) fn enter() -> Self {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            let mut state = lock(&STATE);
            if let Phase::Exiting { since } = state.phase {
                // A thread inside may need a lock that this one holds, so this cannot wait for good.
                let delay = LEAST_DELAY + since.elapsed();
                state = wait_while(&CHANGED, state, Some(delay), |it| it.phase != Phase::Closed);
            }
            if state.phase == Phase::Closed {
                state = wait_while(&CHANGED, state, None, |_| true);
            }
            state.inside += 1;
        }
        Self(())
    }
}

impl Drop for InDriver {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            let mut state = lock(&STATE);
            state.inside -= 1;
            if state.phase != Phase::Running {
                CHANGED.notify_all();
            }
        }
    }
}

/// The last field of a struct that owns objects of the driver. Its `drop` enters the driver for them.
#[derive(Default)]
pub(super) struct DropGuard(Option<InDriver>);

impl DropGuard {
    pub(super) fn enter(&mut self) {
        self.0 = Some(InDriver::enter());
    }
}

/// Runs `work`, in which a driver may register destructors of its own, and puts our hook before those.
pub(crate) fn loading<T>(work: impl FnOnce() -> T) -> T {
    exit_hooks::install(close);
    let _in_driver = InDriver::enter();
    let value = work();
    exit_hooks::install(close);
    value
}

/// A device whose work can be waited for.
pub(super) trait Drain: Send + Sync {
    /// Blocks until what has been submitted is done, for at most `limit`.
    fn drain(&self, limit: Option<Duration>);
}

/// Has the exit wait for the work of `device`, which runs in this process.
pub(super) fn drain_at_exit(device: Weak<dyn Drain>) {
    let software = &mut lock(&STATE).software;
    software.retain(|it| it.strong_count() > 0);
    software.push(device);
}

/// Waits until no other thread is in the driver, and lets none in again. This thread stays free to use it.
fn close() {
    let own = usize::from(DEPTH.replace(DEPTH.get() + 1) > 0);
    let mut state = lock(&STATE);
    if state.phase != Phase::Running {
        return;
    }
    state.phase = Phase::Exiting { since: Instant::now() };
    state = wait_while(&CHANGED, state, None, |it| it.inside > own);
    state.phase = Phase::Closed;
    let software = std::mem::take(&mut state.software);
    drop(state);
    // An exit from one of wgpu's callbacks must not poll again.
    for device in software.iter().filter(|_| own == 0).filter_map(Weak::upgrade) {
        device.drain(Some(DRAIN_TIME));
        // Closing it could wait for a lock that a sleeping thread holds.
        std::mem::forget(device);
    }
}
