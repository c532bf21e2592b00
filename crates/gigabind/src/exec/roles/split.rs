//! The roles that are cut along with the items: elements, rows and halos.

use std::ops::Range;

use gigabind_codegen::Access;

use crate::command::{Binding, BufferId, ChunkCommands, Span, StagingSpans};
use crate::exec::chunk::Chunk;
use crate::exec::context::Context;
use crate::exec::slot::{HostCopy, Slot};
use crate::plan::Route;

pub(super) fn bind(
    context: &Context,
    index: usize,
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    let (plan, caps, buffer) = (&context.plan, context.plan.caps, &context.plan.job.buffers[index]);
    let (window, route) = (buffer.window(&chunk.items), plan.route(index, &chunk.items));
    let (staging, bytes) = (|| slot.spans(index), window.bytes());
    let (reads, writes, is_on_host) = (buffer.is_read(), buffer.is_written(), buffer.is_on_host());
    let in_place = || {
        let region = context.inputs[index].region.iter();
        region.flat_map(|it| {
            window.ranges.iter().flat_map(|at| it.spans_of(at.start, at.end - at.start))
        })
    };
    let bound = match route {
        Route::Direct => in_place().next(),
        Route::Borrowed => Some(Span::new(BufferId::Borrowed(index), bytes)),
        Route::CopiedByDevice | Route::CopiedByHost => staging().bound(bytes),
    };
    assert!(bound.is_some() || bytes == 0, "the plan has no staging for `{}`", buffer.field.name);
    match route {
        Route::CopiedByDevice if reads => commands.run.copy(caps, in_place(), bound),
        Route::CopiedByHost if reads => commands.upload(caps, staging(), bytes),
        // An element starts as zero in the shader, but a row is only written where the kernel says.
        _ if !reads && !plan.is_overwritten(index) => commands.run.clear(caps, bound),
        _ => {}
    }
    match route {
        Route::CopiedByDevice if writes && is_on_host => {
            commands.download.copy(caps, bound, in_place())
        }
        Route::CopiedByDevice if writes => commands.commit.copy(caps, bound, in_place()),
        Route::CopiedByHost if writes => {
            let output = slot.spans(plan.returns_through(index)).output;
            commands.download(caps, StagingSpans { output, ..staging() }, bytes);
        }
        _ => {}
    }
    commands.writes_early |=
        writes && (route == Route::Direct || route == Route::CopiedByDevice && is_on_host);
    commands.bytes_uploaded += if is_on_host && reads { bytes } else { 0 };
    commands.bytes_downloaded += if is_on_host && writes { bytes } else { 0 };
    Binding {
        len: (bytes / buffer.size) as u32,
        lead: window.lead as u32,
        is_cyclic: window.wraps(),
        ..Binding::of(caps, bound, plan.unit(index))
    }
}

/// For each buffer of a slot, what the host copies out for one chunk and in for another.
pub(in crate::exec) fn host_copies<'c>(
    Context { plan, inputs, .. }: &Context<'c>,
    outgoing: Option<&'c mut Chunk>,
    incoming: Option<&'c Chunk>,
) -> Vec<HostCopy<'c>> {
    let mut copies = Vec::from_iter(plan.job.buffers.iter().map(|_| HostCopy::default()));
    let is_copied = |index: usize, items: &Range<u64>| {
        plan.job.buffers[index].is_split()
            && !items.is_empty()
            && plan.route(index, items) == Route::CopiedByHost
    };
    for (index, buffer) in plan.job.indexed() {
        let Some(chunk) = incoming.filter(|chunk| is_copied(index, &chunk.items)) else { continue };
        let part = |at: Range<u64>| &inputs[index].bytes[at.start as usize..at.end as usize];
        copies[index].sources = match buffer.access {
            Access::Read => buffer.window(&chunk.items).ranges.map(part),
            Access::ReadWrite => [chunk.shares.get(index).map_or(&[][..], |it| it), &[]],
            Access::Out => continue,
        };
    }
    if let Some(Chunk { items, shares, .. }) = outgoing {
        for (index, share) in shares.iter_mut().enumerate() {
            if !share.is_empty() && is_copied(index, items) {
                copies[plan.returns_through(index)].destination = share;
            }
        }
    }
    copies
}
