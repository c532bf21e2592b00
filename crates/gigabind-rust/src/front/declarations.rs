//! The kinds of item that can be marked, and the members of those.

use proc_macro2::Ident;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, ImplItem, ItemImpl, ItemTrait, TraitItem, Visibility};

use super::attributes::{derives, is_host_only, refuse_conditions};
use super::implementations::operand_of;
use super::names::operator_method;
use super::scope::Scope;
use crate::ir::{Id, Item};
use crate::stop::{Result, refuse};

pub(super) struct Declaration<'a> {
    pub ident: Ident,
    /// Present if other code can name it.
    pub vis: Option<&'a Visibility>,
    pub parent: Option<Parent<'a>>,
    pub syntax: Syntax<'a>,
    pub attributes: &'a [Attribute],
}

/// What a method or a constant is a member of.
#[derive(Clone, Copy)]
pub(super) enum Parent<'a> {
    Impl(&'a ItemImpl),
    Trait(&'a ItemTrait),
}

/// A trait's member may have no body or no value.
pub(super) enum Syntax<'a> {
    Function(&'a syn::Signature, Option<&'a syn::Block>),
    Constant(&'a syn::Type, Option<&'a Expr>),
    Struct(&'a syn::ItemStruct),
    Enum(&'a syn::ItemEnum),
    Trait(&'a ItemTrait),
    Impl(&'a ItemImpl),
}

impl Parent<'_> {
    pub(super) fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Impl(a), Self::Impl(b)) => std::ptr::eq(a, b),
            (Self::Trait(a), Self::Trait(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }
}

/// The name of the type that is behind the references of `ty`.
pub(super) fn name_of(ty: &syn::Type) -> Option<&Ident> {
    match ty {
        syn::Type::Group(it) => name_of(&it.elem),
        syn::Type::Reference(it) => name_of(&it.elem),
        syn::Type::Path(it) if it.qself.is_none() && it.path.segments.len() == 1 => {
            Some(&it.path.segments[0].ident)
        }
        _ => None,
    }
}

fn has_type(items: &[syn::Item], ty: &syn::Type) -> bool {
    items.iter().any(|item| match item {
        syn::Item::Struct(syn::ItemStruct { ident, attrs, .. })
        | syn::Item::Enum(syn::ItemEnum { ident, attrs, .. }) => {
            name_of(ty) == Some(ident) && !is_host_only(attrs)
        }
        _ => false,
    })
}

/// The one of the traits among `items` that `block` implements.
fn trait_of<'a>(block: &ItemImpl, items: &'a [syn::Item]) -> Option<&'a ItemTrait> {
    let name = block.trait_.as_ref()?.0.get_ident()?;
    items.iter().find_map(|item| match item {
        syn::Item::Trait(it) if it.ident == *name && !is_host_only(&it.attrs) => Some(it),
        _ => None,
    })
}

/// Whether kernels can use a `block` of the module that has `items`. Of other modules' traits, they have only the operators.
pub fn is_for_kernels(block: &ItemImpl, items: &[syn::Item]) -> bool {
    let is_operator = |path| {
        operator_method(path).is_some()
            && [&*block.self_ty].into_iter().chain(operand_of(path)).any(|it| has_type(items, it))
    };
    !is_host_only(&block.attrs)
        && block
            .trait_
            .as_ref()
            .is_none_or(|it| trait_of(block, items).is_some() || is_operator(&it.0))
}

pub(super) fn declarations(items: &[syn::Item]) -> Result<Vec<Declaration<'_>>> {
    let mut all = Vec::new();
    for item in items {
        let (attributes, ident, vis, syntax) = match item {
            syn::Item::Fn(it) => {
                (&it.attrs, &it.sig.ident, &it.vis, Syntax::Function(&it.sig, Some(&it.block)))
            }
            syn::Item::Const(it) => {
                (&it.attrs, &it.ident, &it.vis, Syntax::Constant(&it.ty, Some(&it.expr)))
            }
            syn::Item::Struct(it) => (&it.attrs, &it.ident, &it.vis, Syntax::Struct(it)),
            syn::Item::Enum(it) => (&it.attrs, &it.ident, &it.vis, Syntax::Enum(it)),
            syn::Item::Trait(it) if !is_host_only(&it.attrs) => {
                all.extend(trait_members(it)?);
                (&it.attrs, &it.ident, &it.vis, Syntax::Trait(it))
            }
            syn::Item::Impl(it) if is_for_kernels(it, items) => {
                let ident = Ident::new("impl", it.impl_token.span);
                all.push(Declaration {
                    ident,
                    vis: None,
                    parent: None,
                    syntax: Syntax::Impl(it),
                    attributes: &it.attrs,
                });
                all.extend(members(it, items)?);
                continue;
            }
            // A kernel that uses anything else is refused there.
            _ => continue,
        };
        if !is_host_only(attributes) && !derives(attributes, "GpuBindings") && ident != "_" {
            all.push(Declaration {
                ident: ident.clone(),
                vis: Some(vis),
                parent: None,
                syntax,
                attributes,
            });
        }
    }
    Ok(all)
}

fn trait_members(own: &ItemTrait) -> Result<Vec<Declaration<'_>>> {
    if !own.generics.params.is_empty() || own.generics.where_clause.is_some() {
        return refuse(
            &own.ident,
            "a kernel's trait cannot be generic",
            "make its methods generic, or give it `#[gpu(host)]`",
        );
    }
    let mut all = Vec::new();
    for member in &own.items {
        let (attributes, ident, syntax) = match member {
            TraitItem::Fn(it) => {
                (&it.attrs, &it.sig.ident, Syntax::Function(&it.sig, it.default.as_ref()))
            }
            TraitItem::Const(it) => (
                &it.attrs,
                &it.ident,
                Syntax::Constant(&it.ty, it.default.as_ref().map(|it| &it.1)),
            ),
            _ => {
                return refuse(
                    member,
                    "a kernel's trait has only methods and constants",
                    "name the type itself, or `Self`",
                );
            }
        };
        if !is_host_only(attributes) {
            all.push(Declaration {
                ident: ident.clone(),
                vis: None,
                parent: Some(Parent::Trait(own)),
                syntax,
                attributes,
            });
        }
    }
    Ok(all)
}

fn members<'a>(block: &'a ItemImpl, items: &[syn::Item]) -> Result<Vec<Declaration<'a>>> {
    if block.trait_.is_none() && !has_type(items, &block.self_ty) {
        let help = "declare the type in this module, or give the `impl` `#[gpu(host)]`";
        return refuse(
            &block.self_ty,
            "a kernel's methods must be in the same module as their type",
            help,
        );
    }
    refuse_conditions(block.attrs.iter().flat_map(ToTokens::to_token_stream).collect())?;
    let of_trait = trait_of(block, items).map(trait_members).transpose()?;
    let mut all = Vec::new();
    for member in &block.items {
        let (attributes, ident, syntax) = match member {
            ImplItem::Fn(it) => {
                (&it.attrs, &it.sig.ident, Syntax::Function(&it.sig, Some(&it.block)))
            }
            ImplItem::Const(it) => (&it.attrs, &it.ident, Syntax::Constant(&it.ty, Some(&it.expr))),
            // It could replace a default, which a kernel would go on using.
            ImplItem::Macro(it) if of_trait.is_some() => {
                return refuse(
                    it,
                    "a kernel cannot see what this macro declares",
                    "write that out",
                );
            }
            _ => continue,
        };
        if of_trait
            .as_ref()
            .map_or(!is_host_only(attributes), |all| all.iter().any(|it| it.ident == *ident))
        {
            all.push(Declaration {
                ident: ident.clone(),
                vis: None,
                parent: Some(Parent::Impl(block)),
                syntax,
                attributes,
            });
        }
    }
    Ok(all)
}

impl Declaration<'_> {
    pub(super) fn check(&self, scope: &Scope, id: Id) -> Result<Item> {
        if self.parent.is_some() {
            let attributes = self.attributes;
            refuse_conditions(quote!(#(#attributes)*))?;
        }
        match self.syntax {
            Syntax::Function(signature, block) => {
                self.function(scope, signature, block).map(Item::Function)
            }
            Syntax::Constant(ty, value) => self.constant(scope, ty, value),
            Syntax::Struct(it) => self.structure(scope, id, it).map(Item::Type),
            Syntax::Enum(it) => self.enumeration(scope, id, it).map(Item::Type),
            Syntax::Trait(it) => scope.trait_definition(it).map(Item::Trait),
            Syntax::Impl(it) => scope.implementation(it).map(Item::Implementation),
        }
    }
}
