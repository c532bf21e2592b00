//! `#[gpu(append)]` on a `GpuList`: the kernel fills a log, and the device adds that to the list.

use gigabind_codegen::Role;

use crate::command::{Binding, Builtin, ChunkCommands, ListTarget, PushLog, Reporter};
use crate::exec::chunk::Chunk;
use crate::exec::context::Context;
use crate::exec::slot::Slot;
use crate::plan::{Job, Plan, log_capacity};

/// The buffers of the lists that `stage` pushes onto.
pub(in crate::exec) fn lists<'j>(job: &'j Job, stage: usize) -> impl Iterator<Item = usize> + 'j {
    job.stages[stage].buffers.clone().filter(|index| job.buffers[*index].field.role == Role::List)
}

/// The runtime's own kernels that the lists of `job` need.
pub(in crate::exec) fn builtins(job: &Job) -> impl Iterator<Item = Builtin> {
    let has_lists = (0..job.stages.len()).any(|stage| lists(job, stage).next().is_some());
    [Builtin::AppendPushes, Builtin::CountPushes].into_iter().filter(move |_| has_lists)
}

fn log(plan: &Plan, index: usize, slot: &Slot, chunk: &Chunk) -> Option<PushLog> {
    let buffer = &plan.job.buffers[index];
    let (program, variant) =
        (plan.job.stages[buffer.stage].program(), &plan.variants[buffer.stage]);
    let groups = chunk.groups(plan, buffer.stage).filter(|_| chunk.pass.merge.is_none())?;
    let (layout, span) =
        (program.ordered_log(buffer.field_index, variant, groups), slot.spans(index).bound?);
    Some(PushLog { layout, capacity: log_capacity(layout, span.len).min(buffer.len), span })
}

pub(super) fn bind(
    plan: &Plan,
    index: usize,
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    let Some(PushLog { layout, capacity, span }) = log(plan, index, slot, chunk) else {
        return Binding::default();
    };
    commands.run.clear(plan.caps, [span.part(0, layout.cleared_bytes())]);
    Binding { len: capacity as u32, ..Binding::of(plan.caps, Some(span), 4) }
}

/// Has the chunk's pushes added to the list at `index`, once the chunk is known to have succeeded.
pub(in crate::exec) fn commit(
    Context { plan, inputs, .. }: &Context,
    index: usize,
    (slot, chunk): (&Slot, &Chunk),
    reporter: Reporter,
    commands: &mut ChunkCommands,
) {
    let (buffer, input, range) = (&plan.job.buffers[index], &inputs[index], &plan.job.range);
    let count = input.count.as_ref().and_then(|it| it.spans().next());
    let (Some(log), Some(elements), Some(count)) =
        (log(plan, index, slot, chunk), &input.region, count)
    else {
        return;
    };
    let list = ListTarget {
        pages: elements.spans(),
        count,
        element_bytes: buffer.size,
        capacity: buffer.len,
        keeps: buffer.is_read() || chunk.items.start != range.start,
        is_last: chunk.items.end == range.end,
        field: buffer.field_index,
    };
    commands.commit.append_pushes(plan.caps, log, list, reporter);
}
