//! The settings of one device, as plain data.

use std::path::PathBuf;
use std::time::Duration;

use super::injection::Injector;

/// What the user chose on the builder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub max_chunk_bytes: Option<u64>,
    pub memory_budget: Option<u64>,
    pub timeout: Option<Duration>,
    pub shared_memory: Option<bool>,
    pub cache_folder: Option<PathBuf>,
    pub checks: bool,
    /// Enabled if cooperative matrices are wanted.
    pub experimental: wgpu::ExperimentalFeatures,
    pub injector: Option<Injector>,
}
