//! Runs a program for one batch of lanes after another, on one thread.

mod check;
mod line;
mod memory;
mod private;
mod register;
mod subgroup;
mod texture;
mod view;

use std::cell::Cell;
use std::sync::atomic::{Ordering, fence};

use crate::code::{Action, Node, Program, Step, Value};
use crate::lanes::{BLOCK_LANES, Block, Mask};
use crate::ops::{MOST_INPUTS, Op};
use crate::{Dispatch, RunError};
use line::{Line, Shortcut};
use register::{Registers, Shape};
pub(crate) use view::View;

pub(crate) struct Machine<'a, 'r> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    views: &'a [View<'r>],
    registers: Registers,
    /// Never empty while a step runs.
    active: Mask,
    /// The lanes that wait at the end of each open block.
    waiting: Vec<Mask>,
    workgroup: Vec<Cell<u32>>,
    /// The blocks of each word in turn.
    private: Vec<Block>,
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
            waiting: vec![Mask::default(); program.labels],
            workgroup: vec![Cell::new(0); program.workgroup_words],
            private: vec![Block::default(); program.private_words * blocks],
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
        self.active = Mask::first_lanes(lanes_of(self.program, count));
        self.heed_stop();
        self.run(&self.program.body);
        self.failure.take().map_or(Ok(()), Err)
    }

    fn run(&mut self, nodes: &[Node]) {
        for node in nodes {
            if self.active.is_empty() {
                return;
            }
            match node {
                Node::Step(step) => match (step.action, &step.inputs[..], &step.outputs[..]) {
                    (Action::Compute(op), &[a, b], &[output]) => self.compute(op, [a, b], output),
                    _ => self.step(step),
                },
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
                    while !self.active.is_empty() {
                        self.run(body);
                        self.heed_stop();
                    }
                }
                Node::Edge(_) => {}
            }
        }
    }

    #[inline(never)]
    fn diverge(&mut self, condition: Value, accept: &[Node], reject: &[Node]) {
        self.registers.spell_out(&[condition], self.active.live);
        let mut others = self.active.split_off_false(self.registers.operand(condition));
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
        if self.dispatch.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            self.fail(RunError::Stopped);
        }
    }

    fn fail(&mut self, error: RunError) {
        self.failure.get_or_insert(error);
        self.active = Mask::default();
    }

    #[inline(never)]
    fn step(&mut self, step: &Step) {
        let Step { action, inputs, outputs } = step;
        match *action {
            Action::Constant(word) => self.registers.set_uniforms(outputs, &[word]),
            Action::Compute(op) => match (&inputs[..], &outputs[..]) {
                (&[a], &[output]) => self.compute(op, [a], output),
                (&[a, b, c], &[output]) => self.compute(op, [a, b, c], output),
                _ => self.compute_any(op, inputs, outputs),
            },
            Action::Pick => self.pick(inputs, outputs[0]),
            Action::Forget => self.registers.forget(outputs[0]),
            Action::Merge { takes } => {
                self.registers.merge(inputs[0], outputs[0], &self.active, takes);
            }
            Action::Assign { takes } => {
                self.registers.assign(inputs[0], outputs[0], self.active.live, takes);
            }
            Action::Length(slot) => self.length(slot, outputs),
            Action::Load { space, offset } => self.load(space, offset, inputs[0], outputs[0]),
            Action::Store { space, offset } => self.store(space, offset, inputs[0], inputs[1]),
            Action::Update { space, offset, op } => self.update(space, offset, op, step),
            Action::LoadPrivate { offset } => self.load_private(offset, inputs[0], outputs[0]),
            Action::StorePrivate { offset } => self.store_private(offset, inputs[0], inputs[1]),
            Action::ClearPrivate { offset, words } => self.clear_private(offset, words),
            Action::Fence => fence(Ordering::SeqCst),
            Action::Subgroup(action) => self.subgroup(action, inputs, outputs),
            Action::Texture(slot, action) => self.texture(slot, action, inputs, outputs),
            Action::Check(check) => self.check(&self.program.checks[check], inputs),
        }
    }

    /// Most steps are these, and for a uniform one this is all the cost.
    #[inline(never)]
    fn compute<const N: usize>(&mut self, op: &Op, inputs: [Value; N], output: Value) {
        let lines = inputs.map(|input| match self.registers.shape(input) {
            Shape::Line(line) => Some(line),
            _ => None,
        });
        if lines.iter().all(|line| line.is_some_and(|it| it.step == 0)) {
            let words = lines.map(|line| line.map_or(0, |it| it.base));
            return self.registers.set_line(output, Line::flat((op.once)(&words)[0]));
        }
        let live = self.active.live;
        match line::shortcut(op, |input| *lines.get(input)?, &self.active) {
            Some(Shortcut::Line(line)) => self.registers.set_line(output, line),
            Some(Shortcut::Input(input)) => {
                self.registers.assign(inputs[input], output, live, false)
            }
            None => {
                self.registers.spell_out(&inputs, live);
                let (operands, blocks) = self.registers.operands_and_output(inputs, output);
                (op.blocks)(&operands, blocks, &mut [], live);
            }
        }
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
