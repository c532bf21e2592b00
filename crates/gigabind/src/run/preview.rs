//! What can be known of a job, or done for it, before it runs.

use std::sync::Arc;

use gigabind_codegen::{Access, Kind, Variant};

use super::fields::Fields;
use super::{Extent, measure};
use crate::argument::Call;
use crate::device::Device;
use crate::kernel::Kernel;
use crate::plan::{Plan, default_variant};
use crate::sync::{Mode, block_on};
use crate::{Error, JobPlan, KernelInfo, Mismatch, Result};

/// Compiles the variant that runs unless data is unaligned or paged, and says what it is like.
pub(crate) async fn prepare(
    device: &Arc<Device>,
    kernel: &Arc<Kernel>,
    overrides: Vec<u64>,
) -> Result<KernelInfo> {
    if kernel.program.kind() == Kind::Bindings {
        return Err(Error::mismatch(kernel.name(), Mismatch::NoShader));
    }
    let variant = Variant { overrides, ..default_variant(&kernel.program, &device.caps)? };
    let facts = kernel.reflect(variant.clone(), Mode::current()).await?;
    device.caps.check_workgroup(kernel.name(), &facts)?;
    device.pipeline(kernel, &variant, Mode::current()).await?;
    Ok(KernelInfo { workgroup_size: facts.workgroup_size, workgroup_bytes: facts.workgroup_bytes })
}

/// [`prepare`], with the overrides that the arguments set.
pub(crate) fn inspect(
    device: &Arc<Device>,
    Call { kernel, arguments }: Call,
) -> Result<KernelInfo> {
    let inputs = Fields::new(device, &kernel.program, arguments, Mode::Async)?.inputs;
    block_on(prepare(device, kernel, inputs.overrides(&kernel.program)))
}

/// What `run` would do, without doing it.
pub(crate) fn preview(
    device: &Device,
    Call { kernel, arguments }: Call,
    extent: Extent,
) -> Result<JobPlan> {
    let Fields { loads, shape, inputs, .. } =
        Fields::new(device, &kernel.program, arguments, Mode::Blocking)?;
    let workload =
        block_on(measure([device], kernel, (loads, shape, &inputs), extent, Mode::Blocking))?;
    let plan = Plan::new(&workload, &device.caps, device.memory.free_eventually())?;
    let mut preview = JobPlan {
        items: workload.items(),
        memory_bytes: plan.memory_bytes(),
        ..JobPlan::default()
    };
    let mut add_traffic = |index: usize, bytes: u64| {
        let (access, home) = (workload.field(index).access, workload.loads[index].home);
        if home.is_on_host() {
            preview.bytes_uploaded += if access == Access::Out { 0 } else { bytes };
            preview.bytes_downloaded += if access == Access::Read { 0 } else { bytes };
        }
    };
    plan.tables.iter().for_each(|table| add_traffic(table.field, table.size * table.len));
    for items in plan.chunks() {
        workload
            .split_fields()
            .for_each(|(index, ..)| add_traffic(index, workload.window(index, &items).bytes()));
        preview.chunks += 1;
        preview.largest_chunk = preview.largest_chunk.max(items.end - items.start);
    }
    Ok(preview)
}
