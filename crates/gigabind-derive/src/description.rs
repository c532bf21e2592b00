//! A type as tokens that need no scope: `f32`, `[f32; 3]` or `struct "Point" { "x" f32 "y" f32 }`.

use gigabind_codegen::{Member, Scalar, Struct, Type};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::ParseStream;
use syn::{Ident, LitInt, LitStr, Token, braced, bracketed, token};

pub(crate) fn print(ty: &Type) -> TokenStream {
    match ty {
        Type::Scalar(scalar) => {
            let name = format_ident!("{}", scalar.rust_name());
            quote!(#name)
        }
        Type::Array(element, len) => {
            let element = print(element);
            quote!([#element; #len])
        }
        Type::Struct(Struct { name, members }) => {
            let names = members.iter().map(|member| &member.name);
            let types = members.iter().map(|member| print(&member.ty));
            quote!(struct #name { #(#names #types)* })
        }
    }
}

pub(crate) fn parse(input: ParseStream) -> syn::Result<Type> {
    let inner;
    if input.peek(token::Bracket) {
        bracketed!(inner in input);
        let element = parse(&inner)?;
        inner.parse::<Token![;]>()?;
        return Ok(Type::array(element, inner.parse::<LitInt>()?.base10_parse()?));
    }
    if input.parse::<Option<Token![struct]>>()?.is_none() {
        let scalar = Scalar::from_rust_name(&input.parse::<Ident>()?.to_string());
        return scalar.map(Type::Scalar).ok_or_else(|| input.error("expected a scalar"));
    }
    let name = input.parse::<LitStr>()?.value();
    braced!(inner in input);
    let mut members = Vec::new();
    while !inner.is_empty() {
        members.push(Member { name: inner.parse::<LitStr>()?.value(), ty: parse(&inner)? });
    }
    Ok(Type::Struct(Struct { name, members }))
}
