//! Submits a chunk, and lends the embedded backend the user's own memory to run it in.

use wgpu::WriteOnly;

use super::orders::Station;
use super::schedule::Chunk;
use super::slot::Slot;
use crate::device::{Command, Ticket};
use crate::embedded::Loan;
use crate::lanes::Copies;
use crate::plan::Route;
use crate::{Result, zeroed_vec};

impl Station<'_, '_> {
    /// Submits `commands`, which end the device's turn on `slot` and run `chunk` if there is one.
    pub(super) fn submit(
        &self,
        commands: Vec<Command>,
        slot: &mut Slot,
        chunk: Option<&mut Chunk>,
    ) -> Result<Ticket> {
        let Self { device, plan, inputs, schedule, .. } = self;
        let Some(Chunk { items, shares }) = chunk.filter(|_| plan.workload.is_lent()) else {
            return device.submit(commands, slot.remaps());
        };
        let is_lent = |index: usize| match &plan.workload.field(index).role {
            role if role.is_split() => plan.route(index, items) == Route::Lent,
            _ => plan.tables.iter().any(|table| table.field == index && table.is_lent),
        };
        if plan.undoes_faults() {
            keep_originals(shares, &mut slot.originals)?;
        }
        let written = || plan.workload.fields().filter(|(_, field, _)| field.is_writable());
        // A job that writes a table runs on one device, so nobody else wants the turn.
        let mut turn = written()
            .any(|(index, field, _)| field.role.is_table() && is_lent(index))
            .then(|| schedule.turn_alone());
        let mut tables = turn.iter_mut().flat_map(|turn| &mut turn.results.tables);
        let mut loans = Vec::with_capacity(shares.len());
        for ((index, field, _), share) in plan.workload.fields().zip(shares) {
            loans.push(match (field.is_writable(), field.role.is_split()) {
                _ if !is_lent(index) => Loan::Read(&[]),
                (true, true) => Loan::Write(words_mut(share)),
                (true, false) => {
                    let table = tables.find(|(field, _)| *field == index);
                    Loan::Write(table.map_or(&mut [], |(_, bytes)| words_mut(bytes)))
                }
                (false, true) => {
                    let [window, _] = plan.workload.window(index, items).stretches;
                    Loan::Read(words(
                        &inputs[index].bytes[window.start as usize..window.end as usize],
                    ))
                }
                (false, false) => Loan::Read(words(inputs[index].bytes)),
            });
        }
        let (ticket, has_run) = device.submit_lending(commands, slot.remaps(), &mut loans);
        if has_run && written().any(|(index, ..)| is_lent(index)) {
            let is_all = written().all(|(index, field, _)| field.role.is_split() && is_lent(index));
            schedule.note_written(items.end, is_all);
        }
        ticket
    }

    /// Puts back what a chunk that had a fault has written in the user's memory.
    pub(super) fn undo(&self, slot: &Slot, Chunk { items, shares }: &mut Chunk) {
        if self.plan.workload.is_lent() && self.plan.undoes_faults() {
            let mut rest = &slot.originals[..];
            for share in shares {
                share.copy_from_slice(rest.split_off(..share.len()).unwrap_or_default());
            }
            self.schedule.note_written(items.start, true);
        }
    }
}

fn keep_originals(shares: &[&mut [u8]], originals: &mut Vec<u8>) -> Result<()> {
    let bytes = shares.iter().map(|share| share.len()).sum();
    if originals.len() < bytes {
        *originals = zeroed_vec(bytes)?;
    }
    let mut copies = Copies::default();
    shares
        .iter()
        .fold(WriteOnly::from_mut(&mut originals[..]), |rest, share| copies.stage(share, rest));
    copies.run(|| ());
    Ok(())
}

/// The planner lends whole, aligned words only. An empty slice need not be aligned.
fn words(bytes: &[u8]) -> &[u32] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

fn words_mut(bytes: &mut [u8]) -> &mut [u32] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}
