//! Reads `#[gpu(…)]` attributes, knowing only which options exist and what follows each.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, Ident, LitStr, Path, Token, bracketed, parenthesized, parse_quote,
};

/// What follows an option's name.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Flag,
    Text,
    Texts,
    Word,
    Expression,
    Type,
    Path,
    /// WGSL as text, or a Rust item by its path.
    TextOrPath,
    /// `(T = [u32, f32], …)`.
    TypeLists,
}

/// An option's name, its form, and an example of its use.
pub(crate) type Spec = (&'static str, Form, &'static str);

pub(crate) const NAME: Spec = ("name", Form::Text, "name = \"other\"");
pub(crate) const AS: Spec = ("as", Form::Type, "as = f32");
pub(crate) const CRATE: Spec = ("crate", Form::Path, "crate = gigabind");

/// What `#[gpu]` adds to a struct that derives `GpuType`.
pub(crate) const MARKED: Spec = ("__marked", Form::Flag, "");

/// The options on one item or field, each with a value that parses in its form.
#[derive(Default)]
pub(crate) struct Options(Vec<(Ident, TokenStream)>);

/// `T = [u32, f32]`.
pub(crate) struct TypeList {
    pub parameter: Ident,
    pub types: Vec<syn::Type>,
}

impl Options {
    pub(crate) fn parse(attributes: &[Attribute], specs: &[Spec]) -> syn::Result<Self> {
        let mut options = Self::default();
        for attribute in attributes
            .iter()
            .filter(|it| it.path().is_ident("gpu") && !matches!(it.meta, syn::Meta::Path(_)))
        {
            attribute.parse_args_with(|input: ParseStream| {
                while !input.is_empty() {
                    options.parse_one(input, specs)?;
                }
                Ok(())
            })?;
        }
        Ok(options)
    }

    fn parse_one(&mut self, input: ParseStream, specs: &[Spec]) -> syn::Result<()> {
        let key = Ident::parse_any(input)?;
        let Some(&(name, form, example)) = specs.iter().find(|(name, ..)| key == name) else {
            let names: Vec<_> = specs
                .iter()
                .filter(|it| it.0 != MARKED.0)
                .map(|(name, ..)| format!("`{name}`"))
                .collect();
            let message =
                format!("there is no option `{key}` here\nhelp: there are {}", names.join(", "));
            return Err(Error::new(key.span(), message));
        };
        if self.has(name) {
            return Err(Error::new(
                key.span(),
                format!("`{key}` is given twice\nhelp: remove one"),
            ));
        }
        let ends = |input: ParseStream| input.is_empty() || input.parse::<Token![,]>().is_ok();
        match parse_value(input, form) {
            Ok(value) if ends(input) => self.0.push((key, value)),
            _ => {
                return Err(Error::new(
                    key.span(),
                    format!("`{key}` is written like this: `{example}`"),
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.key(name).is_some()
    }

    /// The option's name where the user wrote it.
    pub(crate) fn key(&self, name: &str) -> Option<&Ident> {
        self.0.iter().map(|(key, _)| key).find(|key| *key == name)
    }

    /// The option's value, or its name if it has none: the tokens to underline.
    pub(crate) fn tokens(&self, name: &str) -> Option<TokenStream> {
        let (key, value) = self.0.iter().find(|(key, _)| key == name)?;
        Some(if value.is_empty() { quote!(#key) } else { value.clone() })
    }

    pub(crate) fn value<T: Parse>(&self, name: &str) -> Option<T> {
        syn::parse2(self.tokens(name)?).ok()
    }

    pub(crate) fn list<T: Parse>(&self, name: &str) -> Vec<T> {
        let values = self.0.iter().filter(|(key, _)| key == name);
        let parse = |tokens: &TokenStream| {
            Punctuated::<T, Token![,]>::parse_terminated.parse2(tokens.clone())
        };
        values.filter_map(|(_, tokens)| parse(tokens).ok()).flatten().collect()
    }

    /// What WGSL calls the thing that Rust calls `ident`.
    pub(crate) fn wgsl_name(&self, ident: &Ident) -> String {
        self.value::<LitStr>("name").map_or_else(|| ident.unraw().to_string(), |name| name.value())
    }
}

/// The path of the gigabind crate, found even among options that are otherwise wrong.
pub(crate) fn crate_path(attributes: &[Attribute]) -> Path {
    let search = |input: ParseStream| {
        let mut found = None;
        while !input.is_empty() {
            if input.peek(Token![crate]) && input.peek2(Token![=]) {
                input.parse::<Token![crate]>()?;
                input.parse::<Token![=]>()?;
                found = input.parse().ok();
            } else {
                input.parse::<proc_macro2::TokenTree>()?;
            }
        }
        Ok(found)
    };
    let mut ours = attributes.iter().filter(|it| it.path().is_ident("gpu"));
    ours.find_map(|it| it.parse_args_with(search).ok().flatten())
        .unwrap_or_else(|| parse_quote!(::gigabind))
}

fn parse_value(input: ParseStream, form: Form) -> syn::Result<TokenStream> {
    fn assigned<T: Parse + ToTokens>(input: ParseStream) -> syn::Result<TokenStream> {
        input.parse::<Token![=]>()?;
        Ok(input.parse::<T>()?.into_token_stream())
    }
    fn all_of<T: Parse>(input: ParseStream) -> syn::Result<TokenStream> {
        let tokens: TokenStream = input.parse()?;
        Punctuated::<T, Token![,]>::parse_terminated.parse2(tokens.clone()).map(|_| tokens)
    }
    let inner;
    match form {
        Form::Flag => Ok(TokenStream::new()),
        Form::Text => assigned::<LitStr>(input),
        Form::Word => assigned::<Ident>(input),
        Form::Expression => assigned::<Expr>(input),
        Form::Type => assigned::<syn::Type>(input),
        Form::Path => assigned::<Path>(input),
        Form::TextOrPath if input.peek2(LitStr) => assigned::<LitStr>(input),
        Form::TextOrPath => assigned::<Path>(input),
        Form::Texts => {
            input.parse::<Token![=]>()?;
            bracketed!(inner in input);
            all_of::<LitStr>(&inner)
        }
        Form::TypeLists => {
            parenthesized!(inner in input);
            all_of::<TypeList>(&inner)
        }
    }
}

impl Parse for TypeList {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let parameter = input.parse()?;
        input.parse::<Token![=]>()?;
        let inner;
        bracketed!(inner in input);
        let types = inner.parse_terminated(syn::Type::parse, Token![,])?;
        if types.is_empty() {
            return Err(inner.error("expected a type"));
        }
        Ok(Self { parameter, types: types.into_iter().collect() })
    }
}
