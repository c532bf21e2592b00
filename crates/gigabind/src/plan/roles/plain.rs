//! An array with no role in a workgroup kernel: one binding, which the shader indexes itself.

use gigabind_codegen::{BindingKind, BindingMode};

use super::role::{Domain, RolePlanner, Subject};
use crate::base::{Mismatch, Result};
use crate::plan::buffer::{Buffer, TableUsage, Usage};

pub(super) const PLAIN: RolePlanner = RolePlanner { usage, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field_index, size, len, .. } = *subject.buffer;
    let BindingMode::Plain { kind, sizes } = *subject.program.binding_mode(field_index) else {
        return Ok(Usage::Bound);
    };
    check_size(subject, sizes)?;
    let size = if len == 0 { sizes.step } else { size };
    Ok(Usage::Table(TableUsage {
        size,
        binding_bytes: size * len.max(1),
        is_uniform: kind == BindingKind::Uniform,
        is_plain: true,
        is_placeholder: len == 0,
        needs_undo: subject.buffer.is_written(),
        ..TableUsage::default()
    }))
}

fn check_size(subject: &Subject, sizes: gigabind_codegen::Sizes) -> Result<()> {
    // A pipeline of the user's own may ask for the `arrayLength` of any array.
    let is_measured = match subject.domain {
        Domain::Grid { reflection, .. } => {
            reflection.measured.contains(&subject.buffer.field_index)
        }
        _ => true,
    };
    let (field, bytes) = (|| subject.name(), subject.buffer.len * subject.buffer.size);
    subject.refuse(match bytes {
        _ if sizes.least > 0 && sizes.most < u64::MAX && !sizes.allow(bytes) => {
            Mismatch::Size { field: field(), bytes, expected: sizes.least }
        }
        _ if !sizes.allow(bytes) => {
            Mismatch::Stride { field: field(), bytes, least: sizes.least, stride: sizes.step }
        }
        0 if is_measured => Mismatch::Empty { field: field() },
        // A binding holds whole words, and `arrayLength` would count the rest of the last.
        _ if is_measured && !bytes.is_multiple_of(4) => {
            Mismatch::Stride { field: field(), bytes, least: 4, stride: 4 }
        }
        _ => return Ok(()),
    })
}
