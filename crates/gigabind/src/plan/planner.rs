//! Makes a plan: chooses each stage's variant, places the tables, gives each field its strategy, and sizes the staging.

use gigabind_codegen::{FaultChecks, Merge, Variant};
use wgpu::Features;

use super::buffer::{Buffer, Residency};
use super::caps::Caps;
use super::choice::Choice;
use super::chunks::Plan;
use super::job::Job;
use super::layout::{Paged, StagingLayout};
use super::mapping::plain_workgroup_size;
use super::roles::halo::cpu_strategies;
use super::roles::role_of;
use super::roles::unordered::is_unordered;
use super::stage::{PerStage, Stage};
use super::staging::size_staging;
use super::tables::{place_tables, storage_fields};
use crate::base::{Result, within};

/// Plans `job` within `budget` bytes. A plan is large, and moving it would show in the time of a queued launch.
pub(crate) fn plan_job<'a>(
    job: &'a Job<'a>,
    caps: &'a Caps,
    budget: u64,
    choice: Choice,
) -> Result<Box<Plan<'a>>> {
    let mut plan = Box::new(Plan {
        job,
        caps,
        choice,
        variants: PerStage::new(),
        tables: Vec::new(),
        staging: vec![StagingLayout::default(); job.buffers.len()],
        slots: 1,
        staged_items: 1,
        direct_items: 1,
        head_items: 0,
        granule: 1,
        is_in_place: false,
    });
    for (index, stage) in job.stages.iter().enumerate() {
        let bound = |field: usize| match &job.fields(index)[field] {
            buffer if buffer.field.role.is_split() => buffer.extent,
            buffer => buffer.len,
        };
        let mut variant = choose_variant(stage, caps, bound)?;
        if job.is_bindings_only {
            variant.faults = FaultChecks::default();
        }
        variant.is_indirect = job.is_indirect;
        variant.may_repeat |=
            stage.margin > 0 || job.can_overflow && !is_unordered(stage.program());
        // The log of a list has a place for each invocation of a workgroup.
        if let Some(grid) =
            job.grid.filter(|_| job.buffers.iter().any(Buffer::is_gathered_on_device))
        {
            variant.workgroup_size = grid.threads as u32;
        }
        if let Some(grid) = job.grid.filter(|_| stage.program().profile().scans && !caps.is_for_cpu)
        {
            variant.subgroup_size =
                caps.subgroup_size().filter(|size| grid.threads.is_multiple_of((*size).into()));
        }
        plan.variants.push(variant);
        plan.map_items(index);
    }
    // The items of a job with several stages are whole invocations already.
    plan.granule = if job.stages.len() == 1 { plan.items_per_thread(0).into() } else { 1 };
    align(&mut plan);
    place_tables(&mut plan, budget)?;
    for stage in 0..job.stages.len() {
        plan.settle_mapping(stage);
        plan.choose_strategies(stage);
    }
    size_staging(&mut plan, budget)?;
    Ok(plan)
}

/// The variant that runs a small job, unless the data is unaligned or paged. `bound` gives what each field's accessors
/// must keep within: its row length, its halo's radius or its length.
pub(crate) fn choose_variant(
    stage: &Stage,
    caps: &Caps,
    bound: impl Fn(usize) -> u64,
) -> Result<Variant> {
    let (program, profile) = (stage.program(), stage.program().profile());
    // wgpu rounds each workgroup variable up to 16 bytes.
    let (shared, padding) = (profile.shared_bytes_per_thread, 16 * profile.shared_variables);
    let subject = || format!("the reductions of `{}`", stage.kernel.name());
    within(shared + padding, caps.shared_bytes, "max_compute_workgroup_storage_size", subject)?;
    let mut faults = FaultChecks {
        indices: program.can_leave_range(bound),
        loops: caps.loop_limit.is_some() && profile.has_long_loops,
        marks_texture: false,
    };
    faults.marks_texture = faults.any() && storage_fields(program) >= caps.storage_bindings;
    let Caps { immediate_bytes, is_for_cpu, is_checked, is_browser, .. } = *caps;
    Ok(Variant {
        workgroup_size: plain_workgroup_size(program, caps),
        is_for_cpu,
        is_checked,
        faults,
        may_repeat: !is_unordered(program)
            && program.signature().fields.iter().any(|it| role_of(it).can_overflow),
        isolates_short_row: is_browser,
        packs_parameters: !is_browser,
        strategies: cpu_strategies(program, caps),
        float_atomics: caps.features.contains(Features::SHADER_FLOAT32_ATOMIC),
        immediate_bytes,
        overrides: stage.overrides.clone(),
        ..Variant::default()
    })
}

impl Plan<'_> {
    pub(crate) fn merge_workgroup_size(&self, stage: usize) -> u32 {
        plain_workgroup_size(self.job.stages[stage].program(), self.caps)
    }

    /// The variant that merges the partial results of the buffer at `index`.
    pub(crate) fn merge_variant(&self, index: usize) -> Variant {
        let buffer = &self.job.buffers[index];
        let Variant {
            is_for_cpu,
            is_checked,
            is_indirect,
            immediate_bytes,
            faults,
            ref overrides,
            ..
        } = self.variants[buffer.stage];
        Variant {
            merge: Some(Merge {
                field: buffer.field_index,
                stores: buffer.is_gathered_on_device(),
            }),
            workgroup_size: self.merge_workgroup_size(buffer.stage),
            faults: FaultChecks { loops: faults.loops, ..FaultChecks::default() },
            overrides: overrides.clone(),
            is_for_cpu,
            is_checked,
            is_indirect,
            immediate_bytes,
            ..Variant::default()
        }
    }
}

/// Chooses between a short first chunk and narrow accesses, for buffers that start unaligned.
fn align(plan: &mut Plan) {
    let job = plan.job;
    let tiled = || job.indexed().filter(|(_, buffer)| buffer.split().is_tiled);
    let offset_of = |buffer: &Buffer, head: u64| {
        (job.range.start + head).saturating_sub(buffer.first) * buffer.item_bytes()
    };
    let is_aligned = |plan: &Plan, index: usize, paged: Paged, head: u64| {
        let start = (paged.offset + offset_of(&job.buffers[index], head)) % paged.page_bytes;
        paged.is_padded && start.is_multiple_of(plan.unit(index))
    };
    // Narrow accesses would waste the bus, so pinned memory gets a head that is staged.
    let head = tiled().find_map(|(index, buffer)| match buffer.residency {
        Residency::Pinned(paged) => {
            (0..plan.granule).find(|head| is_aligned(plan, index, paged, *head))
        }
        Residency::Borrowed(lead) => (0..plan.granule)
            .find(|head| (lead + offset_of(buffer, *head)).is_multiple_of(4))
            .filter(|head| *head > 0),
        _ => None,
    });
    plan.head_items = head.unwrap_or(0).min(job.items());
    let aligned = tiled().all(|(index, buffer)| match buffer.residency {
        Residency::Device(paged) => is_aligned(plan, index, paged, plan.head_items),
        _ => true,
    });
    plan.variants.iter_mut().for_each(|variant| variant.aligned = aligned);
    let is_bound_as_rows = |(index, it): &(usize, &Buffer)| {
        (it.is_split() || it.array.is_some()) && !it.split().is_tiled && !job.is_shared(*index)
    };
    for (index, buffer) in job.indexed().filter(is_bound_as_rows) {
        let paged =
            if let Residency::Device(paged) = buffer.residency { Some(paged) } else { None };
        plan.align_vectors(index, paged, buffer.item_alignment());
    }
}
