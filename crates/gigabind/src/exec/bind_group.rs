//! Binds a struct's fields for a pipeline of the user's own.

use gigabind_codegen::Resource;

use super::argument::Call;
use super::chunk_loop::Sink;
use super::context::Context;
use super::inputs::inherit_faults;
use super::roles::results::Results;
use super::roles::table::Table;
use super::roles::texture;
use super::unpack::Unpacked;
use crate::backend::Device;
use crate::base::{Error, Mismatch, Mode, Result};
use crate::plan::{Choice, Domain, Job, Placement, Residency, Selection, plan_job};

/// Whether the fields are still borrowed when the user's work is submitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupLifetime {
    /// They are, so results can be copied back to them.
    Scoped,
    /// They are not, so whatever is written must be bound where it lies.
    Lasting,
}

pub(crate) async fn with_bind_group<T>(
    device: &Device,
    Call { stages, arguments }: Call<'_>,
    lifetime: GroupLifetime,
    work: impl FnOnce(&wgpu::BindGroup) -> T,
) -> Result<T> {
    let (kernel, is_scoped) = (stages[0].kernel, lifetime == GroupLifetime::Scoped);
    let mismatch = |problem| Error::mismatch(kernel.name(), problem);
    let interface = kernel.bare().filter(|it| it.bindings.iter().all(|binding| binding.group == 0));
    let interface = interface.ok_or_else(|| mismatch(Mismatch::NotBindable))?;
    let Unpacked { stages, buffers, inputs, outputs } =
        Unpacked::new(device, stages, arguments, false)?;
    if let Some(buffer) = buffers.iter().find(|it| matches!(it.residency, Residency::File)) {
        let (field, expected) =
            (buffer.field.name.clone(), "in memory, and not in a file".to_owned());
        return Err(mismatch(Mismatch::Value { field, expected }));
    }
    let job = Job::new(buffers, stages, Domain::Bindings, Selection::default())?;
    let take = |budget| {
        let plan = plan_job(&job, device.caps(), budget, Choice::default())?;
        let mut copied = plan.tables.iter().filter(|it| it.placement == Placement::Copy);
        if let Some(table) = copied.find(|it| job.buffers[it.buffer].is_written() && !is_scoped) {
            let field = job.buffers[table.buffer].field.name.clone();
            return Err(mismatch(Mismatch::NeedsCopy { field }));
        }
        let context =
            Context { device, plan, inputs: &inputs, indirect: None, is_first_rank: true };
        Ok((Table::all(&context)?, context))
    };
    let deadline = device.deadline(Mode::Blocking);
    inherit_faults(device, (&job, &inputs), None, is_scoped, Mode::Blocking).await?;
    // A tuple drops in order, so the tables go back before anyone is told that the call has ended.
    let mut admitted = device.admit(deadline, false, take).await?;
    let (tables, context) = &mut admitted.0;

    let bound = interface.bindings.iter().filter_map(|binding| {
        let Resource::Field { field, .. } = binding.resource else { return None };
        let table = tables.iter().find(|table| table.buffer() == field);
        table.map_or_else(|| texture::bound(&inputs[field]), |table| table.first_page(context))
    });
    let group =
        device.queue.resolver.bind_group(kernel.name(), interface, &Vec::from_iter(bound))?;
    // The user may keep the group, and submit it at any time.
    tables.iter().for_each(Table::never_reuse);

    let (mut results, _) = Results::new(&job, outputs);
    let mut commands = texture::clear_outputs(context);
    for table in &mut *tables {
        table.fill(context, results.table(table.buffer()), &mut commands, deadline).await?;
    }
    device.queue.submit_now(commands)?;
    let value = work(&group);
    let deadline = device.deadline(Mode::Blocking);
    for table in &mut *tables {
        let host = results.table(table.buffer());
        table.write_back(context, host, &mut Sink::Queued, deadline).await?;
    }
    Ok(value)
}
