//! Reads a loop: which tests must hold for it to go on, and how each iteration changes its counters.

use std::collections::{HashMap, HashSet};

use naga::{
    BinaryOperator as Binary, Block, Expression, Function, Handle, Literal, LocalVariable,
    Statement, UnaryOperator,
};

use super::intervals::{Interval, Intervals};
use crate::statements::all_within;

type Value = Handle<Expression>;
type Local = Handle<LocalVariable>;

/// The loop goes on only while `counter relation bound` holds.
pub(crate) struct Test {
    pub counter: Local,
    pub relation: Binary,
    pub bound: Value,
}

pub(crate) struct Loop<'f> {
    function: &'f Function,
    /// The statements that run in every iteration that another follows.
    pub always: Vec<&'f Statement>,
    body: &'f Block,
    /// What it works out anew in each iteration. A value from before the loop never changes.
    emitted: HashSet<Value>,
    writes: HashMap<Local, usize>,
    /// naga makes `a && b` a variable: this has `a`, `b`, and the value that skips `b`. `||` has `!a`.
    short_circuits: HashMap<Local, (Value, Value, bool)>,
}

impl<'f> Loop<'f> {
    pub(crate) fn of(function: &'f Function, statement: &'f Statement) -> Option<Self> {
        let Statement::Loop { body, continuing, .. } = statement else { return None };
        let before_continue = flattened(body).into_iter().take_while(|it| !continues(it));
        let always = before_continue.chain(flattened(continuing)).collect();
        let (emitted, writes, short_circuits) = Default::default();
        let mut it = Self { function, always, body, emitted, writes, short_circuits };
        for (statement, _) in all_within(body).chain(all_within(continuing)) {
            written_locals(function, statement)
                .for_each(|local| *it.writes.entry(local).or_default() += 1);
            match statement {
                Statement::Emit(range) => it.emitted.extend(range.clone()),
                _ => it.short_circuits.extend(short_circuit(function, statement)),
            }
        }
        Some(it)
    }

    /// The tests that every iteration must pass. A `break if` does not count, as lavapipe 22.3 miscompiles some
    /// loops that have no other way out.
    pub(crate) fn tests(&self) -> Vec<Test> {
        let leaves = |block: &Block| {
            matches!(block.last(), Some(Statement::Break | Statement::Return { .. }))
        };
        let guards = self.always.iter().filter_map(|statement| match statement {
            Statement::If { condition, reject, .. } if leaves(reject) => Some((*condition, true)),
            Statement::If { condition, accept, .. } if leaves(accept) => Some((*condition, false)),
            _ => None,
        });
        let mut open = Vec::from_iter(guards);
        let (mut tests, mut seen) = (Vec::new(), HashSet::new());
        while let Some((condition, holds)) = open.pop() {
            match self.function.expressions[condition] {
                _ if !seen.insert((condition, holds)) => {}
                Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                    open.push((expr, !holds))
                }
                Expression::Binary { op: Binary::And | Binary::LogicalAnd, left, right }
                    if holds =>
                {
                    open.extend([(left, true), (right, true)]);
                }
                Expression::Binary { op: Binary::InclusiveOr | Binary::LogicalOr, left, right }
                    if !holds =>
                {
                    open.extend([(left, false), (right, false)]);
                }
                Expression::Binary { op, left, right } => {
                    let relations = relation(op, holds).into_iter().flatten();
                    for (relation, (value, bound)) in relations.zip([(left, right), (right, left)])
                    {
                        tests.extend(self.loaded(value).map(|counter| Test {
                            counter,
                            relation,
                            bound,
                        }));
                    }
                }
                _ => {
                    let parts = self.loaded(condition).and_then(|it| self.short_circuits.get(&it));
                    if let Some(&(first, second, _)) = parts.filter(|it| it.2 != holds) {
                        open.extend([(first, true), (second, holds)]);
                    }
                }
            }
        }
        tests
    }

    /// The counter and the bound of the test that it begins with, if that is `counter < bound`.
    pub(crate) fn first_test(&self) -> Option<(Local, Value)> {
        let is_plain = |it: &&Statement| matches!(it, Statement::Emit(_) | Statement::Call { .. });
        let Statement::If { condition, accept, reject } =
            self.body.iter().find(|it| !is_plain(it))?
        else {
            return None;
        };
        let Expression::Binary { op: Binary::Less, left, right } =
            self.function.expressions[*condition]
        else {
            return None;
        };
        let leaves = accept.is_empty() && matches!(reject[..], [Statement::Break]);
        self.loaded(left).filter(|_| leaves).map(|counter| (counter, right))
    }

    /// For each local that every iteration changes exactly once, by `local = local operator operand`, those two.
    pub(crate) fn steps(&self) -> HashMap<Local, (Binary, Value)> {
        let step = |statement: &&Statement| {
            let Statement::Store { pointer, value } = **statement else { return None };
            let local = local_at(self.function, pointer).filter(|it| self.writes[it] == 1)?;
            let Expression::Binary { op, left, right } = self.function.expressions[value] else {
                return None;
            };
            (self.loaded(left) == Some(local)).then_some((local, (op, right)))
        };
        self.always.iter().filter_map(step).collect()
    }

    /// The local variable that `value` is, if this iteration loads it.
    pub(crate) fn loaded(&self, value: Value) -> Option<Local> {
        let Expression::Load { pointer } = self.function.expressions[value] else { return None };
        local_at(self.function, pointer).filter(|_| self.emitted.contains(&value))
    }

    /// Whether it is sure to end.
    pub(super) fn ends(&self, intervals: &Intervals) -> bool {
        let steps = self.steps();
        self.tests().iter().any(|test| {
            let known = steps.get(&test.counter).and_then(|&(operator, step)| {
                Some((operator, intervals.of(step)?.constant()?, intervals.of(test.bound)?))
            });
            known.is_some_and(|(operator, step, bound)| {
                must_fail(test.relation, bound, operator, step)
            })
        })
    }
}

/// Whether a counter that takes this step again and again must fail its test, whatever the bound does
/// within its interval.
///
/// Sums wrap. So a counter passes through every value that is a multiple of the step's lowest bit away from
/// its first, and cannot jump over that many consecutive values at which the test fails.
fn must_fail(relation: Binary, bound: Interval, operator: Binary, step: i64) -> bool {
    let (least, most) = bound.limits();
    let (rises, failing) = match relation {
        Binary::Less => (true, most - bound.high + 1),
        Binary::LessEqual => (true, most - bound.high),
        Binary::Greater => (false, bound.low - least + 1),
        _ => (false, bound.low - least),
    };
    match operator {
        Binary::Add | Binary::Subtract if step != 0 => {
            rises == ((step > 0) == (operator == Binary::Add))
                && failing >= 1 << step.trailing_zeros()
        }
        // Both end at zero, or a shift at −1.
        Binary::Divide if step > 1 => !rises && least + failing > 0,
        Binary::ShiftRight if (1..32).contains(&step) => !rises && least + failing > 0,
        _ => false,
    }
}

/// What `left operator right` being `holds` says of `left`, and of `right`, if both are integers.
fn relation(operator: Binary, holds: bool) -> Option<[Binary; 2]> {
    use Binary::{Greater, GreaterEqual, Less, LessEqual};
    match (operator, holds) {
        (Less, true) | (GreaterEqual, false) => Some([Less, Greater]),
        (LessEqual, true) | (Greater, false) => Some([LessEqual, GreaterEqual]),
        (Greater, true) | (LessEqual, false) => Some([Greater, Less]),
        (GreaterEqual, true) | (Less, false) => Some([GreaterEqual, LessEqual]),
        _ => None,
    }
}

fn local_at(function: &Function, pointer: Value) -> Option<Local> {
    match function.expressions[pointer] {
        Expression::LocalVariable(local) => Some(local),
        _ => None,
    }
}

/// The local scalars that `statement` itself may write. WGSL has no other way to write one.
pub(crate) fn written_locals(
    function: &Function,
    statement: &Statement,
) -> impl Iterator<Item = Local> {
    let pointers = match statement {
        Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
        Statement::Call { arguments, .. } => arguments,
        Statement::CooperativeStore { data, .. } => std::slice::from_ref(&data.pointer),
        _ => &[],
    };
    pointers.iter().filter_map(|pointer| local_at(function, *pointer))
}

/// The statements of `block`, with those of plain blocks in their place.
pub(crate) fn flattened(block: &Block) -> Vec<&Statement> {
    let mut statements = Vec::new();
    for statement in block.iter() {
        match statement {
            Statement::Block(inner) => statements.extend(flattened(inner)),
            other => statements.push(other),
        }
    }
    statements
}

/// Whether `statement` may start the next iteration of the loop around it.
fn continues(statement: &Statement) -> bool {
    match statement {
        Statement::Continue => true,
        Statement::Block(inner) => inner.iter().any(continues),
        Statement::If { accept, reject, .. } => accept.iter().chain(reject.iter()).any(continues),
        Statement::Switch { cases, .. } => {
            cases.iter().flat_map(|it| it.body.iter()).any(continues)
        }
        _ => false,
    }
}

fn short_circuit(
    function: &Function,
    statement: &Statement,
) -> Option<(Local, (Value, Value, bool))> {
    let Statement::If { condition, accept, reject } = statement else { return None };
    let ([.., Statement::Store { pointer, value }], [Statement::Store { value: skipped, .. }]) =
        (&accept[..], &reject[..])
    else {
        return None;
    };
    // Only naga's own variables have no name.
    let local =
        local_at(function, *pointer).filter(|it| function.local_variables[*it].name.is_none())?;
    match function.expressions[*skipped] {
        Expression::Literal(Literal::Bool(skipped)) => Some((local, (*condition, *value, skipped))),
        _ => None,
    }
}
