//! Calls of functions, methods and closures.

use proc_macro2::{Ident, Span};
use syn::{Expr, PathArguments, PathSegment};

use super::expr::{bare, start_of};
use super::macros::text_of;
use super::values::Value;
use super::{Checker, Mark};
use crate::builtins::{self, Owner};
use crate::front::names::NO_HEAP;
use crate::ir::{
    Bound, Callee, ExprId, ExprKind, Id, Kind, Pattern, Prim, Signature, Stages, Ty, View,
};
use crate::stop::{Result, mistyped, refuse};

/// A function with its generic arguments filled in.
pub(super) struct Callable {
    pub target: Target,
    pub generics: Vec<Ty>,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    pub has_receiver: bool,
    pub span: Span,
}

pub(super) enum Target {
    Item(Id),
    Builtin(String),
    Closure(ExprId),
    Variant(usize),
}

impl Callable {
    pub(super) fn new(target: Target, signature: &Signature, generics: &[Ty], span: Span) -> Self {
        Self {
            target,
            generics: generics.to_vec(),
            parameters: signature.parameters.iter().map(|it| it.ty.substitute(generics)).collect(),
            result: signature.result.substitute(generics),
            has_receiver: signature.has_receiver(),
            span,
        }
    }
}

impl Checker<'_> {
    pub(super) fn call(&mut self, it: &syn::ExprCall) -> Result<ExprId> {
        let callee = match bare(&it.func) {
            Expr::Path(path) => self.value(path, true)?,
            other => Value::Expr(self.expr(other)?),
        };
        let callable = match callee {
            Value::Callable(callable) => callable,
            Value::Expr(id) => {
                let (span, id) = (start_of(&it.func), self.referent(id)?);
                let Ty { kind: Kind::Closure, args: mut parameters } = self.type_of(id) else {
                    return mistyped(&it.func, "gigabind does not know this to be a function");
                };
                let result = parameters.pop().unwrap_or_else(Ty::unit);
                Callable {
                    target: Target::Closure(id),
                    generics: Vec::new(),
                    parameters,
                    result,
                    has_receiver: false,
                    span,
                }
            }
        };
        self.apply(callable, None, Vec::from_iter(&it.args))
    }

    fn apply(
        &mut self,
        callable: Callable,
        receiver: Option<ExprId>,
        arguments: Vec<&Expr>,
    ) -> Result<ExprId> {
        let Some(parameters) = callable
            .parameters
            .get(usize::from(receiver.is_some())..)
            .filter(|it| it.len() == arguments.len())
        else {
            return mistyped(Mark(callable.span), "gigabind expects another number of arguments");
        };
        // As in rustc, closures come last, so that the other arguments have decided their parameters' types.
        let mut order = Vec::from_iter(0..arguments.len());
        order.sort_by_key(|at| matches!(bare(arguments[*at]), Expr::Closure(_)));
        let mut values = vec![0; arguments.len()];
        for at in order {
            values[at] = self.expect(arguments[at], &parameters[at])?;
        }
        self.invoke(callable, receiver.into_iter().chain(values).collect())
    }

    pub(super) fn invoke(&mut self, callable: Callable, arguments: Vec<ExprId>) -> Result<ExprId> {
        let Callable { target, generics, mut result, span, .. } = callable;
        let callee = match target {
            Target::Item(id) => Callee::Item(id),
            Target::Closure(id) => Callee::Closure(id),
            Target::Builtin(name) => {
                if let Kind::Iter(_) = generics[0].kind {
                    self.iterator_method(&name, &arguments, &mut result, span)?;
                } else if generics[0].kind == Kind::Option && name == "copied" {
                    self.unify(&generics[0].args[0], &Kind::Ref.of(result.args.clone()), span)?;
                }
                Callee::Builtin(name)
            }
            Target::Variant(variant) => {
                let mut parts = self.discriminant(&result, variant, span);
                parts.extend((self.scope.items.first_slot(&result, variant)..).zip(arguments));
                return Ok(self.add(ExprKind::Compose(parts, None), result, span));
            }
        };
        Ok(self.add(ExprKind::Call(callee, generics, arguments), result, span))
    }

    /// A chain becomes one counted loop. This refuses those that cannot, and fills in what signatures do not say.
    fn iterator_method(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        result: &mut Ty,
        span: Span,
    ) -> Result<()> {
        let stages_of = |id: &ExprId| {
            if let Kind::Iter(stages) = self.type_of(*id).kind { stages } else { Stages::default() }
        };
        let is_mapped = arguments.iter().map(stages_of).any(|it| it.is_mapped);
        let is_filtered = arguments.iter().map(stages_of).any(|it| it.is_filtered);
        let earlier = match name {
            "zip" | "step_by" | "skip" | "take" if is_filtered => Some("filter"),
            "step_by" | "skip" | "last" if is_mapped => Some("map"),
            _ => None,
        };
        if let Some(earlier) = earlier {
            let help = format!("put `{name}` first, or write a `for` loop");
            return refuse(
                Mark(span),
                format!("a kernel cannot have `{name}` after `{earlier}`"),
                help,
            );
        }
        let item = self.type_of(arguments[0]).referent().args[0].clone();
        match (name, &mut result.kind) {
            ("sum" | "product", _) => self.unify(item.referent(), &result.clone(), span)?,
            (_, Kind::Iter(stages)) => {
                *stages = Stages {
                    is_mapped: is_mapped || matches!(name, "map" | "filter_map"),
                    is_filtered: is_filtered || matches!(name, "filter" | "filter_map"),
                };
                if matches!(name, "copied" | "cloned") {
                    self.unify(&item, &Kind::Ref.of(result.args.clone()), span)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A closure that only calls `callable`.
    pub(super) fn as_closure(&mut self, callable: Callable) -> Result<ExprId> {
        let (span, mut types) = (callable.span, callable.parameters.clone());
        let locals = Vec::from_iter(
            types.iter().map(|ty| self.declare(&Ident::new("_", span), ty.clone(), false)),
        );
        let arguments = locals
            .iter()
            .zip(&types)
            .map(|(local, ty)| self.add(ExprKind::Local(*local), ty.clone(), span));
        let arguments = arguments.collect();
        let call = self.invoke(callable, arguments)?;
        types.push(self.type_of(call));
        Ok(self.add(
            ExprKind::Closure(locals.into_iter().map(Pattern::Bind).collect(), call),
            Kind::Closure.of(types),
            span,
        ))
    }

    pub(super) fn closure(
        &mut self,
        it: &syn::ExprClosure,
        expected: Option<&Ty>,
    ) -> Result<ExprId> {
        let span = it.inputs_begin.span;
        let ty = Kind::Closure.of((0..=it.inputs.len()).map(|_| self.fresh()));
        expected.map_or(Ok(()), |expected| self.unify(&ty, expected, span))?;
        let result = ty.args[it.inputs.len()].clone();
        if let Some(written) = self.result_type(&it.output)? {
            self.unify(&written, &result, span)?;
        }
        let outer = (
            std::mem::replace(&mut self.result, result.clone()),
            std::mem::take(&mut self.targets),
            self.first_unmoved,
        );
        if it.capture.is_some() {
            self.first_unmoved = self.body.locals.len();
        }
        let kind = self.scoped(|this| {
            let parameters =
                it.inputs.iter().zip(&ty.args).map(|(pattern, ty)| this.irrefutable(pattern, ty));
            Ok(ExprKind::Closure(
                parameters.collect::<Result<_>>()?,
                this.expect(&it.body, &result)?,
            ))
        })?;
        (self.result, self.targets, self.first_unmoved) = outer;
        Ok(self.add(kind, ty, span))
    }

    pub(super) fn method_call(&mut self, it: &syn::ExprMethodCall) -> Result<ExprId> {
        let (receiver, span, name) =
            (self.expr(&it.receiver)?, it.method.span(), it.method.to_string());
        let written = self.known(&self.type_of(receiver), span)?;
        if name == "into_iter" {
            return self.iterate(receiver);
        }
        if let (Kind::Option, "expect", Some(message)) =
            (&written.kind, &*name, text_of(it.args.first()))
        {
            let fail = self.add(ExprKind::Panic(message), Kind::Never.into(), span);
            return Ok(self.unwrapped(receiver, fail, span));
        }
        let (mut place, mut owner) = (self.referent(receiver)?, written.referent().clone());
        if let Some(slots) = swizzle(&name).filter(|_| owner.is_vector()) {
            let (element, (keep, kept)) = (owner.args[0].clone(), self.keep(place));
            let parts = Vec::from_iter(
                slots
                    .iter()
                    .map(|slot| self.add(ExprKind::Slot(kept, *slot), element.clone(), span)),
            );
            let kind = if slots.len() == 3 { owner.kind } else { Kind::Vector };
            let value = self.compose(parts, kind.of_len(element, slots.len() as u32), span);
            return Ok(self.add(
                ExprKind::Block(vec![keep], Some(value)),
                self.type_of(value),
                span,
            ));
        }
        let arguments =
            it.turbofish.clone().map_or(PathArguments::None, PathArguments::AngleBracketed);
        let segment = PathSegment { ident: it.method.clone(), arguments };
        if owner.kind == Kind::Array
            && builtins::find(self.owner(&owner), &name).is_none()
            && self.find_in_traits(&owner, &segment)?.is_none()
        {
            owner = Kind::Slice.of([owner.args[0].clone()]);
            place = self.add(ExprKind::Subslice(place, None, None, false), owner.clone(), span);
        }
        let callable = match self.associated(&owner, &segment)? {
            Value::Callable(callable) if callable.has_receiver => callable,
            _ => {
                return mistyped(
                    &it.method,
                    format!("gigabind does not know `{name}` to be a method"),
                );
            }
        };
        if self.twin.trait_members.remove(&&raw const segment.ident) {
            self.twin.trait_members.insert(&raw const it.method);
        }
        let is_named = matches!(
            self.body.exprs[place].kind,
            ExprKind::Local(_) | ExprKind::Deref(_) | ExprKind::Slot(..)
        );
        if matches!(owner.kind, Kind::Iter(_))
            && is_named
            && !self.is_builtin()
            && (written.is_reference() || callable.parameters[0].kind == Kind::Mut)
        {
            return refuse(
                &it.method,
                "a kernel cannot use up a part of an iterator",
                "write the whole chain in one expression",
            );
        }
        let wanted = self.table.resolve(&callable.parameters[0]);
        self.exclude_traits(&it.method, written, &wanted);
        let receiver = if wanted.is_reference() {
            self.borrow(place, wanted.kind == Kind::Mut)
        } else {
            place
        };
        self.apply(callable, Some(receiver), Vec::from_iter(&it.args))
    }

    /// rustc tries a receiver as it is, then borrowed, then dereferenced, and takes the first method that fits.
    fn exclude_traits(&self, method: &Ident, mut receiver: Ty, wanted: &Ty) {
        let is_of_trait = matches!(wanted.referent().kind, Kind::Iter(_) | Kind::Param(..))
            || builtins::OF_TRAITS.iter().any(|it| method == it);
        while !is_of_trait && !self.is_builtin() {
            for candidate in [
                receiver.clone(),
                Kind::Ref.of([receiver.clone()]),
                Kind::Mut.of([receiver.clone()]),
            ] {
                if candidate == *wanted {
                    return;
                } else if candidate.kind != Kind::Slice {
                    self.scope.audit.borrow_mut().no_trait_method(method, &candidate);
                }
            }
            if !receiver.is_reference() {
                return;
            }
            receiver = receiver.args.remove(0);
        }
    }

    fn owner<'t>(&self, ty: &'t Ty) -> Owner<'t> {
        match (&ty.kind, self.table.class(ty)) {
            (Kind::Param(..), _) => Owner::Bounded(self.bound_of(ty)),
            (_, Some(super::Class::Float)) => Owner::Bounded(Bound::Float),
            (_, Some(_)) => Owner::Bounded(Bound::Integer),
            _ => Owner::Type(ty),
        }
    }

    pub(super) fn builtin(&mut self, owner: &Ty, name: &PathSegment) -> Result<Option<Value>> {
        let (owner, span, word) =
            (self.table.resolve(owner), name.ident.span(), name.ident.to_string());
        let found = builtins::find(self.owner(&owner), &word)
            .filter(|_| self.is_builtin() || !word.starts_with('_'));
        let Some(builtin) = found else { return Ok(None) };
        let signature = builtin.signature()?;
        let own = self.instantiate(name, &signature.generics)?;
        let all = [builtins::implicit_generics(&owner), own.clone()].concat();
        let callable = Callable {
            generics: [vec![owner], own].concat(),
            ..Callable::new(Target::Builtin(word), &signature, &all, span)
        };
        Ok(Some(if builtin.is_constant() {
            Value::Expr(self.invoke(callable, Vec::new())?)
        } else {
            Value::Callable(callable)
        }))
    }

    pub(super) fn missing<T>(&self, owner: &Ty, name: &Ident) -> Result<T> {
        let (owner, is_constant) =
            (self.table.resolve(owner), name.to_string().starts_with(char::is_uppercase));
        let help = match &owner.kind {
            Kind::Declared(..) => "put the type, its `impl` blocks and their traits in one `#[gpu] mod`".to_owned(),
            Kind::View(View::Vec) => format!("a kernel can only `push` onto an `append` field; otherwise {NO_HEAP}"),
            Kind::Param(..) if builtins::names(self.owner(&owner)).is_empty() => "bound it by `Number`, `Float`, `Integer` or a trait of a `#[gpu] mod`".to_owned(),
            Kind::Prim(Prim::Usize) if builtins::find(Owner::Type(&Prim::U32.into()), &name.to_string()).is_some() => {
                "a device's `usize` has 32 bits, so that would differ from the host: use `u32` or `u64`".to_owned()
            }
            _ => {
                let names = builtins::names(self.owner(&owner)).into_iter();
                let alike = Vec::from_iter(names.filter(|it| it.starts_with(char::is_uppercase) == is_constant));
                if alike.is_empty() { "write that out".to_owned() } else { format!("there are {}", alike.join(", ")) }
            }
        };
        refuse(name, format!("in a kernel, `{owner}` has no `{name}`"), help)
    }
}

/// The components that a method such as `xzy` picks.
fn swizzle(name: &str) -> Option<Vec<usize>> {
    name.chars()
        .map(|it| "xyzw".find(it))
        .collect::<Option<Vec<_>>>()
        .filter(|it| (2..=4).contains(&it.len()))
}
