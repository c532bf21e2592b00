//! Looks for data races, in workgroup memory and in tables.

use std::sync::PoisonError;

use super::Machine;
use crate::code::Value;
use crate::lanes::BLOCK_LANES;
use crate::races::Touch;
use crate::{Access, FaultKind};

impl Machine<'_, '_> {
    /// Notes that the active lanes have passed a barrier of `lanes` lanes which orders workgroup memory.
    pub(super) fn pass_barrier(&mut self, lanes: u32) {
        if lanes >= self.program.workgroup_size.iter().product() {
            return self.workgroup_accesses.clear();
        }
        for lane in self.active.lanes().filter(|it| it.is_multiple_of(BLOCK_LANES)) {
            self.subgroup_barriers[lane / BLOCK_LANES] += 1;
        }
    }

    /// `inputs` are an address, and the words that are stored if this is a store.
    pub(super) fn workgroup_race(
        &mut self,
        check: usize,
        (offset, words): (u32, u32),
        inputs: &[Value],
    ) -> Option<(usize, FaultKind)> {
        for lane in self.active.lanes() {
            let (first, subgroup) =
                (self.registers.lane(inputs[0], lane).wrapping_add(offset), lane / BLOCK_LANES);
            let barriers = self.subgroup_barriers[subgroup];
            let is_ordered =
                |it: &Touch| it.by.1 as usize / BLOCK_LANES == subgroup && it.barriers != barriers;
            for word in 0..words {
                let written =
                    inputs.get(1 + word as usize).map(|it| self.registers.lane(*it, lane));
                let touch = Touch { by: (0, lane as u32), check: check as u32, written, barriers };
                if let Some(rival) = self
                    .workgroup_accesses
                    .entry(first.wrapping_add(word))
                    .or_default()
                    .add(touch, is_ordered)
                {
                    return Some((lane, self.race(None, touch, rival)));
                }
            }
        }
        None
    }

    /// `inputs` are the item, and then what [`Checks::table_access`](crate::Checks::table_access) is given.
    pub(super) fn table_race(&self, check: usize, inputs: &[Value]) -> Option<(usize, FaultKind)> {
        let (accesses, first_item) = self.dispatch.table_accesses?;
        let mut accesses = accesses.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (size, barriers) =
            (self.program.workgroup_size.iter().product::<u32>(), self.storage_barriers);
        self.active.lanes().find_map(|lane| {
            let [item, table, index, writes, value, invocation] =
                std::array::from_fn(|at| self.registers.lane(inputs[at], lane));
            let (item, written) = (first_item + u64::from(item), (writes != 0).then_some(value));
            let touch = Touch { by: (item, invocation), check: check as u32, written, barriers };
            let is_ordered = |it: &Touch| {
                (it.by.0, it.by.1 / size) == (item, invocation / size) && it.barriers != barriers
            };
            let rival = accesses.entry([table, index]).or_default().add(touch, is_ordered)?;
            Some((lane, self.race(Some([table, index]), touch, rival)))
        })
    }

    fn race(&self, element: Option<[u32; 2]>, own: Touch, rival: Touch) -> FaultKind {
        let spans = self
            .program
            .checks
            .get(rival.check as usize)
            .map(|it| it.spans.clone())
            .unwrap_or_default();
        let ((item, invocation), size) =
            (rival.by, self.program.workgroup_size.iter().product::<u32>());
        let (workgroup, invocation) = (invocation / size, invocation % size);
        let other = Access { item, workgroup, invocation, writes: rival.written.is_some(), spans };
        FaultKind::Race { element, writes: own.written.is_some(), other }
    }
}
