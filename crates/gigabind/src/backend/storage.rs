//! Arrays of any length in memory that the device reaches, spread over as many pages as it takes.

use std::sync::{Arc, Weak};

use wgpu::BufferUsages;

use super::dependencies::Dependencies;
use super::host_pages::HostPages;
use super::import;
use super::memory::{Lifetime, Memory, PooledBuffer};
use crate::base::{Error, Mismatch, Result};
use crate::command::{BufferId, Span};
use crate::plan::{BufferKind, Paged};

/// More than any device holds.
const MOST_BYTES: u64 = 1 << 42;

pub(crate) struct Storage {
    /// Each fits one binding, and all but the last hold `page_bytes`.
    pages: Vec<Span>,
    page_bytes: u64,
    len: u64,
    buffers: Vec<PooledBuffer>,
    owner: Weak<Memory>,
    dependencies: Dependencies,
}

/// An array whose length only the device knows.
pub(crate) struct List {
    /// As many as it has space for.
    pub elements: Arc<Storage>,
    /// See [`LIST_COUNT_BYTES`](gigabind_codegen::LIST_COUNT_BYTES).
    pub count: Arc<Storage>,
}

/// Some bytes of a [`Storage`].
#[derive(Clone)]
pub(crate) struct Region {
    storage: Arc<Storage>,
    offset: u64,
    len: u64,
}

impl Storage {
    /// Memory for `len` elements of `size` bytes, holding anything.
    pub(crate) fn allocate(
        memory: &Arc<Memory>,
        size: u64,
        len: u64,
        lifetime: Lifetime,
    ) -> Result<Arc<Self>> {
        memory.driver.check_alive()?;
        let bytes = size.saturating_mul(len);
        let page_bytes = memory.driver.caps.page_bytes(size, bytes)?;
        let (needed, free) = (memory.driver.caps.storage_footprint(size, bytes)?, memory.free());
        // A software driver promises memory without having it, so it would never refuse.
        if needed > free.min(MOST_BYTES) {
            return Err(Error::out_of_memory(needed, Some(free).filter(|&it| it < MOST_BYTES)));
        }
        let pooled =
            |len: u64| memory.allocate(BufferKind::Device, len.next_multiple_of(16), lifetime);
        let buffers: Result<_> = page_lens(bytes, page_bytes).map(pooled).collect();
        Ok(Self::of_buffers(memory, buffers.map_err(|it| it.needing(needed))?, page_bytes, bytes))
    }

    /// The device's view of `pages`.
    pub(super) fn import(memory: &Arc<Memory>, pages: &Arc<HostPages>) -> Result<Arc<Self>> {
        let page_bytes = 1 << memory.driver.caps.binding_bytes.ilog2();
        let pooled = |(page, len): (u64, u64)| {
            let buffer = memory.driver.allocating(len, || {
                import::buffer(&memory.driver.raw, pages, page * page_bytes, len)
            })?;
            Ok(memory.wrap(buffer.ok_or(Error::out_of_memory(len, None))?, BufferKind::Imported))
        };
        let buffers =
            (0..).zip(page_lens(pages.len(), page_bytes)).map(pooled).collect::<Result<_>>()?;
        Ok(Self::of_buffers(memory, buffers, page_bytes, pages.len()))
    }

    /// The `len` bytes of the borrowed buffer of this `number`.
    pub(crate) fn borrowed(memory: &Arc<Memory>, number: usize, len: u64) -> Arc<Self> {
        let pages = Vec::from_iter((len > 0).then_some(Span::new(BufferId::Borrowed(number), len)));
        Self::new(memory, pages, len.next_multiple_of(16), len, Vec::new())
    }

    fn of_buffers(
        memory: &Arc<Memory>,
        buffers: Vec<PooledBuffer>,
        page_bytes: u64,
        len: u64,
    ) -> Arc<Self> {
        let lens = page_lens(len, page_bytes);
        let pages = buffers.iter().zip(lens).map(|(it, len)| it.span(0, len)).collect();
        Self::new(memory, pages, page_bytes, len, buffers)
    }

    fn new(
        memory: &Arc<Memory>,
        pages: Vec<Span>,
        page_bytes: u64,
        len: u64,
        buffers: Vec<PooledBuffer>,
    ) -> Arc<Self> {
        let (owner, dependencies) = (Arc::downgrade(memory), Dependencies::default());
        Arc::new(Self { pages, page_bytes, len, buffers, owner, dependencies })
    }

    /// The user's `buffer`, as elements of `size` bytes.
    pub(crate) fn adopt(
        memory: &Arc<Memory>,
        buffer: wgpu::Buffer,
        size: u64,
    ) -> Result<Arc<Self>> {
        let usages = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let (driver, caps, len) = (&memory.driver, &memory.driver.caps, buffer.size());
        if !buffer.usage().contains(usages) || !len.is_multiple_of(size) || !len.is_multiple_of(4) {
            return Err(Error::mismatch("from_buffer", Mismatch::Buffer { element_bytes: size }));
        }
        // A buffer of another device would fail a whole batch later, so it is tried on its own.
        driver.guarded(|| {
            let mut encoder = driver.raw.create_command_encoder(&Default::default());
            let scratch = driver.create_buffer(BufferKind::Device, 16);
            encoder.copy_buffer_to_buffer(&buffer, 0, &scratch, 0, len.min(4));
            encoder.finish()
        })?;
        let page_bytes = caps.page_bytes(size, len)?;
        if len > page_bytes && !page_bytes.is_multiple_of(caps.offset_align) {
            caps.within_binding(size * caps.offset_align, || {
                "a buffer of these elements".to_owned()
            })?;
        }
        let pooled = memory.wrap(buffer, BufferKind::Device);
        let pages = (0..).zip(page_lens(len, page_bytes));
        let pages = pages.map(|(page, len)| pooled.span(page * page_bytes, len)).collect();
        Ok(Self::new(memory, pages, page_bytes, len, vec![pooled]))
    }

    /// Its one buffer, which the pool then leaves alone.
    pub(crate) fn export(&self, memory: &Arc<Memory>) -> Result<wgpu::Buffer> {
        if self.buffers.len() > 1 {
            memory.driver.caps.within_binding(self.len, || "a single buffer".to_owned())?;
        }
        self.buffers.iter().for_each(PooledBuffer::never_reuse);
        match self.buffers.first() {
            Some(pooled) => Ok(pooled.raw().clone()),
            None => {
                memory.driver.allocating(0, || memory.driver.create_buffer(BufferKind::Device, 0))
            }
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn is_cut_at_multiples_of(&self, size: u64) -> bool {
        self.pages.len() <= 1 || self.page_bytes.is_multiple_of(size)
    }

    pub(crate) fn is_on(&self, memory: &Arc<Memory>) -> bool {
        self.owner.as_ptr() == Arc::as_ptr(memory)
    }
}

fn page_lens(bytes: u64, page_bytes: u64) -> impl Iterator<Item = u64> {
    (0..bytes.div_ceil(page_bytes)).map(move |page| (bytes - page * page_bytes).min(page_bytes))
}

impl Region {
    /// Those of its whole storage.
    pub(crate) fn dependencies(&self) -> &Dependencies {
        &self.storage.dependencies
    }

    pub(crate) fn new(storage: Arc<Storage>, offset: u64, len: u64) -> Self {
        Self { storage, offset, len }
    }

    pub(crate) fn all(storage: Arc<Storage>) -> Self {
        Self { offset: 0, len: storage.len, storage }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn part(&self, skip: u64, len: u64) -> Self {
        Self { storage: Arc::clone(&self.storage), offset: self.offset + skip, len }
    }

    /// Whether a shader can find its elements of `size` bytes. If it `is_split`, one may lie in two pages, as its chunk is then staged.
    pub(crate) fn holds_elements_of(&self, size: u64, is_split: bool) -> bool {
        self.offset.is_multiple_of(size)
            && (self.storage.is_cut_at_multiples_of(size)
                || is_split && self.storage.is_cut_at_multiples_of(4))
    }

    /// Where it lies in its pages, for the planner.
    pub(crate) fn paged(&self) -> Paged {
        let is_padded =
            self.storage.buffers.last().is_none_or(|last| last.raw().size().is_multiple_of(16));
        Paged { offset: self.offset, page_bytes: self.storage.page_bytes, is_padded }
    }

    /// The spans that hold `len` of its bytes from `skip` on, in order.
    pub(crate) fn spans_of(&self, skip: u64, len: u64) -> impl Iterator<Item = Span> {
        let (mut at, end) = (self.offset + skip, self.offset + skip + len);
        let page_bytes = self.storage.page_bytes;
        std::iter::from_fn(move || {
            let page = self.storage.pages.get((at / page_bytes) as usize).filter(|_| at < end)?;
            let span = page.part(at % page_bytes, (end - at).min(page_bytes - at % page_bytes));
            at += span.len;
            Some(span)
        })
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Span> {
        self.spans_of(0, self.len)
    }

    /// Its buffer and its bytes there, unless it spans several. An empty one has neither.
    pub(crate) fn contiguous(&self) -> Option<Option<(&wgpu::Buffer, std::ops::Range<usize>)>> {
        let Storage { buffers, page_bytes, .. } = &*self.storage;
        let Some(span) = self.spans().next() else { return Some(None) };
        let buffer = buffers.get((self.offset / page_bytes) as usize).or(buffers.last())?;
        (span.len == self.len)
            .then(|| Some((buffer.raw(), span.offset as usize..(span.offset + span.len) as usize)))
    }

    /// Every page that it touches, in full.
    pub(crate) fn pages(&self) -> impl Iterator<Item = Span> {
        let Storage { pages, page_bytes, .. } = &*self.storage;
        let end = (self.offset + self.len).div_ceil(*page_bytes) as usize;
        pages.iter().take(end).skip((self.offset / page_bytes) as usize).copied()
    }

    /// Whether both could put one buffer into a bind group.
    pub(crate) fn shares_buffers_with(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| it.storage.buffers.first().map(PooledBuffer::raw));
        self.len > 0 && other.len > 0 && own == others
    }

    /// Keeps its buffers out of the pool, as something outside the queue may still use them.
    pub(crate) fn never_reuse(&self) {
        self.storage.buffers.iter().for_each(PooledBuffer::never_reuse);
    }
}
