//! Has a function run before a driver's destructors do, on Unix.
//!
//! `exit` calls its handlers newest first, and a compiler registers some in the middle of a compile.
//! So no handler is sure to be first. The exiting thread's thread-locals are dropped before any of
//! them, though, so on Linux the main thread gets one. The handler serves an exit from another thread.

#![expect(unsafe_code, reason = "std has no hook for the exit of a process")]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// The process that has used a driver. A child of `fork` has none of its threads to wait for.
static USER: AtomicU32 = AtomicU32::new(0);

static HOOK: OnceLock<fn()> = OnceLock::new();

extern "C" fn on_exit() {
    if let Some(hook) = HOOK.get().filter(|_| USER.load(Ordering::Relaxed) == std::process::id()) {
        hook();
    }
}

/// Puts `hook` before the handlers that there are so far. Handlers are never freed, and drivers
/// register nearly all of theirs early, so this does it less and less often.
pub(super) fn install(hook: fn()) {
    const ALWAYS: u64 = 64;
    static CALLS: AtomicU64 = AtomicU64::new(0);
    HOOK.get_or_init(|| hook);
    USER.store(std::process::id(), Ordering::Relaxed);
    let calls = CALLS.fetch_add(1, Ordering::Relaxed);
    if calls < ALWAYS || calls.is_power_of_two() {
        // SAFETY: the handler is a plain function, which may run any number of times.
        unsafe { libc::atexit(on_exit) };
    }
}

#[cfg(target_os = "linux")]
mod main_thread {
    struct OnExit;

    impl Drop for OnExit {
        fn drop(&mut self) {
            super::on_exit();
        }
    }

    thread_local!(static ON_EXIT: OnExit = const { OnExit });

    extern "C" fn install() {
        // SAFETY: both calls only return a number.
        let is_main =
            unsafe { libc::syscall(libc::SYS_gettid) == libc::c_long::from(libc::getpid()) };
        // A library may be loaded by any thread, and another's end is not the process's.
        if is_main {
            ON_EXIT.with(|_| ());
        }
    }

    // SAFETY: the loader calls each function in this section once, and this one needs nothing of `main`.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static INSTALL: extern "C" fn() = install;
}
