//! The roles that are cut along with the items: elements, rows of any kind, and halos.

use std::ops::Range;

use gigabind_codegen::Access;
use smallvec::SmallVec;

use crate::command::{Binding, BufferId, ChunkCommands, CommandList, Span, StagingSpans};
use crate::exec::bytes::Located;
use crate::exec::chunk::Chunk;
use crate::exec::context::Context;
use crate::exec::files::FileBlocks;
use crate::exec::slot::{HostCopy, Slot};
use crate::plan::{Plan, Route, role_of};

pub(super) fn bind(
    context: &Context,
    index: usize,
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    let (plan, caps, buffer) = (&context.plan, context.plan.caps, &context.plan.job.buffers[index]);
    let (window, route) = (buffer.window(&chunk.items), plan.route(index, &chunk.items));
    let (staging, bytes, input) = (|| slot.spans(index), window.bytes(), &context.inputs[index]);
    let (reads, writes, is_on_host) = (buffer.is_read(), buffer.is_written(), buffer.is_on_host());
    let in_place = || {
        let edge = |side: usize| input.edges.as_ref().and_then(|it| it[side].region());
        let regions = [edge(0), input.region.as_ref(), edge(1)];
        let pieces =
            window.ranges.iter().flat_map(move |it| buffer.pieces(it).into_iter().zip(regions));
        pieces.flat_map(|(at, region)| {
            region.into_iter().flat_map(move |it| it.spans_of(at.start, at.end - at.start))
        })
    };
    let bound = match route {
        Route::Direct => in_place().next(),
        Route::Borrowed => Some(Span::new(BufferId::Borrowed(index), bytes)),
        Route::CopiedByDevice | Route::CopiedByHost => staging().bound(bytes),
    };
    assert!(bound.is_some() || bytes == 0, "the plan has no staging for `{}`", buffer.field.name);
    match route {
        _ if buffer.is_temporary() && reads => commands.run.clear(caps, bound),
        // The items that an indirect launch leaves out keep what they hold.
        Route::CopiedByDevice if reads || plan.job.is_indirect => {
            commands.run.copy(caps, in_place(), bound)
        }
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
        window: bound,
        ..Binding::of(caps, bound, plan.unit(index))
    }
}

/// Binds each view of `stage` for a launch on `items`, in a chunk whose own items start at `first`.
pub(in crate::exec) fn bind_views(
    plan: &Plan,
    stage: usize,
    (first, items): (u64, &Range<u64>),
    bindings: &mut [Binding],
    commands: &mut CommandList,
) {
    for index in plan.job.stages[stage].buffers.clone() {
        let buffer = &plan.job.buffers[index];
        let Some(array) = buffer.array else { continue };
        let Binding { window, len, lead, is_cyclic, .. } = bindings[array];
        let per_item = buffer.split().per_item;
        let lead = u64::from(lead) + items.start * per_item - first * per_item;
        let bind = |span| Binding::of(plan.caps, span, plan.unit(index));
        bindings[index] = if role_of(buffer.field).reads_neighbours {
            Binding { len, lead: lead as u32, is_cyclic, ..bind(window) }
        } else {
            let len = (items.end - items.start) * per_item;
            let span = window.map(|it| it.part(lead * buffer.size, len * buffer.size));
            commands.clear(
                plan.caps,
                span.filter(|_| !buffer.is_read() && !plan.is_overwritten(index)),
            );
            Binding { len: len as u32, ..bind(span) }
        };
    }
}

/// For each buffer of a slot, what the host copies out for one chunk and in for another.
pub(in crate::exec) fn host_copies<'c>(
    context: &Context<'c>,
    blocks: &'c FileBlocks,
    outgoing: Option<&'c mut Chunk>,
    incoming: Option<&'c Chunk>,
) -> Vec<HostCopy<'c>> {
    let plan = &context.plan;
    let mut copies = Vec::from_iter(plan.job.buffers.iter().map(|_| HostCopy::default()));
    let is_copied = |index: usize, items: &Range<u64>| {
        plan.job.buffers[index].is_split()
            && !items.is_empty()
            && plan.route(index, items) == Route::CopiedByHost
    };
    for (index, copy) in copies.iter_mut().enumerate() {
        if let Some(chunk) = incoming.filter(|chunk| is_copied(index, &chunk.items)) {
            copy.sources = sources(context, index, blocks.incoming(index), chunk);
            copy.sources.retain(|it| !it.is_empty());
        }
    }
    if let Some(Chunk { items, shares, blocks, .. }) = outgoing {
        let shares = shares.iter_mut().map(|it| &mut **it).enumerate();
        for (index, destination) in
            shares.chain(blocks.iter_mut().map(|(index, it)| (*index, &mut it[..])))
        {
            if !destination.is_empty() && is_copied(index, items) {
                let (buffer, copy) =
                    (&plan.job.buffers[index], &mut copies[plan.returns_through(index)]);
                copy.skip = (buffer.bytes_before(items.start)
                    - buffer.window(items).ranges[0].start) as usize;
                copy.destination = destination;
            }
        }
    }
    copies
}

/// The host memory that makes up the window of `chunk`. `block` is what a file has of that.
fn sources<'c>(
    context: &Context<'c>,
    index: usize,
    mut block: &'c [u8],
    chunk: &'c Chunk,
) -> SmallVec<[&'c [u8]; 3]> {
    let (buffer, input) = (&context.plan.job.buffers[index], &context.inputs[index]);
    match buffer.access {
        Access::Out => return SmallVec::new(),
        Access::ReadWrite if input.file.is_none() => {
            let [before, after] =
                [0, 1].map(|side| chunk.margins.get(index).map_or(&[][..], |it| &it[side]));
            return [before, chunk.shares.get(index).map_or(&[][..], |it| it), after].into();
        }
        _ => {}
    }
    let part = |bytes: &'c [u8], at: Range<u64>| {
        bytes.get(at.start as usize..at.end as usize).unwrap_or_default()
    };
    let edge = |side: usize| match input.edges.as_ref().map(|it| &it[side]) {
        Some(Located::Host(bytes)) => *bytes,
        _ => &[],
    };
    let mut sources = SmallVec::new();
    for range in buffer.window(&chunk.items).ranges.iter().filter(|it| !it.is_empty()) {
        let [before, own, after] = buffer.pieces(range);
        let own = match input.file {
            Some(_) => block.split_off(..(own.end - own.start) as usize).unwrap_or_default(),
            None => part(input.bytes, own),
        };
        sources.extend([part(edge(0), before), own, part(edge(1), after)]);
    }
    sources
}
