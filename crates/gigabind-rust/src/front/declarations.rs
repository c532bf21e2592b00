//! The kinds of item that can be marked, and how each becomes an [`Item`].

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ImplItem, Path, Visibility};

use super::names::plain;
use super::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Constant, Id, Item, Member, Prim, Ty, TypeDef, Variant};
use crate::stop::{Result, mistyped, refuse};

pub(super) struct Declaration<'a> {
    pub ident: &'a Ident,
    pub vis: &'a Visibility,
    /// The type in whose `impl` it is.
    pub owner: Option<&'a Ident>,
    pub syntax: Syntax<'a>,
    attributes: &'a [Attribute],
}

pub(super) enum Syntax<'a> {
    Function(&'a syn::Signature, &'a syn::Block),
    Constant(&'a syn::Type, &'a Expr),
    Struct(&'a syn::ItemStruct),
    Enum(&'a syn::ItemEnum),
}

/// The attributes that cannot change what code means.
#[rustfmt::skip]
const INERT: [&str; 15] = [
    "doc", "allow", "expect", "warn", "deny", "forbid", "inline", "cold", "must_use", "deprecated",
    "track_caller", "rustfmt", "clippy", "gpu", "derive",
];

/// Whether an item of a marked module is left out of kernels.
pub fn is_host_only(attributes: &[Attribute]) -> bool {
    let is = |name, word: &str| {
        words_of(attributes, name).map(|it| it.to_string()).eq([word.to_owned()])
    };
    is("gpu", "host") || is("cfg", "test")
}

/// What is between the brackets of the attributes called `name`.
fn words_of(attributes: &[Attribute], name: &str) -> impl Iterator<Item = TokenTree> {
    let named = attributes.iter().filter(move |it| it.path().is_ident(name));
    named.filter_map(|it| it.meta.require_list().ok()).flat_map(|it| it.tokens.clone())
}

fn derives(attributes: &[Attribute], name: &str) -> bool {
    words_of(attributes, "derive").any(|it| it.to_string() == name)
}

/// The value of `#[gpu(key = value)]`, which the `GpuType` derive checks.
fn option<T: syn::parse::Parse>(attributes: &[Attribute], key: &str) -> Option<T> {
    let value = words_of(attributes, "gpu").skip_while(|it| it.to_string() != key).skip(2);
    syn::parse2(value.take_while(|it| it.to_string() != ",").collect()).ok()
}

pub(super) fn declarations(items: &[syn::Item]) -> Result<Vec<Declaration<'_>>> {
    let mut all = Vec::new();
    for item in items {
        let (attributes, ident, vis, syntax) = match item {
            syn::Item::Fn(it) => {
                (&it.attrs, &it.sig.ident, &it.vis, Syntax::Function(&it.sig, &it.block))
            }
            syn::Item::Const(it) => {
                (&it.attrs, &it.ident, &it.vis, Syntax::Constant(&it.ty, &it.expr))
            }
            syn::Item::Struct(it) => (&it.attrs, &it.ident, &it.vis, Syntax::Struct(it)),
            syn::Item::Enum(it) => (&it.attrs, &it.ident, &it.vis, Syntax::Enum(it)),
            syn::Item::Impl(it) if it.trait_.is_none() && !is_host_only(&it.attrs) => {
                all.extend(members(it, items)?);
                continue;
            }
            // A kernel that uses anything else is refused there.
            _ => continue,
        };
        all.push(Declaration { ident, vis, owner: None, syntax, attributes });
    }
    all.retain(|it| {
        !is_host_only(it.attributes) && !derives(it.attributes, "GpuBindings") && it.ident != "_"
    });
    Ok(all)
}

fn members<'a>(block: &'a syn::ItemImpl, items: &[syn::Item]) -> Result<Vec<Declaration<'a>>> {
    let is_declared = |name: &&Ident| {
        items.iter().any(|item| match item {
            syn::Item::Struct(it) => it.ident == **name && !is_host_only(&it.attrs),
            syn::Item::Enum(it) => it.ident == **name && !is_host_only(&it.attrs),
            _ => false,
        })
    };
    let name = if let syn::Type::Path(it) = &*block.self_ty { it.path.get_ident() } else { None };
    let Some(owner) = name.filter(is_declared) else {
        let help = "declare the type in this module, or give the `impl` `#[gpu(host)]`";
        return refuse(
            &block.self_ty,
            "a kernel's methods must be in the same module as their type",
            help,
        );
    };
    refuse_conditions(block.attrs.iter().flat_map(ToTokens::to_token_stream).collect())?;
    let members = block.items.iter().filter_map(|member| {
        let (attributes, ident, vis, syntax) = match member {
            ImplItem::Fn(it) => {
                (&it.attrs, &it.sig.ident, &it.vis, Syntax::Function(&it.sig, &it.block))
            }
            ImplItem::Const(it) => {
                (&it.attrs, &it.ident, &it.vis, Syntax::Constant(&it.ty, &it.expr))
            }
            _ => return None,
        };
        Some(Declaration { ident, vis, owner: Some(owner), syntax, attributes })
    });
    Ok(members.collect())
}

/// A macro sees code before `cfg` has removed any of it.
fn refuse_conditions(tokens: TokenStream) -> Result<()> {
    let mut follows_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let first = group.stream().into_iter().next().filter(|_| follows_hash);
            if let Some(word) = first.filter(|it| it.to_string() == "cfg") {
                let help = "put `cfg` on a whole function or constant, above its `#[gpu]`";
                return refuse(word, "a kernel cannot have `cfg` here", help);
            }
            refuse_conditions(group.stream())?;
        }
        follows_hash = matches!(&token, TokenTree::Punct(it) if matches!(it.as_char(), '#' | '!'));
    }
    Ok(())
}

impl Declaration<'_> {
    pub(super) fn check(&self, scope: &Scope, id: Id) -> Result<Item> {
        let (ident, attributes) = (self.ident, self.attributes);
        let mut checker = Checker::new(scope);
        if let Some(owner) = self.owner {
            refuse_conditions(quote!(#(#attributes)*))?;
            let owner = checker.type_path(&Path::from(owner.clone()))?;
            checker.alias("Self", owner);
        }
        match self.syntax {
            Syntax::Function(signature, block) => {
                let is_inert = |it: &&Attribute| {
                    it.path().segments.first().is_some_and(|it| {
                        it.ident == "cfg" || INERT.iter().any(|name| it.ident == name)
                    })
                };
                if let Some(other) = attributes.iter().find(|it| !is_inert(it)) {
                    let message =
                        "this attribute could change the function after `#[gpu]` has read it";
                    return refuse(other.path(), message, "remove it, or put it above `#[gpu]`");
                }
                refuse_conditions(quote!(#signature #block))?;
                let mut block = Box::new(block.clone());
                let (function, twin) = checker.function(signature, &block)?;
                let twin = twin.write(scope, (ident, signature), &mut block);
                scope.audit.borrow_mut().add(match self.owner {
                    Some(owner) => quote!(impl #owner { #twin }),
                    None => twin,
                });
                Ok(Item::Function(function))
            }
            Syntax::Constant(ty, value) => {
                let ty = checker.ty(ty)?;
                let constant = checker.constant(value, &ty)?;
                let owner = self.owner.iter();
                let path = syn::parse2(quote!(#(#owner::)* #ident))?;
                scope.audit.borrow_mut().constant(scope.items, &plain(&path), &ty, &constant);
                Ok(Item::Constant(ty, constant))
            }
            Syntax::Struct(it) => {
                let members = self.members(&mut checker, &it.generics, &it.fields)?;
                let variant = Variant { name: ident.to_string(), discriminant: 0, members };
                Ok(self.definition(scope, id, vec![variant]))
            }
            Syntax::Enum(it) => Ok(self.definition(scope, id, self.variants(&mut checker, it)?)),
        }
    }

    fn variants(&self, checker: &mut Checker, it: &syn::ItemEnum) -> Result<Vec<Variant>> {
        refuse_conditions(it.variants.to_token_stream())?;
        let (mut variants, mut next) = (Vec::new(), 0);
        for variant in &it.variants {
            if let Some((_, value)) = &variant.discriminant {
                let repr =
                    words_of(self.attributes, "repr").find_map(|it| Prim::named(&it.to_string()));
                let Constant::Bits(bits) =
                    checker.constant(value, &repr.unwrap_or(Prim::I64).into())?
                else {
                    return mistyped(value, "a discriminant is an integer");
                };
                next = repr.unwrap_or(Prim::I64).wrap(bits.into());
            }
            let Ok(discriminant) = i32::try_from(next) else {
                return refuse(
                    variant,
                    "a device keeps a discriminant in an `i32`",
                    "give this a smaller one",
                );
            };
            let members = self.members(checker, &it.generics, &variant.fields)?;
            variants.push(Variant { name: variant.ident.to_string(), discriminant, members });
            next += 1;
        }
        Ok(variants)
    }

    fn members(
        &self,
        checker: &mut Checker,
        generics: &syn::Generics,
        fields: &syn::Fields,
    ) -> Result<Vec<Member>> {
        if !generics.params.is_empty() {
            return refuse(
                generics,
                "a kernel's struct or enum cannot be generic",
                "declare one for each type",
            );
        }
        refuse_conditions(fields.to_token_stream())?;
        let member = |(position, field): (usize, &syn::Field)| {
            let name =
                field.ident.as_ref().map_or(position.to_string(), |it| it.unraw().to_string());
            let ty: Ty = checker
                .member_type(&option(&field.attrs, "as").unwrap_or_else(|| field.ty.clone()))?;
            Ok(Member { wgsl_name: wgsl_name(&field.attrs, &name), name, ty })
        };
        fields.iter().enumerate().map(member).collect()
    }

    fn definition(&self, scope: &Scope, id: Id, variants: Vec<Variant>) -> Item {
        let (name, attributes) = (self.ident.unraw().to_string(), self.attributes);
        scope.audit.borrow_mut().declare(self.ident, id);
        Item::Type(TypeDef {
            is_enum: matches!(self.syntax, Syntax::Enum(_)),
            derives_equality: derives(attributes, "PartialEq"),
            associated: scope.associated(self.ident),
            wgsl_name: derives(attributes, "GpuType").then(|| wgsl_name(attributes, &name)),
            variants,
            name,
        })
    }
}

fn wgsl_name(attributes: &[Attribute], in_rust: &str) -> String {
    option::<syn::LitStr>(attributes, "name").map_or_else(|| in_rust.to_owned(), |it| it.value())
}
