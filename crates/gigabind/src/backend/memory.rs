//! Hands out buffers, keeps idle ones for reuse, and holds all of them within the budget.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::driver::Driver;
use super::exit::InDriver;
use super::host_pages::HostPages;
use super::import;
use super::resources::Handle;
use crate::base::tuning::{IDLE_DEVICE_BYTES, IDLE_HOST_BYTES, IDLE_SHARED_BYTES};
use crate::base::{Error, Result, lock};
use crate::command::Span;
use crate::plan::BufferKind;

const MOST_IDLE_BUFFERS: usize = 256;

/// How long a buffer is likely to be held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// For one call.
    Call,
    /// For as long as the user keeps a `GpuVec` or a texture.
    Resident,
}

pub(crate) struct Memory {
    pub driver: Arc<Driver>,
    budget: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    in_use: u64,
    resident: u64,
    /// Oldest first.
    idle: VecDeque<Arc<Block>>,
}

struct Block {
    buffer: Handle<wgpu::Buffer>,
    kind: BufferKind,
    pages: Option<Arc<HostPages>>,
}

/// A buffer that returns to the pool. The queue is ordered, so it may do so while commands still use it.
pub(crate) struct PooledBuffer {
    block: Arc<Block>,
    is_reusable: AtomicBool,
    reservation: Reservation,
}

/// A share of the budget.
pub(super) struct Reservation {
    bytes: u64,
    lifetime: Lifetime,
    pub memory: Arc<Memory>,
}

impl Memory {
    pub(super) fn new(driver: &Arc<Driver>, budget: Option<u64>) -> Arc<Self> {
        let (driver, budget) = (Arc::clone(driver), budget.unwrap_or(u64::MAX));
        Arc::new(Self { driver, budget, state: Mutex::default() })
    }

    pub(crate) fn budget(&self) -> Option<u64> {
        Some(self.budget).filter(|bytes| *bytes < u64::MAX)
    }

    /// The bytes in use and idle.
    pub(crate) fn held(&self) -> u64 {
        let state = lock(&self.state);
        state.in_use + state.idle.iter().map(|block| block.size()).sum::<u64>()
    }

    /// What is left of the budget now.
    pub(crate) fn free(&self) -> u64 {
        self.budget.saturating_sub(lock(&self.state).in_use)
    }

    /// What is left of the budget once the calls that are running have ended.
    pub(crate) fn free_eventually(&self) -> u64 {
        self.budget().map_or(u64::MAX, |budget| budget.saturating_sub(lock(&self.state).resident))
    }

    pub(super) fn drop_idle(&self) {
        let _in_driver = InDriver::enter();
        lock(&self.state).idle.clear();
    }

    /// A buffer of exactly `size` bytes, holding anything.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        kind: BufferKind,
        size: u64,
        lifetime: Lifetime,
    ) -> Result<PooledBuffer> {
        let _in_driver = InDriver::enter();
        let mut state = lock(&self.state);
        let left = self.left_after(&state, size)?;
        let reused = state.idle.iter().rposition(|it| it.kind == kind && it.size() == size);
        let block = match reused.and_then(|index| state.idle.remove(index)) {
            Some(block) => block,
            None => {
                state.evict(|_| true, left);
                self.create_block(kind, size).or_else(|_| {
                    state.idle.clear();
                    self.create_block(kind, size)
                })?
            }
        };
        let reservation = self.count(&mut state, size, lifetime);
        Ok(PooledBuffer { block, is_reusable: AtomicBool::new(true), reservation })
    }

    /// Counts `bytes` that are no buffer towards the budget.
    pub(super) fn reserve(self: &Arc<Self>, bytes: u64) -> Result<Reservation> {
        let _in_driver = InDriver::enter();
        let mut state = lock(&self.state);
        let left = self.left_after(&state, bytes)?;
        state.evict(|_| true, left);
        Ok(self.count(&mut state, bytes, Lifetime::Resident))
    }

    /// Wraps a buffer of the user's own memory, which is neither counted nor reused.
    pub(super) fn wrap(self: &Arc<Self>, buffer: wgpu::Buffer, kind: BufferKind) -> PooledBuffer {
        let block =
            Arc::new(Block { buffer: self.driver.resources.register(buffer), kind, pages: None });
        let reservation = self.count(&mut lock(&self.state), 0, Lifetime::Call);
        PooledBuffer { block, is_reusable: AtomicBool::new(false), reservation }
    }

    fn left_after(&self, state: &State, bytes: u64) -> Result<u64> {
        let free = self.budget - state.in_use;
        free.checked_sub(bytes).ok_or(Error::out_of_memory(bytes, Some(free)))
    }

    fn count(self: &Arc<Self>, state: &mut State, bytes: u64, lifetime: Lifetime) -> Reservation {
        state.in_use += bytes;
        state.resident += if lifetime == Lifetime::Resident { bytes } else { 0 };
        Reservation { bytes, lifetime, memory: Arc::clone(self) }
    }

    fn create_block(&self, kind: BufferKind, size: u64) -> Result<Arc<Block>> {
        let pages = (kind == BufferKind::Imported).then(|| HostPages::zeroed(size)).transpose()?;
        let buffer = self.driver.allocating(size, || match &pages {
            Some(pages) => import::buffer(&self.driver.raw, pages, 0, size),
            None => Some(self.driver.create_buffer(kind, size)),
        })?;
        let buffer =
            self.driver.resources.register(buffer.ok_or(Error::out_of_memory(size, None))?);
        Ok(Arc::new(Block { buffer, kind, pages }))
    }
}

impl State {
    /// Drops idle buffers, oldest first, until those `among` some kinds take at most `keep` bytes.
    fn evict(&mut self, among: impl Fn(BufferKind) -> bool, keep: u64) {
        let mut idle_bytes: u64 =
            self.idle.iter().filter(|it| among(it.kind)).map(|it| it.size()).sum();
        self.idle.retain(|block| {
            let stays = idle_bytes <= keep || !among(block.kind);
            idle_bytes -= if stays { 0 } else { block.size() };
            stays
        });
    }

    fn release(&mut self, reservation: &mut Reservation) {
        let bytes = std::mem::take(&mut reservation.bytes);
        self.in_use -= bytes;
        self.resident -= if reservation.lifetime == Lifetime::Resident { bytes } else { 0 };
    }
}

impl Block {
    fn size(&self) -> u64 {
        self.buffer.value.size()
    }
}

impl PooledBuffer {
    pub(crate) fn raw(&self) -> &wgpu::Buffer {
        &self.block.buffer.value
    }

    pub(super) fn driver(&self) -> &Driver {
        &self.reservation.memory.driver
    }

    pub(super) fn kind(&self) -> BufferKind {
        self.block.kind
    }

    pub(super) fn pages(&self) -> Option<&HostPages> {
        self.block.pages.as_deref()
    }

    pub(crate) fn span(&self, offset: u64, len: u64) -> Span {
        let is_imported = self.kind() == BufferKind::Imported;
        let is_on_gpu = self.kind() == BufferKind::Device && self.driver().info.is_hardware();
        Span { is_imported, is_on_gpu, ..self.block.buffer.span(offset, len) }
    }

    /// Keeps the buffer out of the pool, as something outside the queue may still use it.
    pub(crate) fn never_reuse(&self) {
        self.is_reusable.store(false, Ordering::Relaxed);
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        if !*self.is_reusable.get_mut() {
            return;
        }
        let (memory, _in_driver) = (Arc::clone(&self.reservation.memory), InDriver::enter());
        let mut state = lock(&memory.state);
        // This is done under one lock, so that the buffer never counts twice.
        state.release(&mut self.reservation);
        if state.idle.len() == MOST_IDLE_BUFFERS {
            state.idle.pop_front();
        }
        state.idle.push_back(Arc::clone(&self.block));
        let is_on_device = self.block.kind == BufferKind::Device;
        let keep = match is_on_device {
            true if memory.driver.info.shares_memory() => IDLE_SHARED_BYTES,
            true => IDLE_DEVICE_BYTES.max(state.resident),
            false => IDLE_HOST_BYTES,
        };
        state.evict(|kind| (kind == BufferKind::Device) == is_on_device, keep);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            lock(&Arc::clone(&self.memory).state).release(self);
        }
    }
}
