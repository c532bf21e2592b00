//! `a: T`: one value for the whole job. It travels with the commands, unless it needs a buffer.

use gigabind_codegen::{BindingKind, BindingMode};

use super::role::{Domain, RolePlanner, Subject};
use crate::base::Result;
use crate::base::tuning::INLINE_WRITE_BYTES;
use crate::plan::buffer::{TableUsage, Usage};

pub(super) const PARAMETER: RolePlanner =
    RolePlanner { usage, is_setting: true, ..RolePlanner::DEFAULT };

fn usage(subject: &Subject) -> Result<Usage> {
    Ok(match *subject.program.binding_mode(subject.buffer.field_index) {
        BindingMode::Value { bytes, is_inline, kind, .. }
            if !is_inline || matches!(subject.domain, Domain::Bindings) =>
        {
            Usage::Table(TableUsage {
                size: bytes,
                binding_bytes: bytes,
                is_uniform: kind == BindingKind::Uniform,
                is_queueable: bytes <= INLINE_WRITE_BYTES,
                ..TableUsage::default()
            })
        }
        _ => Usage::Bound,
    })
}
