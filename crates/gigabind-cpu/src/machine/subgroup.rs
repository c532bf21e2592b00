//! Subgroup operations. A subgroup is a block.

use naga::CollectiveOperation;

use super::Machine;
use crate::code::{SubgroupAction, Value};
use crate::lanes::{BLOCK_LANES, Block, Ones, pack};
use crate::ops::{MOST_INPUTS, Op};

impl Machine<'_, '_> {
    pub(super) fn subgroup(&mut self, action: SubgroupAction, inputs: &[Value], outputs: &[Value]) {
        match action {
            SubgroupAction::Ballot => {
                self.registers.spell_out(inputs, self.active.live);
                self.registers.write(outputs, |registers, [ballots]| {
                    for block in Ones(self.active.live) {
                        let votes = pack(registers.operand(inputs[0]).block(block));
                        ballots[block] = Block([votes & self.active.bits[block]; BLOCK_LANES]);
                    }
                });
            }
            SubgroupAction::Shuffle => {
                self.registers.spell_out(inputs, self.active.live);
                self.registers.write(outputs, |registers, [shuffled]| {
                    let [words, sources] = [0, 1].map(|input| registers.operand(inputs[input]));
                    for block in Ones(self.active.live) {
                        let (words, sources) = (&words.block(block).0, sources.block(block).0);
                        shuffled[block].0 =
                            sources.map(|source| words[source as usize % BLOCK_LANES]);
                    }
                });
            }
            SubgroupAction::Combine(op, collective) => {
                self.combine(op, collective, inputs, outputs)
            }
        }
    }

    fn combine(
        &mut self,
        op: &Op,
        collective: CollectiveOperation,
        inputs: &[Value],
        outputs: &[Value],
    ) {
        let width = outputs.len();
        self.registers.write::<2>(outputs, |registers, mut results| {
            let number =
                |words: &[Value], lane| [0, width - 1].map(|it| registers.lane(words[it], lane));
            let mut put = |block: usize, lane: usize, words: [u32; 2]| {
                for (result, word) in results.iter_mut().zip(words).take(width) {
                    result[block].0[lane] = word;
                }
            };
            for block in Ones(self.active.live) {
                let mut total = number(&inputs[width..], 0);
                for lane in Ones(self.active.bits[block]) {
                    let mut operands = [0; MOST_INPUTS];
                    operands[..2].copy_from_slice(&total);
                    operands[width..][..2]
                        .copy_from_slice(&number(inputs, block * BLOCK_LANES + lane));
                    let before = std::mem::replace(&mut total, (op.once)(&operands));
                    let is_exclusive = collective == CollectiveOperation::ExclusiveScan;
                    put(block, lane, if is_exclusive { before } else { total });
                }
                if collective == CollectiveOperation::Reduce {
                    (0..BLOCK_LANES).for_each(|lane| put(block, lane, total));
                }
            }
        });
    }
}
