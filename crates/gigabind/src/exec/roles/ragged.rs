//! `#[gpu(ragged = starts)]`: gives the planner the offsets, wherever the host has to cut the rows.

use gigabind_codegen::Access;

use crate::backend::Device;
use crate::base::{Error, Result};
use crate::exec::argument::Call;
use crate::exec::bytes::{Bytes, Located};
use crate::exec::inputs::Input;
use crate::plan::{Buffer, Stage, Starts, fills_its_rows, offsets_of};

/// The offsets that are not in the host's memory, and have to be. A kernel finds its rows by itself only in
/// one binding on the device, and if nobody has to zero them.
pub(in crate::exec) fn offsets_for_host(device: &Device, call: &Call) -> Vec<usize> {
    let (program, mut wanted) = (call.stages[0].program(), Vec::new());
    for (index, (field, rows)) in call.fields().zip(&call.arguments).enumerate() {
        let Some(offsets) = offsets_of(field) else { continue };
        let located = rows.bytes().and_then(|it| it.locate(device, "", "").ok());
        let needs_no_host = matches!(located, Some(Located::Device(region)) if region.spans().count() <= 1)
            && (field.access != Access::Out || fills_its_rows(program, index));
        wanted.extend(match call.arguments[offsets].bytes() {
            Some(Bytes::Device { .. }) if !needs_no_host => Some(offsets),
            Some(Bytes::File(_)) => Some(offsets),
            _ => None,
        });
    }
    wanted
}

/// Checks the offsets that the host has, and tells the buffers of their rows.
pub(in crate::exec) fn link_offsets<'k>(
    stage: &Stage,
    buffers: &mut [Buffer<'k>],
    inputs: &[Input<'k>],
) -> Result<()> {
    for index in stage.buffers.clone() {
        let Some(field) = offsets_of(buffers[index].field) else { continue };
        let offsets = stage.buffer(field);
        if inputs[offsets].bytes.is_empty() {
            // The kernel writes every row, and nothing must touch what lies outside them.
            buffers[index].access =
                if buffers[index].is_written() { Access::ReadWrite } else { Access::Read };
            continue;
        }
        let mut earlier = buffers[stage.buffers.start..index]
            .iter()
            .filter(|it| offsets_of(it.field) == Some(field));
        let check = || Starts::new(buffers[offsets].field, inputs[offsets].bytes);
        let starts = earlier.find_map(|it| it.starts).map_or_else(check, Ok);
        buffers[index].starts =
            Some(starts.map_err(|problem| Error::mismatch(stage.kernel.name(), problem))?);
    }
    Ok(())
}
