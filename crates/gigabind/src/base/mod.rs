//! What every layer uses: errors, reports, settings, element types, waiting, and copying host memory.

mod compiler;
mod copy_pool;
pub(crate) mod element;
pub(crate) mod error;
mod file_array;
mod file_block;
#[cfg(feature = "files")]
pub(crate) mod file_problem;
pub(crate) mod float8;
pub mod formats;
pub(crate) mod info;
#[cfg_attr(
    not(feature = "fault-injection"),
    expect(unreachable_pub, reason = "only the feature exports it")
)]
pub mod injection;
pub(crate) mod mismatch;
pub(crate) mod native;
pub(crate) mod network;
mod number;
pub(crate) mod numeric;
pub(crate) mod operands;
pub(crate) mod printing;
#[cfg_attr(
    not(feature = "fault-injection"),
    expect(unreachable_pub, dead_code, reason = "only the feature exports it")
)]
pub(crate) mod profile;
pub(crate) mod random;
pub(crate) mod report;
pub(crate) mod sampler;
pub(crate) mod settings;
pub(crate) mod sync;
pub(crate) mod tuning;
pub mod view;
mod workers;

pub(crate) use compiler::{in_compiler, on_reused_thread};
pub(crate) use copy_pool::copies::{Copies, copy_on_host};
pub(crate) use element::{
    GpuType, bytes_of, bytes_of_mut, element_bytes, from_bytes, zero, zeroed_vec,
};
pub(crate) use error::{Error, Fault, Result, limit, within};
#[cfg(feature = "files")]
pub(crate) use file_array::Origin;
pub(crate) use file_array::{FileArray, FileRange, note_origins};
pub(crate) use file_block::FileBlock;
#[cfg(feature = "files")]
pub(crate) use {
    element::elements_of_mut,
    file_problem::{FileProblem, Format, inert},
};

#[cfg(feature = "cpu")]
pub(crate) use info::CPU_DRIVER;
pub(crate) use info::{Capacity, DeviceInfo, KernelInfo};
pub(crate) use mismatch::Mismatch;
pub(crate) use native::block::{Block, Fold, NativeField, NativeKernel, Part};
pub(crate) use native::panics::{Panic, catch_panic};
pub(crate) use network::Network;
pub(crate) use number::{Number, in_wgsl_layout, read_all, write_all};
pub(crate) use numeric::Number as Numeric;
pub(crate) use operands::Integer;
pub(crate) use printing::{Printer, Stream};
pub(crate) use report::{Engine, JobPlan, Progress, Report};
pub(crate) use sampler::TextureSampler;
pub(crate) use settings::{Settings, Tuning};
pub(crate) use sync::countdown::Countdown;
pub(crate) use sync::deadline::Deadline;
pub(crate) use sync::lock::{IS_WEB, lock, wait_while};
pub(crate) use sync::mode::{Boxed, Mode, block_on, detach, without_yielding};
pub(crate) use sync::task::Task;
pub(crate) use view::tables::Cells;
pub(crate) use workers::{in_pool, share};
