//! Runs commands on wgpu, or on the CPU. It knows memory and commands, and nothing of roles or chunks.
//!
//! A [`device::Device`] is made of parts that each share its [`driver::Driver`]. What only the CPU
//! backend can do is behind [`extensions::Extensions`].

mod admission;
mod builtins;
mod choice_cache;
#[cfg(feature = "cpu")]
mod cpu;
mod dependencies;
mod device;
mod disk_cache;
mod driver;
mod dump;
mod encoder;
pub(crate) mod exit;
#[cfg_attr(not(unix), path = "exit_hooks_none.rs")]
mod exit_hooks;
mod extensions;
mod fault_sink;
mod fence;
mod health;
mod host_buffer;
mod host_pages;
mod image;
#[cfg_attr(
    not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")),
    path = "import_none.rs"
)]
mod import;
mod layout;
mod memory;
pub(crate) mod open;
mod pass_counter;
mod pipeline;
mod pipeline_cache;
mod plain_pipeline;
mod probes;
mod queue;
mod queued_faults;
mod recorder;
mod replace_file;
mod resolver;
mod resources;
mod semaphore;
mod shader_module;
mod storage;
mod timer;
#[cfg(feature = "fault-injection")]
mod translation;
mod working_set;

pub(crate) use dependencies::{Dependencies, FaultQuery, LaunchGuard, UncheckedLaunches};
pub(crate) use device::Device;
pub(crate) use extensions::{BorrowedBuffer, Monitor};
pub(crate) use fault_sink::FaultSink;
pub(crate) use fence::{FaultRecords, Fence};
pub(crate) use host_buffer::{HostBuffer, Remap, Writer};
pub(crate) use host_pages::HostPages;
pub(crate) use image::Image;
pub(crate) use layout::layout_entries;
pub(crate) use memory::{Lifetime, Memory, PooledBuffer};
pub(crate) use pipeline::SharedPipeline;
pub(crate) use queue::{DrainGuard, Queue};
pub(crate) use recorder::Recorder;
pub(crate) use resources::Handle;
pub(crate) use semaphore::Permit;
pub(crate) use storage::{List, Region, Storage};
pub(crate) use timer::{TIMER_BYTES, Timer};
