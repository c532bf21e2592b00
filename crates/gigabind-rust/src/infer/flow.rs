//! Blocks, branches, loops and jumps.

use std::rc::Rc;

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Stmt};

use super::{Checker, Name};
use crate::ir::{Arm, ExprId, ExprKind, Kind, Op, Pattern, Prim, Ty};
use crate::stop::{Result, mistyped, refuse};

/// A loop or a labelled block that is being checked.
pub(super) struct Target {
    /// Unique in the function.
    number: usize,
    label: Option<String>,
    is_loop: bool,
    ty: Ty,
    is_left: bool,
}

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &syn::Block, expected: Option<&Ty>) -> Result<ExprId> {
        self.scoped(|this| {
            for statement in &block.stmts {
                if let Stmt::Item(syn::Item::Const(it)) = statement {
                    this.names
                        .push((it.ident.to_string(), Name::Constant(it, Rc::new(it.clone()))));
                }
            }
            let (mut statements, mut value) = (Vec::new(), None);
            for (position, statement) in block.stmts.iter().enumerate() {
                let is_last = position + 1 == block.stmts.len();
                match (statement, expected) {
                    // It is a semicolon alone.
                    (Stmt::Expr(Expr::Verbatim(it), _), _) if it.is_empty() => {}
                    (Stmt::Expr(it, None), Some(ty)) if is_last => {
                        value = Some(this.expect(it, ty)?)
                    }
                    (Stmt::Expr(it, None), None) if is_last => value = Some(this.expr(it)?),
                    (Stmt::Macro(it), _) if is_last && it.semi_token.is_none() => {
                        value = Some(this.macro_call(&it.mac)?)
                    }
                    (Stmt::Expr(it, _), _) => statements.push(this.expr(it)?),
                    (Stmt::Macro(it), _) => statements.push(this.macro_call(&it.mac)?),
                    (Stmt::Local(it), _) => statements.push(this.local(it)?),
                    (Stmt::Item(syn::Item::Const(_)), _) => {}
                    (Stmt::Item(it), _) => {
                        let mark = if let syn::Item::Use(_) = it {
                            ""
                        } else {
                            ", and mark it with `#[gpu]`"
                        };
                        let help = format!("move it out of the function{mark}");
                        return refuse(
                            it,
                            "the only items inside a kernel's function are constants",
                            help,
                        );
                    }
                }
            }
            let ty = match value {
                Some(value) => this.type_of(value),
                None if statements.iter().any(|it| this.diverges(*it)) => Kind::Never.into(),
                None => Ty::unit(),
            };
            let span = value.map_or(block.brace_token.span.open(), |it| this.spans[it]);
            let id = this.add(ExprKind::Block(statements, value), ty, span);
            expected.filter(|_| value.is_none()).map_or(Ok(id), |ty| this.coerce(id, ty))
        })
    }

    fn diverges(&self, id: ExprId) -> bool {
        self.type_of(id).kind == Kind::Never
    }

    fn local(&mut self, it: &syn::Local) -> Result<ExprId> {
        let (syntax, ty) = match &it.pat {
            Pat::Type(typed) => (&*typed.pat, self.ty(&typed.ty)?),
            plain => (plain, self.fresh()),
        };
        let value = it.init.as_ref().map(|init| self.expect(&init.expr, &ty)).transpose()?;
        let otherwise = it
            .init
            .iter()
            .flat_map(|it| &it.diverge)
            .next()
            .map(|(_, it)| self.expr(it))
            .transpose()?;
        let pattern = if otherwise.is_some() {
            self.refutable(syntax, &ty)?
        } else {
            self.irrefutable(syntax, &ty)?
        };
        for local in pattern.locals().into_iter().filter(|_| value.is_none()) {
            self.body.locals[local].is_mutable = true;
        }
        let own =
            if value.is_some_and(|it| self.diverges(it)) { Kind::Never.into() } else { Ty::unit() };
        Ok(self.add(ExprKind::Let(pattern, value, otherwise), own, it.let_token.span))
    }

    /// The type of an expression whose `branches` have been checked against `ty`.
    fn joined(&self, branches: impl IntoIterator<Item = ExprId>, ty: Ty) -> Ty {
        if branches.into_iter().all(|it| self.diverges(it)) { Kind::Never.into() } else { ty }
    }

    pub(super) fn flow(&mut self, expr: &Expr) -> Result<ExprId> {
        match expr {
            Expr::Block(it) if it.label.is_none() => self.block(&it.block, None),
            Expr::Block(it) => {
                let (target, block) = self
                    .target(it.label.as_ref(), false, |this, ty| this.block(&it.block, Some(ty)))?;
                let ty = if target.is_left { target.ty } else { self.type_of(block) };
                Ok(self.add(
                    ExprKind::Labelled(target.number, block),
                    ty,
                    it.block.brace_token.span.open(),
                ))
            }
            Expr::If(it) => self.branch(it),
            Expr::Let(it) => {
                let value = self.expr(&it.expr)?;
                let pattern = self.refutable(&it.pat, &self.type_of(value))?;
                Ok(self.add(
                    ExprKind::Matches(pattern, value),
                    Prim::Bool.into(),
                    it.let_token.span,
                ))
            }
            Expr::Match(it) => self.choice(it),
            Expr::Loop(it) => self.repeat(it.label.as_ref(), None, &it.body, it.loop_token.span),
            Expr::While(it) => {
                self.repeat(it.label.as_ref(), Some(&it.cond), &it.body, it.while_token.span)
            }
            Expr::ForLoop(it) => self.scoped(|this| {
                let source = this.expr(&it.expr).and_then(|it| this.iterate(it))?;
                let pattern = this.irrefutable(&it.pat, &this.type_of(source).args[0])?;
                let (target, body) =
                    this.target(it.label.as_ref(), true, |this, _| this.block(&it.body, None))?;
                Ok(this.add(
                    ExprKind::For(target.number, pattern, source, body),
                    Ty::unit(),
                    it.for_token.span,
                ))
            }),
            Expr::Break(it) => {
                let target = self.find_target(it.label.as_ref(), it.break_token.span)?;
                target.is_left = true;
                let (number, ty) = (target.number, target.ty.clone());
                let value = self.value_or_unit(it.expr.as_deref(), &ty, it.break_token.span)?;
                Ok(self.add(
                    ExprKind::Break(number, value),
                    Kind::Never.into(),
                    it.break_token.span,
                ))
            }
            Expr::Continue(it) => {
                let number = self.find_target(it.label.as_ref(), it.continue_token.span)?.number;
                Ok(self.add(ExprKind::Continue(number), Kind::Never.into(), it.continue_token.span))
            }
            Expr::Return(it) => {
                let value = self.value_or_unit(
                    it.expr.as_deref(),
                    &self.result.clone(),
                    it.return_token.span,
                )?;
                Ok(self.add(ExprKind::Return(value), Kind::Never.into(), it.return_token.span))
            }
            Expr::Try(it) => self.question_mark(it),
            Expr::Unsafe(it) => refuse(
                it.unsafe_token,
                "a kernel cannot have `unsafe` code",
                "index with `[…]`, which costs little on a device",
            ),
            Expr::Array(it) => refuse(it, "a device has no empty arrays", "give it an element"),
            Expr::Const(it) => {
                refuse(it.const_token, "a kernel cannot have a `const` block", "declare a constant")
            }
            _ => refuse(
                expr,
                "a kernel cannot have this kind of expression",
                "do that on the host, and pass the result in a field",
            ),
        }
    }

    fn value_or_unit(
        &mut self,
        value: Option<&Expr>,
        ty: &Ty,
        span: Span,
    ) -> Result<Option<ExprId>> {
        match value {
            Some(value) => self.expect(value, ty).map(Some),
            None => self.unify(&Ty::unit(), ty, span).map(|()| None),
        }
    }

    fn branch(&mut self, it: &syn::ExprIf) -> Result<ExprId> {
        let ty = if it.else_branch.is_some() { self.fresh() } else { Ty::unit() };
        let (condition, then) = self.scoped(|this| {
            Ok((
                this.expect(&it.cond, &Prim::Bool.into())?,
                this.block(&it.then_branch, Some(&ty))?,
            ))
        })?;
        let otherwise = it.else_branch.as_ref().map(|(_, it)| self.expect(it, &ty)).transpose()?;
        let ty = otherwise.map_or(Ty::unit(), |otherwise| self.joined([then, otherwise], ty));
        Ok(self.add(ExprKind::If(condition, then, otherwise), ty, it.if_token.span))
    }

    fn choice(&mut self, it: &syn::ExprMatch) -> Result<ExprId> {
        let (subject, ty) = (self.expr(&it.expr)?, self.fresh());
        let arm = |arm: &syn::Arm| {
            self.scoped(|this| {
                let (pattern, guard) = if let Pat::Guard(it) = &arm.pat {
                    (&*it.pat, Some(&it.guard))
                } else {
                    (&arm.pat, None)
                };
                let pattern = this.refutable(pattern, &this.type_of(subject))?;
                let guard = guard.map(|it| this.expect(it, &Prim::Bool.into())).transpose()?;
                Ok(Arm { pattern, guard, value: this.expect(&arm.body, &ty)? })
            })
        };
        let arms = it.arms.iter().map(arm).collect::<Result<Vec<_>>>()?;
        let ty = self.joined(arms.iter().map(|it| it.value), ty);
        Ok(self.add(ExprKind::Match(subject, arms), ty, it.match_token.span))
    }

    /// `value?` is `match value { Some(it) => it, None => return None }`.
    fn question_mark(&mut self, it: &syn::ExprTry) -> Result<ExprId> {
        let (span, inner, returned) = (it.question_token.span(), self.fresh(), self.fresh());
        let subject = self.expect(&it.expr, &Kind::Option.of([inner]))?;
        self.unify(&Kind::Option.of([returned]), &self.result.clone(), span)?;
        let none = self.compose(Vec::new(), self.result.clone(), span);
        let leave = self.add(ExprKind::Return(Some(none)), Kind::Never.into(), span);
        Ok(self.unwrapped(subject, leave, span))
    }

    /// What is in the `Option` that `subject` gives. If there is nothing, `leave` runs.
    pub(super) fn unwrapped(&mut self, subject: ExprId, leave: ExprId, span: Span) -> ExprId {
        let inner = self.type_of(subject).args.pop().unwrap_or_else(Ty::unit);
        let (keep, kept) = self.keep(subject);
        let is_some = Pattern::Compare(Op::Eq, self.integer(1, Prim::I32, span));
        let test = self.add(
            ExprKind::Let(Pattern::Slot(0, Box::new(is_some)), Some(kept), Some(leave)),
            Ty::unit(),
            span,
        );
        let value = self.add(ExprKind::Slot(kept, 1), inner.clone(), span);
        self.add(ExprKind::Block(vec![keep, test], Some(value)), inner, span)
    }

    fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        condition: Option<&Expr>,
        body: &syn::Block,
        span: Span,
    ) -> Result<ExprId> {
        let (target, (condition, body)) = self.target(label, true, |this, _| {
            this.scoped(|this| {
                Ok((
                    condition.map(|it| this.expect(it, &Prim::Bool.into())).transpose()?,
                    this.block(body, None)?,
                ))
            })
        })?;
        let ty = match condition {
            Some(_) => Ty::unit(),
            None if target.is_left => target.ty,
            None => Kind::Never.into(),
        };
        Ok(self.add(ExprKind::While(target.number, condition, body), ty, span))
    }

    /// Runs `check` inside a new target. It gets the type of the target's value.
    fn target<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        check: impl FnOnce(&mut Self, &Ty) -> Result<T>,
    ) -> Result<(Target, T)> {
        let (ty, label) = (self.fresh(), label.map(|it| it.name.to_string()));
        let number = self.integer(0, Prim::Bool, Span::call_site());
        self.targets.push(Target { number, label, is_loop, ty: ty.clone(), is_left: false });
        let inside = check(self, &ty)?;
        Ok((self.targets.remove(self.targets.len() - 1), inside))
    }

    fn find_target(&mut self, label: Option<&syn::Lifetime>, span: Span) -> Result<&mut Target> {
        let label = label.map(ToString::to_string);
        let is_meant = |it: &Target| if label.is_some() { it.label == label } else { it.is_loop };
        // Labels from different macros can look the same, and only rustc can tell them apart.
        if label.is_some() && self.targets.iter().filter(|it| is_meant(it)).count() > 1 {
            return refuse(super::Mark(span), "two loops around this have its label", "rename one");
        }
        self.targets
            .iter_mut()
            .rfind(|it| is_meant(it))
            .map_or_else(|| mistyped(super::Mark(span), "this is in no loop"), Ok)
    }
}
