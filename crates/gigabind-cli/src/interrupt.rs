//! Lets Ctrl-C stop a job in good order, so that its temporary file is removed on any system.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The signal that has come, or zero.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// How long a job has to stop by itself. A kernel that never ends cannot.
const GRACE: Duration = Duration::from_secs(2);

/// From now on the first signal is only noted, for a while. A second ends the process at once.
pub(crate) fn watch() -> Result<()> {
    let is_impatient = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&is_impatient))?;
        flag::register(signal, Arc::clone(&is_impatient))?;
        flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    // A write past the limit on file sizes then fails with an error that can be told.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    thread::Builder::new().spawn(|| {
        while check().is_ok() {
            thread::sleep(GRACE / 10);
        }
        thread::sleep(GRACE);
        pass_on();
    })?;
    Ok(())
}

pub(crate) fn check() -> Result<()> {
    ensure!(SIGNAL.load(Ordering::Relaxed) == 0, "interrupted");
    Ok(())
}

/// Ends the process by the signal that has come, if one has, so that a shell's loop ends too.
pub(crate) fn pass_on() {
    if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
}
