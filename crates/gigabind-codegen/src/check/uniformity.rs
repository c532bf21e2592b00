//! Follows what differs between invocations, through variables, loops and calls.
//!
//! In doubt it takes a value to be the same for all. An [`Observer`] says what else differs, and judges each
//! statement.

use std::collections::HashMap;

use naga::{
    AddressSpace, Block, Expression, Function, GlobalVariable, Handle, Module, Span, Statement,
    TypeInner,
};

use super::root;

/// Nested loops multiply the work, so the search gives up after this many statements.
const MOST_STEPS: usize = 1 << 20;

/// Which members of a struct differ between invocations, a bit to each. Any other value has all bits
/// or none.
pub(super) type Parts = u64;

pub(super) fn all_or_none(varies: bool) -> Parts {
    if varies { Parts::MAX } else { 0 }
}

pub(super) fn bit(member: u32) -> Parts {
    1 << member.min(Parts::BITS - 1)
}

/// The condition that split the invocations, if one has.
pub(super) type Split = Option<Span>;

pub(super) trait Observer {
    /// Whether a variable takes on what a call stores through a pointer to it.
    const FOLLOWS_POINTERS: bool;

    /// Sees each statement before it runs. For a call, it may say whether the result varies, and the search
    /// then stays out of the callee.
    fn observe(
        &mut self,
        frame: &Frame,
        statement: &Statement,
        span: Span,
        split: Split,
    ) -> Option<bool>;

    /// Whether the user has turned the check off in `function`, and in all that it calls.
    fn waives(&self, _: &Module, _: &Function) -> bool {
        false
    }

    /// Whether the conditions that end the loop with this body split nothing.
    fn ignores_exits(&self, _: &Block) -> bool {
        false
    }
}

pub(super) struct Search<'m, O> {
    module: &'m Module,
    pub observer: O,
    /// For each global, whether it is private and holds a value that varies.
    privates: Vec<bool>,
    /// What a call does, by all that it depends on.
    calls: HashMap<Call, Outcome>,
    steps: usize,
}

/// A function, what varies of its arguments and of the private globals, and whether it is split or waived.
type Call = (Handle<Function>, Vec<Parts>, Vec<bool>, bool, bool);

/// What varies after a call.
#[derive(Clone)]
pub(super) struct Outcome {
    result: bool,
    /// A bit for each argument that it has stored such a value through.
    pointees: Parts,
    privates: Vec<bool>,
}

impl Outcome {
    pub(super) fn varies(&self, global: Handle<GlobalVariable>) -> bool {
        self.privates[global.index()]
    }
}

/// One call. Each flag says whether something differs between invocations.
pub(super) struct Frame<'f> {
    pub function: &'f Function,
    values: Vec<Parts>,
    locals: Vec<bool>,
    /// For all the ways out so far.
    outcome: Outcome,
    pub is_waived: bool,
}

/// The ways in which only some invocations leave a block.
#[derive(Clone, Copy, Default)]
struct Exits {
    returns: Split,
    breaks: Split,
    continues: Split,
}

impl Exits {
    fn and(self, other: Self) -> Self {
        Self {
            returns: self.returns.or(other.returns),
            breaks: self.breaks.or(other.breaks),
            continues: self.continues.or(other.continues),
        }
    }
}

impl<'m, O: Observer> Search<'m, O> {
    pub(super) fn new(module: &'m Module, observer: O) -> Self {
        let privates = vec![false; module.global_variables.len()];
        Self { module, observer, privates, calls: HashMap::new(), steps: 0 }
    }

    pub(super) fn function(
        &mut self,
        function: &Function,
        arguments: &[Parts],
        split: Split,
        is_waived: bool,
    ) -> Outcome {
        let start = |(_, expression): (_, &Expression)| match expression {
            Expression::FunctionArgument(it) => arguments[*it as usize],
            _ => 0,
        };
        let mut frame = Frame {
            function,
            values: function.expressions.iter().map(start).collect(),
            locals: vec![false; function.local_variables.len()],
            outcome: Outcome {
                result: false,
                pointees: 0,
                privates: vec![false; self.privates.len()],
            },
            is_waived: is_waived || self.observer.waives(self.module, function),
        };
        self.block(&mut frame, &function.body, split);
        merge(&mut frame.outcome.privates, &self.privates);
        frame.outcome
    }

    fn block(&mut self, frame: &mut Frame, block: &Block, split: Split) -> Exits {
        let mut exits = Exits::default();
        for (statement, &span) in block.span_iter() {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                break;
            }
            let split = split.or(exits.returns).or(exits.breaks).or(exits.continues);
            match (self.observer.observe(frame, statement, span, split), statement) {
                (Some(varies), Statement::Call { result, .. }) => frame.set(*result, varies),
                _ => exits = exits.and(self.statement(frame, statement, split)),
            }
        }
        exits
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Statement, split: Split) -> Exits {
        match *statement {
            Statement::Emit(ref range) => {
                range.clone().for_each(|it| frame.values[it.index()] = self.parts(frame, it))
            }
            Statement::Block(ref block) => return self.block(frame, block, split),
            Statement::If { condition, ref accept, ref reject } => {
                return self.branches(frame, condition, [accept, reject], split);
            }
            Statement::Switch { selector, ref cases } => {
                return Exits {
                    breaks: None,
                    ..self.branches(frame, selector, cases.iter().map(|it| &it.body), split)
                };
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(frame, body, continuing, break_if, split);
            }
            Statement::Break => return Exits { breaks: split, ..Exits::default() },
            Statement::Continue => return Exits { continues: split, ..Exits::default() },
            Statement::Return { value } => {
                frame.outcome.result |= split.is_some() || value.is_some_and(|it| frame.varies(it));
                merge(&mut frame.outcome.privates, &self.privates);
                return Exits { returns: split, ..Exits::default() };
            }
            Statement::Store { pointer, value } => {
                let varies = split.is_some() || frame.varies(value) || frame.varies(pointer);
                self.store(frame, pointer, varies, true);
            }
            Statement::Call { function, ref arguments, result } => {
                let varies = self.call(frame, function, arguments, split);
                frame.set(result, varies);
            }
            _ => {}
        }
        Exits::default()
    }

    /// A store that `replaces` all of a variable makes it the same for all again.
    fn store(
        &mut self,
        frame: &mut Frame,
        pointer: Handle<Expression>,
        varies: bool,
        replaces: bool,
    ) {
        let variable = root(frame.function, pointer);
        let keeps = !replaces || *variable != frame.function.expressions[pointer];
        let flag = match *variable {
            Expression::LocalVariable(local) => &mut frame.locals[local.index()],
            Expression::GlobalVariable(global)
                if self.module.global_variables[global].space == AddressSpace::Private =>
            {
                &mut self.privates[global.index()]
            }
            Expression::FunctionArgument(position) => {
                return frame.outcome.pointees |= all_or_none(varies) & bit(position);
            }
            _ => return,
        };
        *flag = varies || keeps && *flag;
    }

    /// Says whether the result varies.
    fn call(
        &mut self,
        frame: &mut Frame,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
        split: Split,
    ) -> bool {
        let parts = |it: &Handle<Expression>| {
            frame.values[it.index()] | all_or_none(self.points_to_varying(frame, *it))
        };
        let parts = Vec::from_iter(arguments.iter().map(parts));
        let key = (callee, parts, self.privates.clone(), split.is_some(), frame.is_waived);
        let outcome =
            self.calls.get(&key).cloned().unwrap_or_else(|| {
                self.function(&self.module.functions[callee], &key.1, split, key.4)
            });
        self.privates.clone_from(&outcome.privates);
        for (position, pointer) in (0..).zip(arguments).filter(|_| O::FOLLOWS_POINTERS) {
            self.store(frame, *pointer, outcome.pointees & bit(position) != 0, false);
        }
        self.calls.entry(key).or_insert(outcome).result
    }

    fn branches<'b>(
        &mut self,
        frame: &mut Frame,
        condition: Handle<Expression>,
        blocks: impl IntoIterator<Item = &'b Block>,
        split: Split,
    ) -> Exits {
        let split = split.or(frame.split_at(condition));
        let before = [frame.locals.clone(), self.privates.clone()];
        let (mut after, mut exits) =
            (before.each_ref().map(|it| vec![false; it.len()]), Exits::default());
        for block in blocks {
            [frame.locals, self.privates] = before.clone();
            exits = exits.and(self.block(frame, block, split));
            merge(&mut after[0], &frame.locals);
            merge(&mut after[1], &self.privates);
        }
        [frame.locals, self.privates] = after;
        exits
    }

    /// Goes round until nothing more varies. Invocations that break meet again after the loop.
    fn repeat(
        &mut self,
        frame: &mut Frame,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
        mut split: Split,
    ) -> Exits {
        let ignores_exits = self.observer.ignores_exits(body);
        loop {
            let before = [frame.locals.clone(), self.privates.clone()];
            let exits = match ignores_exits {
                true => Exits { breaks: None, ..self.apart(frame, body, split) },
                false => self.block(frame, body, split),
            };
            let later = split.or(exits.returns).or(exits.breaks);
            self.block(frame, continuing, later);
            let condition = break_if.filter(|_| !ignores_exits);
            let later = later.or(condition.and_then(|condition| frame.split_at(condition)));
            merge(&mut frame.locals, &before[0]);
            merge(&mut self.privates, &before[1]);
            if frame.locals == before[0] && self.privates == before[1] && later == split {
                return Exits { returns: exits.returns, ..Exits::default() };
            }
            split = later;
        }
    }

    /// Runs `block`, with no exit of one statement splitting those after it.
    fn apart(&mut self, frame: &mut Frame, block: &Block, split: Split) -> Exits {
        let mut exits = Exits::default();
        for (statement, span) in block.span_iter() {
            let mut alone = Block::new();
            alone.push(statement.clone(), *span);
            exits = exits.and(self.block(frame, &alone, split));
        }
        exits
    }

    fn points_to_varying(&self, frame: &Frame, value: Handle<Expression>) -> bool {
        match *root(frame.function, value) {
            Expression::LocalVariable(local) => frame.locals[local.index()],
            Expression::GlobalVariable(global) => self.privates[global.index()],
            _ => false,
        }
    }

    /// A struct of builtins usually has some that are uniform.
    fn parts(&self, frame: &Frame, expression: Handle<Expression>) -> Parts {
        match frame.function.expressions[expression] {
            Expression::Compose { ty, ref components }
                if matches!(self.module.types[ty].inner, TypeInner::Struct { .. }) =>
            {
                (0..)
                    .zip(components)
                    .filter(|(_, it)| frame.varies(**it))
                    .fold(0, |parts, (member, _)| parts | bit(member))
            }
            Expression::AccessIndex { base, index } => {
                all_or_none(frame.values[base.index()] & bit(index) != 0)
            }
            _ => all_or_none(self.varies(frame, expression)),
        }
    }

    fn varies(&self, frame: &Frame, expression: Handle<Expression>) -> bool {
        use Expression::*;
        let of = |operand: &Handle<Expression>| frame.varies(*operand);
        match &frame.function.expressions[expression] {
            Load { pointer } => of(pointer) || self.points_to_varying(frame, *pointer),
            Compose { components, .. } => components.iter().any(of),
            Access { base: a, index: b } | Binary { left: a, right: b, .. } => of(a) || of(b),
            Select { condition, accept, reject } => of(condition) || of(accept) || of(reject),
            Math { arg, arg1, arg2, arg3, .. } => {
                of(arg) || [arg1, arg2, arg3].into_iter().flatten().any(of)
            }
            Splat { value: it, .. }
            | Swizzle { vector: it, .. }
            | Unary { expr: it, .. }
            | As { expr: it, .. }
            | Bitcast { expr: it, .. }
            | Relational { argument: it, .. }
            | ImageLoad { coordinate: it, .. }
            | ImageSample { coordinate: it, .. } => of(it),
            _ => false,
        }
    }
}

impl Frame<'_> {
    fn set(&mut self, result: Option<Handle<Expression>>, varies: bool) {
        result.into_iter().for_each(|result| self.values[result.index()] = all_or_none(varies));
    }

    pub(super) fn varies(&self, value: Handle<Expression>) -> bool {
        self.values[value.index()] != 0
    }

    fn split_at(&self, condition: Handle<Expression>) -> Split {
        self.varies(condition).then(|| self.function.expressions.get_span(condition))
    }
}

fn merge(into: &mut [bool], other: &[bool]) {
    into.iter_mut().zip(other).for_each(|(into, other)| *into |= other);
}
