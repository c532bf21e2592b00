//! The settings of one device, as plain data.

use std::path::PathBuf;
use std::time::Duration;

use super::info::DeviceInfo;
use super::injection::Injector;
use super::profile::Profile;

/// What the user chose on the builder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub max_chunk_bytes: Option<u64>,
    pub memory_budget: Option<u64>,
    pub timeout: Option<Duration>,
    pub shared_memory: Option<bool>,
    pub cache_folder: Option<PathBuf>,
    pub dump_folder: Option<PathBuf>,
    pub tuning: Tuning,
    pub checks: bool,
    /// Whether the CPU backend runs even a kernel in Rust through its shader.
    pub interprets: bool,
    /// Enabled if cooperative matrices are wanted.
    pub experimental: wgpu::ExperimentalFeatures,
    pub injector: Option<Injector>,
    /// Present if the device stands in for another platform's.
    pub profile: Option<Profile>,
}

impl Settings {
    /// Whether kernels on this device are to work in staging memory directly.
    pub(crate) fn shares_memory(&self, info: &DeviceInfo) -> bool {
        let by_default = self.profile.map_or(info.shares_memory(), |it| it == Profile::Apple);
        self.shared_memory.unwrap_or(by_default)
    }
}

/// How gigabind chooses each item kernel's workgroup size, items per invocation and strategies.
///
/// The choice can affect only how a sum of floats rounds. [`Measured`](Self::Measured) gives
/// exactly the same bits as [`Fixed`](Self::Fixed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tuning {
    /// Starts as `Fixed`. When a large job is run repeatedly, gigabind times other choices on those
    /// calls, and stores the best beside the [pipeline cache](crate::GpuBuilder::pipeline_cache).
    #[default]
    Measured,
    /// Chooses by fixed rules, from the kernel, the sizes of the job and the device's limits.
    Fixed,
    /// Turns off every strategy, and uses teams of one lane. It shows whether a strategy causes a
    /// problem.
    Plain,
    /// Forces the tuner's candidate of this number, for jobs of any size and on any device. It is
    /// for tests.
    ///
    /// The number is taken modulo [`CANDIDATES`](Self::CANDIDATES), and its meaning may change
    /// between releases.
    Candidate(u32),
}

impl Tuning {
    /// How many candidates there are.
    pub const CANDIDATES: u32 = 14;
}
