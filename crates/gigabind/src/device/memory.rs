//! Lends buffers, keeps idle ones for reuse, and holds all of them within the budget.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use wgpu::BufferUsages as Usages;

use super::bind_groups::BindGroups;
use super::{Device, HostPages, Span, import};
use crate::sync::{Patience, lock, wait_while};
use crate::tuning::{IDLE_DEVICE_BYTES, IDLE_HOST_BYTES};
use crate::{Error, Result};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    /// The host writes it. It is mapped while idle.
    Upload,
    /// The host reads it. It is unmapped while idle.
    Readback,
    /// Host memory that the device reaches itself.
    Imported,
}

/// How long a buffer is likely to be held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tenure {
    /// For one call.
    Passing,
    /// For as long as the user keeps a `GpuVec`.
    Resident,
    /// It is the user's own memory, and is not counted.
    Foreign,
}

pub(crate) struct Memory {
    budget: u64,
    state: Mutex<State>,
    /// Held while a call takes its buffers, so that two calls cannot each get half.
    admitting: Mutex<()>,
    call_ended: Condvar,
    pub(super) bind_groups: BindGroups,
}

#[derive(Default)]
struct State {
    lent: u64,
    resident: u64,
    /// Oldest first.
    idle: VecDeque<Block>,
    /// Calls that hold memory, and will return it with no help from another thread.
    calls_running: usize,
    calls_ended: u64,
    calls_waiting: usize,
}

#[derive(Clone)]
struct Block {
    buffer: wgpu::Buffer,
    kind: Kind,
    pages: Option<Arc<HostPages>>,
}

/// A buffer on loan. The queue is ordered, so it may return while commands still use it.
pub(crate) struct Lease {
    block: Block,
    tenure: Tenure,
    reusable: AtomicBool,
    memory: Arc<Memory>,
}

/// A share of the budget, held by a texture.
pub(super) struct Reservation {
    bytes: u64,
    pub memory: Arc<Memory>,
}

/// Marks a call as running, so that others may wait for its memory.
#[derive(Default)]
pub(crate) struct Admission(Option<Arc<Memory>>);

pub(super) fn create(raw: &wgpu::Device, kind: Kind, size: u64) -> wgpu::Buffer {
    let bindable = match raw.features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS) {
        true => Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
        false => Usages::empty(),
    };
    let usage = match kind {
        Kind::Upload => Usages::MAP_WRITE | Usages::COPY_SRC | bindable,
        Kind::Readback => Usages::MAP_READ | Usages::COPY_DST | bindable,
        _ => {
            Usages::STORAGE
                | Usages::COPY_SRC
                | Usages::COPY_DST
                | Usages::UNIFORM
                | Usages::VERTEX
                | Usages::INDEX
                | Usages::INDIRECT
        }
    };
    raw.create_buffer(&wgpu::BufferDescriptor {
        label: Some("gigabind"),
        size,
        usage,
        mapped_at_creation: kind == Kind::Upload,
    })
}

impl Memory {
    pub(super) fn new(budget: Option<u64>) -> Self {
        Self {
            budget: budget.unwrap_or(u64::MAX),
            state: Mutex::default(),
            admitting: Mutex::default(),
            call_ended: Condvar::new(),
            bind_groups: BindGroups::default(),
        }
    }

    pub(crate) fn budget(&self) -> Option<u64> {
        Some(self.budget).filter(|bytes| *bytes < u64::MAX)
    }

    /// The bytes lent and idle.
    pub(crate) fn held(&self) -> u64 {
        let state = lock(&self.state);
        state.lent + state.idle.iter().map(|block| block.buffer.size()).sum::<u64>()
    }

    /// What is left of the budget now.
    pub(crate) fn free(&self) -> u64 {
        self.budget.saturating_sub(lock(&self.state).lent)
    }

    /// What is left of the budget once the calls that are running have ended.
    pub(crate) fn free_eventually(&self) -> u64 {
        self.budget().map_or(u64::MAX, |budget| budget.saturating_sub(lock(&self.state).resident))
    }

    /// Drops idle buffers, oldest first, until those `among` some kinds take at most `keep` bytes.
    fn evict(&self, state: &mut State, among: impl Fn(Kind) -> bool, keep: u64) {
        let sizes = state.idle.iter().filter(|it| among(it.kind)).map(|it| it.buffer.size());
        let mut idle_bytes: u64 = sizes.sum();
        state.idle.retain(|block| {
            let stays = idle_bytes <= keep || !among(block.kind);
            if !stays {
                idle_bytes -= block.buffer.size();
                self.bind_groups.forget(&block.buffer);
            }
            stays
        });
    }
}

impl Device {
    /// A buffer of exactly `size` bytes, holding anything.
    pub(crate) fn lease(&self, kind: Kind, size: u64, tenure: Tenure) -> Result<Lease> {
        let memory = &self.memory;
        let mut state = lock(&memory.state);
        let free = memory.budget - state.lent;
        if size > free {
            return Err(Error::out_of_memory(size, Some(free)));
        }
        let reused = state.idle.iter().rposition(|it| it.kind == kind && it.buffer.size() == size);
        let block = match reused.and_then(|index| state.idle.remove(index)) {
            Some(block) => block,
            None => {
                memory.evict(&mut state, |_| true, free - size);
                self.create_block(kind, size).or_else(|_| {
                    memory.evict(&mut state, |_| true, 0);
                    self.settle();
                    self.create_block(kind, size)
                })?
            }
        };
        state.lent += size;
        state.resident += if tenure == Tenure::Resident { size } else { 0 };
        Ok(Lease { block, tenure, reusable: AtomicBool::new(true), memory: Arc::clone(memory) })
    }

    fn create_block(&self, kind: Kind, size: u64) -> Result<Block> {
        let pages = (kind == Kind::Imported).then(|| HostPages::zeroed(size)).transpose()?;
        let buffer = self.guarded(|| match &pages {
            Some(pages) => import::buffer(&self.raw, pages, 0, size),
            None => Some(create(&self.raw, kind, size)),
        });
        let buffer = buffer.map_err(|error| error.needing(size))?;
        Ok(Block { buffer: buffer.ok_or(Error::out_of_memory(size, None))?, kind, pages })
    }

    /// Counts `bytes` that are no buffer towards the budget.
    pub(super) fn reserve(&self, bytes: u64) -> Result<Reservation> {
        let mut state = lock(&self.memory.state);
        let free = self.memory.budget - state.lent;
        if bytes > free {
            return Err(Error::out_of_memory(bytes, Some(free)));
        }
        self.memory.evict(&mut state, |_| true, free - bytes);
        (state.lent, state.resident) = (state.lent + bytes, state.resident + bytes);
        Ok(Reservation { bytes, memory: Arc::clone(&self.memory) })
    }

    /// Wraps a buffer that is not the pool's, so that caches let go of it in time.
    pub(super) fn lease_foreign(&self, buffer: wgpu::Buffer, kind: Kind) -> Lease {
        let (block, memory) = (Block { buffer, kind, pages: None }, Arc::clone(&self.memory));
        Lease { block, tenure: Tenure::Foreign, reusable: AtomicBool::new(false), memory }
    }

    /// Has `take` lease all that a call needs, given how many bytes it may count on.
    ///
    /// While other calls hold the memory, this waits for them, holding none itself. `independent`
    /// says whether this call will in turn end with no help from another thread.
    pub(crate) async fn admit<T>(
        &self,
        patience: Patience,
        independent: bool,
        mut take: impl FnMut(u64) -> Result<T>,
    ) -> Result<(T, Admission)> {
        let memory = &self.memory;
        loop {
            let ended = {
                let _alone = lock(&memory.admitting);
                let (running, ended) = {
                    let state = lock(&memory.state);
                    (state.calls_running, state.calls_ended)
                };
                let hoped = memory.free_eventually();
                let mut outcome = take(hoped);
                let is_crowded = matches!(outcome, Err(Error::OutOfMemory { needed, available: Some(free), .. }) if free < hoped && needed <= hoped);
                if !is_crowded || running == 0 || patience.is_nested {
                    if is_crowded {
                        outcome = take(memory.free());
                    }
                    let taken = outcome?;
                    // A rayon worker may start another of the user's tasks while it waits for a copy.
                    let counts = independent && rayon_core::current_thread_index().is_none();
                    lock(&memory.state).calls_running += usize::from(counts);
                    return Ok((taken, Admission(counts.then(|| Arc::clone(memory)))));
                }
                ended
            };
            let memory = Arc::clone(memory);
            let wait = move || {
                let mut state = lock(&memory.state);
                state.calls_waiting += 1;
                state = wait_while(&memory.call_ended, state, patience.remaining(), |it| {
                    it.calls_ended == ended
                });
                state.calls_waiting -= 1;
            };
            patience.mode.block(wait).await;
            patience.check()?;
        }
    }
}

impl Lease {
    pub(crate) fn buffer(&self) -> &wgpu::Buffer {
        &self.block.buffer
    }

    pub(super) fn kind(&self) -> Kind {
        self.block.kind
    }

    pub(super) fn pages(&self) -> Option<&HostPages> {
        self.block.pages.as_deref()
    }

    pub(crate) fn span(&self, offset: u64, len: u64) -> Span {
        Span { imported: self.kind() == Kind::Imported, ..Span::new(self.buffer(), offset, len) }
    }

    /// Keeps the buffer out of the pool, as something outside the queue may still use it.
    pub(crate) fn never_reuse(&self) {
        self.reusable.store(false, Ordering::Relaxed);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Self { memory, block, tenure, reusable } = self;
        let mut state = lock(&memory.state);
        state.lent -= if *tenure == Tenure::Foreign { 0 } else { block.buffer.size() };
        state.resident -= if *tenure == Tenure::Resident { block.buffer.size() } else { 0 };
        if !*reusable.get_mut() {
            return memory.bind_groups.forget(&block.buffer);
        }
        const MOST_IDLE_BUFFERS: usize = 256;
        if state.idle.len() == MOST_IDLE_BUFFERS {
            state.idle.pop_front().inspect(|oldest| memory.bind_groups.forget(&oldest.buffer));
        }
        state.idle.push_back(block.clone());
        let on_device = block.kind == Kind::Device;
        let keep = if on_device { IDLE_DEVICE_BYTES } else { IDLE_HOST_BYTES };
        memory.evict(&mut state, |kind| (kind == Kind::Device) == on_device, keep);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut state = lock(&self.memory.state);
        (state.lent, state.resident) = (state.lent - self.bytes, state.resident - self.bytes);
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        if let Some(memory) = &self.0 {
            let mut state = lock(&memory.state);
            state.calls_running -= 1;
            state.calls_ended += 1;
            if state.calls_waiting > 0 {
                memory.call_ended.notify_all();
            }
        }
    }
}
