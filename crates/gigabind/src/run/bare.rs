//! Binds a struct's fields for a pipeline of the user's own.

use std::sync::Arc;

use gigabind_codegen::Resource;

use super::fields::{Fields, Output};
use super::table::Table;
use crate::argument::Call;
use crate::device::{Asker, Bound, Device};
use crate::plan::{Plan, Workload};
use crate::sync::Mode;
use crate::{Error, Mismatch, Result};

/// Whether the fields are still borrowed when the user's work is submitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    /// They are, so results can be copied back to them.
    Scoped,
    /// They are not, so whatever is written must be bound where it lies.
    Lasting,
}

pub(crate) async fn bind<T>(
    device: &Arc<Device>,
    Call { kernel, arguments }: Call<'_>,
    hold: Hold,
    work: impl FnOnce(&wgpu::BindGroup) -> T,
) -> Result<T> {
    let mismatch = |problem| Error::mismatch(kernel.name(), problem);
    let interface = kernel.bare().filter(|it| it.bindings.iter().all(|binding| binding.group == 0));
    let interface = interface.ok_or_else(|| mismatch(Mismatch::NotBindable))?;
    let Fields { loads, inputs, mut outputs, .. } =
        Fields::new(device, &kernel.program, arguments, Mode::Async)?;
    let workload = Workload::bare(&kernel.program, loads)?;
    let take = |budget| {
        let plan = Plan::new(&workload, &device.caps, budget)?;
        let mut copied =
            plan.tables.iter().filter(|it| it.is_copy).map(|it| workload.field(it.field));
        if let Some(field) = copied.find(|field| field.is_writable() && hold == Hold::Lasting) {
            return Err(mismatch(Mismatch::NeedsCopy { field: field.name.clone() }));
        }
        Ok((Table::all(device, &plan, &inputs)?, plan))
    };
    let patience = device.patience(Mode::Blocking);
    let dependencies = inputs.dependencies();
    if hold == Hold::Scoped && workload.reads_back() {
        device.check_queued(Asker::Read(&dependencies), patience).await?;
    }
    inputs.add_dependencies(&workload, &dependencies);
    // A tuple drops in order, so the tables go back before anyone is told that the call has ended.
    let mut admitted = device.admit(patience, false, take).await?;
    let (tables, plan) = &mut admitted.0;
    let bound = interface.bindings.iter().filter_map(|binding| {
        let Resource::Field { field, .. } = binding.resource else { return None };
        let table = tables.iter().find(|table| table.field() == field);
        table
            .and_then(|table| table.whole(device))
            .map(Bound::Buffer)
            .or_else(|| inputs[field].handle.clone())
    });
    let group = device.bare_group(kernel.name(), interface, &bound.collect::<Vec<_>>())?;
    // The user may keep the group, and submit it at any time.
    tables.iter().for_each(Table::never_reuse);

    let mut commands = inputs.clear_textures(device, &workload)?;
    for table in &mut *tables {
        let host = match &outputs[table.field()] {
            Output::Bytes(written) if !written.is_empty() => written,
            _ => inputs[table.field()].bytes,
        };
        table.fill(device, plan, host, &mut commands, patience).await?;
    }
    device.submit_now(commands)?;
    let result = work(&group);
    let patience = device.patience(Mode::Blocking);
    for table in &mut *tables {
        let host = match &mut outputs[table.field()] {
            Output::Bytes(written) => &mut **written,
            Output::Vector(_) => &mut [],
        };
        table.deliver(device, plan, host, patience).await?;
    }
    Ok(result)
}
