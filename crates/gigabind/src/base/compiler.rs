//! Gives naga a stack that is deep enough for any shader that is let in.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::thread::Builder;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::error::{Error, Result};
use super::sync::lock::{IS_WEB, lock};

/// naga recurses as deep as a shader nests, with frames of many kilobytes in a debug build.
const STACK_BYTES: usize = 256 << 20;

const THREAD_NAME: &str = "gigabind-compiler";

/// Runs `work`, which hands a shader to naga.
pub(crate) fn in_compiler<T: Send>(
    kernel: &str,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let outcome = if IS_WEB || std::thread::current().name() == Some(THREAD_NAME) {
        catch_unwind(AssertUnwindSafe(work))
    } else {
        let thread = Builder::new().name(THREAD_NAME.to_owned()).stack_size(STACK_BYTES);
        std::thread::scope(|scope| thread.spawn_scoped(scope, work).map(|it| it.join()))
            .map_err(no_stack)?
    };
    outcome.unwrap_or_else(|_| {
        let message = "the compiler panicked".to_owned();
        Err(Error::Shader { kernel: kernel.to_owned(), message, position: None })
    })
}

/// Runs `work` on a thread that is used again, and on which [`in_compiler`] needs no other.
///
/// wgpu never forgets a thread that has used a device, so one for each pipeline would be a leak.
pub(crate) fn on_reused_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    /// Each has one thread, so that no compile queues behind another.
    static IDLE: Mutex<Vec<ThreadPool>> = Mutex::new(Vec::new());
    if IS_WEB {
        return work();
    }
    let builder = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES);
    let idle = lock(&IDLE).pop();
    let pool = idle.map_or_else(|| builder.thread_name(|_| THREAD_NAME.to_owned()).build(), Ok);
    let pool = pool.map_err(no_stack)?;
    // `install` would have a caller in another rayon pool run that pool's tasks while it waits.
    let (sender, receiver) = std::sync::mpsc::channel();
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
    let outcome = receiver.recv().map_err(no_stack)?;
    lock(&IDLE).push(pool);
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

fn no_stack(_: impl std::error::Error) -> Error {
    Error::out_of_memory(STACK_BYTES as u64, None)
}
