//! Branches, loops and jumps.
//!
//! WGSL can only leave its innermost loop or `switch`. So a block that is left early becomes a `switch`, and
//! a jump across several sets a flag, which is tested after each one.

use super::places::Place;
use super::value::{Atom, Value};
use super::{Halt, Lowerer, Purpose, Result, reached};
use crate::ir::{Arm, ExprId, ExprKind, Kind, Pattern, Prim, Ty};

/// Something that code can jump out of.
pub(super) struct Target {
    /// Its frame and its label. A call has none.
    label: Option<(usize, usize)>,
    /// Whether it is a WGSL function, which `return` leaves from any depth.
    is_function: bool,
    result: Outcome,
    /// The jumps that pass through it: each a flag, a target further out, and whether that is to continue.
    relays: Vec<(String, usize, bool)>,
}

/// The variable that takes the value of an expression which can end in several places.
struct Outcome {
    ty: Ty,
    name: String,
    is_reached: bool,
}

/// One way that an `if` or a `match` can go.
pub(super) struct Case<'c> {
    /// With none, it always applies.
    tests: Vec<Test<'c>>,
    value: Option<ExprId>,
}

enum Test<'c> {
    Pattern(&'c Pattern, Place),
    Condition(ExprId),
}

/// The most cases that become `else` inside `else`. Drivers limit how deep those may go.
const MOST_NESTED: usize = 16;

impl<'c> Case<'c> {
    pub(super) fn of_arm(lowerer: &Lowerer, arm: &'c Arm, subject: &Place) -> Self {
        let guards =
            arm.guard.into_iter().flat_map(|it| lowerer.conditions(it, false)).map(Test::Condition);
        Self {
            tests: [Test::Pattern(&arm.pattern, subject.clone())]
                .into_iter()
                .chain(guards)
                .collect(),
            value: Some(arm.value),
        }
    }
}

impl Lowerer<'_> {
    /// The sides of a chain of `&&`, if it has a `let` or `is_split`.
    fn conditions(&self, condition: ExprId, is_split: bool) -> Vec<ExprId> {
        let function = self.current();
        let exprs = &function.function().body.exprs;
        let ExprKind::And(left, right) = exprs[condition].kind else { return vec![condition] };
        let sides = [self.conditions(left, true), self.conditions(right, true)].concat();
        if is_split || sides.iter().any(|it| matches!(exprs[*it].kind, ExprKind::Matches(..))) {
            sides
        } else {
            vec![condition]
        }
    }

    /// Whether `test` passes. Its variables are bound either way, which has no effect.
    fn passes(&mut self, test: &Test, is_last: bool) -> Result<Atom> {
        let function = self.current();
        let (pattern, subject) = match test {
            Test::Pattern(pattern, subject) => (*pattern, subject.clone()),
            Test::Condition(id) => match &function.function().body.exprs[*id].kind {
                ExprKind::Matches(pattern, value) => {
                    (pattern, self.subject(*value, [pattern].into_iter())?)
                }
                _ => return self.eval_atom(*id),
            },
        };
        // A `match` covers every value.
        let holds = if is_last { Atom::bool(true) } else { self.test(pattern, subject.clone())? };
        if holds.value() != Some(0) {
            self.bind(pattern, subject)?;
        }
        Ok(holds)
    }

    pub(super) fn branch(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
        ty: &Ty,
    ) -> Result<Value> {
        let tests =
            Vec::from_iter(self.conditions(condition, false).into_iter().map(Test::Condition));
        self.choose(
            &[Case { tests, value: Some(then) }, Case { tests: Vec::new(), value: otherwise }],
            ty,
        )
    }

    /// If `otherwise` only panics, checks that something `holds` and says so. That needs no branch.
    pub(super) fn assertion(&mut self, holds: &Atom, mut otherwise: ExprId) -> bool {
        let function = self.current();
        loop {
            let expr = &function.function().body.exprs[otherwise];
            match &expr.kind {
                ExprKind::Block(statements, value)
                    if statements.len() + value.iter().len() == 1 =>
                {
                    otherwise = value.unwrap_or_else(|| statements[0]);
                }
                ExprKind::Panic(message) => {
                    self.locate(expr);
                    self.require(holds, message);
                    return true;
                }
                _ => return false,
            }
        }
    }

    pub(super) fn choose(&mut self, cases: &[Case], ty: &Ty) -> Result<Value> {
        let Some((case, rest)) = cases.split_first() else { return Err(Halt::Diverged) };
        let value_of = |this: &mut Self| case.value.map_or(Ok(Value::unit()), |it| this.eval(it));
        let holds = match &case.tests[..] {
            [] => Atom::bool(true),
            [test] if rest.len() < MOST_NESTED || self.purpose == Purpose::Constant => {
                self.passes(test, rest.is_empty())?
            }
            _ => return self.choose_by_flag(cases, ty),
        };
        if let Some(known) = holds.value() {
            return if known == 1 { value_of(self) } else { self.choose(rest, ty) };
        }
        let (start, fails) = (self.code.len(), self.not(holds.clone()));
        if case.value.is_some_and(|it| self.assertion(&fails, it)) {
            return self.choose(rest, ty);
        }
        self.code.lines.truncate(start);
        let mut outcome = self.outcome(ty);
        self.code.push(format!("if {holds} {{"));
        let then = value_of(self);
        self.deliver(&mut outcome, then)?;
        self.code.push("} else {");
        let (len, otherwise) = (self.code.len(), self.choose(rest, ty));
        self.deliver(&mut outcome, otherwise)?;
        if len == self.code.len() {
            self.code.lines.pop();
        }
        self.code.push("}");
        self.collect(outcome, start)
    }

    fn choose_by_flag(&mut self, cases: &[Case], ty: &Ty) -> Result<Value> {
        let (start, mut outcome) = (self.code.len(), self.outcome(ty));
        let is_done = self.variable("done", &Prim::Bool.into(), Some(&Atom::bool(false)));
        for case in cases {
            self.code.push(format!("if !{is_done} {{"));
            let mut depth = 1;
            let mut run = || {
                for test in &case.tests {
                    let holds = self.passes(test, false)?;
                    if holds.value() == Some(0) {
                        return Err(Halt::Diverged);
                    }
                    self.code.push(format!("if {holds} {{"));
                    depth += 1;
                }
                self.code.push(format!("{is_done} = true;"));
                case.value.map_or(Ok(Value::unit()), |it| self.eval(it))
            };
            let value = run();
            self.deliver(&mut outcome, value)?;
            (0..depth).for_each(|_| self.code.push("}"));
        }
        self.collect(outcome, start)
    }

    fn outcome(&mut self, ty: &Ty) -> Outcome {
        Outcome { ty: ty.erased(), name: self.code.name("result"), is_reached: false }
    }

    fn deliver(&mut self, outcome: &mut Outcome, value: Result<Value>) -> Result<()> {
        let Some(value) = reached(value)? else { return Ok(()) };
        outcome.is_reached = true;
        if has_value(&outcome.ty) {
            self.write(Place::Variable(outcome.name.clone(), outcome.ty.clone()), value)
        } else {
            Ok(())
        }
    }

    /// Declares the variable before the line `start`, and reads it.
    fn collect(
        &mut self,
        Outcome { ty, name, is_reached }: Outcome,
        start: usize,
    ) -> Result<Value> {
        if !is_reached {
            return Err(Halt::Diverged);
        } else if !has_value(&ty) {
            return Ok(Value::unit());
        }
        let declaration = format!("var {name}: {};", self.wgsl(&ty));
        self.code.insert(start, declaration);
        Ok(self.pure(name, ty).into())
    }

    /// Runs `inside` within a new target, and gives that back.
    fn within<T>(
        &mut self,
        label: Option<usize>,
        is_function: bool,
        ty: &Ty,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (Target, T) {
        let (label, result) = (label.map(|it| (self.frame, it)), self.outcome(ty));
        self.targets.push(Target { label, is_function, result, relays: Vec::new() });
        let outcome = inside(self);
        (self.targets.remove(self.targets.len() - 1), outcome)
    }

    /// Prints a loop, from its first line to its last. `ends` says whether it can end with no `break`.
    pub(super) fn looping(
        &mut self,
        label: usize,
        ty: &Ty,
        ends: bool,
        print: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Value> {
        self.as_loop(|this| this.breakable(label, ty, ends, print))
    }

    /// The same for a `switch` too.
    fn breakable(
        &mut self,
        label: usize,
        ty: &Ty,
        ends: bool,
        print: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Value> {
        let start = self.code.len();
        let (mut target, outcome) = self.within(Some(label), false, ty, print);
        outcome?;
        target.result.is_reached |= ends;
        self.close(target, start)
    }

    fn close(&mut self, target: Target, start: usize) -> Result<Value> {
        for (flag, outer, continues) in target.relays {
            self.code.insert(start, format!("var {flag} = false;"));
            self.code.push(format!("if {flag} {{"));
            self.jump(outer, continues);
            self.code.push("}");
        }
        self.collect(target.result, start)
    }

    /// The body of an inlined call, which becomes a `switch` only if it has a `return`.
    pub(super) fn returning(&mut self, body: ExprId, ty: &Ty) -> Result<Value> {
        let start = self.code.len();
        let (mut target, value) = self.within(None, false, ty, |this| this.eval(body));
        if !target.result.is_reached {
            return value;
        }
        self.deliver(&mut target.result, value)?;
        self.code.insert(start, "switch 0 { default {");
        self.code.push("} }");
        self.close(target, start)
    }

    /// The body of a WGSL function.
    pub(super) fn function_body(&mut self, body: ExprId, ty: &Ty) -> Result<()> {
        let (_, value) = self.within(None, true, ty, |this| this.eval(body));
        if let (value, true) = (reached(value)?, has_value(ty)) {
            let value = self.atom(value.unwrap_or_else(|| self.zero(&ty.erased())))?;
            self.code.push(format!("return {value};"));
        }
        Ok(())
    }

    pub(super) fn labelled(&mut self, label: usize, block: ExprId, ty: &Ty) -> Result<Value> {
        self.breakable(label, ty, false, |this| {
            this.code.push("switch 0 { default {");
            reached(this.leave(Some(label), Some(block)))?;
            this.code.push("} }");
            Ok(())
        })
    }

    /// A `while`, or a `loop` if it has no condition.
    pub(super) fn repeat(
        &mut self,
        label: usize,
        condition: Option<ExprId>,
        body: ExprId,
        ty: &Ty,
    ) -> Result<Value> {
        self.looping(label, ty, condition.is_some(), |this| {
            this.code.push("loop {");
            let mut run = || {
                for condition in condition.map(|it| this.conditions(it, true)).unwrap_or_default() {
                    let holds = this.passes(&Test::Condition(condition), false)?;
                    this.code.push(format!("if {holds} {{}} else {{ break; }}"));
                    if holds.value() == Some(0) {
                        return Err(Halt::Diverged);
                    }
                }
                // With the wrong values of an item that has failed, the loop might never end.
                let has_failed = this.has_failed();
                this.code.push(format!("if {has_failed} {{ break; }}"));
                this.eval(body)
            };
            reached(run())?;
            this.code.push("}");
            Ok(())
        })
    }

    /// A `break` of the target with `label`, or else a `return`.
    pub(super) fn leave(&mut self, label: Option<usize>, value: Option<ExprId>) -> Result<Value> {
        let value = value.map_or(Ok(Value::unit()), |it| self.eval(it))?;
        let position = self.find_target(label);
        let Target { is_function, result: Outcome { ty, name, is_reached }, .. } =
            &mut self.targets[position];
        *is_reached = true;
        let (is_function, name) = (*is_function, name.clone());
        let value = has_value(ty).then(|| self.atom(value)).transpose()?;
        if is_function {
            self.code.push(value.map_or("return;".to_owned(), |it| format!("return {it};")));
        } else {
            value.into_iter().for_each(|value| self.code.push(format!("{name} = {value};")));
            self.jump(position, false);
        }
        Err(Halt::Diverged)
    }

    pub(super) fn next_iteration(&mut self, label: usize) -> Result<Value> {
        self.jump(self.find_target(Some(label)), true);
        Err(Halt::Diverged)
    }

    /// How many loops and labelled blocks the code is inside of.
    pub(super) fn loop_depth(&self) -> usize {
        self.targets.iter().filter(|it| it.label.is_some()).count()
    }

    fn find_target(&self, label: Option<usize>) -> usize {
        self.targets
            .iter()
            .rposition(|it| it.label == label.map(|it| (self.frame, it)))
            .unwrap_or(0)
    }

    fn jump(&mut self, target: usize, continues: bool) {
        let innermost = self.targets.len() - 1;
        if target < innermost {
            let flag = self.code.name("leaves");
            self.code.push(format!("{flag} = true;"));
            self.targets[innermost].relays.push((flag, target, continues));
        }
        self.code.push(if continues && target == innermost { "continue;" } else { "break;" });
    }
}

pub(super) fn has_value(ty: &Ty) -> bool {
    *ty != Ty::unit() && ty.kind != Kind::Never
}
