//! Encodes commands into an encoder or a compute pass of the caller's, who submits them later.

use std::sync::Arc;

use super::driver::Driver;
use super::encoder::{Recording, Resolved};
use super::exit::{Drain, InDriver};
use super::resolver::Resolver;
use crate::base::{Error, Mismatch, Result, within};
use crate::command::CommandList;

/// wgpu gives up a Metal device at 4,096 command buffers that are not submitted, and a pass takes two. The rest
/// are for the runtime's own submissions, and for a few passes of the caller's.
const MOST_METAL_PASSES: usize = 1750;

/// What the caller records into.
pub(crate) trait Recorder: Send {
    /// Refuses `recording`, or says how many passes it will open.
    fn passes_for(&self, recording: &Recording) -> Result<usize, Mismatch>;

    /// The caller guards this.
    fn encode(&mut self, driver: &Driver, recording: &Recording, inline: &wgpu::Buffer);

    /// Keeps `value` until the commands so far have run, or have been dropped.
    fn keep(&self, value: Box<dyn Send>);
}

impl Recorder for &mut wgpu::CommandEncoder {
    fn passes_for(&self, recording: &Recording) -> Result<usize, Mismatch> {
        Ok(recording.passes())
    }

    fn encode(&mut self, driver: &Driver, recording: &Recording, inline: &wgpu::Buffer) {
        recording.encode(driver, self, inline, None);
    }

    fn keep(&self, value: Box<dyn Send>) {
        self.on_submitted_work_done(move || drop(value));
    }
}

impl Recorder for &mut wgpu::ComputePass<'_> {
    fn passes_for(&self, recording: &Recording) -> Result<usize, Mismatch> {
        recording
            .commands
            .iter()
            .all(Resolved::is_launch)
            .then_some(0)
            .ok_or(Mismatch::NeedsEncoder)
    }

    fn encode(&mut self, driver: &Driver, recording: &Recording, _: &wgpu::Buffer) {
        recording.encode_in_pass(driver, self);
    }

    fn keep(&self, value: Box<dyn Send>) {
        self.on_submitted_work_done(move || drop(value));
    }
}

/// Counts the recorded passes that have yet to run: each holds one handle.
#[derive(Default)]
pub(super) struct RecordedPasses(Arc<()>);

impl RecordedPasses {
    /// Encodes the `commands` of `kernel` into `recorder`, or refuses before it encodes any.
    pub(super) fn record(
        &self,
        (driver, resolver): (&Driver, &Resolver),
        recorder: &mut dyn Recorder,
        kernel: &str,
        commands: CommandList,
    ) -> Result<()> {
        let _in_driver = InDriver::enter();
        let (recording, inline) = resolver.resolve_apart(commands)?;
        let passes = recorder.passes_for(&recording).map_err(|it| Error::mismatch(kernel, it))?;
        if driver.caps.is_metal && passes > 0 {
            let handles = vec![Arc::clone(&self.0); passes];
            let count = || (Arc::strong_count(&self.0) - 1) as u64;
            if count() > MOST_METAL_PASSES as u64 {
                // Those that have been submitted count until they have run.
                driver.drain(None);
            }
            within(count(), MOST_METAL_PASSES as u64, "Metal's unsubmitted passes", || {
                format!("recording `{kernel}` in a pass of its own, and not with `record_in_pass`,")
            })?;
            recorder.keep(Box::new(handles));
        }
        driver.guarded(|| {
            recording.write_inline(driver, &inline);
            recorder.encode(driver, &recording, &inline);
        })
    }
}
