//! Threads that are started as work comes, and end once they have been idle for a moment.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::thread::Builder;
use std::time::Duration;

use super::{IS_WEB, lock, wait_while};

const LINGER: Duration = Duration::from_secs(1);

type Work = Box<dyn FnOnce() + Send>;

pub(crate) struct Pool {
    thread: fn() -> Builder,
    state: Mutex<State>,
    arrived: Condvar,
}

struct State {
    pending: VecDeque<Work>,
    idle_threads: usize,
}

impl Pool {
    pub(crate) const fn new(thread: fn() -> Builder) -> Self {
        let state = Mutex::new(State { pending: VecDeque::new(), idle_threads: 0 });
        Self { thread, state, arrived: Condvar::new() }
    }

    /// Starts `work` at once, on an idle thread or a new one, so no wait queues behind another.
    /// If there is neither, it runs here.
    pub(super) fn start(&'static self, work: Work) {
        let mut state = lock(&self.state);
        if state.idle_threads > state.pending.len() {
            self.arrived.notify_one();
        } else if IS_WEB || (self.thread)().spawn(|| self.serve()).is_err() {
            drop(state);
            return work();
        }
        state.pending.push_back(work);
    }

    fn serve(&self) {
        loop {
            let mut state = lock(&self.state);
            state.idle_threads += 1;
            state = wait_while(&self.arrived, state, Some(LINGER), |it| it.pending.is_empty());
            state.idle_threads -= 1;
            let Some(work) = state.pending.pop_front() else { return };
            drop(state);
            work();
        }
    }
}
