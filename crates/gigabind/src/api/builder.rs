//! The choices that go into opening a device.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::gpu::Gpu;
use crate::backend::exit;
use crate::backend::open::{self, Request};
use crate::base::{IS_WEB, Mode, Result, Settings, Tuning, block_on};

#[cfg(feature = "fault-injection")]
use crate::base::injection::{Failure, Injector, Profile, Step};

const CACHE_VARIABLE: &str = "GIGABIND_CACHE_DIR";
const DUMP_VARIABLE: &str = "GIGABIND_DUMP";
const CHECK_VARIABLE: &str = "GIGABIND_CHECK";

/// Opens a [`Gpu`] with settings.
///
/// A setting can cause a job to be refused, but does not change its result, except for how floats
/// round.
///
/// ```
/// let gpu = gigabind::Gpu::builder().memory_budget(256 << 20).build()?;
/// println!("{}", gpu.info());
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct GpuBuilder {
    request: Request,
    settings: Settings,
}

impl Gpu {
    /// Opens the best GPU, or the CPU backend if there is none. `GIGABIND_DEVICE` picks
    /// another adapter, by its index or by a part of its name.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// [`new`](Self::new), without blocking.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// async fn bumped(values: &[u32]) -> gigabind::Result<Vec<u32>> {
    ///     let gpu = gigabind::Gpu::new_async().await?;
    ///     let mut x = gpu.upload_async(values).await?;
    ///     gpu.run_async(Bump { x: (&mut x).into() }).await?;
    ///     x.to_vec_async().await
    /// }
    /// # assert_eq!(gigabind::block_on(bumped(&[0, 1, 2]))?, [0, 2, 4]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub async fn new_async() -> Result<Self> {
        Self::builder().build_async().await
    }

    /// A builder, for opening a device with settings.
    pub fn builder() -> GpuBuilder {
        let checks = std::env::var_os(CHECK_VARIABLE).is_some_and(|it| !it.is_empty() && it != "0");
        let dump_folder =
            std::env::var_os(DUMP_VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let settings = Settings {
            cache_folder: default_cache_folder(),
            dump_folder,
            checks,
            ..Settings::default()
        };
        GpuBuilder { request: Request::default(), settings }
    }

    /// Uses the caller's `device`, and leaves its error and loss handlers alone.
    ///
    /// The device's queue must not have been dropped, as wgpu cannot create a second one.
    ///
    /// ```
    /// # let Some(adapter) = gigabind::Gpu::embedded_adapter() else { unreachable!() };
    /// let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    /// let gpu = gigabind::Gpu::from_device(device)?;
    /// assert_eq!(gpu.upload(&[1, 2])?.to_vec()?, [1, 2]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn from_device(device: wgpu::Device) -> Result<Self> {
        Self::builder().adopt(device)
    }
}

impl GpuBuilder {
    /// Picks an adapter by its index in [`Gpu::adapters`] or by a part of its name. This overrides
    /// the `GIGABIND_DEVICE` variable. `cpu` picks the CPU backend, and loads no driver.
    pub fn device(mut self, index_or_name: impl ToString) -> Self {
        self.request.choice = Some(index_or_name.to_string());
        self
    }

    /// Turns checked mode on or off. `GIGABIND_CHECK=1` turns it on too.
    ///
    /// In checked mode, a kernel stops with [`Error::Fault`](crate::Error::Fault) at any index out
    /// of range, at a data race, or at a barrier that some invocations miss. Otherwise only the
    /// accessors of WGSL item kernels, and the indices and panics of kernels in Rust, are checked.
    ///
    /// Checked mode is for debugging: it uses the CPU backend, runs slower, and makes every call
    /// wait for its work.
    pub fn checked(mut self, checks: bool) -> Self {
        self.settings.checks = checks;
        self
    }

    /// Whether the CPU backend runs a kernel that is written in Rust as native code, which it does by default.
    ///
    /// With `false`, the backend interprets the kernel's shader. The interpreter behaves more like
    /// a GPU, and can be faster in a debug build.
    pub fn native(mut self, is_native: bool) -> Self {
        self.settings.interprets = !is_native;
        self
    }

    /// Lets kernels use cooperative matrices, where the adapter has them and `consent` is enabled.
    ///
    /// wgpu treats cooperative matrices as experimental and does not check their bounds, so
    /// creating an enabled `consent` is `unsafe`. Without this setting, a kernel that uses them
    /// fails with `Error::MissingFeature`.
    pub fn cooperative_matrices(mut self, consent: wgpu::ExperimentalFeatures) -> Self {
        self.settings.experimental = consent;
        self
    }

    /// Refuses the CPU backend and software drivers.
    pub fn require_hardware(mut self) -> Self {
        self.request.require_hardware = true;
        self
    }

    /// Opens the device with these limits, rather than with the best that it has.
    pub fn limits(mut self, limits: wgpu::Limits) -> Self {
        self.request.limits = Some(limits);
        self
    }

    /// Limits the bytes of each array in one chunk, not counting the array's halo.
    pub fn max_chunk_bytes(mut self, bytes: u64) -> Self {
        self.settings.max_chunk_bytes = Some(bytes);
        self
    }

    /// Limits the total bytes of [`GpuVec`](crate::GpuVec)s, textures, tables and staging buffers.
    /// Jobs shrink their chunks to fit, and wait for other jobs to release memory.
    ///
    /// On Metal, the default is the working set size that Metal recommends. On Windows, and for an
    /// integrated GPU, it is nine tenths of the GPU's memory. Other devices have no budget by
    /// default, as their drivers refuse an allocation when memory is full.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.settings.memory_budget = Some(bytes);
        self
    }

    /// The longest that one call may take, not counting compilation. By default it is unbounded.
    ///
    /// At a timeout, the CPU backend stops the kernel. Work that a GPU has begun cannot be stopped,
    /// and later calls queue behind it. A call on pinned memory waits for that work before it
    /// returns its error.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = Some(limit);
        self
    }

    /// Whether kernels bind staging buffers directly, which saves a copy if the device shares the
    /// host's memory. It is on by default for integrated GPUs and for devices that run on the CPU.
    pub fn shared_memory(mut self, is_shared: bool) -> Self {
        self.settings.shared_memory = Some(is_shared);
        self
    }

    /// The folder that caches the tuner's choices between runs, and compiled pipelines if the
    /// driver supports that. `None` turns the cache off.
    ///
    /// The default is `GIGABIND_CACHE_DIR`, or else `gigabind` in the user's cache folder. An empty
    /// `GIGABIND_CACHE_DIR` turns the cache off. Drivers do not validate cached pipelines, so other
    /// users must not be able to write to the folder.
    pub fn pipeline_cache(mut self, folder: Option<PathBuf>) -> Self {
        self.settings.cache_folder = folder;
        self
    }

    /// How gigabind chooses each item kernel's workgroup size, items per invocation and strategies.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.settings.tuning = tuning;
        self
    }

    /// Calls `decide` before each device operation, and fails the operation if it returns a
    /// failure. See [`injection`](crate::injection).
    ///
    /// `decide` runs while the runtime holds locks, so it must not use the `Gpu`.
    #[cfg(feature = "fault-injection")]
    pub fn inject(
        mut self,
        decide: impl Fn(Step) -> Option<Failure> + Send + Sync + 'static,
    ) -> Self {
        self.settings.injector = Some(Injector(Arc::new(decide)));
        self
    }

    /// Simulates another platform on this device, to test a program without that hardware.
    ///
    /// The device keeps only the limits and features that it and the platform both have, and the
    /// runtime takes the platform's code paths. Each shader is translated to the platform's shading
    /// language, but the translation is not compiled. [`limits`](Self::limits) and
    /// [`shared_memory`](Self::shared_memory) override the profile.
    ///
    /// ```
    /// use gigabind::{Gpu, injection::Profile, wgpu::Features};
    ///
    /// let mac = Gpu::builder().simulate(Profile::Apple).build()?;
    /// assert!(!mac.device().features().contains(Features::SHADER_F64));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    #[cfg(feature = "fault-injection")]
    pub fn simulate(mut self, profile: Profile) -> Self {
        self.settings.profile = Some(profile);
        self
    }

    /// Opens the device.
    pub fn build(self) -> Result<Gpu> {
        exit::loading(|| block_on(self.open()))
    }

    /// [`build`](Self::build), without blocking.
    pub async fn build_async(self) -> Result<Gpu> {
        if IS_WEB { self.open().await } else { Mode::current().block(|| self.build()).await }
    }

    async fn open(self) -> Result<Gpu> {
        Ok(Gpu { device: Arc::new(open::open(&self.request, self.settings).await?) })
    }

    /// Uses the caller's `device` with these settings. It has its adapter and its limits already, so
    /// [`device`](Self::device) and [`limits`](Self::limits) do not apply.
    pub fn adopt(self, device: wgpu::Device) -> Result<Gpu> {
        let adopted = exit::loading(|| open::adopt(device, &self.request, self.settings))?;
        Ok(Gpu { device: Arc::new(adopted) })
    }
}

fn default_cache_folder() -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os(CACHE_VARIABLE) {
        return (!folder.is_empty()).then(|| folder.into());
    }
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    Some(base.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("gigabind"))
}
