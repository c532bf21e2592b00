//! What can be known of a job, or done for it, before it runs.

use gigabind_codegen::Kind;

use super::argument::{Call, Extent};
use super::unpack::Unpacked;
use crate::backend::Device;
use crate::base::{Error, JobPlan, KernelInfo, Mismatch, Mode, Result, block_on};
use crate::plan::{Buffer, Stage, choose_variant, plan_job};

/// Compiles the variant that runs unless data is unaligned or paged, and says what it is like.
pub(crate) async fn compile_default(
    device: &Device,
    stage: &Stage<'_>,
    mode: Mode,
) -> Result<KernelInfo> {
    let kernel = stage.kernel;
    if kernel.program.kind() == Kind::Bindings {
        return Err(Error::mismatch(kernel.name(), Mismatch::NoShader));
    }
    let variant = choose_variant(stage, device.caps(), |_| u64::MAX)?;
    let facts = kernel.reflect(variant.clone(), mode).await?;
    device.caps().check_workgroup(kernel.name(), &facts)?;
    device.pipelines.get(kernel, &variant, mode).await?;
    Ok(KernelInfo { workgroup_size: facts.workgroup_size, workgroup_bytes: facts.workgroup_bytes })
}

/// [`compile_default`], with the overrides that the arguments set.
pub(crate) fn inspect_kernel(
    device: &Device,
    Call { stages, arguments }: Call,
) -> Result<KernelInfo> {
    let Unpacked { stages, .. } = Unpacked::new(device, stages, arguments, false)?;
    block_on(compile_default(device, &stages[0], Mode::Blocking))
}

/// What a blocking run would do, without doing it.
pub(crate) fn preview_job(
    device: &Device,
    Call { stages, arguments }: Call,
    extent: &Extent,
) -> Result<JobPlan> {
    let unpacked = Unpacked::new(device, stages, arguments, true)?;
    let (job, ..) = block_on(unpacked.into_job(&[device], extent, Mode::Blocking))?;
    let plan = plan_job(&job, device.caps(), device.memory.free_eventually())?;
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
