//! Jobs that the caller submits.

use std::sync::Arc;

use super::fields::Fields;
use super::schedule::Schedule;
use super::stream::{self, Stream};
use super::{Context, Extent, measure};
use crate::argument::Call;
use crate::device::Device;
use crate::sync::{Mode, block_on};
use crate::{Error, Mismatch, Result};

/// Encodes a job on device data into the caller's `encoder`.
pub(crate) fn record(
    device: &Arc<Device>,
    encoder: &mut wgpu::CommandEncoder,
    Call { kernel, arguments }: Call,
    extent: Extent,
) -> Result<()> {
    let Fields { loads, shape, inputs, outputs } =
        Fields::new(device, &kernel.program, arguments, Mode::Async)?;
    let workload =
        block_on(measure([&**device], kernel, (loads, shape, &inputs), extent, Mode::Blocking))?;
    if let Some(field) = stream::first_needing_host(&workload) {
        return Err(Error::mismatch(
            kernel.name(),
            Mismatch::NeedsHost { field: field.name.clone() },
        ));
    }
    inputs.add_dependencies(&workload, &inputs.dependencies());
    let schedule = Schedule::new(&workload, outputs, None);
    let (workload, inputs, schedule) = (&workload, &inputs, &schedule);
    let context = Context {
        kernel,
        workload,
        inputs,
        schedule,
        mode: Mode::Blocking,
        time_kernel: false,
        is_independent: true,
        peers: None,
    };
    let (commands, launching) = block_on(Stream::open(device, &context))?.into_commands()?;
    device.encode_into(encoder, commands)?;
    if let Some(launching) = launching {
        encoder.on_submitted_work_done(move || drop(launching));
    }
    // The caller may submit at any time from now on, and must find the earlier work done first.
    device.flush()
}
