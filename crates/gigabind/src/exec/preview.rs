//! What can be known of a job, or done for it, before it runs.

use std::sync::Arc;

use gigabind_codegen::{Field, Kind, Strategy, Variant};

use super::argument::{Call, Data, Extent};
use super::bytes::Bytes;
use super::tuning;
use super::unpack::Unpacked;
use crate::backend::Device;
use crate::base::{Error, JobPlan, KernelInfo, Mismatch, Mode, Result, block_on};
use crate::kernel::Kernel;
use crate::plan::{Buffer, Choice, Job, Plan, Selection, Stage, choose_variant, plan_job};

/// Compiles the variant that runs a small job, unless its data is unaligned or paged.
pub(crate) async fn compile_default(
    device: &Device,
    stage: &Stage<'_>,
    mode: Mode,
) -> Result<KernelInfo> {
    let kernel = stage.kernel;
    if kernel.program.kind() == Kind::Bindings {
        return Err(Error::mismatch(kernel.name(), Mismatch::NoShader));
    }
    compile(device, kernel, &choose_variant(stage, device.caps(), |_| u64::MAX)?, mode).await
}

/// Compiles `variant`, and says what it is like.
async fn compile(
    device: &Device,
    kernel: &Arc<Kernel>,
    variant: &Variant,
    mode: Mode,
) -> Result<KernelInfo> {
    let (program, facts) = (&kernel.program, kernel.reflect(variant.clone(), mode).await?);
    device.caps().check_workgroup(kernel.name(), &facts)?;
    device.pipelines.get(kernel, variant, mode).await?;
    let describe = |(index, field): (usize, &Field)| {
        let strategy = match variant.strategy(index) {
            Strategy::Plain if program.vector_bytes(index, variant).is_some() => Strategy::Vectors,
            other => other,
        };
        (field.name.clone(), strategy, variant.overwritten.contains(&index))
    };
    Ok(KernelInfo {
        workgroup_size: facts.workgroup_size,
        workgroup_bytes: facts.workgroup_bytes,
        items_per_thread: program.items_per_thread(variant),
        team_size: variant.team_size(),
        fields: program.signature().fields.iter().enumerate().map(describe).collect(),
    })
}

/// Compiles the variant that would run the call. Arguments that make no job by themselves, such as those of a
/// workgroup kernel, only set the overrides.
pub(crate) fn inspect_kernel(device: &Device, call: Call) -> Result<KernelInfo> {
    let unpacked = unpack(device, call)?;
    let stage = unpacked.stages[0].clone();
    let job = into_job(device, unpacked, &Extent::default());
    match job.as_ref().ok().and_then(|job| plan_now(device, job).ok()) {
        Some(plan) => block_on(compile(device, stage.kernel, &plan.variants[0], Mode::Blocking)),
        None => block_on(compile_default(device, &stage, Mode::Blocking)),
    }
}

/// A list counts as full.
fn unpack<'a>(device: &Device, mut call: Call<'a>) -> Result<Unpacked<'a>> {
    for argument in &mut call.arguments {
        if let Some(list) = argument.read_list() {
            argument.data = Data::Read(Bytes::all(&list.elements));
        }
    }
    Unpacked::new(device, call.stages, call.arguments, true)
}

fn into_job<'a>(device: &Device, unpacked: Unpacked<'a>, extent: &Extent) -> Result<Job<'a>> {
    Ok(block_on(unpacked.into_job(&[device], extent, Selection::default(), Mode::Blocking))?.0)
}

/// The items of a call whose arguments fit together. Those of a list are not known yet.
pub(super) fn count_items(device: &Device, call: Call, extent: &Extent) -> Result<u64> {
    match call.arguments.iter().any(|it| it.read_list().is_some()) {
        true => Ok(0),
        false => into_job(device, unpack(device, call)?, extent).map(|job| job.items()),
    }
}

/// Whether the call makes a job that `device` can run.
pub(super) fn has_plan(device: &Device, call: Call, extent: &Extent) -> bool {
    let job = unpack(device, call).and_then(|it| into_job(device, it, extent));
    job.is_ok_and(|job| {
        plan_job(&job, device.caps(), device.memory.free_eventually(), Choice::default()).is_ok()
    })
}

fn plan_now<'a>(device: &'a Device, job: &'a Job) -> Result<Box<Plan<'a>>> {
    plan_job(
        job,
        device.caps(),
        device.memory.free_eventually(),
        tuning::choose(device, job, false).0,
    )
}

/// What a blocking run would do, without doing it.
pub(crate) fn preview_job(device: &Device, call: Call, extent: &Extent) -> Result<JobPlan> {
    let job = into_job(device, unpack(device, call)?, extent)?;
    let plan = plan_now(device, &job)?;
    let mut preview =
        JobPlan { items: job.items(), memory_bytes: plan.memory_bytes(), ..JobPlan::default() };
    let mut add_traffic = |buffer: &Buffer, bytes: u64| {
        preview.bytes_uploaded += if buffer.is_on_host() && buffer.is_read() { bytes } else { 0 };
        preview.bytes_downloaded +=
            if buffer.is_on_host() && buffer.is_written() { bytes } else { 0 };
    };
    plan.tables.iter().for_each(|it| add_traffic(&job.buffers[it.buffer], it.usage.size * it.len));
    for items in plan.chunks() {
        job.split_buffers()
            .for_each(|(_, buffer)| add_traffic(buffer, buffer.window(&items).bytes()));
        preview.chunks += 1;
        preview.largest_chunk = preview.largest_chunk.max(items.end - items.start);
    }
    Ok(preview)
}
