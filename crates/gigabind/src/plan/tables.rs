//! Places the buffers that stay on the device for the whole job.

use gigabind_codegen::{BindingKind, BindingMode, FAULT_RECORD_BYTES, Paging, Program, Variant};

use super::buffer::{Buffer, Residency, TableUsage, Usage};
use super::caps::Caps;
use super::chunks::{Placement, Plan, TableLayout};
use super::layout::Paged;
use super::stage::Stage;
use super::transfer::{Direction, TransferPlan};
use crate::base::tuning::INLINE_WRITE_BYTES;
use crate::base::{Error, Result, within};

/// How many storage bindings the fields and the print log take.
pub(super) fn storage_fields(program: &Program) -> u64 {
    let is_storage = |index: &usize| match program.binding_mode(*index) {
        BindingMode::Value { kind, .. } | BindingMode::Plain { kind, .. } => {
            *kind != BindingKind::Uniform
        }
        mode => *mode == BindingMode::Words,
    };
    (0..program.signature().fields.len()).filter(is_storage).count() as u64
        + u64::from(program.profile().prints)
}

pub(super) fn place_tables(plan: &mut Plan, budget: u64) -> Result<()> {
    let job = plan.job;
    for (index, buffer) in job.indexed() {
        let Usage::Table(usage) = buffer.usage else { continue };
        check_binding(plan, buffer, usage)?;
        let table = place(plan, index, usage)?;
        let (paged, bytes) = (table.paged, usage.size * (buffer.len + usage.scratch_len));
        let pages = (paged.offset % paged.page_bytes + bytes).div_ceil(paged.page_bytes);
        if pages > 1 {
            plan.variants[buffer.stage].paging.push(Paging {
                field: buffer.field_index,
                pages: pages.try_into().unwrap_or(u32::MAX),
                page_len: (paged.page_bytes / usage.size) as u32,
            });
        }
        plan.align_vectors(index, Some(paged), 0);
        plan.tables.push(table);
    }
    let mut stages = job.stages.iter().zip(&mut plan.variants);
    stages.try_for_each(|(stage, variant)| count_bindings(stage, variant, plan.caps))?;
    if plan.tables.is_empty() { Ok(()) } else { plan_transfers(plan, budget) }
}

/// Refuses a table if what must lie in one binding does not fit one.
fn check_binding(plan: &Plan, buffer: &Buffer, usage: TableUsage) -> Result<()> {
    let (caps, field) = (plan.caps, &buffer.field.name);
    let kernel = plan.job.stages[buffer.stage].kernel.name();
    let subject = || match usage.is_plain {
        true => format!(
            "the plain array `{field}` in `{kernel}`, which `rows` would stream and `whole` would spread over bindings,"
        ),
        false => format!("one value of `{field}` in `{kernel}`"),
    };
    caps.within_binding(usage.binding_bytes, subject)?;
    let uniform_bytes = if usage.is_uniform { usage.binding_bytes } else { 0 };
    within(uniform_bytes, caps.uniform_bytes, "max_uniform_buffer_binding_size", subject)
}

fn place(plan: &Plan, index: usize, usage: TableUsage) -> Result<TableLayout> {
    let (caps, buffer) = (plan.caps, &plan.job.buffers[index]);
    let bytes = usage.size * (buffer.len + usage.scratch_len);
    let can_stay = |paged: Paged| {
        let start = paged.offset % paged.page_bytes;
        let is_one_binding = !usage.is_uniform
            && bytes > 0
            && bytes.is_multiple_of(4)
            && start.is_multiple_of(caps.offset_align)
            && start + bytes <= paged.page_bytes;
        usage.scratch_len == 0 && (is_one_binding || !usage.is_plain)
    };
    let in_pages_of = |page_bytes| Paged { offset: 0, page_bytes, is_padded: true };
    let one_page = in_pages_of(caps.binding_bytes);
    let can_borrow = bytes.is_multiple_of(4) && bytes <= caps.binding_bytes;
    let (placement, paged) = match buffer.residency {
        Residency::Borrowed(0) if can_borrow && can_stay(one_page) => {
            (Placement::Borrowed, one_page)
        }
        Residency::Device(paged) if can_stay(paged) => (Placement::InPlace, paged),
        _ => (Placement::Copy, in_pages_of(caps.page_bytes(usage.size, bytes)?)),
    };
    let has_backup = usage.needs_undo && plan.job.can_overflow;
    let copies = u64::from(placement == Placement::Copy) + u64::from(has_backup);
    let copy_bytes = if usage.is_placeholder { usage.size } else { bytes };
    Ok(TableLayout {
        buffer: index,
        usage,
        len: buffer.len,
        placement,
        paged,
        has_backup,
        upload: None,
        download: None,
        copies_bytes: copies * caps.storage_footprint(usage.size, copy_bytes)?,
    })
}

/// Fits a stage's tables and its fault record into the device's bindings.
fn count_bindings(stage: &Stage, variant: &mut Variant, caps: &Caps) -> Result<()> {
    let (name, fields) = (stage.kernel.name(), storage_fields(stage.program()));
    let paged = variant.paging.len() as u64;
    let pages: u64 = variant.paging.iter().map(|it| u64::from(it.pages)).sum();
    let mut needed = fields - paged + pages;
    if needed > caps.storage_bindings && paged > 0 && pages <= caps.array_bindings {
        variant.binding_arrays = true;
        needed = fields;
    }
    if variant.faults.any() {
        variant.faults.marks_texture = needed >= caps.storage_bindings;
        let subject = || format!("the fault record of `{name}`");
        caps.within_binding(FAULT_RECORD_BYTES as u64, subject)?;
    }
    within(needed, caps.storage_bindings, "max_storage_buffers_per_shader_stage", || {
        let fields = &stage.program().signature().fields;
        let spread =
            |it: &Paging| format!(", with `{}` over {} bindings,", fields[it.field].name, it.pages);
        format!("`{name}`{}", variant.paging.iter().map(spread).collect::<String>())
    })
}

fn plan_transfers(plan: &mut Plan, budget: u64) -> Result<()> {
    // Half of what the tables leave goes to moving them, and half to the chunks.
    let share = budget.saturating_sub(plan.table_bytes()) / (4 * plan.tables.len() as u64);
    for table in &mut plan.tables {
        let (buffer, bytes) = (&plan.job.buffers[table.buffer], table.usage.size * table.len);
        if bytes == 0 || table.placement == Placement::Borrowed || !buffer.is_on_host() {
            continue;
        }
        // The smallest transfer needs two buffers of 16 bytes. If those are too much, so is the total.
        let paged = table.paged;
        let transfer =
            |direction| TransferPlan::new(plan.caps, paged, bytes, direction, share.max(32));
        let uploads = buffer.is_read() && bytes > INLINE_WRITE_BYTES.min(paged.page_bytes);
        table.upload = uploads.then(|| transfer(Direction::ToDevice)).transpose()?;
        table.download = buffer.is_written().then(|| transfer(Direction::ToHost)).transpose()?;
    }
    match plan.table_bytes() {
        needed if needed > budget => Err(Error::out_of_memory(needed, Some(budget))),
        _ => Ok(()),
    }
}
