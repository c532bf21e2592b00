//! Each lane's own memory, for the variables that are indexed as the shader runs.

use std::ops::Range;

use super::Machine;
use super::register::{blend, copy};
use crate::code::Value;
use crate::lanes::{BLOCK_LANES, Block, Operand};

/// The blocks that hold one word of every lane.
fn row(word: u32, blocks: usize) -> Range<usize> {
    word as usize * blocks..(word as usize + 1) * blocks
}

impl Machine<'_, '_> {
    pub(super) fn load_private(&mut self, offset: u32, address: Value, output: Value) {
        let (memory, active, blocks) = (&self.private, &self.active, self.registers.blocks);
        self.registers.write(&[output], |registers, [loaded]| {
            if let Some(address) = registers.uniform(address) {
                let words = Operand::new(&memory[row(offset + address, blocks)], false);
                return copy(loaded, words, active.live);
            }
            for lane in active.lanes() {
                let words = &memory[row(offset + registers.lane(address, lane), blocks)];
                let (block, lane) = (lane / BLOCK_LANES, lane % BLOCK_LANES);
                loaded[block].0[lane] = words[block].0[lane];
            }
        });
    }

    pub(super) fn store_private(&mut self, offset: u32, address: Value, value: Value) {
        let Self { private: memory, registers, active, .. } = self;
        let blocks = registers.blocks;
        if let Some(address) = registers.uniform(address) {
            registers.spell_out(&[value], active.live);
            return blend(
                &mut memory[row(offset + address, blocks)],
                registers.operand(value),
                active,
            );
        }
        for lane in active.lanes() {
            let words = &mut memory[row(offset + registers.lane(address, lane), blocks)];
            words[lane / BLOCK_LANES].0[lane % BLOCK_LANES] = registers.lane(value, lane);
        }
    }

    pub(super) fn clear_private(&mut self, offset: u32, words: u32) {
        let zero = [Block::default()];
        for word in offset..offset + words {
            let words = &mut self.private[row(word, self.registers.blocks)];
            blend(words, Operand::new(&zero, true), &self.active);
        }
    }
}
