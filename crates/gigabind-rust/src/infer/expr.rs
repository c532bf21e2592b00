//! Expressions that make, take apart and assign values.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, RangeLimits, UnOp};

use super::literals::signed_literal;
use super::members::Overload;
use super::operators::OVERLOAD_HELP;
use super::{Checker, Class, Mark};
use crate::ir::{Callee, ExprId, ExprKind, Kind, Prim, Stages, Ty, View};
use crate::stop::{Result, mistyped, refuse};

/// The first token of `expr`. `Spanned` would print all of a long chain to find that.
pub(super) fn start_of(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(it) => start_of(&it.left),
        Expr::Assign(it) => start_of(&it.left),
        Expr::Cast(it) => start_of(&it.expr),
        Expr::Index(it) => start_of(&it.expr),
        Expr::Group(it) => start_of(&it.expr),
        Expr::Field(it) => start_of(&it.base),
        Expr::MethodCall(it) => start_of(&it.receiver),
        Expr::Call(it) => start_of(&it.func),
        Expr::Paren(it) => it.paren_token.span.open(),
        Expr::Unary(it) => it.op.span(),
        other => other.span(),
    }
}

/// `expr` without the brackets that change nothing.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(it) => bare(&it.expr),
        Expr::Paren(it) => bare(&it.expr),
        _ => expr,
    }
}

pub(super) fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(it) => it.unraw().to_string(),
        syn::Member::Unnamed(it) => it.index.to_string(),
    }
}

impl Checker<'_> {
    /// Checks `expr` where Rust converts it to `ty`.
    pub(super) fn expect(&mut self, expr: &Expr, ty: &Ty) -> Result<ExprId> {
        let id = match bare(expr) {
            Expr::Closure(it) => self.closure(it, Some(ty))?,
            Expr::Path(it) if self.table.resolve(ty).kind == Kind::Closure => {
                self.path(it, true)?
            }
            Expr::Block(it) if it.label.is_none() => self.block(&it.block, Some(ty))?,
            _ => self.expr(expr)?,
        };
        self.coerce(id, ty)
    }

    pub(super) fn coerce(&mut self, mut id: ExprId, ty: &Ty) -> Result<ExprId> {
        let (found, wanted, span) = (self.type_of(id), self.table.resolve(ty), self.spans[id]);
        if found.kind == Kind::Never {
            return Ok(id);
        } else if matches!(wanted.kind, Kind::Iter(_)) {
            id = self.iterate(id)?;
        } else if found.is_reference() && wanted.is_reference() {
            let referent = &wanted.args[0];
            id = self.deref(id)?;
            if !referent.is_reference() && self.table.class(referent) != Some(Class::Any) {
                id = self.referent(id)?;
            }
            if let (Kind::Slice, Ty { kind: Kind::Array, args }) =
                (&referent.kind, self.type_of(id))
            {
                id = self.add(
                    ExprKind::Subslice(id, None, None, false),
                    Kind::Slice.of([args[0].clone()]),
                    span,
                );
            }
            id = self.borrow(id, wanted.kind == Kind::Mut);
        }
        self.unify(&self.type_of(id), ty, span).map(|()| id)
    }

    pub(super) fn borrow(&mut self, place: ExprId, is_mutable: bool) -> ExprId {
        self.add(
            ExprKind::Borrow(place),
            Kind::reference(is_mutable).of([self.type_of(place)]),
            self.spans[place],
        )
    }

    fn deref(&mut self, id: ExprId) -> Result<ExprId> {
        self.settle()?;
        match self.type_of(id) {
            ty if ty.is_reference() => {
                Ok(self.add(ExprKind::Deref(id), ty.args[0].clone(), self.spans[id]))
            }
            ty => mistyped(
                Mark(self.spans[id]),
                format!("gigabind expects a reference here, and finds `{ty}`"),
            ),
        }
    }

    /// The place behind all the references of `id`.
    pub(super) fn referent(&mut self, mut id: ExprId) -> Result<ExprId> {
        while self.type_of(id).is_reference() {
            id = self.deref(id)?;
        }
        Ok(id)
    }

    /// The same for an expression whose type must be known.
    fn base(&mut self, expr: &Expr) -> Result<(ExprId, Ty)> {
        let id = self.expr(expr)?;
        let ty = self.known(&self.type_of(id), self.spans[id])?;
        Ok((self.referent(id)?, ty.referent().clone()))
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<ExprId> {
        if let Some((literal, is_negative)) = signed_literal(expr) {
            return self.literal(literal, is_negative, Some(expr));
        }
        match expr {
            Expr::Group(it) => self.expr(&it.expr),
            Expr::Paren(it) => self.expr(&it.expr),
            Expr::Path(it) => self.path(it, false),
            Expr::Unary(it) => self.unary(it),
            Expr::Binary(it) => self.binary(it),
            Expr::Cast(it) => {
                let (operand, ty) = (self.expr(&it.expr)?, self.ty(&it.ty)?);
                self.cast_literal(operand, &ty);
                Ok(self.add(ExprKind::Cast(operand), ty, it.as_token.span))
            }
            Expr::Reference(it) => {
                self.expr(&it.expr).map(|place| self.borrow(place, it.mutability.is_some()))
            }
            Expr::Assign(it) => {
                let value = self.expr(&it.right)?;
                self.assign(&it.left, value)
            }
            Expr::Field(it) => {
                let (base, ty) = self.base(&it.base)?;
                if ty.kind == Kind::View(View::Lane) {
                    let getter = Callee::Builtin(format!("_{}", member_name(&it.member)));
                    return Ok(self.add(
                        ExprKind::Call(getter, vec![ty], vec![base]),
                        Prim::Usize.into(),
                        it.member.span(),
                    ));
                }
                let (slot, ty) = self.member(&ty, 0, &it.member)?;
                Ok(self.add(ExprKind::Slot(base, slot), ty, it.member.span()))
            }
            Expr::Index(it) => self.index(it),
            Expr::Tuple(it) => {
                let parts = it.elems.iter().map(|it| self.expr(it)).collect::<Result<Vec<_>>>()?;
                let ty = Kind::Tuple.of(parts.iter().map(|it| self.type_of(*it)));
                Ok(self.compose(parts, ty, it.paren_token.span.join()))
            }
            Expr::Array(it) if !it.elems.is_empty() => {
                let element = self.fresh();
                let parts = it
                    .elems
                    .iter()
                    .map(|it| self.expect(it, &element))
                    .collect::<Result<Vec<_>>>()?;
                Ok(self.compose(
                    parts,
                    Kind::Array.of_len(element, it.elems.len() as u32),
                    it.bracket_token.span.join(),
                ))
            }
            Expr::Repeat(it) => {
                let element = self.expr(&it.expr)?;
                let ty = Kind::Array.of([self.type_of(element), self.length(&it.len)?]);
                Ok(self.add(ExprKind::Repeat(element), ty, it.bracket_token.span.join()))
            }
            Expr::Struct(it) => self.structure(it),
            Expr::Range(it) => self.range(it),
            Expr::Call(it) => self.call(it),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Closure(it) => self.closure(it, None),
            Expr::Macro(it) => self.macro_call(&it.mac),
            _ => self.flow(expr),
        }
    }

    pub(super) fn compose(&mut self, parts: Vec<ExprId>, ty: Ty, span: Span) -> ExprId {
        self.add(ExprKind::Compose(parts.into_iter().enumerate().collect(), None), ty, span)
    }

    fn unary(&mut self, it: &syn::ExprUnary) -> Result<ExprId> {
        let operand = self.expr(&it.expr)?;
        if let UnOp::Deref(_) = it.op {
            return self.deref(operand);
        }
        self.settle()?;
        let (written, span) = (self.type_of(operand), it.op.span());
        let (method, kind): (_, fn(_) -> _) = if let UnOp::Neg(_) = it.op {
            ("neg", ExprKind::Negate)
        } else {
            ("not", ExprKind::Not)
        };
        if !self.has_overloads(written.referent()) {
            let operand = self.referent(operand)?;
            return Ok(self.add(kind(operand), self.type_of(operand), span));
        }
        match self.overload(method, &written, None, Mark(span))? {
            Overload::Gives(output) => Ok(self.add(kind(operand), output, span)),
            _ => refuse(
                it.op,
                format!("a kernel has no such operator for `{written}`"),
                OVERLOAD_HELP,
            ),
        }
    }

    /// The slot and the type of a member of a variant.
    pub(super) fn member(
        &self,
        ty: &Ty,
        variant: usize,
        member: &syn::Member,
    ) -> Result<(usize, Ty)> {
        let (items, name) = (self.scope.items, member_name(member));
        let axis = |name: &str| ["x", "y", "z", "w"].iter().position(|it| *it == name);
        let slot = match ty.kind {
            Kind::Tuple => name.parse().ok(),
            Kind::Vector | Kind::Vec3A | Kind::Quat => axis(&name),
            Kind::Complex => ["re", "im"].iter().position(|it| *it == name),
            Kind::Matrix => name.strip_suffix("_axis").and_then(axis),
            _ => items.variants(ty).get(variant).and_then(|it| {
                Some(
                    items.first_slot(ty, variant)
                        + it.members.iter().position(|it| it.name == name)?,
                )
            }),
        };
        let found = slot.and_then(|slot| Some((slot, items.slots(ty).into_iter().nth(slot)?)));
        found.map_or_else(
            || mistyped(member, format!("gigabind finds no member `{name}` in `{ty}`")),
            Ok,
        )
    }

    fn structure(&mut self, it: &syn::ExprStruct) -> Result<ExprId> {
        let (ty, variant) = self.variant_path(&it.path)?;
        let mut parts = self.discriminant(&ty, variant, it.brace_token.span.open());
        for field in &it.fields {
            let (slot, member) = self.member(&ty, variant, &field.member)?;
            parts.push((slot, self.expect(&field.expr, &member)?));
        }
        let base = it.rest.as_ref().map(|it| self.expect(it, &ty)).transpose()?;
        Ok(self.add(ExprKind::Compose(parts, base), ty, it.brace_token.span.open()))
    }

    /// The slot that says which variant a value is, if it is of an enum.
    pub(super) fn discriminant(
        &mut self,
        ty: &Ty,
        variant: usize,
        span: Span,
    ) -> Vec<(usize, ExprId)> {
        let items = self.scope.items;
        let value = items.is_enum(ty).then(|| items.variants(ty)[variant].discriminant);
        Vec::from_iter(value.map(|it| (0, self.integer(it.into(), Prim::I32, span))))
    }

    fn index(&mut self, it: &syn::ExprIndex) -> Result<ExprId> {
        let ((base, ty), usize, span) =
            (self.base(&it.expr)?, Ty::from(Prim::Usize), start_of(&it.expr));
        if ty.kind == Kind::View(View::PerLane) {
            let lane = self.expect(&it.index, &Kind::View(View::Lane).into())?;
            return Ok(self.add(ExprKind::Index(base, lane), ty.args[0].clone(), span));
        }
        let has_index = matches!(ty.kind, Kind::Array | Kind::Slice)
            || ty.is_vector()
            || ty.is_sequence() && self.is_builtin();
        if !has_index {
            let help = "index an array, a slice or a vector, and use a view's methods";
            return refuse(it, format!("a kernel cannot index `{ty}`"), help);
        }
        let element = ty.args[0].clone();
        let Expr::Range(range) = bare(&it.index) else {
            let index = self.expr(&it.index)?;
            if let Kind::Iter(_) = self.type_of(index).kind {
                return refuse(
                    &it.index,
                    "a kernel cannot index by a range in a variable",
                    "write `[start..end]`",
                );
            }
            let index = self.coerce(index, &usize)?;
            return Ok(self.add(ExprKind::Index(base, index), element, span));
        };
        let start = range.start.as_ref().map(|it| self.expect(it, &usize)).transpose()?;
        let end = range.end.as_ref().map(|it| self.expect(it, &usize)).transpose()?;
        let kind =
            ExprKind::Subslice(base, start, end, matches!(range.limits, RangeLimits::Closed(_)));
        Ok(self.add(kind, Kind::Slice.of([element]), span))
    }

    fn range(&mut self, it: &syn::ExprRange) -> Result<ExprId> {
        let Some(start) = &it.start else {
            return refuse(
                it,
                "outside an index, a kernel's range needs a start",
                "write one, such as `0..n`",
            );
        };
        let item = self.fresh();
        let (start, end) = (
            self.expect(start, &item)?,
            it.end.as_ref().map(|it| self.expect(it, &item)).transpose()?,
        );
        let kind = ExprKind::Range(start, end, matches!(it.limits, RangeLimits::Closed(_)));
        Ok(self.add(kind, Kind::Iter(Stages::default()).of([item]), it.limits.span()))
    }

    /// What `into_iter` makes of `id`.
    pub(super) fn iterate(&mut self, id: ExprId) -> Result<ExprId> {
        let span = self.spans[id];
        let ty = self.known(&self.type_of(id), span)?;
        let item = match (&ty.kind, ty.referent()) {
            (Kind::Iter(_), _) => return Ok(id),
            (Kind::Array, array) => array.args[0].clone(),
            (reference, Ty { kind: Kind::Array | Kind::Slice, args }) => {
                reference.clone().of([args[0].clone()])
            }
            _ => {
                let help = "iterate over a range, an array or a slice, in one chain";
                return refuse(Mark(span), format!("a kernel cannot iterate over `{ty}`"), help);
            }
        };
        Ok(self.add(ExprKind::Iterate(id), Kind::Iter(Stages::default()).of([item]), span))
    }

    /// Assigns `value` to `target`, which may be a tuple or an array of places.
    fn assign(&mut self, target: &Expr, value: ExprId) -> Result<ExprId> {
        let span = self.spans[value];
        let (targets, is_array) = match bare(target) {
            Expr::Infer(_) => {
                return Ok(self.add(ExprKind::Block(vec![value], None), Ty::unit(), span));
            }
            Expr::Tuple(it) => (&it.elems, false),
            Expr::Array(it) => (&it.elems, true),
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                return refuse(
                    target,
                    "a kernel cannot assign to this pattern",
                    "take the value apart with `let`",
                );
            }
            _ => {
                let place = self.expr(target)?;
                let value = self.coerce(value, &self.type_of(place))?;
                return Ok(self.add(ExprKind::Assign(place, value), Ty::unit(), start_of(target)));
            }
        };
        let element = self.fresh();
        let slots = Vec::from_iter(
            targets.iter().map(|_| if is_array { element.clone() } else { self.fresh() }),
        );
        let ty = if is_array {
            Kind::Array.of_len(element, slots.len() as u32)
        } else {
            Kind::Tuple.of(slots.clone())
        };
        let value = self.coerce(value, &ty)?;
        let (first, kept) = self.keep(value);
        let mut statements = vec![first];
        for (slot, (target, ty)) in targets.iter().zip(slots).enumerate() {
            let part = self.add(ExprKind::Slot(kept, slot), ty, span);
            statements.push(self.assign(target, part)?);
        }
        Ok(self.add(ExprKind::Block(statements, None), Ty::unit(), span))
    }
}
