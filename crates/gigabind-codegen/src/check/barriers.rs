//! Finds barriers that only some invocations of a workgroup reach.
//!
//! naga accepts those, and drivers then give wrong results. This follows what depends on the
//! invocation's id through variables, loops and calls. In doubt it takes a value to be uniform.

use std::collections::HashMap;

use naga::diagnostic_filter::{FilterableTriggeringRule, Severity};
use naga::{
    AddressSpace, Barrier, Binding, Block, BuiltIn, Expression, Function, FunctionArgument, Handle,
    Module, Span, Statement, TypeInner,
};

use super::root;
use crate::{Diagnostic, Shader};

/// The name of the rule in WGSL's `diagnostic` filters.
const RULE: [&str; 2] = ["gigabind", "barrier_uniformity"];

/// Nested loops multiply the work, so the search gives up after this many statements.
const MOST_STEPS: usize = 1 << 20;

/// Nobody reads more errors than this.
const MOST_FOUND: usize = 100;

/// Which members of a struct differ between invocations, a bit to each. Any other value has all bits
/// or none.
type Parts = u64;

fn all_or_none(varies: bool) -> Parts {
    if varies { Parts::MAX } else { 0 }
}

fn bit(member: u32) -> Parts {
    1 << member.min(Parts::BITS - 1)
}

fn is_per_invocation(binding: Option<&Binding>) -> bool {
    use BuiltIn::*;
    let Some(Binding::BuiltIn(builtin)) = binding else { return false };
    matches!(
        builtin,
        GlobalInvocationId
            | LocalInvocationId
            | LocalInvocationIndex
            | SubgroupId
            | SubgroupInvocationId
    )
}

/// The condition that split the invocations, if one has.
type Split = Option<Span>;

pub(super) fn problems(shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let privates = vec![false; module.global_variables.len()];
    let mut search =
        Search { module, privates, results: HashMap::new(), found: Vec::new(), steps: 0 };
    for entry in &module.entry_points {
        let parts = |argument: &FunctionArgument| match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => (0..)
                .zip(members)
                .filter(|(_, it)| is_per_invocation(it.binding.as_ref()))
                .fold(0, |parts, (member, _)| parts | bit(member)),
            _ => all_or_none(is_per_invocation(argument.binding.as_ref())),
        };
        let arguments: Vec<_> = entry.function.arguments.iter().map(parts).collect();
        search.function(&entry.function, &arguments, None, false);
    }
    let problem = |(barrier, condition): (Span, Span)| {
        let condition =
            condition.to_range().and_then(|range| shader.wgsl.get(range)).unwrap_or_default();
        Diagnostic::new(
            shader.place_of(barrier.to_range().unwrap_or_default()),
            "only some invocations of a workgroup reach this barrier",
        )
        .help(format!("they part at `{condition}`, which depends on the invocation's id"))
        .help("guard the loads and stores instead, and let every invocation reach the barrier")
        .help(format!(
            "to allow it, write `diagnostic(off, {0});` or `@diagnostic(off, {0})`",
            RULE.join(".")
        ))
    };
    search.found.into_iter().map(problem).collect()
}

struct Search<'m> {
    module: &'m Module,
    /// For each global, whether it is private and has been given a value that varies.
    privates: Vec<bool>,
    /// Whether a call's result varies, by all that the call depends on.
    results: HashMap<(Handle<Function>, Vec<Parts>, bool, bool), bool>,
    /// Each barrier, and the condition.
    found: Vec<(Span, Span)>,
    steps: usize,
}

/// One call. Each flag says whether something differs between invocations.
struct Frame<'f> {
    function: &'f Function,
    values: Vec<Parts>,
    locals: Vec<bool>,
    result: bool,
    is_waived: bool,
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

impl Search<'_> {
    fn function(
        &mut self,
        function: &Function,
        arguments: &[Parts],
        split: Split,
        is_waived: bool,
    ) -> bool {
        let start = |(_, expression): (_, &Expression)| match expression {
            Expression::FunctionArgument(it) => arguments[*it as usize],
            _ => 0,
        };
        let mut frame = Frame {
            function,
            values: function.expressions.iter().map(start).collect(),
            locals: vec![false; function.local_variables.len()],
            result: false,
            is_waived: is_waived || self.waives(function),
        };
        self.block(&mut frame, &function.body, split);
        frame.result
    }

    fn waives(&self, function: &Function) -> bool {
        let filters = &self.module.diagnostic_filters;
        let mut nodes =
            std::iter::successors(function.diagnostic_filter_leaf, |node| filters[*node].parent)
                .map(|node| &filters[node].inner);
        let ours = nodes.find(|it| matches!(&it.triggering_rule, FilterableTriggeringRule::User(name) if name.iter().map(|it| &**it).eq(RULE)));
        ours.is_some_and(|filter| filter.new_severity != Severity::Error)
    }

    fn block(&mut self, frame: &mut Frame, block: &Block, split: Split) -> Exits {
        let mut exits = Exits::default();
        for (statement, &span) in block.span_iter() {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                break;
            }
            let split = split.or(exits.returns).or(exits.breaks).or(exits.continues);
            let waits = match statement {
                Statement::ControlBarrier(flags) => *flags != Barrier::SUB_GROUP,
                other => matches!(other, Statement::WorkGroupUniformLoad { .. }),
            };
            let is_new = || self.found.iter().all(|(barrier, _)| *barrier != span);
            let split_here = split
                .filter(|_| waits && !frame.is_waived && self.found.len() < MOST_FOUND && is_new());
            self.found.extend(split_here.map(|condition| (span, condition)));
            exits = exits.and(self.statement(frame, statement, split));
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
                frame.result |= split.is_some() || value.is_some_and(|it| frame.varies(it));
                return Exits { returns: split, ..Exits::default() };
            }
            Statement::Store { pointer, value } => {
                let varies = split.is_some() || frame.varies(value) || frame.varies(pointer);
                match *root(frame.function, pointer) {
                    Expression::LocalVariable(local) => {
                        let is_part = !matches!(
                            frame.function.expressions[pointer],
                            Expression::LocalVariable(_)
                        );
                        frame.locals[local.index()] =
                            varies || is_part && frame.locals[local.index()];
                    }
                    Expression::GlobalVariable(global) => {
                        self.privates[global.index()] |= varies
                            && self.module.global_variables[global].space == AddressSpace::Private;
                    }
                    _ => {}
                }
            }
            Statement::Call { function, ref arguments, result } => {
                let arguments: Vec<_> = arguments
                    .iter()
                    .map(|it| {
                        frame.values[it.index()] | all_or_none(self.points_to_varying(frame, *it))
                    })
                    .collect();
                let key = (function, arguments, split.is_some(), frame.is_waived);
                let known = self.results.get(&key).copied();
                let varies = known.unwrap_or_else(|| {
                    self.function(&self.module.functions[function], &key.1, split, key.3)
                });
                self.results.insert(key, varies);
                result
                    .into_iter()
                    .for_each(|result| frame.values[result.index()] = all_or_none(varies));
            }
            _ => {}
        }
        Exits::default()
    }

    fn branches<'b>(
        &mut self,
        frame: &mut Frame,
        condition: Handle<Expression>,
        blocks: impl IntoIterator<Item = &'b Block>,
        split: Split,
    ) -> Exits {
        let split = split.or(frame.split_at(condition));
        let (before, mut after, mut exits) =
            (frame.locals.clone(), vec![false; frame.locals.len()], Exits::default());
        for block in blocks {
            frame.locals.clone_from(&before);
            exits = exits.and(self.block(frame, block, split));
            merge(&mut after, &frame.locals);
        }
        frame.locals = after;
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
        loop {
            let before = frame.locals.clone();
            let exits = self.block(frame, body, split);
            let later = split.or(exits.returns).or(exits.breaks);
            self.block(frame, continuing, later);
            let later = later.or(break_if.and_then(|condition| frame.split_at(condition)));
            merge(&mut frame.locals, &before);
            if frame.locals == before && later == split {
                return Exits { returns: exits.returns, ..Exits::default() };
            }
            split = later;
        }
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
    fn varies(&self, value: Handle<Expression>) -> bool {
        self.values[value.index()] != 0
    }

    fn split_at(&self, condition: Handle<Expression>) -> Split {
        self.varies(condition).then(|| self.function.expressions.get_span(condition))
    }
}

fn merge(into: &mut [bool], other: &[bool]) {
    into.iter_mut().zip(other).for_each(|(into, other)| *into |= other);
}
