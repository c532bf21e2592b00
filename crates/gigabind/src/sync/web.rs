//! How to wait in a browser, which has one thread and never lets it block.

use std::cell::Cell;
use std::sync::{Condvar, MutexGuard};
use std::time::Duration;

use js_sys::wasm_bindgen::JsValue;
use js_sys::{Function, Promise, Reflect};
use wasm_bindgen_futures::{JsFuture, spawn_local};
pub(crate) use web_time::Instant;

use super::Task;
use crate::{Error, Mismatch, Result};

/// How long work may go on before the page gets to draw.
const FRAME_TIME: Duration = Duration::from_millis(16);

/// Returns at once, as nothing could change while the only thread waited.
pub(crate) fn wait_while<'a, T>(
    _: &Condvar,
    guard: MutexGuard<'a, T>,
    _: Option<Duration>,
    _: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    guard
}

pub(super) fn park<T>(_: impl Future<Output = T>) -> Result<T> {
    Err(Error::mismatch("a blocking call", Mismatch::Blocking))
}

/// Runs `work` on this thread, once the page has had any turn that it is due.
pub(crate) async fn offload<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static LAST_TURN: Cell<Option<Instant>> = const { Cell::new(None) });
    if LAST_TURN.get().is_none_or(|last| last.elapsed() >= FRAME_TIME) {
        next_turn().await;
        LAST_TURN.set(Some(Instant::now()));
    }
    work()
}

/// Runs `future` with nobody polling it.
pub(crate) fn detach<T: Send + 'static>(future: impl Future<Output = T> + 'static) -> Task<T> {
    let (task, finish) = Task::pending();
    spawn_local(async { finish(Ok(future.await)) });
    task
}

pub(crate) fn sleep(time: Duration) -> Task<()> {
    once_called(|resolve| {
        // A page and a worker have no type in common that offers this.
        let set_timeout = Function::from(Reflect::get(&js_sys::global(), &"setTimeout".into())?);
        set_timeout
            .call2(&JsValue::UNDEFINED, resolve, &(time.as_secs_f64() * 1e3).into())
            .map(drop)
    })
}

/// A message, unlike a timer, is not slowed in a tab that is hidden.
fn next_turn() -> Task<()> {
    let Ok(channel) = web_sys::MessageChannel::new() else { return sleep(Duration::ZERO) };
    let arrival = once_called(|resolve| {
        channel.port1().set_onmessage(Some(resolve));
        channel.port2().post_message(&JsValue::NULL)
    });
    detach(async move {
        arrival.await;
        channel.port1().close();
    })
}

/// Is ready when the function that `arrange` is given has been called, or if `arrange` fails.
fn once_called(arrange: impl Fn(&Function) -> Result<(), JsValue>) -> Task<()> {
    let promise = Promise::new(&mut |resolve, _| {
        let _ = arrange(&resolve).or_else(|_| resolve.call0(&JsValue::UNDEFINED).map(drop));
    });
    detach(async { drop(JsFuture::from(promise).await) })
}
