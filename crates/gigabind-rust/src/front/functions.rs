//! Checks marked functions and constants, on their own or as members.

use quote::quote;
use syn::{Expr, parse_quote};

use super::attributes::{refuse_conditions, refuse_rewriting};
use super::declarations::{Declaration, Parent};
use super::scope::Scope;
use super::twin::in_parent;
use crate::ir::{Body, Function, Item};
use crate::stop::Result;

impl Declaration<'_> {
    pub(super) fn function(
        &self,
        scope: &Scope,
        syntax: &syn::Signature,
        block: Option<&syn::Block>,
    ) -> Result<Function> {
        refuse_rewriting(self.attributes)?;
        refuse_conditions(quote!(#syntax #block))?;
        let mut checker = scope.checker_in(self.parent)?;
        let mut function = match block.cloned().map(Box::new) {
            Some(mut block) => {
                let (function, twin) = checker.function(syntax, &block)?;
                let twin = twin.write(scope, syntax, &mut block);
                scope.audit.borrow_mut().add(in_parent(twin, self.parent));
                function
            }
            None => Function { signature: checker.signature(syntax)?, body: Body::default() },
        };
        if let Some(Parent::Trait(own)) = self.parent {
            function.signature.of_trait = scope.id_of(&own.ident);
        }
        Ok(function)
    }

    /// One whose value may depend on `Self` or on generic arguments is read as a function.
    pub(super) fn constant(
        &self,
        scope: &Scope,
        ty: &syn::Type,
        value: Option<&Expr>,
    ) -> Result<Item> {
        let ident = &self.ident;
        let path = match self.parent {
            None => Some(ident.clone().into()),
            Some(Parent::Impl(syn::ItemImpl { trait_: None, self_ty, .. })) => {
                syn::parse2::<syn::Ident>(quote!(#self_ty))
                    .ok()
                    .map(|owner| parse_quote!(#owner::#ident))
            }
            Some(_) => None,
        };
        let Some((path, value)) = path.zip(value) else {
            let block = value.map(|it| parse_quote!({ #it }));
            let mut function =
                self.function(scope, &parse_quote!(fn #ident() -> #ty), block.as_ref())?;
            function.signature.is_constant = true;
            return Ok(Item::Function(function));
        };
        let mut checker = scope.checker_in(self.parent)?;
        let ty = checker.ty(ty)?;
        let constant = checker.constant(value, &ty)?;
        scope.audit.borrow_mut().constant(scope.items, &path, &ty, &constant);
        Ok(Item::Constant(ty, constant))
    }
}
