//! Loads, stores and atomics on the memory that lanes share.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Mutex, PoisonError};

use super::Machine;
use super::line::Line;
use super::register::{Registers, Shape};
use super::transfer::{Addresses, gather, scatter};
use super::view::{Stripes, View, Words};
use crate::code::{MOST_SWEPT_RISE, Space, Step, Value};
use crate::lanes::{BLOCK_LANES, Block, MOST_LANES, Mask, Ones, as_blocks, as_blocks_mut};
use crate::ops::{Law, MOST_INPUTS, Op};

/// A word of some kind of memory.
pub(super) trait Word {
    fn read(&self) -> u32;

    /// Programs are only run with writable memory wherever they write.
    fn write(&self, _word: u32) {}

    /// Returns the old word. `change` may run more than once.
    fn update(&self, mut change: impl FnMut(u32) -> u32) -> u32 {
        let old = self.read();
        self.write(change(old));
        old
    }
}

impl Word for u32 {
    #[inline(always)]
    fn read(&self) -> u32 {
        *self
    }
}

impl Word for Cell<u32> {
    #[inline(always)]
    fn read(&self) -> u32 {
        self.get()
    }

    #[inline(always)]
    fn write(&self, word: u32) {
        self.set(word);
    }
}

impl Word for AtomicU32 {
    #[inline(always)]
    fn read(&self) -> u32 {
        self.load(Relaxed)
    }

    #[inline(always)]
    fn write(&self, word: u32) {
        self.store(word, Relaxed);
    }

    fn update(&self, mut change: impl FnMut(u32) -> u32) -> u32 {
        let changed = |old| Some(change(old)).filter(|new| *new != old);
        self.fetch_update(AcqRel, Acquire, changed).unwrap_or_else(|old| old)
    }
}

/// Evaluates `$work` with `$words` as the words of `$space` from `$offset` on, or else `$striped`.
macro_rules! with_words {
    ($machine:ident, $space:expr, $offset:expr, |$words:ident| $work:expr, |$stripes:pat_param| $striped:expr) => {{
        macro_rules! on {
            ($all:expr) => {{
                let $words = $all.get($offset as usize..).unwrap_or_default();
                $work
            }};
        }
        match $space {
            Space::Binding(slot) => match &$machine.views[slot] {
                View::Words(Words::Read(all)) => on!(all),
                View::Words(Words::Shared(all)) => on!(all),
                View::Stripes($stripes) => $striped,
                View::Image(_) | View::Sampler(_) => Default::default(),
            },
            Space::Immediates => on!($machine.dispatch.immediates),
            Space::Workgroup => on!($machine.workgroup),
        }
    }};
}

impl Machine<'_, '_> {
    pub(super) fn length(&mut self, slot: usize, outputs: &[Value]) {
        let len = with_words!(self, Space::Binding(slot), 0, |words| words.len(), |it| it.len);
        self.registers.set_uniforms(outputs, &[len.try_into().unwrap_or(u32::MAX)]);
    }

    /// Where lanes sweep through a buffer, those of the next batch will carry on.
    #[inline(always)]
    fn look_ahead(&mut self, space: Space, offset: u32, address: Value) {
        if let Space::Binding(slot) = space
            && let Shape::Line(Line { base, step: step @ 1..=4 }) = self.registers.shape(address)
            && (self.loops, self.active.live) == (0, self.full.live)
        {
            let start = self.views[slot].start().wrapping_add(base.wrapping_add(offset) as usize);
            self.ahead.follow(start, step as usize * self.registers.blocks * BLOCK_LANES);
            self.ahead.pause();
        }
    }

    #[inline(never)]
    pub(super) fn load(&mut self, space: Space, offset: u32, address: Value, output: Value) {
        self.look_ahead(space, offset, address);
        let (registers, active) = (&mut self.registers, &self.active);
        if let Space::Binding(slot) = space
            && let View::Words(Words::Read(words)) = self.views[slot]
            && let Shape::Line(Line { base, step: 1 }) = registers.shape(address)
            && let Some(blocks) = base.checked_add(MOST_LANES as u32).and_then(|_| {
                as_blocks(words.get(offset as usize..)?.get(base as usize..)?, registers.blocks)
            })
        {
            return registers.borrow(output, blocks);
        }
        registers.spell_out_range(address, active.live);
        with_words!(
            self,
            space,
            offset,
            |words| match registers.uniform(address) {
                Some(address) => registers.set_uniforms(&[output], &[read(words, address)]),
                None => registers.write(&[output], |registers, [blocks]| {
                    gather(words, Addresses::of(registers, address), active, blocks);
                }),
            },
            |stripes| registers.write(&[output], |registers, [blocks]| {
                sweep(stripes, registers, (address, offset), active, |words, line, lanes| {
                    gather(words, Addresses::Line(line), lanes, blocks);
                });
            })
        );
    }

    #[inline(never)]
    pub(super) fn store(&mut self, space: Space, offset: u32, address: Value, value: Value) {
        self.look_ahead(space, offset, address);
        let active = &self.active;
        self.registers.spell_out(&[value], active.live);
        self.registers.spell_out_range(address, active.live);
        let (registers, values) = (&self.registers, self.registers.operand(value));
        with_words!(
            self,
            space,
            offset,
            |words| match registers.uniform(address) {
                // Lanes that store to one place race, and any of them may win.
                Some(address) =>
                    write(words, address, registers.lane(value, active.ends()[1] as usize)),
                None => scatter(words, Addresses::of(registers, address), active, values),
            },
            |stripes| sweep(stripes, registers, (address, offset), active, |words, line, lanes| {
                scatter(words, Addresses::Line(line), lanes, values);
            })
        );
    }

    /// Where every lane stores beside the last, the result goes straight to memory.
    #[inline(never)]
    pub(super) fn store_result(&mut self, slot: usize, offset: u32, op: &Op, step: &Step) {
        let (space, address, operands) = (Space::Binding(slot), step.inputs[0], &step.inputs[1..]);
        let blocks = self.registers.blocks;
        if let View::Stripes(stripes) = &self.views[slot]
            && let Shape::Line(Line { base, step: 1 }) = self.registers.shape(address)
            && let Some(first) = base.checked_add(offset)
            && first.checked_add(MOST_LANES as u32).is_some()
            && self.active.as_range() == Some(0..blocks * BLOCK_LANES)
        {
            self.look_ahead(space, offset, address);
            let (registers, live) = (&mut self.registers, self.active.live);
            registers.spell_out(operands, live);
            let operands =
                [0, 1, 2].map(|it| registers.operand(operands[it.min(operands.len() - 1)]));
            let (stripe, start) = (
                first as usize >> stripes.width.trailing_zeros(),
                first as usize & (stripes.width - 1),
            );
            let compute = |words: &mut [u32]| {
                let results = as_blocks_mut(words.get_mut(start..)?, blocks);
                results.map(|results| (op.blocks)(&operands, results, &mut [], live))
            };
            if stripes.with_words(stripe, compute).is_some() {
                return;
            }
        }
        self.compute_word(op, operands, step.outputs[0]);
        self.store(space, offset, address, step.outputs[0]);
    }

    #[inline(never)]
    pub(super) fn update(&mut self, space: Space, offset: u32, op: &Op, step: &Step) {
        if step.outputs.len() == 2 {
            return self.update_wide(space, offset, op, step);
        }
        if op.law == Law::Add && self.registers.uniform(step.inputs[0]).is_none() {
            return self.add(space, offset, step);
        }
        let (registers, active) = (&mut self.registers, &self.active);
        with_words!(
            self,
            space,
            offset,
            |words| registers.write(&step.outputs, |registers, [old]| {
                update(words, op, &step.inputs, registers, active, old);
            }),
            // A buffer that is updated does not count as swept.
            |_| ()
        );
    }

    /// Memory is words, which need not lie in aligned pairs, so an atomic of 64 bits takes a lock.
    fn update_wide(&mut self, space: Space, offset: u32, op: &Op, step: &Step) {
        static LOCKS: [Mutex<()>; 251] = [const { Mutex::new(()) }; 251];
        let (registers, active) = (&mut self.registers, &self.active);
        with_words!(
            self,
            space,
            offset,
            |words| registers.write(&step.outputs, |registers, old: [_; 2]| {
                for lane in active.lanes() {
                    let address = registers.lane(step.inputs[0], lane);
                    let places = [address, address.saturating_add(1)];
                    let lock = &LOCKS[address.wrapping_add(offset) as usize % LOCKS.len()];
                    let _alone = lock.lock().unwrap_or_else(PoisonError::into_inner);
                    let mut operands = [0; MOST_INPUTS];
                    operands[..2].copy_from_slice(&places.map(|at| read(words, at)));
                    for (operand, input) in operands[2..].iter_mut().zip(&step.inputs[1..]) {
                        *operand = registers.lane(*input, lane);
                    }
                    for (half, new) in (op.once)(&operands).into_iter().enumerate() {
                        old[half][lane / BLOCK_LANES].0[lane % BLOCK_LANES] = operands[half];
                        write(words, places[half], new);
                    }
                }
            }),
            |_| ()
        );
    }

    /// Counting is the commonest update, and needs no call for each lane.
    fn add(&mut self, space: Space, offset: u32, step: &Step) {
        let (registers, active) = (&mut self.registers, &self.active);
        registers.spell_out(&step.inputs, active.live);
        with_words!(
            self,
            space,
            offset,
            |words| registers.write(&step.outputs, |registers, [old]| {
                let [addresses, amounts] =
                    [0, 1].map(|input| registers.operand(step.inputs[input]));
                for block in Ones(active.live) {
                    let (addresses, amounts) = (&addresses.block(block).0, &amounts.block(block).0);
                    for lane in Ones(active.bits[block]) {
                        let word = words.get(addresses[lane] as usize);
                        old[block].0[lane] = word.map_or(0, |it| {
                            Word::update(it, |old| old.wrapping_add(amounts[lane]))
                        });
                    }
                }
            }),
            |_| ()
        );
    }
}

/// Calls `work` with each stripe that is accessed, the addresses within it, and the lanes that do.
fn sweep(
    stripes: &Stripes,
    registers: &Registers,
    (address, offset): (Value, u32),
    active: &Mask,
    mut work: impl FnMut(&[Cell<u32>], Line, &Mask),
) {
    let (width, offset, lanes) = (stripes.width as u64, u64::from(offset), active.ends());
    let mut visit = |stripe: u64, line: Line, lanes: &Mask| {
        let base = line.base.wrapping_add(offset.wrapping_sub(stripe * width) as u32);
        stripes.with(stripe as usize, |words| work(words, Line { base, ..line }, lanes));
    };
    let stripe_of = |address: u32| (u64::from(address) + offset) >> width.trailing_zeros();
    if let Shape::Line(line @ Line { step: 1..=MOST_SWEPT_RISE, .. }) = registers.shape(address)
        && let Some([low, high]) = line.between(lanes, false)
    {
        if stripe_of(low) == stripe_of(high) {
            return visit(stripe_of(low), line, active);
        }
        let first_lane = |stripe: u64| {
            let words = (stripe * width).saturating_sub(u64::from(low) + offset);
            (u64::from(lanes[0]) + words.div_ceil(line.step.into())).min(MOST_LANES as u64) as usize
        };
        for stripe in stripe_of(low)..=stripe_of(high) {
            visit(stripe, line, &active.within(first_lane(stripe), first_lane(stripe + 1)));
        }
        return;
    }
    for lane in active.lanes() {
        let address = registers.lane(address, lane);
        visit(stripe_of(address), Line::flat(address), &active.within(lane, lane + 1));
    }
}

#[inline(always)]
pub(super) fn read(words: &[impl Word], address: u32) -> u32 {
    words.get(address as usize).map_or(0, Word::read)
}

#[inline(always)]
pub(super) fn write(words: &[impl Word], address: u32, word: u32) {
    if let Some(place) = words.get(address as usize) {
        place.write(word);
    }
}

fn update(
    words: &[impl Word],
    op: &Op,
    inputs: &[Value],
    registers: &Registers,
    active: &Mask,
    old_words: &mut [Block],
) {
    let mut change = |old: u32, lane: usize| {
        old_words[lane / BLOCK_LANES].0[lane % BLOCK_LANES] = old;
        let mut operands = [old; MOST_INPUTS];
        for (operand, input) in operands.iter_mut().zip(inputs).skip(1) {
            *operand = registers.lane(*input, lane);
        }
        (op.once)(&operands)[0]
    };
    // Threads would fight over a counter, so all the lanes that share one update it together, once.
    if let Some(word) = registers.uniform(inputs[0]).and_then(|it| words.get(it as usize)) {
        word.update(|old| active.lanes().fold(old, &mut change));
        return;
    }
    for lane in active.lanes() {
        match words.get(registers.lane(inputs[0], lane) as usize) {
            Some(word) => word.update(|old| change(old, lane)),
            None => change(0, lane),
        };
    }
}
