//! A wgpu device, and the guarded way to call and to poll it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use wgpu::{BufferUsages as Usages, Features};

use super::exit::{Drain, DropGuard};
use super::extensions::Extensions;
use super::health::Health;
use super::resources::{Handle, Resources};
use crate::base::injection::{Failure, Injector, Step};
use crate::base::profile::Profile;
use crate::base::{Deadline, DeviceInfo, Error, Mismatch, Mode, Result, Settings};
use crate::plan::{BufferKind, Caps};

pub(crate) struct Driver {
    pub raw: wgpu::Device,
    /// A device holds its queue only weakly.
    pub(super) queue: wgpu::Queue,
    pub info: DeviceInfo,
    pub caps: Caps,
    /// Those that were asked for. A browser raises any that are below its defaults.
    pub(super) limits: wgpu::Limits,
    pub resources: Arc<Resources>,
    pub(super) extensions: &'static dyn Extensions,
    pub(super) health: Arc<Health>,
    /// Present if it stands in for another platform's device.
    pub(super) profile: Option<Profile>,
    injector: Option<Injector>,
    drop_guard: DropGuard,
}

impl Driver {
    pub(super) fn new(
        raw: wgpu::Device,
        limits: wgpu::Limits,
        extensions: &'static dyn Extensions,
        settings: &Settings,
    ) -> Result<Self> {
        let info = DeviceInfo::new(raw.adapter_info());
        let mut caps = Caps::new(&limits, raw.features(), &info, settings)?;
        extensions.adjust(&mut caps, &info, settings)?;
        Ok(Self {
            queue: raw.queue(),
            health: Health::of(info.adapter()),
            resources: Resources::new(),
            profile: settings.profile,
            injector: settings.injector.clone(),
            drop_guard: DropGuard::default(),
            raw,
            info,
            caps,
            limits,
            extensions,
        })
    }

    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.health.guard(&self.raw, work)
    }

    /// [`guarded`](Self::guarded), for work that makes an object of `bytes`.
    pub(super) fn allocating<T>(&self, bytes: u64, work: impl FnOnce() -> T) -> Result<T> {
        match self.is_made_to_refuse(Step::Allocate { bytes }) {
            true => self.check_alive().and(Err(Error::out_of_memory(bytes, None))),
            false => self.guarded(work).map_err(|error| error.needing(bytes)),
        }
    }

    /// Whether a test wants `step` refused. It may have the device destroyed instead.
    pub(super) fn is_made_to_refuse(&self, step: Step) -> bool {
        let failure = self.injector.as_ref().and_then(|injector| injector.0(step));
        if failure == Some(Failure::DeviceLoss) {
            self.extensions.lose(&self.raw);
        }
        failure == Some(Failure::Refusal)
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.health.check()
    }

    /// Refuses an `operation` that will have to wait, if that cannot be done in `mode`.
    pub(crate) fn check_can_wait(&self, mode: Mode, operation: &str) -> Result<()> {
        match self.health.is_webgpu && mode == Mode::Blocking {
            true => Err(Error::mismatch(operation, Mismatch::Blocking)),
            false => Ok(()),
        }
    }

    /// Refuses a kernel that needs `features` unless the device has them.
    pub(crate) fn require(&self, features: Features, kernel: &str) -> Result<()> {
        if self.caps.features.contains(features) {
            return Ok(());
        }
        let (features, adapter) = (features - self.caps.features, self.info.name().to_owned());
        Err(Error::MissingFeature { kernel: kernel.to_owned(), features, adapter })
    }

    /// The caller guards this.
    pub(super) fn create_buffer(&self, kind: BufferKind, size: u64) -> wgpu::Buffer {
        let copied = Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
        let binds_mapped = self.caps.features.contains(Features::MAPPABLE_PRIMARY_BUFFERS);
        let bindable = if binds_mapped { copied } else { Usages::empty() };
        let usage = match kind {
            BufferKind::Upload => Usages::MAP_WRITE | Usages::COPY_SRC | bindable,
            BufferKind::Readback => Usages::MAP_READ | Usages::COPY_DST | bindable,
            _ => copied | Usages::UNIFORM | Usages::VERTEX | Usages::INDEX | Usages::INDIRECT,
        };
        let (label, mapped_at_creation) = (Some("gigabind"), kind == BufferKind::Upload);
        self.raw.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation })
    }

    /// A small buffer, outside the pool and the budget.
    pub(super) fn own_buffer(&self, kind: BufferKind, size: u64) -> Result<Handle<wgpu::Buffer>> {
        Ok(self.resources.register(self.allocating(size, || self.create_buffer(kind, size))?))
    }

    /// `None` if it timed out.
    pub(super) fn poll(&self, how: wgpu::PollType) -> Result<Option<wgpu::PollStatus>> {
        let _entered = self.health.enter();
        // wgpu panics when the driver reports the device lost.
        match catch_unwind(AssertUnwindSafe(|| self.raw.poll(how))) {
            Ok(Ok(status)) => self.check_alive().map(|()| Some(status)),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(None),
            Ok(Err(error)) => Err(self.health.lose(&error.to_string())),
            Err(_) => Err(self.health.lose("the driver failed while work was running")),
        }
    }

    /// Blocks until a submission is done, or the latest if none is named.
    pub(super) fn block_until(
        &self,
        index: Option<wgpu::SubmissionIndex>,
        deadline: Deadline,
    ) -> Result<()> {
        // A wait that starts afresh gets over a wake-up that the driver loses, and lets the process
        // exit. "The latest" could move on meanwhile.
        const WAIT_TIME: Duration = Duration::from_millis(100);
        let afresh = index.is_some().then_some(WAIT_TIME);
        loop {
            let timeout = [deadline.remaining(), afresh].into_iter().flatten().min();
            let wait = wgpu::PollType::Wait { submission_index: index.clone(), timeout };
            if self.poll(wait)?.is_some() {
                return Ok(());
            }
            deadline.check()?;
        }
    }
}

impl Drain for Driver {
    fn drain(&self, limit: Option<Duration>) {
        // A browser's device cannot be waited for.
        if !self.health.is_webgpu {
            let _ = self.block_until(None, Deadline::new(Mode::Blocking, limit));
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.drop_guard.enter();
    }
}
