//! Follows what differs between invocations, through variables, loops and calls.
//!
//! In doubt it takes a value to be the same for all. An [`Observer`] says what else differs, and sees each
//! statement.

use std::collections::HashMap;

use naga::{
    AddressSpace, ArraySize, Block, Expression, Function, GlobalVariable, Handle, Module, Span,
    Statement, TypeInner,
};

use super::root;
use crate::statements::with_inner;

/// Nested loops multiply the work, so the search gives up after this many statements.
const MOST_STEPS: usize = 1 << 20;

/// Which members or elements of a value differ between invocations, a bit to each. The last bit stands for all
/// further ones, and a scalar has all bits or none.
pub(super) type Parts = u64;

pub(super) fn all_or_none(varies: bool) -> Parts {
    if varies { Parts::MAX } else { 0 }
}

pub(super) fn bit(member: u32) -> Parts {
    1 << member.min(Parts::BITS - 1)
}

/// The condition that split the invocations, if one has.
pub(super) type Split = Option<Span>;

#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// Whether a variable takes on what a call stores through a pointer to it.
    pub follows_pointers: bool,
    /// Whether what only some invocations store or return differs, whatever its value.
    pub follows_control: bool,
    /// Whether one element of an array that becomes the same for all speaks for the others, from then on.
    pub trusts_elements: bool,
}

pub(super) trait Observer {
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

    /// Whether all that this loop stores, outside arrays, differs after it.
    fn distrusts_stores(&self, _: &Statement) -> bool {
        false
    }
}

pub(super) struct Search<'m, O> {
    module: &'m Module,
    rules: Rules,
    pub observer: O,
    outcomes: HashMap<(Handle<Function>, Entry, bool), Outcome>,
    steps: usize,
}

/// What varies as a call starts.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    arguments: Vec<Parts>,
    /// For each global, and then for what each argument points to.
    variables: Vec<Parts>,
    is_waived: bool,
}

/// What varies after a call.
#[derive(Clone)]
pub(super) struct Outcome {
    result: Parts,
    /// As in [`Entry`].
    variables: Vec<Parts>,
}

impl Outcome {
    pub(super) fn varies(&self, global: Handle<GlobalVariable>) -> bool {
        self.variables[global.index()] != 0
    }
}

/// What varies within one call.
pub(super) struct Frame<'f> {
    pub function: &'f Function,
    values: Vec<Parts>,
    /// As in [`Entry`], and then for each local.
    variables: Vec<Parts>,
    /// For each variable, the parts that [`Rules::trusts_elements`] has taken to be the same for all.
    trusted: Vec<Parts>,
    /// For all the ways out so far.
    outcome: Outcome,
    pub is_waived: bool,
}

/// The parts of a variable that a pointer may reach.
#[derive(Clone, Copy)]
struct Target {
    variable: usize,
    parts: Parts,
    /// Whether it reaches all of those parts.
    is_exact: bool,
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
    pub(super) fn new(module: &'m Module, rules: Rules, observer: O) -> Self {
        Self { module, rules, observer, outcomes: HashMap::new(), steps: 0 }
    }

    /// Follows `function` from the start of an invocation.
    pub(super) fn run(&mut self, function: &Function, arguments: Vec<Parts>) -> Outcome {
        let variables = vec![0; self.module.global_variables.len() + arguments.len()];
        self.function(function, &Entry { arguments, variables, is_waived: false }, None)
    }

    fn function(&mut self, function: &Function, entry: &Entry, split: Split) -> Outcome {
        let start = |(_, expression): (_, &Expression)| match expression {
            Expression::FunctionArgument(it) => entry.arguments[*it as usize],
            _ => 0,
        };
        let mut variables = entry.variables.clone();
        variables.resize(variables.len() + function.local_variables.len(), 0);
        let mut frame = Frame {
            function,
            values: function.expressions.iter().map(start).collect(),
            trusted: vec![0; variables.len()],
            variables,
            outcome: Outcome { result: 0, variables: vec![0; entry.variables.len()] },
            is_waived: entry.is_waived || self.observer.waives(self.module, function),
        };
        self.block(&mut frame, &function.body, split);
        frame.leave();
        frame.outcome
    }

    fn block(&mut self, frame: &mut Frame, block: &Block, split: Split) -> Exits {
        let mut exits = Exits::default();
        for (statement, &span) in block.span_iter() {
            let split = split.or(exits.returns).or(exits.breaks).or(exits.continues);
            exits = exits.and(self.step(frame, statement, span, split));
        }
        exits
    }

    fn step(
        &mut self,
        frame: &mut Frame,
        statement: &Statement,
        span: Span,
        split: Split,
    ) -> Exits {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Exits::default();
        }
        let verdict = self.observer.observe(frame, statement, span, split);
        let by_control = all_or_none(self.rules.follows_control && split.is_some());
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
                let exits = self.repeat(frame, body, continuing, break_if, split);
                if self.observer.distrusts_stores(statement) {
                    self.distrust_stores(frame, statement);
                }
                return exits;
            }
            Statement::Break => return Exits { breaks: split, ..Exits::default() },
            Statement::Continue => return Exits { continues: split, ..Exits::default() },
            Statement::Return { value } => {
                frame.outcome.result |= by_control | value.map_or(0, |it| frame.values[it.index()]);
                frame.leave();
                return Exits { returns: split, ..Exits::default() };
            }
            Statement::Store { pointer, value } => {
                let parts =
                    by_control | frame.values[value.index()] | frame.values[pointer.index()];
                self.store(frame, pointer, parts);
            }
            Statement::Call { function, ref arguments, result } => {
                let parts = verdict
                    .map_or_else(|| self.call(frame, function, arguments, split), all_or_none);
                result.into_iter().for_each(|result| frame.values[result.index()] = parts);
            }
            _ => {}
        }
        Exits::default()
    }

    /// `None` for a value, and for memory that invocations share.
    fn target(&self, frame: &Frame, mut pointer: Handle<Expression>) -> Option<Target> {
        let (mut parts, mut is_exact, mut depth) = (Parts::MAX, true, 0);
        let globals = &self.module.global_variables;
        let variable = loop {
            (pointer, parts, is_exact) = match frame.function.expressions[pointer] {
                Expression::AccessIndex { base, index } => {
                    (base, bit(index), depth == 0 && index < Parts::BITS - 1)
                }
                Expression::Access { base, .. } => (base, Parts::MAX, false),
                Expression::GlobalVariable(it) if globals[it].space == AddressSpace::Private => {
                    break it.index();
                }
                Expression::FunctionArgument(position) => break globals.len() + position as usize,
                Expression::LocalVariable(it) => break frame.outcome.variables.len() + it.index(),
                _ => return None,
            };
            depth += 1;
        };
        Some(Target { variable, parts, is_exact })
    }

    fn load(&self, frame: &Frame, pointer: Handle<Expression>) -> Parts {
        self.target(frame, pointer).map_or(0, |target| {
            let held = frame.variables[target.variable] & !frame.trusted[target.variable];
            if target.is_whole() { held } else { all_or_none(held & target.parts != 0) }
        })
    }

    fn store(&self, frame: &mut Frame, pointer: Handle<Expression>, value: Parts) {
        let Some(target) = self.target(frame, pointer) else { return };
        let existing = self.existing_parts(frame, pointer);
        let held = &mut frame.variables[target.variable];
        match value {
            _ if target.is_whole() => *held = value,
            1.. => *held |= target.parts,
            0 if target.is_exact => *held &= existing & !target.parts,
            0 if self.rules.trusts_elements => {
                frame.trusted[target.variable] |= *held & target.parts
            }
            0 => {}
        }
    }

    /// The type of the variable that `pointer` points into.
    fn variable_type(&self, frame: &Frame, pointer: Handle<Expression>) -> Option<&TypeInner> {
        let ty = match *root(frame.function, pointer) {
            Expression::LocalVariable(local) => frame.function.local_variables[local].ty,
            Expression::GlobalVariable(global) => self.module.global_variables[global].ty,
            Expression::FunctionArgument(at) => frame.function.arguments[at as usize].ty,
            _ => return None,
        };
        Some(match &self.module.types[ty].inner {
            TypeInner::Pointer { base, .. } => &self.module.types[*base].inner,
            other => other,
        })
    }

    /// The parts that this variable has.
    fn existing_parts(&self, frame: &Frame, pointer: Handle<Expression>) -> Parts {
        let count = match self.variable_type(frame, pointer) {
            Some(TypeInner::Struct { members, .. }) => members.len() as u32,
            Some(TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. }) => {
                *size as u32
            }
            Some(TypeInner::Array { size: ArraySize::Constant(len), .. }) => len.get(),
            _ => Parts::BITS,
        };
        !Parts::MAX.unbounded_shl(count)
    }

    fn distrust_stores(&self, frame: &mut Frame, statement: &Statement) {
        for inner in with_inner(statement) {
            let Statement::Store { pointer, .. } = *inner else { continue };
            let is_array =
                matches!(self.variable_type(frame, pointer), Some(TypeInner::Array { .. }));
            if !is_array && self.target(frame, pointer).is_some_and(|it| it.is_exact) {
                self.store(frame, pointer, Parts::MAX);
            }
        }
    }

    /// Gives the parts of the result that vary.
    fn call(
        &mut self,
        frame: &mut Frame,
        callee: Handle<Function>,
        arguments: &[Handle<Expression>],
        split: Split,
    ) -> Parts {
        let globals = self.module.global_variables.len();
        let pointees = arguments.iter().map(|it| self.load(frame, *it));
        let entry = Entry {
            arguments: arguments.iter().map(|it| frame.values[it.index()]).collect(),
            variables: frame.variables[..globals].iter().copied().chain(pointees).collect(),
            is_waived: frame.is_waived,
        };
        let (key, function) = ((callee, entry, split.is_some()), &self.module.functions[callee]);
        let known = self.outcomes.get(&key).cloned();
        let outcome = known.unwrap_or_else(|| self.function(function, &key.1, split));
        frame.variables[..globals].copy_from_slice(&outcome.variables[..globals]);
        let changes = key.1.variables.iter().zip(&outcome.variables).skip(globals);
        for (pointer, (before, after)) in arguments.iter().zip(changes) {
            if self.rules.follows_pointers && before != after {
                self.store(frame, *pointer, *after);
            }
        }
        self.outcomes.entry(key).or_insert(outcome).result
    }

    fn branches<'b>(
        &mut self,
        frame: &mut Frame,
        condition: Handle<Expression>,
        blocks: impl IntoIterator<Item = &'b Block>,
        split: Split,
    ) -> Exits {
        let (split, before) = (split.or(frame.split_at(condition)), frame.variables.clone());
        let (mut after, mut exits) = (vec![0; before.len()], Exits::default());
        for block in blocks {
            frame.variables.clone_from(&before);
            exits = exits.and(self.block(frame, block, split));
            merge(&mut after, &frame.variables);
        }
        frame.variables = after;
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
            let before = frame.variables.clone();
            let exits = match ignores_exits {
                true => Exits { breaks: None, ..self.apart(frame, body, split) },
                false => self.block(frame, body, split),
            };
            let later = split.or(exits.returns).or(exits.breaks);
            self.block(frame, continuing, later);
            let condition = break_if.filter(|_| !ignores_exits);
            let later = later.or(condition.and_then(|condition| frame.split_at(condition)));
            merge(&mut frame.variables, &before);
            if frame.variables == before && later == split {
                return Exits { returns: exits.returns, ..Exits::default() };
            }
            split = later;
        }
    }

    /// Runs `block`, with no exit of one statement splitting those after it.
    fn apart(&mut self, frame: &mut Frame, block: &Block, split: Split) -> Exits {
        let each = block.span_iter().map(|(it, span)| self.step(frame, it, *span, split));
        each.fold(Exits::default(), Exits::and)
    }

    /// A struct of builtins usually has some that are uniform.
    fn parts(&self, frame: &Frame, expression: Handle<Expression>) -> Parts {
        use Expression::*;
        let of = |operand: &Handle<Expression>| frame.varies(*operand);
        let varies = match &frame.function.expressions[expression] {
            Compose { ty, components }
                if matches!(self.module.types[*ty].inner, TypeInner::Struct { .. }) =>
            {
                let varying = (0..).zip(components).filter(|(_, it)| of(it));
                return varying.fold(0, |parts, (member, _)| parts | bit(member));
            }
            Load { pointer } => return frame.values[pointer.index()] | self.load(frame, *pointer),
            AccessIndex { base, index } => frame.values[base.index()] & bit(*index) != 0,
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
        };
        all_or_none(varies)
    }
}

impl Target {
    fn is_whole(self) -> bool {
        self.is_exact && self.parts == Parts::MAX
    }
}

impl Frame<'_> {
    pub(super) fn varies(&self, value: Handle<Expression>) -> bool {
        self.values[value.index()] != 0
    }

    fn split_at(&self, condition: Handle<Expression>) -> Split {
        self.varies(condition).then(|| self.function.expressions.get_span(condition))
    }

    fn leave(&mut self) {
        let held = self.variables.iter().zip(&self.trusted).map(|(held, trusted)| held & !trusted);
        self.outcome.variables.iter_mut().zip(held).for_each(|(outcome, held)| *outcome |= held);
    }
}

fn merge(into: &mut [Parts], other: &[Parts]) {
    into.iter_mut().zip(other).for_each(|(into, other)| *into |= other);
}
