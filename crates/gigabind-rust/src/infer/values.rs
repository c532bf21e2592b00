//! Paths in expressions: variables, constants, variants and functions.

use proc_macro2::{Ident, Span};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{ExprPath, Path, PathSegment};

use super::calls::{Callable, Target};
use super::generics::numeric_bound;
use super::{Checker, Class, Name};
use crate::front::names::{Known, operator_method, owner_of};
use crate::front::scope::Meaning;
use crate::ir::{Bound, ExprId, ExprKind, Function, Generic, Id, Item, Kind, Prim, Ty};
use crate::stop::{Result, mistyped, refuse};

pub(super) enum Value {
    Expr(ExprId),
    Callable(Callable),
}

impl Checker<'_> {
    /// `may_be_function` says whether a function could stand here.
    pub(super) fn path(&mut self, it: &ExprPath, may_be_function: bool) -> Result<ExprId> {
        match self.value(it, may_be_function)? {
            Value::Expr(id) => Ok(id),
            Value::Callable(callable) => self.as_closure(callable),
        }
    }

    pub(super) fn value(&mut self, it: &ExprPath, may_be_function: bool) -> Result<Value> {
        let path = &it.path;
        let Some(last) = path.segments.last() else { return mistyped(it, "this is no value") };
        let span = last.ident.span();
        if let Some(qself) = &it.qself {
            let owner = self.ty(&qself.ty)?;
            if qself.position == 0 {
                return self.associated(&owner, last);
            }
            return self.member_of_named_trait(path, Some(owner))?.map_or_else(
                || {
                    refuse(
                        it,
                        "a kernel cannot name this trait's item",
                        "name it through its type, as in `T::ZERO`",
                    )
                },
                Ok,
            );
        }
        if let Some(owner) = owner_of(path) {
            if let Some(member) = self.member_of_named_trait(path, None)? {
                return Ok(member);
            }
            let owner = self.type_path(&owner)?;
            return self.associated(&owner, last);
        }
        if let Some(ident) = path.get_ident() {
            if let Some(id) = self.in_function(ident)? {
                return Ok(Value::Expr(id));
            }
            match self.find_alias(path) {
                Some(ty) if ident == "Self" => return Ok(self.variant(ty, 0, span)),
                Some(ty) => {
                    return Ok(Value::Expr(self.add(
                        ExprKind::Length(ty),
                        Prim::Usize.into(),
                        span,
                    )));
                }
                None if may_be_function
                    || self.scope.has_function(path)
                    || ident.to_string().starts_with(char::is_uppercase) => {}
                None => return mistyped(ident, format!("gigabind finds no variable `{ident}`")),
            }
        }
        if self.is_builtin()
            && let Some(function) = self.builtin(&Ty::unit(), last)?
        {
            return Ok(function);
        }
        match self.scope.resolve(path, true)? {
            Meaning::Known(known) => self.known_value(known, path, last),
            Meaning::Item { id, item, is_imported } => {
                let audit = &self.scope.audit;
                match &*item {
                    Item::Function(_) => self
                        .twin
                        .marked_calls
                        .extend(is_imported.then_some(std::ptr::from_ref(path))),
                    Item::Constant(ty, value) => {
                        audit.borrow_mut().constant(self.scope.items, path, ty, value)
                    }
                    _ => return self.type_path(path).map(|ty| self.variant(ty, 0, span)),
                }
                self.item_value(id, &item, last, Vec::new())
            }
        }
    }

    /// What `path` names, if it is as `Trait::member` for one of the user's traits.
    fn member_of_named_trait(&mut self, path: &Path, owner: Option<Ty>) -> Result<Option<Value>> {
        if let Some((named, last)) = owner_of(path).zip(path.segments.last())
            && self.find_alias(&named).is_none()
            && !self.is_builtin()
            && operator_method(&named).is_none()
            && numeric_bound(&named).is_none()
            && let Meaning::Item { id, .. } = self.scope.resolve(&named, true)?
            && let Some(member) = self.declared_in(id, last)?
        {
            let owner = owner.unwrap_or_else(|| self.fresh());
            return self.trait_member(member, owner, last).map(Some);
        }
        Ok(None)
    }

    /// A variable, or a constant that the function declares.
    fn in_function(&mut self, ident: &Ident) -> Result<Option<ExprId>> {
        let (name, span) = (ident.unraw().to_string(), ident.span());
        let Some(position) = self.names.iter().rposition(|it| it.0 == name) else {
            return Ok(None);
        };
        let (kind, ty) = match self.names[position].1.clone() {
            Name::Local(local)
                if local < self.first_unmoved && self.body.locals[local].is_mutable =>
            {
                return refuse(
                    ident,
                    "a kernel's closure cannot keep a copy of a `mut` variable",
                    "remove `move`",
                );
            }
            Name::Local(local) => {
                self.mentions[local].1.push(ident.clone());
                (ExprKind::Local(local), self.body.locals[local].ty.clone())
            }
            Name::Constant(node, it) => {
                let ty = self.ty(&it.ty)?;
                let value = self.constant(&it.expr, &ty)?;
                let check = self.scope.audit.borrow().constant_check(
                    self.scope.items,
                    &it.ident.clone().into(),
                    &ty,
                    &value,
                );
                self.twin.constants.insert(node, check);
                (ExprKind::Constant(value), ty)
            }
        };
        Ok(Some(self.add(kind, ty, span)))
    }

    fn known_value(&mut self, known: Known, path: &Path, last: &PathSegment) -> Result<Value> {
        let (span, private) = (last.ident.span(), self.scope.audit.borrow().private.clone());
        let confirm = |module| self.scope.audit.borrow_mut().same_item(path, &module);
        match known {
            Known::Variant(variant) => {
                confirm(quote!(::core::option::Option));
                let written = self.arguments(&last.arguments, &[false], true)?.pop();
                let ty = Kind::Option.of([written.unwrap_or_else(|| self.fresh())]);
                Ok(self.variant(ty, variant, span))
            }
            Known::Function(module) => {
                let module = format_ident!("{module}");
                confirm(quote!(::core::#module));
                self.associated(&Ty::unit(), last)
            }
            Known::Constructor(ty) => {
                confirm(quote!(#private::glam));
                self.associated(&ty, &Ident::new("new", span).into())
            }
            Known::FloatConstant(prim) => {
                let ty = prim.map_or_else(|| self.table.fresh(Class::Float), Ty::from);
                self.float_constants.push((path.clone(), ty.clone()));
                self.associated(&ty, last)
            }
            Known::Type(_) => mistyped(path, "this is no value"),
        }
    }

    /// A variant, a constant or a function of `owner`.
    pub(super) fn associated(&mut self, owner: &Ty, name: &PathSegment) -> Result<Value> {
        if self.scope.items.is_enum(owner)
            && let Some(variant) =
                self.scope.items.variants(owner).iter().position(|it| name.ident == it.name)
        {
            return Ok(self.variant(owner.clone(), variant, name.ident.span()));
        }
        if let Some(member) = self.own_member(owner, name)? {
            return Ok(member);
        } else if let Some(member) = self.builtin(owner, name)? {
            return Ok(member);
        }
        match self.find_in_traits(owner, name)? {
            Some(id) => self.trait_member(id, owner.clone(), name),
            None => self.missing(owner, &name.ident),
        }
    }

    /// `generics` are those that the item has from its `impl` or its trait.
    pub(super) fn item_value(
        &mut self,
        id: Id,
        item: &Item,
        name: &PathSegment,
        mut generics: Vec<Ty>,
    ) -> Result<Value> {
        let span = name.ident.span();
        match item {
            Item::Constant(ty, value) => {
                Ok(Value::Expr(self.add(ExprKind::Constant(value.clone()), ty.clone(), span)))
            }
            Item::Function(Function { signature, .. }) => {
                generics.extend(self.instantiate(name, &signature.generics[generics.len()..])?);
                let callable = Callable::new(Target::Item(id), signature, &generics, span);
                if signature.is_constant {
                    self.invoke(callable, Vec::new()).map(Value::Expr)
                } else {
                    Ok(Value::Callable(callable))
                }
            }
            _ => mistyped(name, "this is no value"),
        }
    }

    /// The generic arguments that follow `name`, and unknowns for the rest of `generics`.
    pub(super) fn instantiate(
        &mut self,
        name: &PathSegment,
        generics: &[Generic],
    ) -> Result<Vec<Ty>> {
        let lengths = Vec::from_iter(generics.iter().map(|it| it.bound == Bound::Length));
        let mut arguments = self.arguments(&name.arguments, &lengths, true)?;
        arguments.resize_with(lengths.len(), || self.fresh());
        Ok(arguments)
    }

    fn variant(&mut self, ty: Ty, variant: usize, span: Span) -> Value {
        let members = self
            .scope
            .items
            .variants(&ty)
            .into_iter()
            .nth(variant)
            .map(|it| it.members)
            .unwrap_or_default();
        if members.is_empty() {
            let parts = self.discriminant(&ty, variant, span);
            return Value::Expr(self.add(ExprKind::Compose(parts, None), ty, span));
        }
        let parameters = members.into_iter().map(|it| it.ty).collect();
        Value::Callable(Callable {
            target: Target::Variant(variant),
            generics: Vec::new(),
            parameters,
            result: ty,
            has_receiver: false,
            span,
        })
    }

    /// The struct or the variant that a literal or a pattern starts with.
    pub(super) fn variant_path(&mut self, path: &Path) -> Result<(Ty, usize)> {
        let Some(owner) = owner_of(path).filter(|_| self.find_alias(path).is_none()) else {
            if !path.is_ident("Some") {
                return Ok((self.type_path(path)?, 0));
            }
            self.scope.audit.borrow_mut().same_item(path, &quote!(::core::option::Option));
            return Ok((Kind::Option.of([self.fresh()]), 1));
        };
        let (ty, name) = (self.type_path(&owner)?, path.segments.last());
        match self
            .scope
            .items
            .variants(&ty)
            .iter()
            .position(|it| name.is_some_and(|name| name.ident == it.name))
        {
            Some(variant) => Ok((ty, variant)),
            None => mistyped(path, format!("gigabind finds no such variant in `{ty}`")),
        }
    }
}
