//! `#[gpu(new)]`: a constructor whose callers need no `.into()`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use super::field::{FieldModel, Holder};
use super::model::Model;

pub(super) fn constructor(model: &Model) -> Option<TokenStream> {
    let new = model.options.key("new")?;
    let DeriveInput { ident, vis, generics, .. } = model.item;
    let (parameters, arguments, conditions) = generics.split_for_impl();
    // The other fields keep their types, so that literals and references still coerce.
    let input = |FieldModel { ident, ty, holder, .. }: &FieldModel| match holder {
        Holder::AnySlice => (
            quote!(#ident: impl ::core::convert::Into<#ty>),
            quote!(#ident: ::core::convert::Into::into(#ident)),
        ),
        _ => (quote!(#ident: #ty), quote!(#ident)),
    };
    let (inputs, values): (Vec<_>, Vec<_>) = model.fields.iter().map(input).unzip();
    Some(quote! {
        impl #parameters #ident #arguments #conditions {
            /// Takes the fields in order. A `Slice` or a `SliceMut` may be anything that converts to one.
            #[allow(clippy::too_many_arguments)]
            #vis fn #new(#(#inputs),*) -> Self {
                Self { #(#values),* }
            }
        }
    })
}
