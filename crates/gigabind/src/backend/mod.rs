//! Runs commands on wgpu, or on the CPU. It knows memory and commands, and nothing of roles or chunks.
//!
//! A [`device::Device`] is made of parts that each share its [`driver::Driver`]. What only the CPU
//! backend can do is behind [`extensions::Extensions`].

mod admission;
mod builtins;
#[cfg(feature = "cpu")]
mod cpu;
pub(crate) mod dependencies;
pub(crate) mod device;
mod disk_cache;
pub(crate) mod driver;
mod encoder;
pub(crate) mod exit;
#[cfg_attr(not(unix), path = "exit_hooks_none.rs")]
mod exit_hooks;
pub(crate) mod extensions;
pub(crate) mod fault_sink;
pub(crate) mod fence;
mod health;
pub(crate) mod host_buffer;
pub(crate) mod host_pages;
pub(crate) mod image;
#[cfg_attr(
    not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")),
    path = "import_none.rs"
)]
mod import;
pub(crate) mod layout;
pub(crate) mod memory;
pub(crate) mod open;
pub(crate) mod pipeline;
mod pipeline_cache;
mod probes;
pub(crate) mod queue;
mod queued_faults;
mod resolver;
pub(crate) mod resources;
pub(crate) mod semaphore;
mod shader_module;
pub(crate) mod storage;
pub(crate) mod timer;
