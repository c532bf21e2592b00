//! Copies the arrays that a job cannot use where they lie: a table in a file, and offsets that the host must know.

use gigabind_codegen::{Access, Field};

use super::argument::{Argument, Call, Data};
use super::copy::copy_array;
use super::indirect::Waiting;
use super::roles::ragged::offsets_for_host;
use super::stored::Stored;
use crate::backend::Device;
use crate::base::{Error, Mismatch, Result, note_origins};

/// For each argument, what the job gets in its place.
pub(super) struct TemporaryCopies(Vec<Option<Stored>>);

/// Refuses an array in a file that is only written, unless `field` starts afresh.
pub(super) fn check_readable(kernel: &str, field: &Field, argument: &Argument) -> Result<()> {
    if field.access != Access::Out && argument.file().is_some_and(|it| !it.file.is_readable()) {
        let (field, expected) =
            (field.name.clone(), "an `out` field, as its file holds nothing yet".to_owned());
        return Err(Error::mismatch(kernel, Mismatch::Value { field, expected }));
    }
    Ok(())
}

impl TemporaryCopies {
    pub(super) async fn new(device: &Device, call: &Call<'_>, waiting: Waiting) -> Result<Self> {
        note_origins(call.arguments.iter().filter_map(Argument::file));
        let (mut copies, offsets) = (Vec::new(), offsets_for_host(device, call));
        for (index, (field, argument)) in call.fields().zip(&call.arguments).enumerate() {
            check_readable(call.name(), field, argument)?;
            let (size, is_table) =
                (field.ty.size(), argument.file().is_some() && !field.role.is_split());
            let Some(bytes) = argument.bytes().filter(|_| is_table || offsets.contains(&index))
            else {
                copies.push(None);
                continue;
            };
            bytes.check(device, call.name(), &field.name)?;
            waiting.check(call, &field.name)?;
            let mut copy = match is_table {
                true => Stored::on_device(device, size, bytes.len(), waiting.mode).await?,
                false => Stored::on_host(bytes.len())?,
            };
            if field.access != Access::Out {
                copy_array(device, (bytes, copy.bytes_mut()), size, waiting.mode).await?;
            }
            copies.push(Some(copy));
        }
        copies.resize_with(call.arguments.len(), || None);
        Ok(Self(copies))
    }

    /// The call, with each of these in the place of its original.
    pub(super) fn substitute<'s>(&'s mut self, call: &'s mut Call) -> Call<'s> {
        let substitute = |(argument, copy): (&'s mut Argument, &'s mut Option<Stored>)| {
            let data = match (&argument.data, copy) {
                (Data::Write(_), Some(copy)) => Data::Write(copy.bytes_mut()),
                (_, Some(copy)) => Data::Read(copy.bytes()),
                (_, None) => return argument.reborrow(),
            };
            Argument { data, extent: argument.extent, shape: argument.shape.clone() }
        };
        Call {
            stages: call.stages.clone(),
            arguments: call.arguments.iter_mut().zip(&mut self.0).map(substitute).collect(),
        }
    }

    /// Copies those that the job has written to their originals.
    pub(super) async fn write_back(
        self,
        device: &Device,
        call: Call<'_>,
        waiting: Waiting,
    ) -> Result<()> {
        for (argument, copy) in call.arguments.into_iter().zip(&self.0) {
            if let (Data::Write(original), Some(copy)) = (argument.data, copy) {
                copy_array(device, (copy.bytes(), original), 1, waiting.mode).await?;
            }
        }
        Ok(())
    }
}
