//! What a job's result depends on.

use std::hash::Hasher;

use gigabind_codegen::{Access, Kind, Program, Role};

use super::Extent;
use crate::argument::{Call, Data};
use crate::data::slice::Bytes;
use crate::{Error, Mismatch, Result};

/// Whether each item's results depend on its own elements and position alone, and go to those.
pub(crate) fn is_separable(program: &Program) -> bool {
    let signature = program.signature();
    let is_shared = |role: &Role| !matches!(role, Role::Element | Role::Rows);
    let binds = |field: &gigabind_codegen::Field| {
        matches!(field.role, Role::Halo(_)) || field.is_writable() && is_shared(&field.role)
    };
    program.kind() == Kind::Items
        && signature.shape.is_none()
        && !signature.fields.iter().any(binds)
}

pub(crate) fn fingerprint(
    Call { kernel, arguments }: Call,
    extent: &Extent,
    state: &mut dyn Hasher,
) -> Result<()> {
    // The length keeps one part from passing for the start of the next.
    let mut add = |bytes: &[u8]| {
        state.write(&(bytes.len() as u64).to_le_bytes());
        state.write(bytes);
    };
    let signature = kernel.program.signature();
    add(format!("{signature:?} {extent:?}").as_bytes());
    kernel.program.sources().iter().for_each(|source| add(source.text.as_bytes()));
    for (field, argument) in signature.fields.iter().zip(arguments) {
        add(format!("{:?}", argument.extent).as_bytes());
        match argument.data {
            // Items outside a range keep what they hold.
            Data::Read(bytes) if field.access == Access::Out && extent.range.is_none() => {
                add(&bytes.len().to_le_bytes())
            }
            Data::Read(Bytes::Host(bytes)) => add(bytes),
            Data::Sampler(sampler) => add(format!("{sampler:?}").as_bytes()),
            _ => {
                let (field, expected) = (field.name.clone(), "in host memory".to_owned());
                return Err(Error::mismatch("fingerprint", Mismatch::Value { field, expected }));
            }
        }
    }
    Ok(())
}
