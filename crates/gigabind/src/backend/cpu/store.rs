//! The memory behind a buffer, a texture or a query set.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use wgpu::MapMode;

use super::status::{Checked, Refusal, require};
use crate::base::lock;

pub(super) struct Store {
    /// A view that reads holds a clone, and none is alive while the store is written.
    words: Mutex<Arc<Vec<u32>>>,
    pub state: Mutex<State>,
    /// The latest submission that uses it.
    pub last_use: AtomicU64,
    /// Set if it is only a placeholder for the borrowed buffer of this number.
    pub placeholder_for: OnceLock<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum State {
    Idle,
    /// The token tells a request from a later one, if it is withdrawn by an `unmap`.
    Mapping(Arc<()>),
    Mapped {
        mode: MapMode,
        views: usize,
    },
    Destroyed,
}

impl Store {
    pub(super) fn zeroed(bytes: u64) -> Checked<Arc<Self>> {
        let words = usize::try_from(bytes.div_ceil(4)).map_err(drop);
        let words = words.and_then(bytemuck::try_zeroed_vec).map_err(|()| Refusal::OutOfMemory)?;
        Ok(Self::new(words, State::Idle))
    }

    /// For an object whose creation failed.
    pub(super) fn invalid() -> Arc<Self> {
        Self::new(Vec::new(), State::Destroyed)
    }

    fn new(words: Vec<u32>, state: State) -> Arc<Self> {
        let (words, (last_use, placeholder_for)) =
            (Mutex::new(Arc::new(words)), Default::default());
        Arc::new(Self { words, state: Mutex::new(state), last_use, placeholder_for })
    }

    /// Only the thread that runs the queue may hold several at once.
    pub(super) fn words(&self) -> MutexGuard<'_, Arc<Vec<u32>>> {
        lock(&self.words)
    }

    pub(super) fn check_exists(&self) -> Checked<()> {
        let exists = !matches!(*lock(&self.state), State::Destroyed);
        require!(exists, "a resource is invalid, or has been destroyed");
        Ok(())
    }

    pub(super) fn check_idle(&self) -> Checked<()> {
        self.check_exists()?;
        require!(matches!(*lock(&self.state), State::Idle), "a buffer is used while it is mapped");
        Ok(())
    }

    /// Work that was submitted still runs on it.
    pub(super) fn destroy(&self) {
        *lock(&self.state) = State::Destroyed;
    }
}
