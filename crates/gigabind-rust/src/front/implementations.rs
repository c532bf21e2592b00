//! Checks the heads of traits and of `impl` blocks. Their members are checked apart, so that they can use each other.

use proc_macro2::Ident;
use quote::quote;
use syn::{GenericArgument, ImplItem, ItemImpl, ItemTrait, Path, PathArguments};

use super::declarations::{Parent, Syntax, name_of};
use super::names::operator_method;
use super::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Associated, Bound, Id, Implementation, Implemented, Item, Kind, TraitDef, Ty};
use crate::stop::{Result, refuse};

/// The `T` of `Add<T>`.
pub(crate) fn operand_of(path: &Path) -> Option<&syn::Type> {
    let PathArguments::AngleBracketed(arguments) = &path.segments.last()?.arguments else {
        return None;
    };
    if let GenericArgument::Type(operand) = arguments.args.first()? { Some(operand) } else { None }
}

/// The `Output` that `block` declares.
pub(super) fn output_of(block: &ItemImpl) -> Option<&syn::Type> {
    block.items.iter().find_map(|it| if let ImplItem::Type(it) = it { Some(&it.ty) } else { None })
}

impl<'a> Scope<'a> {
    /// A checker that knows what the head of `parent` declares.
    pub(super) fn checker_in(&'a self, parent: Option<Parent>) -> Result<Checker<'a>> {
        let mut checker = Checker::new(self);
        match parent {
            Some(Parent::Impl(block)) => {
                checker.declare_generics(&block.generics)?;
                let own = checker.ty(&block.self_ty)?;
                checker.alias("Self", own);
                if let Some(output) = output_of(block) {
                    let output = checker.ty(output)?;
                    checker.alias("Self::Output", output);
                }
            }
            Some(Parent::Trait(own)) => {
                checker.generic("Self", Bound::Any);
                checker.add_trait(0, &own.ident.clone().into())?;
            }
            None => {}
        }
        Ok(checker)
    }

    fn members_of(&self, parent: Parent) -> Vec<Associated> {
        let members = self.own.iter().filter(|(_, it)| it.parent.is_some_and(|it| it.is(parent)));
        members.map(|(id, it)| Associated { name: it.ident.to_string(), id: *id }).collect()
    }

    fn implementations_where(&self, test: impl Fn(&ItemImpl) -> bool) -> Vec<Id> {
        self.own
            .iter()
            .filter(|(_, it)| matches!(it.syntax, Syntax::Impl(block) if test(block)))
            .map(|it| it.0)
            .collect()
    }

    /// The `impl` blocks that are for the type `name`, or take it as an operand.
    pub(super) fn implementations_with(&self, name: &Ident) -> Vec<Id> {
        self.implementations_where(|block| {
            let operand = block.trait_.as_ref().and_then(|it| operand_of(&it.0));
            [&*block.self_ty].into_iter().chain(operand).any(|it| name_of(it) == Some(name))
        })
    }

    /// The `impl` blocks that code here could find a member of `ty` in.
    pub(crate) fn implementations_for(&self, ty: &Ty) -> Vec<Id> {
        let of_type = self.items.implementations(ty);
        let own = self.implementations_where(|block| block.trait_.is_some());
        [own.into_iter().filter(|it| !of_type.contains(it)).collect(), of_type].concat()
    }

    pub(super) fn trait_definition(&self, own: &ItemTrait) -> Result<TraitDef> {
        let mut checker = Checker::new(self);
        checker.generic("Self", Bound::Any);
        own.supertraits.iter().try_for_each(|it| checker.add_bound(0, it))?;
        Ok(TraitDef {
            own: checker.generics()[0].clone(),
            members: self.members_of(Parent::Trait(own)),
            implementations: self.implementations_where(|block| {
                block.trait_.as_ref().is_some_and(|it| it.0.is_ident(&own.ident))
            }),
        })
    }

    pub(super) fn implementation(&'a self, block: &ItemImpl) -> Result<Implementation> {
        let mut checker = self.checker_in(Some(Parent::Impl(block)))?;
        let (ty, generics) = (checker.ty(&block.self_ty)?, checker.generics().to_vec());
        let of = match block.trait_.as_ref().map(|it| &it.0) {
            None => Implemented::Inherent,
            Some(path) if let Some(id) = path.get_ident().and_then(|it| self.id_of(it)) => {
                if ty.contains(&|it| *it == Kind::Ref) || !ty.is_data() {
                    let help = "implement it for a number, an array, a struct or an enum";
                    return refuse(
                        &block.self_ty,
                        "a kernel's trait cannot be for this type",
                        help,
                    );
                }
                self.exclude_own_members(
                    block,
                    id,
                    &ty.substitute(&super::audit::samples(&generics)),
                )?;
                Implemented::Trait(id)
            }
            Some(path) => {
                self.audit.borrow_mut().same_item(path, &quote!(::core::ops));
                let is_unary = matches!(operator_method(path).as_deref(), Some("neg" | "not"));
                let operand = operand_of(path)
                    .map(|it| checker.ty(it))
                    .transpose()?
                    .unwrap_or_else(|| ty.clone());
                let output = output_of(block).map(|it| checker.ty(it)).transpose()?;
                Implemented::Operator(
                    (!is_unary).then_some(operand),
                    output.unwrap_or_else(Ty::unit),
                )
            }
        };
        Ok(Implementation { generics, ty, of, members: self.members_of(Parent::Impl(block)) })
    }

    /// rustc prefers a type's own member to a trait's, so `ty` must have none that kernels do not know of.
    fn exclude_own_members(&self, block: &ItemImpl, of_trait: Id, ty: &Ty) -> Result<()> {
        let Item::Trait(definition) = &*self.item(of_trait, &block.self_ty)? else { return Ok(()) };
        let is_known = |name: &str| {
            self.own.iter().any(|(_, it)| {
                matches!(it.parent, Some(Parent::Impl(own)) if own.trait_.is_none() && name_of(&own.self_ty) == name_of(&block.self_ty))
                    && it.ident == name
            })
        };
        let name_of = |id| self.own.iter().find(|it| it.0 == id).map(|(_, it)| &it.ident);
        for member in definition
            .members
            .iter()
            .filter(|it| !is_known(&it.name))
            .filter_map(|it| name_of(it.id))
        {
            self.audit
                .borrow_mut()
                .no_own_member(ty, member, &|id| name_of(id).map(|it| quote!(super::#it)));
        }
        Ok(())
    }
}
