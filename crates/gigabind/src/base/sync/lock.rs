//! Locks that survive a panic, and that never wait in a browser.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Whether there is only one thread, and that must never wait.
pub(crate) const IS_WEB: bool = cfg!(target_family = "wasm");

/// Locks `mutex` even after a panic in a user's callback, which leaves the data consistent.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits on `changed` while `waiting` holds, for at most `limit`.
pub(crate) fn wait_while<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    limit: Option<Duration>,
    waiting: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    match limit {
        // Nothing could change while the only thread waited.
        _ if IS_WEB => guard,
        Some(limit) => {
            let outcome = changed.wait_timeout_while(guard, limit, waiting);
            outcome.unwrap_or_else(PoisonError::into_inner).0
        }
        None => changed.wait_while(guard, waiting).unwrap_or_else(PoisonError::into_inner),
    }
}
