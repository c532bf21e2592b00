//! One open device, and all that is kept for it.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use gigabind_codegen::Arithmetic;

use super::choice_cache::ChoiceCache;
use super::driver::Driver;
use super::exit::{self, DropGuard};
use super::extensions::BorrowedBuffer;
use super::host_pages::HostPages;
use super::memory::Memory;
use super::pipeline_cache::PipelineCache;
use super::queue::Queue;
use super::queued_faults::QueuedFaults;
use super::semaphore::Semaphore;
use super::storage::{Region, Storage};
use super::working_set::default_budget;
use crate::base::{Deadline, Mode, Result, Settings, lock};
use crate::plan::{Caps, Estimates, Tuner};

/// Each `PinnedVec` is an allocation of its own, and a Vulkan driver may allow only 4,096 in all.
const MOST_PINNED: usize = 2048;

pub(crate) struct Device {
    pub driver: Arc<Driver>,
    pub memory: Arc<Memory>,
    pub pipelines: Arc<PipelineCache>,
    pub queue: Queue,
    pub faults: QueuedFaults,
    pub estimates: Estimates,
    pub tuner: Arc<Tuner>,
    pub choices: Option<ChoiceCache>,
    pub timeout: Option<Duration>,
    /// See [`Capacity::cooperative_matrices`](crate::Capacity::cooperative_matrices).
    pub matrices: Vec<wgpu::CooperativeMatrixProperties>,
    pub(super) semaphore: Arc<Semaphore>,
    /// Every live `PinnedVec` that the driver shares, by its address.
    pinned: Mutex<Vec<(usize, Weak<Storage>)>>,
    drop_guard: DropGuard,
}

impl Device {
    /// An adopted device comes with no `adapter`.
    pub(super) fn new(
        driver: Driver,
        adapter: Option<&wgpu::Adapter>,
        arithmetic: Arithmetic,
        settings: &Settings,
    ) -> Result<Self> {
        let driver = Arc::new(driver);
        if driver.info.is_software_driver() {
            exit::drain_at_exit(Arc::<Driver>::downgrade(&driver));
        }
        let pipelines = PipelineCache::new(&driver, arithmetic, settings);
        Ok(Self {
            memory: Memory::new(
                &driver,
                settings.memory_budget.or_else(|| default_budget(&driver, adapter)),
            ),
            queue: Queue::new(&driver, &pipelines)?,
            faults: QueuedFaults::new(&driver),
            estimates: Estimates::new(),
            tuner: Arc::new(Tuner::new()),
            choices: settings.cache_folder.as_deref().map(|it| ChoiceCache::new(it, &driver.info)),
            timeout: settings.timeout,
            matrices: Vec::new(),
            semaphore: Arc::default(),
            pinned: Mutex::default(),
            drop_guard: DropGuard::default(),
            driver,
            pipelines,
        })
    }

    pub(crate) fn caps(&self) -> &Caps {
        &self.driver.caps
    }

    /// See [`Extensions::lend`](super::extensions::Extensions::lend).
    pub(crate) fn lend(
        &self,
        buffers: &[(&wgpu::Buffer, bool)],
        work: &mut dyn FnMut(&mut [BorrowedBuffer]),
    ) {
        self.driver.extensions.lend(&self.driver.raw, buffers, work);
    }

    /// Starts the clock of one call.
    pub(crate) fn deadline(&self, mode: Mode) -> Deadline {
        Deadline::new(mode, self.timeout)
    }

    /// Shares `pages` with the device for as long as the result lives, if the driver can.
    pub(crate) fn pin(&self, pages: &Arc<HostPages>) -> Option<Arc<Storage>> {
        let mut pinned = lock(&self.pinned);
        pinned.retain(|(_, storage)| storage.strong_count() > 0);
        if !self.caps().imports || pinned.len() >= MOST_PINNED {
            return None;
        }
        // Importing is slow, and every job on host data takes this lock.
        drop(pinned);
        let storage = Storage::import(&self.memory, pages).ok()?;
        lock(&self.pinned).push((pages.start().addr(), Arc::downgrade(&storage)));
        Some(storage)
    }

    /// The device's view of `bytes`, if they are pinned. Only a blocking call may use that.
    pub(crate) fn find_pinned(&self, bytes: &[u8]) -> Option<Region> {
        lock(&self.pinned).iter().find_map(|(start, storage)| {
            let offset = bytes.as_ptr().addr().checked_sub(*start)? as u64;
            let storage = storage.upgrade().filter(|it| offset + bytes.len() as u64 <= it.len())?;
            Some(Region::new(storage, offset, bytes.len() as u64))
        })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.drop_guard.enter();
        // The caller may still hold a buffer that queued work writes.
        let _ = self.queue.flush();
    }
}
