//! Runs a program for one batch of lanes after another, on one thread.

mod ahead;
mod check;
mod line;
mod memory;
mod private;
mod races;
mod register;
mod subgroup;
mod texture;
mod transfer;
mod view;

use std::cell::Cell;
use std::sync::atomic::{Ordering, fence};

use rustc_hash::FxHashMap;

use crate::code::{Action, Node, Program, Step, Value};
use crate::lanes::{BLOCK_LANES, Blocks, MOST_LANES, Mask};
use crate::ops::{Law, MOST_INPUTS, Op};
use crate::races::History;
use crate::{Dispatch, RunError};
use ahead::Ahead;
use line::{LaneRange, Line};
use register::{Registers, Shape};
pub(crate) use view::View;

/// With more to pick from, a lookup for each lane is quicker than a pass for each.
const MOST_BLENDED_OPTIONS: usize = 8;

pub(crate) struct Machine<'a, 'r> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    views: &'a [View<'r>],
    registers: Registers<'a>,
    ahead: Ahead,
    /// How many are open. A load in one says little of the next batch's.
    loops: usize,
    /// Never empty while a step runs.
    active: Mask,
    /// The lanes of a batch that is full.
    full: Mask,
    /// The lanes that wait at the end of each open block.
    waiting: Vec<Mask>,
    workgroup: Vec<Cell<u32>>,
    /// In a checked shader, who has touched each of those words since the last barrier.
    workgroup_accesses: FxHashMap<u32, History>,
    /// How many barriers of its own each subgroup has passed.
    subgroup_barriers: [u32; MOST_LANES / BLOCK_LANES],
    /// How many `storageBarrier()` have been passed.
    storage_barriers: u32,
    /// The blocks of each word in turn.
    private: Blocks,
    first_workgroup: [u32; 3],
    /// Why every lane was stopped.
    failure: Option<RunError>,
}

impl<'a, 'r> Machine<'a, 'r> {
    pub(crate) fn new(
        program: &'a Program,
        dispatch: &'a Dispatch<'a>,
        views: &'a [View<'r>],
    ) -> Self {
        let workgroups = program.workgroups_per_batch.min(dispatch.workgroups[0]).max(1);
        let blocks = (lanes_of(program, workgroups)).div_ceil(BLOCK_LANES);
        let mut machine = Self {
            program,
            dispatch,
            views,
            registers: Registers::new(program.registers, blocks),
            active: Mask::first_lanes(1),
            full: Mask::first_lanes(lanes_of(program, program.workgroups_per_batch)),
            waiting: vec![Mask::default(); program.labels],
            workgroup: vec![Cell::new(0); program.workgroup_words],
            workgroup_accesses: FxHashMap::default(),
            subgroup_barriers: [0; _],
            storage_barriers: 0,
            private: Blocks::zeroed(program.private_words * blocks),
            ahead: Ahead::default(),
            loops: 0,
            first_workgroup: [0; 3],
            failure: None,
        };
        machine.registers.set_line(Value::LANE, Line { base: 0, step: 1 });
        machine.registers.set_uniforms(&Value::GRID, &dispatch.workgroups);
        machine.run(&program.prologue);
        machine
    }

    /// Runs `count` workgroups along x from `first`.
    pub(crate) fn run_batch(&mut self, first: [u32; 3], count: u32) -> Result<(), RunError> {
        self.first_workgroup = first;
        self.registers.set_uniforms(&Value::WORKGROUP, &first);
        self.workgroup.fill(Cell::new(0));
        self.workgroup_accesses.clear();
        self.active = match count == self.program.workgroups_per_batch {
            true => self.full,
            false => Mask::first_lanes(lanes_of(self.program, count)),
        };
        self.heed_stop();
        self.run(&self.program.body);
        self.ahead.end_batch();
        self.failure.take().map_or(Ok(()), Err)
    }

    fn run(&mut self, nodes: &[Node]) {
        for node in nodes {
            if self.active.is_empty() {
                return;
            }
            match node {
                // Most steps are these, and for most of these this is all the cost.
                &Node::Binary { op, inputs, output } => self.binary(op, inputs, output),
                Node::Step(step) => self.step(step),
                Node::If { condition, accept, reject } => {
                    match self.registers.uniform(*condition) {
                        Some(0) => self.run(reject),
                        Some(_) => self.run(accept),
                        None => self.diverge(*condition, accept, reject),
                    }
                }
                Node::Block(label, body) => {
                    self.run(body);
                    if !self.waiting[label.0].is_empty() && self.failure.is_none() {
                        self.active.add(&std::mem::take(&mut self.waiting[label.0]));
                    }
                }
                Node::Exit(label) => self.waiting[label.0].add(&std::mem::take(&mut self.active)),
                Node::Loop(body) => {
                    self.loops += 1;
                    while !self.active.is_empty() {
                        self.run(body);
                        self.heed_stop();
                    }
                    self.loops -= 1;
                }
                Node::Edge(_) => {}
            }
        }
    }

    #[inline(never)]
    fn diverge(&mut self, condition: Value, accept: &[Node], reject: &[Node]) {
        let mut others = match self.registers.shape(condition) {
            Shape::Range(LaneRange { start, end }) => {
                self.active.split_off_outside(start as usize..end as usize)
            }
            _ => {
                self.registers.spell_out(&[condition], self.active.live);
                self.active.split_off_false(self.registers.operand(condition))
            }
        };
        self.run(accept);
        if !reject.is_empty() && self.failure.is_none() {
            std::mem::swap(&mut self.active, &mut others);
            self.run(reject);
        }
        if self.failure.is_none() {
            self.active.add(&others);
        }
    }

    fn heed_stop(&mut self) {
        if self.dispatch.stop.is_some_and(|stop| stop()) {
            self.fail(RunError::Stopped);
        }
    }

    fn fail(&mut self, error: RunError) {
        self.failure.get_or_insert(error);
        self.active = Mask::default();
    }

    /// Apart from [`rare_step`](Self::rare_step), whose large frame would cost these more than they do.
    #[inline(always)]
    fn step(&mut self, step: &Step) {
        let Step { action, inputs, outputs } = step;
        match *action {
            Action::Forget => self.registers.forget(outputs[0]),
            Action::Merge { takes } => {
                self.registers.merge(inputs[0], outputs[0], &self.active, takes);
            }
            Action::Assign { takes } => {
                self.registers.assign(inputs[0], outputs[0], self.active.live, takes);
            }
            Action::Load { space, offset } => self.load(space, offset, inputs[0], outputs[0]),
            Action::Store { space, offset } => self.store(space, offset, inputs[0], inputs[1]),
            Action::StoreResult { slot, offset, op } => self.store_result(slot, offset, op, step),
            Action::Compute(op) if op.law == Law::Select => {
                self.select(op, [inputs[0], inputs[1], inputs[2]], outputs[0]);
            }
            _ => self.rare_step(step),
        }
    }

    #[inline(never)]
    fn rare_step(&mut self, step: &Step) {
        let Step { action, inputs, outputs } = step;
        match *action {
            Action::Forget
            | Action::Merge { .. }
            | Action::Assign { .. }
            | Action::Load { .. }
            | Action::Store { .. }
            | Action::StoreResult { .. } => self.step(step),
            Action::Constant(word) => self.registers.set_uniforms(outputs, &[word]),
            Action::Compute(op) => match (inputs.len(), &outputs[..]) {
                (1..=3, &[output]) => self.compute_word(op, inputs, output),
                _ => self.compute_any(op, inputs, outputs),
            },
            Action::Pick => self.pick(inputs, outputs[0]),
            Action::Length(slot) => self.length(slot, outputs),
            Action::Update { space, offset, op } => self.update(space, offset, op, step),
            Action::LoadPrivate { offset } => self.load_private(offset, inputs[0], outputs[0]),
            Action::StorePrivate { offset } => self.store_private(offset, inputs[0], inputs[1]),
            Action::ClearPrivate { offset, words } => self.clear_private(offset, words),
            Action::Fence => fence(Ordering::SeqCst),
            Action::Subgroup(action) => self.subgroup(action, inputs, outputs),
            Action::Texture(slot, action) => self.texture(slot, action, inputs, outputs),
            Action::Check(check) => self.check(check, inputs),
        }
    }

    /// Computes one word from up to three, in the quickest way that there is.
    fn compute_word(&mut self, op: &Op, inputs: &[Value], output: Value) {
        match *inputs {
            [a, b] => self.binary(op, [a, b], output),
            [a, b, c] if op.law == Law::Select => self.select(op, [a, b, c], output),
            [a, b, c] => self.compute(op, [a, b, c], output),
            _ => self.compute(op, [inputs[0]], output),
        }
    }

    #[inline(always)]
    fn binary(&mut self, op: &Op, inputs @ [a, b]: [Value; 2], output: Value) {
        if let Shape::Line(a) = self.registers.shape(a)
            && let Shape::Line(b) = self.registers.shape(b)
            && let Some(line) = line::plainly(op, a, b)
        {
            self.registers.set_line(output, line);
        } else {
            self.costly_binary(op, inputs, output);
        }
    }

    #[inline(never)]
    fn costly_binary(&mut self, op: &Op, inputs @ [a, b]: [Value; 2], output: Value) {
        match line::formula(op, self.registers.shape(a), self.registers.shape(b), &self.active) {
            Some(formula) => self.registers.set_formula(output, formula),
            None => self.map(op, inputs, output),
        }
    }

    #[inline(never)]
    fn select(&mut self, op: &Op, inputs @ [reject, accept, condition]: [Value; 3], output: Value) {
        match self.registers.uniform(condition) {
            Some(0) => self.registers.assign(reject, output, self.active.live, false),
            Some(_) => self.registers.assign(accept, output, self.active.live, false),
            None => self.map(op, inputs, output),
        }
    }

    fn compute<const N: usize>(&mut self, op: &Op, inputs: [Value; N], output: Value) {
        let mut words = [0; N];
        for (word, input) in words.iter_mut().zip(inputs) {
            match self.registers.uniform(input) {
                Some(uniform) => *word = uniform,
                None => return self.map(op, inputs, output),
            }
        }
        self.registers.set_line(output, Line::flat((op.once)(&words)[0]));
    }

    #[inline(always)]
    fn map<const N: usize>(&mut self, op: &Op, inputs: [Value; N], output: Value) {
        self.ahead.pause();
        self.registers.spell_out(&inputs, self.active.live);
        let (operands, blocks) = self.registers.operands_and_output(inputs, output);
        (op.blocks)(&operands, blocks, &mut [], self.active.live);
    }

    fn compute_any(&mut self, op: &Op, inputs: &[Value], outputs: &[Value]) {
        let input = |index: usize| inputs[index.min(inputs.len() - 1)];
        let inputs: [Value; MOST_INPUTS] = std::array::from_fn(input);
        let uniforms = inputs.map(|input| self.registers.uniform(input));
        if uniforms.iter().all(Option::is_some) {
            let words = uniforms.map(Option::unwrap_or_default);
            return self.registers.set_uniforms(outputs, &(op.once)(&words));
        }
        let live = self.active.live;
        self.registers.spell_out(&inputs, live);
        self.registers.write(outputs, |registers, [low, high]| {
            (op.blocks)(&inputs.map(|input| registers.operand(input)), low, high, live);
        });
    }

    fn pick(&mut self, inputs: &[Value], output: Value) {
        let (index, options) = (inputs[0], &inputs[1..]);
        if let Some(index) = self.registers.uniform(index) {
            return self.registers.assign(options[index as usize], output, self.active.live, false);
        }
        if options.len() <= MOST_BLENDED_OPTIONS {
            self.registers.spell_out(inputs, self.active.live);
            return self.registers.write(&[output], |registers, [blocks]| {
                for (number, option) in (0..).zip(options) {
                    let [index, option] = [index, *option].map(|it| registers.operand(it));
                    register::take_where(blocks, option, index, number, self.active.live);
                }
            });
        }
        self.for_each_lane(&[output], |registers, lane| {
            [registers.lane(options[registers.lane(index, lane) as usize], lane)]
        });
    }

    /// The slow way to fill `outputs`: one active lane at a time.
    fn for_each_lane<const N: usize>(
        &mut self,
        outputs: &[Value],
        mut each: impl FnMut(&Registers, usize) -> [u32; N],
    ) {
        self.registers.write::<N>(outputs, |registers, mut blocks| {
            for lane in self.active.lanes() {
                for (blocks, word) in
                    blocks.iter_mut().zip(each(registers, lane)).take(outputs.len())
                {
                    blocks[lane / BLOCK_LANES].0[lane % BLOCK_LANES] = word;
                }
            }
        });
    }
}

fn lanes_of(program: &Program, workgroups: u32) -> usize {
    (program.workgroup_size.iter().product::<u32>() * workgroups) as usize
}
