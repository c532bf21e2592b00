//! Encodes commands into an encoder or a compute pass of the caller's, who submits them later.

use std::sync::Arc;

use super::driver::Driver;
use super::encoder::{Recording, Resolved};
use super::exit::{Drain, InDriver};
use super::resolver::Resolver;
use crate::base::{Error, Mismatch, Result, within};
use crate::command::CommandList;

/// wgpu gives up a Metal device at 4,096 command buffers that are not submitted. The rest are for the runtime's own
/// submissions, and for a few passes of the caller's.
const MOST_METAL_BUFFERS: u64 = 3500;

/// What the caller records into.
pub(crate) trait Recorder: Send {
    /// Refuses `recording`, or says how many of Metal's command buffers it will take.
    fn command_buffers_for(&self, recording: &Recording) -> Result<usize, Mismatch>;

    /// The caller guards this.
    fn encode(&mut self, driver: &Driver, recording: &Recording, inline: &wgpu::Buffer);

    /// Keeps `value` until the commands so far have run, or have been dropped.
    fn keep(&self, value: Box<dyn Send>);
}

impl Recorder for &mut wgpu::CommandEncoder {
    fn command_buffers_for(&self, recording: &Recording) -> Result<usize, Mismatch> {
        // A pass takes two, and each run of other commands one.
        let runs = recording.commands.chunk_by(|a, b| a.is_launch() == b.is_launch());
        Ok(2 * recording.passes() + runs.filter(|it| !it[0].is_launch()).count())
    }

    fn encode(&mut self, driver: &Driver, recording: &Recording, inline: &wgpu::Buffer) {
        recording.encode(driver, self, inline, None);
    }

    fn keep(&self, value: Box<dyn Send>) {
        self.on_submitted_work_done(move || drop(value));
    }
}

impl Recorder for &mut wgpu::ComputePass<'_> {
    fn command_buffers_for(&self, recording: &Recording) -> Result<usize, Mismatch> {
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

/// Counts the recorded command buffers that have yet to run: each holds one handle.
#[derive(Default)]
pub(super) struct RecordedBuffers(Arc<()>);

impl RecordedBuffers {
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
        let buffers =
            recorder.command_buffers_for(&recording).map_err(|it| Error::mismatch(kernel, it))?;
        if driver.caps.is_metal && buffers > 0 {
            let handles = vec![Arc::clone(&self.0); buffers];
            let count = || (Arc::strong_count(&self.0) - 1) as u64;
            if count() > MOST_METAL_BUFFERS {
                // Those that have been submitted count until they have run.
                driver.drain(None);
            }
            within(count(), MOST_METAL_BUFFERS, "Metal's unsubmitted command buffers", || {
                format!("recording `{kernel}` before earlier work is submitted")
            })?;
            recorder.keep(Box::new(handles));
        }
        driver.guarded(|| {
            recording.write_inline(driver, &inline);
            recorder.encode(driver, &recording, &inline);
        })
    }
}
