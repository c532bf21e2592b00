//! Launches that nobody has waited for, and the arrays whose contents depend on them.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use super::fault_sink::FaultSink;
use crate::base::{Error, lock};

/// The launches of one kernel by one thread, since they were last known to be sound.
pub(crate) struct UncheckedLaunches {
    pub sink: Arc<FaultSink>,
    pub(super) thread: ThreadId,
    /// How many [`LaunchGuard`]s it has had, and how many are left.
    pub(super) uses: AtomicU64,
    pub(super) users: AtomicUsize,
    pub(super) state: Mutex<LaunchState>,
}

pub(super) enum LaunchState {
    Open,
    Failed { error: Error, launch: u32, is_reported: bool, is_reported_to_thread: bool },
    Closed,
}

/// Held for as long as launches may still be submitted.
pub(crate) struct LaunchGuard(pub Arc<UncheckedLaunches>);

impl Drop for LaunchGuard {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The unchecked launches that the contents of an array or a texture depend on.
#[derive(Default)]
pub(crate) struct Dependencies(Mutex<Vec<Arc<UncheckedLaunches>>>);

impl Dependencies {
    pub(crate) fn get(&self) -> Vec<Arc<UncheckedLaunches>> {
        let mut known = lock(&self.0);
        known.retain(|it| !matches!(*lock(&it.state), LaunchState::Closed));
        known.clone()
    }

    pub(crate) fn add(&self, launches: &[Arc<UncheckedLaunches>]) {
        for launches in launches {
            let mut known = lock(&self.0);
            if !contains(&known, launches) {
                known.push(Arc::clone(launches));
            }
        }
    }
}

pub(super) fn contains(all: &[Arc<UncheckedLaunches>], one: &Arc<UncheckedLaunches>) -> bool {
    all.iter().any(|it| Arc::ptr_eq(it, one))
}

/// A call that may have a fault to report.
#[derive(Clone, Copy)]
pub(crate) enum FaultQuery<'a> {
    /// It brings data to the host, which has these dependencies.
    Read(&'a [Arc<UncheckedLaunches>]),
    Wait,
}

impl FaultQuery<'_> {
    pub(super) fn reads(self, launches: &Arc<UncheckedLaunches>) -> bool {
        matches!(self, Self::Read(dependencies) if contains(dependencies, launches))
    }
}

impl UncheckedLaunches {
    /// Its fault and that launch's number, if `query` on `thread` must get it.
    pub(super) fn take_fault(
        &self,
        is_read: bool,
        query: FaultQuery,
        thread: ThreadId,
    ) -> Option<(u32, Error)> {
        let mut state = lock(&self.state);
        let LaunchState::Failed { error, launch, is_reported, is_reported_to_thread } = &mut *state
        else {
            return None;
        };
        let (is_own, is_wait) = (self.thread == thread, matches!(query, FaultQuery::Wait));
        let is_due = is_read || is_own && !*is_reported_to_thread || is_wait && !*is_reported;
        let fault = is_due.then(|| (*launch, error.clone()));
        *is_reported = true;
        *is_reported_to_thread |= is_own;
        // Any other caller may not be the one who will use the data.
        if is_read || is_own && is_wait {
            *state = LaunchState::Closed;
        }
        fault
    }
}
