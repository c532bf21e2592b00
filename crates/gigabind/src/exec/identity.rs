//! What a job's result depends on.

use std::hash::Hasher;

use gigabind_codegen::{Field, Kind, Signature};

use super::argument::{Call, Data, Extent};
use super::bytes::Bytes;
use crate::base::{Error, Mismatch, Result};
use crate::plan::{Buffer, Stage, offsets_of, role_of};

/// Whether each item's results depend on its own elements and position alone, and go to those.
pub(crate) fn is_separable(call: &Call) -> bool {
    let ties_items = |it: &Field| {
        role_of(it).reads_neighbours
            || offsets_of(it).is_some()
            || it.is_writable() && !it.role.is_split()
    };
    call.stages.iter().map(Stage::program).all(|program| {
        let Signature { shape, fields, .. } = program.signature();
        program.kind() == Kind::Items && shape.is_none() && !fields.iter().any(ties_items)
    })
}

pub(crate) fn hash_job(
    Call { stages, arguments }: Call,
    extent: &Extent,
    state: &mut dyn Hasher,
) -> Result<()> {
    // The length keeps one part from passing for the start of the next.
    let mut add = |bytes: &[u8]| {
        state.write(&(bytes.len() as u64).to_le_bytes());
        state.write(bytes);
    };
    for program in stages.iter().map(Stage::program) {
        add(format!("{:?} {extent:?}", program.signature()).as_bytes());
        program.sources().iter().for_each(|source| add(source.text.as_bytes()));
    }
    for (buffer, argument) in Buffer::all(&stages).iter().zip(arguments) {
        add(format!("{:?} {:?}", argument.extent, argument.shape).as_bytes());
        match argument.data {
            // Items outside a range keep what they hold.
            Data::Read(bytes) if !buffer.is_read() && extent.range.is_none() => {
                add(&bytes.len().to_le_bytes())
            }
            Data::Read(Bytes::Host(bytes)) => add(bytes),
            Data::Sampler(sampler) => add(format!("{sampler:?}").as_bytes()),
            _ => {
                let (field, expected) = (buffer.field.name.clone(), "in host memory".to_owned());
                return Err(Error::mismatch("fingerprint", Mismatch::Value { field, expected }));
            }
        }
    }
    Ok(())
}
