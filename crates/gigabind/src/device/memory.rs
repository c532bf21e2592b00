//! Lends buffers, keeps idle ones for reuse, and holds all of them within the budget.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages as Usages;

use super::bind_groups::BindGroups;
use super::exit::{DropGuard, InDriver};
use super::{Device, HostPages, Kind, Span, import};
use crate::sync::lock;
use crate::tuning::{IDLE_DEVICE_BYTES, IDLE_HOST_BYTES};
use crate::{Error, Result};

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
    pub(super) bind_groups: BindGroups,
}

#[derive(Default)]
struct State {
    lent: u64,
    resident: u64,
    /// Oldest first.
    idle: VecDeque<Block>,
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
    drop_guard: DropGuard,
}

/// A share of the budget, held by a texture.
pub(super) struct Reservation {
    bytes: u64,
    pub memory: Arc<Memory>,
}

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

    pub(super) fn forget_idle(&self) {
        let _in_driver = InDriver::enter();
        self.evict(&mut lock(&self.state), |_| true, 0);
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
        let (memory, _in_driver) = (&self.memory, InDriver::enter());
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
                    self.create_block(kind, size)
                })?
            }
        };
        state.lent += size;
        state.resident += if tenure == Tenure::Resident { size } else { 0 };
        Ok(Lease::new(block, tenure, memory))
    }

    fn create_block(&self, kind: Kind, size: u64) -> Result<Block> {
        let pages = (kind == Kind::Imported).then(|| HostPages::zeroed(size)).transpose()?;
        let buffer = self.allocating(size, || match &pages {
            Some(pages) => import::buffer(&self.raw, pages, 0, size),
            None => Some(create(&self.raw, kind, size)),
        })?;
        Ok(Block { buffer: buffer.ok_or(Error::out_of_memory(size, None))?, kind, pages })
    }

    /// Counts `bytes` that are no buffer towards the budget.
    pub(super) fn reserve(&self, bytes: u64) -> Result<Reservation> {
        let _in_driver = InDriver::enter();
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
        Lease::new(Block { buffer, kind, pages: None }, Tenure::Foreign, &self.memory)
    }
}

impl Lease {
    fn new(block: Block, tenure: Tenure, memory: &Arc<Memory>) -> Self {
        let reusable = AtomicBool::new(tenure != Tenure::Foreign);
        Self {
            block,
            tenure,
            reusable,
            memory: Arc::clone(memory),
            drop_guard: DropGuard::default(),
        }
    }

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
        let Self { memory, block, tenure, reusable, drop_guard } = self;
        drop_guard.enter();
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
