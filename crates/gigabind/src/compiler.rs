//! Gives naga a stack that is deep enough for any shader that is let in.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::thread::Builder;

use crate::sync::{IS_WEB, Pool, Task, in_place};
use crate::{Error, Result};

/// naga recurses as deep as a shader nests, with frames of many kilobytes in a debug build.
const STACK_BYTES: usize = 256 << 20;

const THREAD_NAME: &str = "gigabind-compiler";

fn thread() -> Builder {
    Builder::new().name(THREAD_NAME.to_owned()).stack_size(STACK_BYTES)
}

/// Runs `work`, which hands a shader to naga.
pub(crate) fn in_compiler<T: Send>(
    kernel: &str,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let outcome = if IS_WEB || std::thread::current().name() == Some(THREAD_NAME) {
        catch_unwind(AssertUnwindSafe(work))
    } else {
        std::thread::scope(|scope| thread().spawn_scoped(scope, work).map(|it| it.join()))
            .map_err(|_| Error::out_of_memory(STACK_BYTES as u64, None))?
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
    static POOL: Pool = Pool::new(thread);
    in_place(pin!(Task::spawn_in(&POOL, work)))?
}
