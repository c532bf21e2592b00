//! The value of each kind of expression.

use super::flow::Case;
use super::places::Place;
use super::value::{Atom, Value};
use super::{Halt, Lowerer, Purpose, Result, reached};
use crate::ir::{Expr, ExprId, ExprKind, Kind, Op, Prim, Ty};

/// The most lines of a kernel whose helpers are all inlined. It keeps a build from running away, and
/// lies well above what codegen accepts.
const MOST_LINES: usize = 400_000;

/// A longer array is filled by a loop.
pub(super) const MOST_UNROLLED: u32 = 16;

impl Lowerer<'_> {
    /// Makes `expr` the place that a fault is blamed on.
    pub(super) fn locate(&mut self, expr: &Expr) {
        if let Some(at) = expr.at {
            self.at = Some(self.frames[self.frame].function.function().body.location(at));
        }
    }

    pub(super) fn eval_atom(&mut self, id: ExprId) -> Result<Atom> {
        self.eval(id).and_then(|value| self.atom(value))
    }

    pub(super) fn eval_all(&mut self, ids: &[ExprId]) -> Result<Vec<Value>> {
        ids.iter().map(|id| self.eval(*id)).collect()
    }

    pub(super) fn eval(&mut self, id: ExprId) -> Result<Value> {
        if self.code.size() + self.frames.len() > MOST_LINES {
            return self.refuse(
                "this kernel is too long once its calls are inlined",
                "use a loop where it repeats a call",
            );
        }
        let function = self.current();
        let expr = &function.function().body.exprs[id];
        let ty = self.concrete(&expr.ty);
        if let Some(value) = self.overloaded(expr, &ty)? {
            return Ok(value);
        }
        match &expr.kind {
            ExprKind::Constant(constant) => Ok(self.constant(constant, &ty)),
            ExprKind::Length(len) => {
                let len = if let Kind::Len(len) = self.concrete(len).kind { len } else { 0 };
                Ok(Atom::index(len as usize).into())
            }
            ExprKind::Local(_)
            | ExprKind::Deref(_)
            | ExprKind::Slot(..)
            | ExprKind::Index(..)
            | ExprKind::Subslice(..) => self.place(id).and_then(|place| self.read(place)),
            ExprKind::Borrow(place) if ty.kind == Kind::Mut => {
                self.mutable_place(*place).and_then(|place| self.borrow(place, &ty))
            }
            ExprKind::Borrow(place) => self.place(*place).and_then(|place| self.borrow(place, &ty)),
            ExprKind::Compose(slots, base) => self.compose(slots, *base, &ty.erased()),
            ExprKind::Repeat(element) => {
                let element = self.eval(*element)?;
                self.array(
                    &ty.erased(),
                    element.to_constant().is_some(),
                    |_, _| Ok(element.clone()),
                )
            }
            ExprKind::Negate(operand) => self.eval(*operand).and_then(|it| self.unary(true, it)),
            ExprKind::Not(operand) => self.eval(*operand).and_then(|it| self.unary(false, it)),
            &ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.eval(left)?, self.eval(right)?);
                self.locate(expr);
                self.binary(op, left, right)
            }
            ExprKind::And(left, right) => self.short_circuit(Op::BitAnd, *left, *right),
            ExprKind::Or(left, right) => self.short_circuit(Op::BitOr, *left, *right),
            ExprKind::Cast(operand) => {
                let operand = self.eval(*operand)?;
                self.locate(expr);
                self.convert(operand, &ty)
            }
            ExprKind::Assign(place, value) => {
                let (value, place) = (self.eval(*value)?, self.place(*place)?);
                self.locate(expr);
                self.write(place, value).map(|()| Value::unit())
            }
            &ExprKind::Update(op, place, value) => self.update(expr, op, place, value),
            ExprKind::Range(start, end, is_inclusive) => {
                let (start, end) =
                    (self.eval_atom(*start)?, end.map(|it| self.eval_atom(it)).transpose()?);
                Ok(Self::range(start, end, *is_inclusive))
            }
            ExprKind::Iterate(source) => {
                self.eval(*source).and_then(|it| self.iterate(it, &ty.args[0]))
            }
            ExprKind::Closure(..) => Ok(Value::Closure(self.frame, id)),
            ExprKind::Call(callee, generics, arguments) => {
                self.call(expr, callee, generics, arguments)
            }
            ExprKind::Wgsl(template, operands) => self.template(template, operands, ty),
            ExprKind::Print(print, values) => {
                self.locate(expr);
                self.print(print, *values)
            }
            ExprKind::Panic(message) => {
                self.locate(expr);
                self.require(&Atom::bool(false), message);
                Err(Halt::Diverged)
            }
            _ => self.statement(expr, &ty),
        }
    }

    fn statement(&mut self, expr: &Expr, ty: &Ty) -> Result<Value> {
        match &expr.kind {
            ExprKind::Block(statements, value) => {
                statements.iter().try_for_each(|it| self.eval(*it).map(drop))?;
                value.map_or(Ok(Value::unit()), |it| self.eval(it))
            }
            ExprKind::Let(pattern, value, otherwise) => {
                self.declare(pattern, *value, *otherwise).map(|()| Value::unit())
            }
            ExprKind::If(condition, then, otherwise) => {
                self.branch(*condition, *then, *otherwise, ty)
            }
            ExprKind::Match(subject, arms) => {
                let subject = self.subject(*subject, arms.iter().map(|it| &it.pattern))?;
                self.choose(
                    &Vec::from_iter(arms.iter().map(|arm| Case::of_arm(self, arm, &subject))),
                    ty,
                )
            }
            ExprKind::Labelled(label, block) => self.labelled(*label, *block, ty),
            ExprKind::While(label, condition, body) => self.repeat(*label, *condition, *body, ty),
            ExprKind::For(label, pattern, source, body) => {
                let source = self.eval(*source)?;
                self.locate(expr);
                self.for_each(*label, source, |this, item| {
                    this.bind(pattern, Place::Value(item))?;
                    this.eval(*body).map(drop)
                })
            }
            ExprKind::Break(label, value) => self.leave(Some(*label), *value),
            ExprKind::Return(value) => self.leave(None, *value),
            ExprKind::Continue(label) => self.next_iteration(*label),
            _ => self.refuse(
                "a kernel cannot have `let` in this condition",
                "test the pattern in an `if let` of its own",
            ),
        }
    }

    fn compose(
        &mut self,
        slots: &[(usize, ExprId)],
        base: Option<ExprId>,
        ty: &Ty,
    ) -> Result<Value> {
        let given = slots
            .iter()
            .map(|(slot, id)| Ok((*slot, self.eval(*id)?)))
            .collect::<Result<Vec<_>>>()?;
        let mut parts = match base {
            Some(base) => self.eval(base).and_then(|it| self.parts(it))?,
            None if self.items.is_enum(ty) => self.parts(self.zero(ty))?,
            None => vec![Value::unit(); given.len()],
        };
        given.into_iter().for_each(|(slot, value)| parts[slot] = value);
        Ok(Value::Parts(ty.clone(), parts))
    }

    /// An array of type `ty`, whose elements are worked out in order. `is_known` says that they cost no code.
    pub(super) fn array(
        &mut self,
        ty: &Ty,
        is_known: bool,
        mut element: impl FnMut(&mut Self, Atom) -> Result<Value>,
    ) -> Result<Value> {
        let len = ty.len().unwrap_or(0);
        if len <= MOST_UNROLLED
            || self.purpose == Purpose::Constant
            || is_known && element(self, Atom::index(0))?.is_zero()
        {
            let parts = (0..len as usize).map(|at| element(self, Atom::index(at)));
            return Ok(Value::Parts(ty.clone(), parts.collect::<Result<_>>()?));
        }
        let array = Place::Variable(self.variable("array", ty, None), ty.clone());
        self.for_each(
            usize::MAX,
            Self::range(Atom::index(0), Some(Atom::index(len as usize)), false),
            |this, at| {
                let at = this.atom(at)?;
                let (value, place) =
                    (element(this, at.clone())?, this.array_element(array.clone(), &at)?);
                this.write(place, value)
            },
        )?;
        self.read(array)
    }

    /// Rust works out the right side first if both are numbers, and else the left.
    fn update(&mut self, expr: &Expr, op: Op, place: ExprId, value: ExprId) -> Result<Value> {
        let function = self.current();
        let (value, place) = match [place, value]
            .iter()
            .all(|it| function.function().body.exprs[*it].ty.prim().is_some())
        {
            true => (self.eval(value)?, self.place(place)?),
            false => self.place(place).and_then(|place| Ok((self.eval(value)?, place)))?,
        };
        let old = self.read(place.clone())?;
        self.locate(expr);
        let new = self.binary(op, old, value)?;
        self.write(place, new).map(|()| Value::unit())
    }

    /// A right side that has no effect needs no branch.
    fn short_circuit(&mut self, op: Op, left: ExprId, right: ExprId) -> Result<Value> {
        let (left, is_and) = (self.eval_atom(left)?, op == Op::BitAnd);
        if let Some(known) = left.value() {
            return if (known == 1) == is_and { self.eval(right) } else { Ok(left.into()) };
        }
        let (start, effects) = (self.code.len(), self.code.effects);
        let right = reached(self.eval_atom(right))?;
        if let Some(right) = right.clone().filter(|_| effects == self.code.effects) {
            return Ok(self.logic(op, left, right).into());
        }
        let name = self.code.name("holds");
        self.code.insert(start, format!("var {name} = {left};"));
        self.code.insert(start + 1, format!("if {}{left} {{", if is_and { "" } else { "!" }));
        right.into_iter().for_each(|right| self.code.push(format!("{name} = {right};")));
        self.code.push("}");
        Ok(self.pure(name, Prim::Bool).into())
    }

    fn template(&mut self, template: &str, operands: &[ExprId], ty: Ty) -> Result<Value> {
        let mut operands =
            operands.iter().map(|it| self.eval_atom(*it)).collect::<Result<Vec<_>>>()?;
        self.hide_constants(&mut operands);
        let fill = |text: String, (number, it): (usize, &Atom)| {
            text.replace(&format!("${number}"), &it.text)
        };
        let text = operands.iter().enumerate().fold(template.to_owned(), fill);
        Ok(if template.starts_with("team_") { self.impure(text, ty) } else { self.pure(text, ty) }
            .into())
    }
}
