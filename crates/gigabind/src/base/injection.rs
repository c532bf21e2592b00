//! Makes a device fail on purpose, or simulate [another platform](Profile). It needs the feature
//! `fault-injection`.
//!
//! ```
//! use std::sync::atomic::{AtomicU32, Ordering};
//!
//! use gigabind::injection::{Failure, Step};
//! use gigabind::{Error, Gpu, GpuBindings};
//!
//! #[derive(GpuBindings)]
//! #[gpu(wgsl = "fn kernel() { value += 1u; }")]
//! struct Bump<'a> {
//!     value: &'a mut [u32],
//! }
//!
//! let submissions = AtomicU32::new(0);
//! let at_the_tenth = move |step| {
//!     let is_due = step == Step::Submit && submissions.fetch_add(1, Ordering::Relaxed) == 9;
//!     is_due.then_some(Failure::DeviceLoss)
//! };
//! let doomed = Gpu::builder().max_chunk_bytes(400).inject(at_the_tenth).build()?;
//! let mut values = vec![0; 5000];
//! let error = doomed.run(Bump { value: &mut values }).unwrap_err();
//! assert!(matches!(error, Error::DeviceLost { .. }));
//! Gpu::new()?.run_range(Bump { value: &mut values }, error.resume_at().unwrap()..5000)?;
//! assert_eq!(values, [1; 5000]);
//! # Ok::<(), gigabind::Error>(())
//! ```

use std::sync::Arc;

#[cfg(feature = "fault-injection")]
pub use super::profile::Profile;

/// A device operation that the runtime is about to perform. The number of steps in a call may
/// change between releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Making a buffer, a texture, a pipeline or any other object.
    #[non_exhaustive]
    Allocate {
        /// Its size, or zero if that is not known.
        bytes: u64,
    },
    /// Submitting commands.
    Submit,
    /// Mapping a buffer once a submission is done.
    Map,
    /// Running a compute pass. If it is refused, its kernels are skipped with no error, as when macOS aborts
    /// them. Only Metal and [`Profile::Apple`] have this step.
    Pass,
    /// Reading the timestamps of a [timed](crate::Job::timed) chunk. If it is refused, they are zero.
    ReadTimer,
}

/// What goes wrong at a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The device is out of memory, or refuses the submission or the mapping.
    Refusal,
    /// The device is destroyed just before the step, and the runtime is not told.
    DeviceLoss,
}

#[derive(Clone)]
pub(crate) struct Injector(pub Arc<dyn Fn(Step) -> Option<Failure> + Send + Sync>);

impl std::fmt::Debug for Injector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Injector")
    }
}
