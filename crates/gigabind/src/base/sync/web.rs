//! Lets a page draw during long work, as a browser has one thread.

use std::cell::Cell;
use std::time::Duration;

use js_sys::Promise;
use js_sys::wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_time::Instant;

use super::task::Task;

/// How long work may go on before the page gets to draw.
const FRAME_TIME: Duration = Duration::from_millis(16);

/// Returns to the event loop, if that was last done more than a frame ago.
pub(super) async fn yield_to_page() {
    thread_local!(static LAST_YIELD: Cell<Option<Instant>> = const { Cell::new(None) });
    if LAST_YIELD.get().is_none_or(|last| last.elapsed() >= FRAME_TIME) {
        Task::spawn_local(send_message()).await;
        LAST_YIELD.set(Some(Instant::now()));
    }
}

/// A message, unlike a timer, is not slowed in a tab that is hidden.
async fn send_message() -> Option<()> {
    let channel = web_sys::MessageChannel::new().ok()?;
    let received = Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
    channel.port2().post_message(&JsValue::NULL).ok()?;
    JsFuture::from(received).await.ok()?;
    channel.port1().close();
    Some(())
}
