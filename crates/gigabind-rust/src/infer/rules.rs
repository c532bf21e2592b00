//! What a device cannot do with values of some types. It can only be judged once every type is known.

use quote::{format_ident, quote};

use super::{Checker, Mark};
use crate::builtins;
use crate::ir::{Bound, Callee, Expr, ExprKind, Item, Kind, Op, Pattern, Prim, Ty};
use crate::stop::{Result, Stop, mistyped, refuse};

const CHOOSE: &str =
    "a device must know what it refers to, so choose an index or a value, and borrow after that";

/// A message and its help.
type Problem = (String, &'static str);

impl Checker<'_> {
    /// Fills in every type, and applies the rules.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.settle_all()?;
        self.fall_back()?;
        self.fill_literals()?;
        for local in &mut self.body.locals {
            local.ty = self.table.resolve(&local.ty);
        }
        for (expr, span) in self.body.exprs.iter_mut().zip(&self.spans) {
            let mut types = vec![&mut expr.ty];
            if let ExprKind::Call(_, generics, _) = &mut expr.kind {
                types.extend(generics);
            }
            for ty in types {
                *ty = self.table.resolve(ty);
                if ty.contains(&|it| matches!(it, Kind::Var(_))) {
                    return mistyped(
                        Mark(*span),
                        format!("gigabind knows the type of this only as `{ty}`"),
                    );
                }
            }
        }
        for (path, ty) in &self.float_constants {
            let float = format_ident!("{}", self.table.resolve(ty).to_string());
            self.scope.audit.borrow_mut().same_item(path, &quote!(::core::#float::consts));
        }
        for (expr, span) in self.body.exprs.iter().zip(&self.spans) {
            if let Some((message, help)) = self.problem(expr)? {
                return refuse(Mark(*span), message, help);
            }
        }
        Ok(())
    }

    fn problem(&self, Expr { kind, ty, .. }: &Expr) -> Result<Option<Problem>> {
        let type_of = |id: &usize| &self.body.exprs[*id].ty;
        let has_no_variable = |ty: &Ty| {
            (!ty.is_data())
                .then(|| (format!("a kernel cannot choose or store a `{ty}` at run time"), CHOOSE))
        };
        Ok(match kind {
            _ if ty.is_sequence()
                && ty.len().is_some_and(|len| {
                    u64::from(len) > gigabind_codegen::MAX_VARIABLE_BYTES / 4
                })
                && matches!(kind, ExprKind::Repeat(_) | ExprKind::Call(..)) =>
            {
                Some((
                    "this array is larger than all the variables of an item may be".to_owned(),
                    "keep it in a field with `rows`",
                ))
            }
            ExprKind::If(..)
            | ExprKind::While(..)
            | ExprKind::Labelled(..)
            | ExprKind::Repeat(_) => has_no_variable(ty),
            ExprKind::Match(_, arms) => has_no_variable(ty).or_else(|| {
                arms.iter().find_map(|it| self.pattern_problem(&it.pattern, it.guard.is_some()))
            }),
            ExprKind::Matches(pattern, _) | ExprKind::Let(pattern, Some(_), _) => {
                self.pattern_problem(pattern, false)
            }
            ExprKind::Let(pattern, None, _) => {
                pattern.locals().iter().find_map(|it| has_no_variable(&self.body.locals[*it].ty))
            }
            ExprKind::Assign(value, _) | ExprKind::Return(Some(value)) => {
                has_no_variable(type_of(value))
            }
            ExprKind::Compose(..) if ty.kind != Kind::Tuple => {
                ty.args.iter().find_map(has_no_variable)
            }
            ExprKind::Closure(_, body)
                if type_of(body).contains(&|it| matches!(it, Kind::Closure | Kind::Iter(_))) =>
            {
                Some((
                    "a kernel's closure cannot give a closure or an iterator".to_owned(),
                    "write two loops, one inside the other",
                ))
            }
            ExprKind::Negate(operand) | ExprKind::Not(operand) => {
                self.unary_problem(kind, type_of(operand))
            }
            ExprKind::Binary(op, left, _) | ExprKind::Update(op, left, _) => {
                self.binary_problem(*op, type_of(left).referent())
            }
            ExprKind::Cast(operand) => {
                let from = type_of(operand);
                let is_plain_enum =
                    self.scope.items.is_enum(from) && self.scope.items.slots(from).len() == 1;
                (ty.prim().is_none() || from.prim().is_none() && !is_plain_enum).then(|| {
                    (
                        format!("a kernel cannot cast `{from}` to `{ty}`"),
                        "`as` works on numbers, `bool` and enums",
                    )
                })
            }
            ExprKind::Call(Callee::Item(_), generics, _) => {
                generics.iter().find_map(has_no_variable)
            }
            ExprKind::Call(Callee::Builtin(name), generics, _) if !self.is_builtin() => {
                self.builtin_problem(name, generics, ty)?
            }
            _ => None,
        })
    }

    /// The cases of an `|` may bind one variable to different places.
    fn pattern_problem(&self, pattern: &Pattern, has_guard: bool) -> Option<Problem> {
        match pattern {
            Pattern::Either(_)
                if pattern
                    .locals()
                    .iter()
                    .any(|it| has_guard || !self.body.locals[*it].ty.is_data()) =>
            {
                Some((
                    "a kernel's `|` cannot bind a variable for a guard, or a `&mut`".to_owned(),
                    "write an arm for each case",
                ))
            }
            Pattern::All(parts) => parts.iter().find_map(|it| self.pattern_problem(it, has_guard)),
            Pattern::Slot(_, inner) | Pattern::Deref(inner) => {
                self.pattern_problem(inner, has_guard)
            }
            _ => None,
        }
    }

    fn unary_problem(&self, kind: &ExprKind, ty: &Ty) -> Option<Problem> {
        match ty.kind {
            Kind::Prim(Prim::Usize) if matches!(kind, ExprKind::Not(_)) => Some((
                "a device's `usize` has 32 bits, so `!` would differ from the host".to_owned(),
                "use `u32` or `u64`",
            )),
            _ => self.binary_problem(Op::Sub, ty),
        }
    }

    fn binary_problem(&self, op: Op, ty: &Ty) -> Option<Problem> {
        let is_number = |ty: &Ty| match ty.kind {
            Kind::Param(..) => self.bound_of(ty) != Bound::Any,
            _ => ty.prim().is_some(),
        };
        let has_own_equality = |ty: &Ty| match ty.kind {
            Kind::Declared(id, _) => {
                !matches!(self.scope.items.get(id).as_deref(), Some(Item::Type(it)) if it.derives_equality)
            }
            Kind::Param(..) => !is_number(ty) && !matches!(self.bound_of(ty), Bound::Length),
            _ => false,
        };
        let message = format!("a kernel has no `{}` for `{ty}`", op.symbol());
        match op {
            Op::Eq | Op::Ne if !ty.is_data() => Some((
                message,
                "compare the elements, as in `a.iter().zip(b).all(|(a, b)| a == b)`",
            )),
            Op::Eq | Op::Ne if matches!(ty.kind, Kind::Param(..)) && !is_number(ty) => {
                Some((message, "bound it by `Number`, `Float` or `Integer`"))
            }
            Op::Eq | Op::Ne => (self.within(ty, &has_own_equality)).then_some((
                message,
                "put `#[gpu]` above the type's `#[derive(PartialEq)]`, or use `matches!`",
            )),
            Op::Rem if ty.is_vector() && ty.args[0].prim().is_some_and(Prim::is_float) => Some((
                message,
                "glam's own differs between processors: write `v.map(|it| it % by)`",
            )),
            _ if op.is_comparison() => (!is_number(ty)).then_some((message, "compare numbers")),
            _ => ty
                .prim()
                .is_some_and(Prim::is_packed_float)
                .then_some((message, "compute with `to_f32()`, and store with `from_f32`")),
        }
    }

    /// A built-in method is checked for each of its types, as a template is.
    fn builtin_problem(&self, name: &str, generics: &[Ty], result: &Ty) -> Result<Option<Problem>> {
        let message = format!("in a kernel, `{name}` does not work on these types");
        if matches!(name, "from" | "into" | "cast") {
            let is_number = |ty: &Ty| ty.prim().is_some() || self.bound_of(ty) != Bound::Any;
            let is_same_shape =
                generics.iter().all(|it| it.is_sequence() && it.args == result.args);
            return Ok((!generics.iter().all(is_number) && !is_same_shape)
                .then_some((message, "it converts numbers, and arrays to and from vectors")));
        }
        if matches!(name, "cloned" | "clone")
            && self.within(result, &|it| matches!(it.kind, Kind::Declared(..)))
        {
            return Ok(Some((
                message,
                "a type may have a `Clone` of its own, so use `copied` or `*`",
            )));
        }
        if generics.iter().any(|it| it.contains(&|it| matches!(it, Kind::Param(..)))) {
            return Ok(None);
        }
        match builtins::instance(self.scope.items, name, generics) {
            Err(Stop::Refused(_) | Stop::Mistyped(_)) => {
                Ok(Some((message, "write it out, as a loop or a `match`")))
            }
            outcome => outcome.map(|_| None),
        }
    }
}
