//! Waits that end when time is up.

use std::time::Duration;

use event_listener::Event;
use web_time::Instant;

use super::mode::Mode;
use crate::base::error::{Error, Result};

/// How one call waits, and until when.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    pub mode: Mode,
    /// Whether the call holds memory already, so that waiting for more could be waiting for itself.
    pub is_nested: bool,
    /// When time is up, and the timeout that led there.
    end: Option<(Instant, Duration)>,
}

impl Deadline {
    pub(crate) fn new(mode: Mode, timeout: Option<Duration>) -> Self {
        let end = timeout.and_then(|limit| Some((Instant::now().checked_add(limit)?, limit)));
        Self { mode, is_nested: false, end }
    }

    pub(crate) fn nested(self) -> Self {
        Self { is_nested: true, ..self }
    }

    pub(crate) fn end(&self) -> Option<Instant> {
        self.end.map(|(end, _)| end)
    }

    /// The time left, if it is bounded.
    pub(crate) fn remaining(&self) -> Option<Duration> {
        self.end.map(|(end, _)| end.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.end {
            Some((end, limit)) if Instant::now() >= end => {
                Err(Error::Timeout { limit, resume_at: None })
            }
            _ => Ok(()),
        }
    }

    /// Waits until `is_done`, and fails if time is up first. `changed` is notified when to look again.
    pub(crate) async fn wait_until(
        self,
        changed: &Event,
        is_done: impl Fn() -> bool,
    ) -> Result<()> {
        /// A browser's timers overflow after some weeks.
        const LONGEST_TIMER: Duration = Duration::from_secs(3600);
        while !is_done() {
            self.check()?;
            let listener = changed.listen();
            match (self.mode, self.remaining().map(|left| left.min(LONGEST_TIMER))) {
                _ if is_done() => {}
                #[cfg(not(target_family = "wasm"))]
                (Mode::Blocking, left) => {
                    event_listener::Listener::wait_timeout(listener, left.unwrap_or(LONGEST_TIMER));
                }
                (_, Some(left)) => {
                    futures_lite::future::or(listener, futures_timer::Delay::new(left)).await;
                }
                (_, None) => listener.await,
            }
        }
        Ok(())
    }
}
