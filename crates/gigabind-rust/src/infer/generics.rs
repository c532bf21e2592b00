//! Generic parameters, and what their bounds let code do with them.

use quote::{ToTokens, quote};
use syn::{GenericArgument, GenericParam, Path, PathArguments, TypeParamBound};

use super::Checker;
use crate::front::implementations::operand_of;
use crate::front::names::operator_method;
use crate::front::scope::Meaning;
use crate::ir::{Bound, Generic, Item, Kind, OperatorBound, Prim, Ty};
use crate::stop::{Result, refuse};

/// The bounds that give a kernel no operation.
#[rustfmt::skip]
const MARKERS: [&str; 14] = [
    "Copy", "Clone", "Debug", "Display", "Default", "Sized", "Send", "Sync", "GpuType", "PartialEq", "PartialOrd", "Eq", "Ord", "Hash",
];

/// The other traits of the prelude, which must not be asked for as if they were the user's.
const FOREIGN: [&str; 9] =
    ["Fn", "FnMut", "FnOnce", "Iterator", "IntoIterator", "From", "Into", "AsRef", "AsMut"];

fn refuse_bound<T>(at: impl ToTokens) -> Result<T> {
    let help = "bound it by gigabind's `Number`, `Float` or `Integer`, by an operator or by a trait of a `#[gpu] mod`, and take a closure as `impl Fn(…)`";
    refuse(at, "a kernel's type parameter cannot have this bound", help)
}

impl Checker<'_> {
    pub(crate) fn generics(&self) -> &[Generic] {
        &self.generics
    }

    /// What is known of `ty`, if it is a generic parameter.
    pub(super) fn generic_of(&self, ty: &Ty) -> Option<&Generic> {
        if let Kind::Param(position, _) = ty.kind {
            self.generics.get(position as usize)
        } else {
            None
        }
    }

    pub(super) fn bound_of(&self, ty: &Ty) -> Bound {
        self.generic_of(ty).map_or(Bound::Any, |it| it.bound)
    }

    pub(crate) fn generic(&mut self, name: &str, bound: Bound) {
        self.generics.push(Generic::new(name, bound));
        self.alias(name, self.parameter(self.generics.len() - 1));
    }

    fn parameter(&self, position: usize) -> Ty {
        Kind::Param(position as u32, self.generics[position].name.clone()).into()
    }

    pub(crate) fn declare_generics(&mut self, syntax: &syn::Generics) -> Result<()> {
        const LIFETIMES: &str = "a kernel's lifetimes cannot have bounds";
        let mut bounds = Vec::new();
        for parameter in &syntax.params {
            let (ident, bound) = match parameter {
                GenericParam::Lifetime(it) if it.bounds.is_empty() => continue,
                GenericParam::Lifetime(it) => return refuse(it, LIFETIMES, "remove the bound"),
                GenericParam::Const(it) if self.ty(&it.ty)?.prim() == Some(Prim::Usize) => {
                    (&it.ident, Bound::Length)
                }
                GenericParam::Const(it) => {
                    return refuse(
                        &it.ty,
                        "a kernel's const parameter is a `usize`",
                        "pass other values as arguments",
                    );
                }
                GenericParam::Type(it) => {
                    bounds.extend(it.bounds.iter().map(|bound| (it.ident.to_string(), bound)));
                    (&it.ident, Bound::Any)
                }
            };
            // The parameters of a built-in method have their types already when its body is checked.
            if self.aliases.iter().all(|it| *ident != it.0) {
                self.generic(&ident.to_string(), bound);
            }
        }
        for predicate in syntax.where_clause.iter().flat_map(|it| &it.predicates) {
            let syn::WherePredicate::Type(it) = predicate else {
                return refuse(predicate, LIFETIMES, "remove the bound");
            };
            bounds.extend(
                it.bounds.iter().map(|bound| (it.bounded_ty.to_token_stream().to_string(), bound)),
            );
        }
        for (name, bound) in bounds {
            if let Some(position) = self.generics.iter().position(|it| it.name == name) {
                self.add_bound(position, bound)?;
            }
        }
        Ok(())
    }

    /// The parameter that an `impl Trait` declares.
    pub(super) fn anonymous_generic(&mut self, syntax: &syn::TypeImplTrait) -> Result<Ty> {
        let position = self.generics.len();
        self.generics.push(Generic::new(&syntax.to_token_stream().to_string(), Bound::Any));
        syntax.bounds.iter().try_for_each(|it| self.add_bound(position, it))?;
        Ok(self.parameter(position))
    }

    pub(crate) fn add_bound(&mut self, position: usize, syntax: &TypeParamBound) -> Result<()> {
        let TypeParamBound::Trait(syn::TraitBound { path, .. }) = syntax else { return Ok(()) };
        let name = path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default();
        if let Some(bound) = numeric_bound(path) {
            let private = self.scope.audit.borrow().private.clone();
            self.scope.audit.borrow_mut().same_item(path, &quote!(#private::bounds));
            self.narrow_bound(position, bound);
        } else if let Some(method) = operator_method(path) {
            self.add_operator(position, method, path)?;
        } else if FOREIGN.contains(&&*name) {
            return refuse_bound(path);
        } else if !MARKERS.contains(&&*name) {
            self.add_trait(position, path)?;
        }
        Ok(())
    }

    fn narrow_bound(&mut self, position: usize, bound: Bound) {
        let own = &mut self.generics[position].bound;
        if bound != Bound::Any && matches!(own, Bound::Any | Bound::Number) {
            *own = bound;
        }
    }

    fn add_operator(&mut self, position: usize, method: String, path: &Path) -> Result<()> {
        self.scope.audit.borrow_mut().same_item(path, &quote!(::core::ops));
        let (own, mut output) = (self.parameter(position), None);
        if let Some(PathArguments::AngleBracketed(it)) =
            path.segments.last().map(|it| &it.arguments)
            && let Some(GenericArgument::AssocType(it)) = it.args.last()
        {
            output = Some(self.ty(&it.ty)?);
        }
        if output.as_ref() != Some(&own) && !method.ends_with("_assign") {
            return refuse(
                path,
                "in a kernel, a type parameter's operator gives that same type",
                format!("write `Output = {own}`"),
            );
        }
        let operand = operand_of(path).map(|it| self.ty(it)).transpose()?.unwrap_or(own);
        self.generics[position].operators.push(OperatorBound { method, operand });
        Ok(())
    }

    pub(crate) fn add_trait(&mut self, position: usize, path: &Path) -> Result<()> {
        let Meaning::Item { id, item, .. } = self.scope.resolve(path, false)? else {
            return refuse_bound(path);
        };
        let Item::Trait(definition) = &*item else { return refuse_bound(path) };
        self.narrow_bound(position, definition.own.bound);
        let own = [self.parameter(position)];
        let operators = definition
            .own
            .operators
            .iter()
            .map(|it| OperatorBound { operand: it.operand.substitute(&own), ..it.clone() });
        self.generics[position].operators.extend(operators);
        self.generics[position].traits.extend([id].iter().chain(&definition.own.traits));
        Ok(())
    }
}

/// Which of gigabind's traits for numbers `path` names.
pub(super) fn numeric_bound(path: &syn::Path) -> Option<Bound> {
    let name = &path.segments.last()?.ident;
    [Bound::Number, Bound::Integer, Bound::Float].into_iter().find(|it| *name == format!("{it:?}"))
}
