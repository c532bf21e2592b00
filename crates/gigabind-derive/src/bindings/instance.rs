//! The signatures of a struct: one, or one for each choice of its type parameters.

use gigabind_codegen::{Field, Role, Scalar, Signature, Type};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericParam, Ident, LitStr};

use super::field::Holder;
use super::model::Model;
use crate::element::{Stop, fail, gather, resolve};
use crate::lookup::Known;
use crate::options::TypeList;

/// A type for each type parameter.
type Choice = Vec<(Ident, syn::Type)>;

pub(super) struct Instance {
    pub signature: Signature,
    pub choice: Choice,
    /// Each field's element type, with the choice filled in.
    pub elements: Vec<syn::Type>,
}

pub(super) fn all(model: &Model, known: &Known) -> Result<Vec<Instance>, Stop> {
    choices(model)?.into_iter().map(|choice| instantiate(model, choice, known)).collect()
}

fn choices(model: &Model) -> Result<Vec<Choice>, Stop> {
    let lists: Vec<TypeList> = model.options.list("types");
    let generics = &model.item.generics;
    let is_declared =
        |list: &&TypeList| generics.type_params().any(|it| it.ident == list.parameter);
    if let Some(TypeList { parameter, .. }) = lists.iter().find(|list| !is_declared(list)) {
        return fail(
            parameter,
            format!(
                "the struct has no type parameter `{parameter}`\nhelp: add it, or remove it from `types`"
            ),
        );
    }
    let mut choices = vec![Choice::new()];
    for parameter in &generics.params {
        let name = match parameter {
            GenericParam::Lifetime(_) => continue,
            GenericParam::Type(it) => &it.ident,
            GenericParam::Const(_) => {
                return fail(
                    parameter,
                    "a kernel cannot have const parameters\nhelp: pass the value in a field",
                );
            }
        };
        let Some(list) = lists.iter().find(|list| list.parameter == *name) else {
            return fail(
                name,
                format!(
                    "a shader is checked once for each type\nhelp: list them with `#[gpu(types({name} = [u32, f32]))]`"
                ),
            );
        };
        let extend = |choice: &Choice, ty: &syn::Type| {
            [choice.clone(), vec![(name.clone(), ty.clone())]].concat()
        };
        choices = choices
            .iter()
            .flat_map(|choice| list.types.iter().map(|ty| extend(choice, ty)))
            .collect();
    }
    Ok(choices)
}

fn instantiate(model: &Model, choice: Choice, known: &Known) -> Result<Instance, Stop> {
    let aliases =
        gather(choice.iter().map(|(name, ty)| Ok((name.to_string(), resolve(ty, known)?))))?;
    let described = model.fields.iter().map(|field| {
        let element: syn::Type = syn::parse2(substitute(field.element.to_token_stream(), &choice))?;
        let name = field.options.wgsl_name(&field.ident);
        let (ty, boolean) = (resolve(&element, known)?, Type::Scalar(Scalar::Bool));
        if ty.contains(|it| *it == boolean) && (&field.role, &ty) != (&Role::Parameter, &boolean) {
            let message =
                format!("`{name}` holds `bool`, which can only be a parameter on its own");
            return fail(&field.ty, format!("{message}\nhelp: use `u8` or `u32`"));
        }
        let described = Field::new(&name, ty, field.role.clone(), field.access);
        let axes = if let Holder::Shaped { axes, .. } = field.holder { axes } else { 0 };
        Ok((Field { out_of_range: field.out_of_range, axes, ..described }, element))
    });
    let (fields, elements) = gather(described)?.into_iter().unzip();

    let mut name = model.item.ident.to_string();
    if !choice.is_empty() {
        let types: Vec<_> = choice
            .iter()
            .map(|(_, ty)| ty.to_token_stream().to_string().replace(' ', ""))
            .collect();
        name = format!("{name}<{}>", types.join(", "));
    }
    let entry = model.options.value::<LitStr>("entry").map(|entry| entry.value());
    Ok(Instance {
        signature: Signature {
            name,
            fields,
            entry,
            shape: model.shape,
            aliases,
            fast_math: model.options.has("fast_math"),
            // A kernel in Rust may rely on the zeros without its author knowing.
            skips_zero_init: model.options.has("skip_zero_init") && !model.options.has("kernel"),
            ..Signature::default()
        },
        choice,
        elements,
    })
}

/// `tokens`, with each type parameter replaced by its type.
pub(super) fn substitute(tokens: TokenStream, choice: &Choice) -> TokenStream {
    let replace = |token| match &token {
        TokenTree::Ident(ident) => match choice.iter().find(|(name, _)| name == ident) {
            Some((_, ty)) => Group::new(Delimiter::None, ty.to_token_stream()).into(),
            None => token,
        },
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), substitute(group.stream(), choice));
            replaced.set_span(group.span());
            replaced.into()
        }
        _ => token,
    };
    tokens.into_iter().map(replace).collect()
}
