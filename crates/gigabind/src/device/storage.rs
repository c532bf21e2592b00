//! Arrays of any length in memory that the device reaches, spread over as many pages as it takes.

use std::sync::{Arc, Weak};

use super::memory::Memory;
use super::{Dependencies, Device, HostPages, Kind, Lease, Span, Tenure, import};
use crate::error::within;
use crate::plan::Paged;
use crate::{Error, Mismatch, Result};

/// More than any device holds.
const MOST_BYTES: u64 = 1 << 42;

pub(crate) struct Storage {
    /// Each fits one binding, and all but the last hold `page_bytes`.
    pages: Vec<Span>,
    page_bytes: u64,
    len: u64,
    leases: Vec<Lease>,
    owner: Weak<Memory>,
    dependencies: Dependencies,
}

/// Some bytes of a [`Storage`].
#[derive(Clone)]
pub(crate) struct Region {
    storage: Arc<Storage>,
    offset: u64,
    len: u64,
}

impl Storage {
    /// Room for `len` elements of `size` bytes, holding anything.
    pub(crate) fn allocate(
        device: &Device,
        size: u64,
        len: u64,
        tenure: Tenure,
    ) -> Result<Arc<Self>> {
        device.check_alive()?;
        let bytes = size.saturating_mul(len);
        let page_bytes = device.caps.page_bytes(size, bytes)?;
        let (needed, free) = (device.caps.storage_footprint(size, bytes)?, device.memory.free());
        // A software driver promises memory without having it, so it would never refuse.
        if needed > free.min(MOST_BYTES) {
            return Err(Error::out_of_memory(needed, Some(free).filter(|&it| it < MOST_BYTES)));
        }
        let lease = |len: u64| device.lease(Kind::Device, len.next_multiple_of(16), tenure);
        let leases = page_lens(bytes, page_bytes)
            .map(lease)
            .collect::<Result<_>>()
            .map_err(|error| error.needing(needed))?;
        Ok(Self::of_leases(device, leases, page_bytes, bytes))
    }

    /// The device's view of `pages`.
    pub(super) fn import(device: &Device, pages: &Arc<HostPages>) -> Result<Arc<Self>> {
        let page_bytes = 1 << device.caps.binding_bytes.ilog2();
        let lease = |(page, len): (u64, u64)| {
            let buffer = device
                .allocating(len, || import::buffer(&device.raw, pages, page * page_bytes, len))?;
            Ok(device.lease_foreign(buffer.ok_or(Error::out_of_memory(len, None))?, Kind::Imported))
        };
        let leases =
            (0..).zip(page_lens(pages.len(), page_bytes)).map(lease).collect::<Result<_>>()?;
        Ok(Self::of_leases(device, leases, page_bytes, pages.len()))
    }

    /// Stands for the `len` bytes of the loan of this `number`.
    pub(crate) fn lent(device: &Device, number: usize, len: u64) -> Result<Arc<Self>> {
        let lease = device.lease_foreign(device.loan(number, len)?.buffer, Kind::Device);
        Ok(Self::of_leases(device, vec![lease], len.next_multiple_of(16), len))
    }

    fn of_leases(device: &Device, leases: Vec<Lease>, page_bytes: u64, len: u64) -> Arc<Self> {
        let pages = leases
            .iter()
            .zip(page_lens(len, page_bytes))
            .map(|(it, len)| it.span(0, len))
            .collect();
        Self::new(device, pages, page_bytes, len, leases)
    }

    fn new(
        device: &Device,
        pages: Vec<Span>,
        page_bytes: u64,
        len: u64,
        leases: Vec<Lease>,
    ) -> Arc<Self> {
        let (owner, dependencies) = (Arc::downgrade(&device.memory), Dependencies::default());
        Arc::new(Self { pages, page_bytes, len, leases, owner, dependencies })
    }

    /// The user's `buffer`, as elements of `size` bytes.
    pub(crate) fn adopt(device: &Device, buffer: wgpu::Buffer, size: u64) -> Result<Arc<Self>> {
        let usages = wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST;
        let len = buffer.size();
        if !buffer.usage().contains(usages) || !len.is_multiple_of(size) || !len.is_multiple_of(4) {
            return Err(Error::mismatch("from_buffer", Mismatch::Buffer { element_bytes: size }));
        }
        // A buffer of another device would fail a whole batch later, so it is tried on its own.
        device.guarded(|| {
            let mut encoder =
                device.raw.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
            encoder.copy_buffer_to_buffer(&buffer, 0, &device.blanks[1], 0, len.min(4));
            encoder.finish()
        })?;
        let page_bytes = device.caps.page_bytes(size, len)?;
        if len > page_bytes && !page_bytes.is_multiple_of(device.caps.offset_align) {
            let subject = || "a buffer of these elements".to_owned();
            within(
                size * device.caps.offset_align,
                device.caps.binding_bytes,
                device.caps.binding_limit,
                subject,
            )?;
        }
        let lease = device.lease_foreign(buffer, Kind::Device);
        let pages = (0..)
            .zip(page_lens(len, page_bytes))
            .map(|(page, len)| lease.span(page * page_bytes, len))
            .collect();
        Ok(Self::new(device, pages, page_bytes, len, vec![lease]))
    }

    /// Its one buffer, which the pool then leaves alone.
    pub(crate) fn export(&self, device: &Device) -> Result<wgpu::Buffer> {
        if self.leases.len() > 1 {
            within(self.len, device.caps.binding_bytes, device.caps.binding_limit, || {
                "a single buffer".to_owned()
            })?;
        }
        self.leases.iter().for_each(Lease::never_reuse);
        match self.leases.first() {
            Some(lease) => Ok(lease.buffer().clone()),
            None => device.allocating(0, || super::memory::create(&device.raw, Kind::Device, 0)),
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn is_on(&self, device: &Device) -> bool {
        self.owner.as_ptr() == Arc::as_ptr(&device.memory)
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

    /// Where it lies in its pages, for the planner.
    pub(crate) fn paged(&self) -> Paged {
        let is_padded =
            self.storage.pages.last().is_none_or(|last| last.buffer.size().is_multiple_of(16));
        Paged { offset: self.offset, page_bytes: self.storage.page_bytes, is_padded }
    }

    /// The stretches of buffer that hold `len` of its bytes from `skip` on, in order.
    pub(crate) fn spans_of(&self, skip: u64, len: u64) -> impl Iterator<Item = Span> {
        let (mut at, end, page_bytes) =
            (self.offset + skip, self.offset + skip + len, self.storage.page_bytes);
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

    /// Every page that it touches, in full.
    pub(crate) fn pages(&self) -> impl Iterator<Item = Span> {
        let lead = self.offset % self.storage.page_bytes;
        self.storage.pages[(self.offset / self.storage.page_bytes) as usize..]
            .iter()
            .take((lead + self.len).div_ceil(self.storage.page_bytes) as usize)
            .cloned()
    }

    /// Whether both could put one buffer into a bind group.
    pub(crate) fn shares_buffers_with(&self, other: &Self) -> bool {
        let first = |region: &Self| region.storage.pages.first().map(|page| page.buffer.clone());
        self.len > 0 && other.len > 0 && first(self) == first(other)
    }

    /// Keeps its buffers out of the pool, as something outside the queue may still use them.
    pub(crate) fn never_reuse(&self) {
        self.storage.leases.iter().for_each(Lease::never_reuse);
    }
}
