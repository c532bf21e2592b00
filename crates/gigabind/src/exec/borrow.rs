//! Submits a chunk to a device that borrows the user's own memory, and runs the chunk there.

use std::ops::Range;

use wgpu::WriteOnly;

use super::chunk::Chunk;
use super::context::Context;
use super::schedule::Schedule;
use super::slot::Slot;
use crate::backend::{BorrowedBuffer, Fence};
use crate::base::{Copies, Result, zeroed_vec};
use crate::command::CommandList;
use crate::plan::{Placement, Plan, Route};

pub(super) fn submit_borrowing(
    Context { device, plan, inputs, .. }: &Context,
    schedule: &Schedule,
    commands: CommandList,
    (slot, Chunk { items, shares, .. }): (&mut Slot, &mut Chunk),
) -> Result<Fence> {
    let is_borrowed = |index: usize| match plan.job.buffers[index].is_split() {
        true => plan.route(index, items) == Route::Borrowed,
        false => {
            plan.tables.iter().any(|it| it.buffer == index && it.placement == Placement::Borrowed)
        }
    };
    if plan.undoes_faults() {
        keep_originals(shares, &mut slot.originals)?;
    }
    let written = || plan.job.indexed().filter(|(_, buffer)| buffer.is_written());
    // A job that writes a table runs on one device, so nobody else wants the guard.
    let writes_table = written().any(|(index, it)| !it.is_split() && is_borrowed(index));
    let mut guard = writes_table.then(|| schedule.guard_now());
    let mut tables = guard.iter_mut().flat_map(|guard| &mut guard.results.tables);
    shares.resize_with(plan.job.buffers.len(), Default::default);
    let borrowed = plan.job.indexed().zip(shares).map(|((index, buffer), share)| {
        match (buffer.is_written(), buffer.is_split()) {
            _ if !is_borrowed(index) => BorrowedBuffer::Read(&[]),
            (true, true) => BorrowedBuffer::Write(words_mut(share)),
            (true, false) => {
                let table = tables.find(|(table, _)| *table == index);
                BorrowedBuffer::Write(table.map_or(&mut [], |(_, bytes)| words_mut(bytes)))
            }
            (false, true) => {
                let [_, Range { start, end }, _] = buffer.pieces(&buffer.window(items).ranges[0]);
                BorrowedBuffer::Read(words(&inputs[index].bytes[start as usize..end as usize]))
            }
            (false, false) => BorrowedBuffer::Read(words(inputs[index].bytes)),
        }
    });
    let (fence, has_run) =
        device.queue.submit_borrowing(commands, slot.remaps(), &mut Vec::from_iter(borrowed));
    if has_run && written().any(|(index, _)| is_borrowed(index)) {
        let is_all = written().all(|(index, it)| it.is_split() && is_borrowed(index));
        schedule.note_written(items.end, is_all);
    }
    fence
}

/// Puts back what a chunk that had a fault has written in the user's memory.
pub(super) fn undo_fault(plan: &Plan, schedule: &Schedule, slot: &Slot, chunk: &mut Chunk) {
    if plan.job.borrows() && plan.undoes_faults() {
        let mut rest = &slot.originals[..];
        for share in &mut chunk.shares {
            share.copy_from_slice(rest.split_off(..share.len()).unwrap_or_default());
        }
        schedule.note_written(chunk.items.start, true);
    }
}

fn keep_originals(shares: &[&mut [u8]], originals: &mut Vec<u8>) -> Result<()> {
    let bytes = shares.iter().map(|share| share.len()).sum();
    if originals.len() < bytes {
        *originals = zeroed_vec(bytes)?;
    }
    let mut copies = Copies::default();
    let all = WriteOnly::from_mut(&mut originals[..]);
    shares.iter().fold(all, |rest, share| copies.stage(share, rest));
    copies.run();
    Ok(())
}

/// The planner lets a device borrow whole, aligned words only. An empty slice need not be aligned.
fn words(bytes: &[u8]) -> &[u32] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

fn words_mut(bytes: &mut [u8]) -> &mut [u32] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}
