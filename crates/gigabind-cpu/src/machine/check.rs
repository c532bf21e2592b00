//! The checks of a shader that is being debugged.

use super::Machine;
use crate::code::{CheckKind, Value};
use crate::lanes::BLOCK_LANES;
use crate::{Fault, FaultKind, RunError};

impl Machine<'_, '_> {
    pub(super) fn check(&mut self, number: usize, inputs: &[Value]) {
        let check = &self.program.checks[number];
        let size = self.program.workgroup_size.iter().product::<u32>();
        if let CheckKind::Barrier { lanes, orders_workgroup_memory, orders_tables } = check.kind {
            self.storage_barriers += u32::from(orders_tables);
            if orders_workgroup_memory {
                self.pass_barrier(lanes);
            }
        }
        let Some((lane, kind)) = self.find_fault(number, inputs, size) else { return };
        let [x, y, z] = self.first_workgroup;
        // A lane that is elsewhere has no registers here, so one that arrived speaks for it.
        let witness = match kind {
            FaultKind::Barrier { .. } => self.active.ends()[0] as usize,
            _ => lane,
        };
        self.fail(RunError::Fault(Box::new(Fault {
            kind,
            spans: check.spans.clone(),
            workgroup: [x + lane as u32 / size, y, z],
            invocation: lane as u32 % size,
            watched: check.watches.then(|| self.registers.lane(inputs[0], witness)),
        })));
    }

    fn find_fault(
        &mut self,
        number: usize,
        with_watched: &[Value],
        size: u32,
    ) -> Option<(usize, FaultKind)> {
        let inputs = &with_watched[1..];
        let word = |input: usize, lane| self.registers.lane(inputs[input], lane);
        match self.program.checks[number].kind {
            CheckKind::WorkgroupAccess { offset, words } => {
                self.workgroup_race(number, (offset, words), inputs)
            }
            CheckKind::TableAccess => self.table_race(number, with_watched),
            CheckKind::Index { is_signed } => {
                let lane = self.active.lanes().find(|&lane| word(0, lane) >= word(1, lane))?;
                let index = word(0, lane);
                let index = if is_signed { index.cast_signed().into() } else { index.into() };
                Some((lane, FaultKind::OutOfRange { index, len: word(1, lane) }))
            }
            CheckKind::Assertion => {
                let lane = self.active.lanes().find(|&lane| word(0, lane) == 0)?;
                let arguments = (1..inputs.len()).map(|input| word(input, lane)).collect();
                Some((lane, FaultKind::Assertion { arguments }))
            }
            CheckKind::Barrier { lanes, .. } => {
                (0..size).step_by(lanes as usize).find_map(|first| {
                    let party = first as usize..(first + lanes).min(size) as usize;
                    let has_arrived = |lane: &usize| {
                        self.active.bits[lane / BLOCK_LANES] >> (lane % BLOCK_LANES) & 1 == 1
                    };
                    let (arrived, expected) =
                        (party.clone().filter(has_arrived).count() as u32, party.len() as u32);
                    let missing = party.into_iter().find(|lane| !has_arrived(lane))?;
                    (arrived > 0).then_some((missing, FaultKind::Barrier { arrived, expected }))
                })
            }
        }
    }
}
