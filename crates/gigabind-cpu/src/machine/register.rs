//! The registers of a batch. One holds a word for each lane only when no formula gives them.

use super::line::{LaneRange, Line};
use crate::code::Value;
use crate::lanes::{BLOCK_LANES, Block, Blocks, Mask, Ones, Operand, widest};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    #[default]
    Unset,
    Line(Line),
    /// A condition.
    Range(LaneRange),
    Varying,
    /// Varying, and read where it lies in memory that nothing writes.
    Borrowed,
}

#[derive(Clone, Default)]
struct Register<'m> {
    shape: Shape,
    /// The blocks of a formula that are written out. A uniform needs only the first.
    spelled: u32,
    blocks: Blocks,
    borrowed: &'m [Block],
}

impl Register<'_> {
    #[inline(always)]
    fn operand(&self) -> Operand<'_> {
        let blocks = if self.shape == Shape::Borrowed { self.borrowed } else { &self.blocks };
        Operand::new(blocks, matches!(self.shape, Shape::Line(Line { step: 0, .. })))
    }

    #[inline(always)]
    fn reserve(&mut self, blocks: usize) {
        if self.blocks.len() < blocks {
            self.grow(blocks);
        }
    }

    #[cold]
    fn grow(&mut self, blocks: usize) {
        (self.blocks, self.spelled) = (Blocks::zeroed(blocks), 0);
    }

    /// Makes the blocks in `wanted` hold its words, and at least `capacity` blocks exist.
    #[inline(always)]
    fn spell_out(&mut self, wanted: u32, capacity: usize) {
        self.reserve(capacity);
        let missing = wanted & !self.spelled;
        match self.shape {
            Shape::Line(line) if missing != 0 => fill(&mut self.blocks, line, missing),
            Shape::Range(range) if missing != 0 => mark(&mut self.blocks, range, missing),
            _ => return,
        }
        self.spelled |= wanted;
    }
}

pub(super) struct Registers<'m> {
    all: Vec<Register<'m>>,
    /// The blocks in a batch.
    pub blocks: usize,
}

impl<'m> Registers<'m> {
    pub(super) fn new(count: usize, blocks: usize) -> Self {
        Self { all: vec![Register::default(); count], blocks }
    }

    #[inline(always)]
    pub(super) fn shape(&self, value: Value) -> Shape {
        self.all[value.index()].shape
    }

    #[inline(always)]
    pub(super) fn uniform(&self, value: Value) -> Option<u32> {
        match self.shape(value) {
            Shape::Line(line) => line.uniform(),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn lane(&self, value: Value, lane: usize) -> u32 {
        let register = &self.all[value.index()];
        match register.shape {
            Shape::Line(line) => line.at(lane as u32),
            Shape::Range(range) => range.at(lane as u32),
            Shape::Borrowed => register.borrowed[lane / BLOCK_LANES].0[lane % BLOCK_LANES],
            _ => register.blocks.get(lane / BLOCK_LANES).map_or(0, |it| it.0[lane % BLOCK_LANES]),
        }
    }

    /// Readies the `live` blocks of `values` for [`operand`](Self::operand).
    #[inline(always)]
    pub(super) fn spell_out(&mut self, values: &[Value], live: u32) {
        for value in values {
            let (wanted, capacity) = self.uniform(*value).map_or((live, self.blocks), |_| (1, 1));
            self.all[value.index()].spell_out(wanted, capacity);
        }
    }

    /// The same for a value that is read as a line if it is one.
    #[inline(always)]
    pub(super) fn spell_out_range(&mut self, value: Value, live: u32) {
        if let Shape::Range(_) = self.shape(value) {
            self.spell_out(&[value], live);
        }
    }

    #[inline(always)]
    pub(super) fn operand(&self, value: Value) -> Operand<'_> {
        self.all[value.index()].operand()
    }

    #[inline(always)]
    pub(super) fn set_formula(&mut self, value: Value, shape: Shape) {
        let register = &mut self.all[value.index()];
        (register.shape, register.spelled) = (shape, 0);
    }

    #[inline(always)]
    pub(super) fn set_line(&mut self, value: Value, line: Line) {
        self.set_formula(value, Shape::Line(line));
    }

    #[inline(always)]
    pub(super) fn set_uniforms(&mut self, values: &[Value], words: &[u32]) {
        for (value, word) in values.iter().zip(words) {
            self.set_line(*value, Line::flat(*word));
        }
    }

    pub(super) fn borrow(&mut self, value: Value, blocks: &'m [Block]) {
        let register = &mut self.all[value.index()];
        (register.shape, register.borrowed) = (Shape::Borrowed, blocks);
    }

    pub(super) fn forget(&mut self, value: Value) {
        self.all[value.index()].shape = Shape::Unset;
    }

    /// What [`write`](Self::write) gives, at less cost.
    #[inline(always)]
    pub(super) fn operands_and_output<const N: usize>(
        &mut self,
        inputs: [Value; N],
        output: Value,
    ) -> ([Operand<'_>; N], &mut [Block]) {
        let (before, rest) = self.all.split_at_mut(output.index());
        let (written, after) = rest.split_at_mut(1);
        let (before, written, after) = (&*before, &mut written[0], &*after);
        written.reserve(self.blocks);
        written.shape = Shape::Varying;
        let mut operands = [Operand::default(); N];
        for (operand, input) in operands.iter_mut().zip(inputs) {
            *operand = match input.index().checked_sub(before.len() + 1) {
                Some(index) => after[index].operand(),
                None => before[input.index()].operand(),
            };
        }
        (operands, &mut written.blocks)
    }

    /// Calls `work` with the blocks of up to `N` outputs, and the other registers to read.
    #[inline(always)]
    pub(super) fn write<const N: usize>(
        &mut self,
        outputs: &[Value],
        work: impl FnOnce(&Self, [&mut [Block]; N]),
    ) {
        let mut taken: [Blocks; N] = std::array::from_fn(|_| Blocks::default());
        for (blocks, output) in taken.iter_mut().zip(outputs) {
            let register = &mut self.all[output.index()];
            register.reserve(self.blocks);
            register.shape = Shape::Varying;
            std::mem::swap(blocks, &mut register.blocks);
        }
        work(self, taken.each_mut().map(|blocks| &mut **blocks));
        for (blocks, output) in taken.iter_mut().zip(outputs) {
            std::mem::swap(blocks, &mut self.all[output.index()].blocks);
        }
    }

    /// Copies the `live` blocks, or if it `takes` the source, moves them.
    pub(super) fn assign(&mut self, from: Value, to: Value, live: u32, takes: bool) {
        match self.shape(from) {
            formula @ (Shape::Line(_) | Shape::Range(_)) => self.set_formula(to, formula),
            Shape::Borrowed => self.borrow(to, self.all[from.index()].borrowed),
            _ if takes => self.all.swap(from.index(), to.index()),
            _ => {
                self.spell_out(&[from], live);
                self.write(&[to], |this, [blocks]| copy(blocks, this.operand(from), live));
            }
        }
    }

    /// Copies the `active` lanes, and keeps those that earlier merges brought.
    pub(super) fn merge(&mut self, from: Value, to: Value, active: &Mask, takes: bool) {
        match self.shape(to) {
            Shape::Unset => self.assign(from, to, active.live, takes),
            line @ Shape::Line(_) if line == self.shape(from) => {}
            shape => {
                self.spell_out(&[from], active.live);
                self.all[to.index()].spell_out(u32::MAX >> (32 - self.blocks), self.blocks);
                let borrowed = self.all[to.index()].borrowed;
                self.write(&[to], |this, [blocks]| {
                    if shape == Shape::Borrowed {
                        blocks.copy_from_slice(borrowed);
                    }
                    blend(blocks, this.operand(from), active);
                });
            }
        }
    }
}

widest! {
    fn fill(blocks: &mut [Block], line: Line, wanted: u32) {
        for block in Ones(wanted) {
            blocks[block] = line.block(block);
        }
    }
}

widest! {
    fn mark(blocks: &mut [Block], range: LaneRange, wanted: u32) {
        for block in Ones(wanted) {
            for lane in 0..BLOCK_LANES {
                blocks[block].0[lane] = range.at((block * BLOCK_LANES + lane) as u32);
            }
        }
    }
}

widest! {
    pub(super) fn copy(blocks: &mut [Block], from: Operand, live: u32) {
        for block in Ones(live) {
            blocks[block] = *from.block(block);
        }
    }
}

widest! {
    pub(super) fn blend(blocks: &mut [Block], from: Operand, active: &Mask) {
        for block in Ones(active.live) {
            blocks[block].blend(from.block(block), active.bits[block]);
        }
    }
}

widest! {
    /// Takes the lanes of `from` whose `index` is `number`.
    pub(super) fn take_where(blocks: &mut [Block], from: Operand, index: Operand, number: u32, live: u32) {
        for block in Ones(live) {
            let (to, from, index) = (&mut blocks[block].0, &from.block(block).0, &index.block(block).0);
            for lane in 0..BLOCK_LANES {
                to[lane] = if index[lane] == number { from[lane] } else { to[lane] };
            }
        }
    }
}
