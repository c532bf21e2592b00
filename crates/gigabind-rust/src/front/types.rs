//! Checks marked structs and enums.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, GenericParam};

use super::attributes::{derives, option, refuse_conditions, words_of};
use super::declarations::{Declaration, Syntax};
use super::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Constant, Id, Member, Prim, TypeDef, Variant};
use crate::stop::{Result, mistyped, refuse};

impl Declaration<'_> {
    pub(super) fn structure(&self, scope: &Scope, id: Id, it: &syn::ItemStruct) -> Result<TypeDef> {
        self.definition(scope, id, &it.generics, |checker| {
            Ok(vec![Variant {
                name: it.ident.to_string(),
                discriminant: 0,
                members: members(checker, &it.fields)?,
            }])
        })
    }

    pub(super) fn enumeration(&self, scope: &Scope, id: Id, it: &syn::ItemEnum) -> Result<TypeDef> {
        self.definition(scope, id, &it.generics, |checker| self.variants(checker, it))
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
            let members = members(checker, &variant.fields)?;
            variants.push(Variant { name: variant.ident.to_string(), discriminant, members });
            next += 1;
        }
        Ok(variants)
    }

    fn definition(
        &self,
        scope: &Scope,
        id: Id,
        syntax: &syn::Generics,
        variants: impl FnOnce(&mut Checker) -> Result<Vec<Variant>>,
    ) -> Result<TypeDef> {
        let is_plain = |it: &&GenericParam| match it {
            GenericParam::Type(it) => it.default.is_none(),
            GenericParam::Const(it) => it.default.is_none(),
            GenericParam::Lifetime(_) => false,
        };
        if let Some(other) = syntax.params.iter().find(|it| !is_plain(it)) {
            return refuse(
                other,
                "a kernel's type cannot have a lifetime or a default",
                "remove it",
            );
        }
        let (name, attributes, mut checker) =
            (self.ident.unraw().to_string(), self.attributes, Checker::new(scope));
        checker.declare_generics(syntax)?;
        let generics = checker.generics().to_vec();
        if generics.iter().any(|it| !it.traits.is_empty()) {
            return refuse(
                syntax,
                "a kernel's type cannot ask for a trait of your own",
                "put that bound on its `impl` blocks",
            );
        }
        let variants = variants(&mut checker)?;
        scope.audit.borrow_mut().declare((&self.ident, syntax), id, &generics);
        Ok(TypeDef {
            is_enum: matches!(self.syntax, Syntax::Enum(_)),
            derives_equality: derives(attributes, "PartialEq"),
            implementations: scope.implementations_with(&self.ident),
            wgsl_name: derives(attributes, "GpuType").then(|| wgsl_name(attributes, &name)),
            generics,
            variants,
            name,
        })
    }
}

fn members(checker: &mut Checker, fields: &syn::Fields) -> Result<Vec<Member>> {
    refuse_conditions(fields.to_token_stream())?;
    let member = |(position, field): (usize, &syn::Field)| {
        let name = field.ident.as_ref().map_or(position.to_string(), |it| it.unraw().to_string());
        let ty =
            checker.member_type(&option(&field.attrs, "as").unwrap_or_else(|| field.ty.clone()))?;
        Ok(Member { wgsl_name: wgsl_name(&field.attrs, &name), name, ty })
    };
    fields.iter().enumerate().map(member).collect()
}

fn wgsl_name(attributes: &[Attribute], in_rust: &str) -> String {
    option::<syn::LitStr>(attributes, "name").map_or_else(|| in_rust.to_owned(), |it| it.value())
}
