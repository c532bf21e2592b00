//! Learns the layout of structs that are declared elsewhere.
//!
//! A derive sees one item's tokens. So `GpuType` also defines a macro under the type's own name,
//! which appends the type's description to whatever it is given. A derive that meets an unknown
//! type hands its whole state to that macro, and `resume!` starts it again knowing one type more.

use std::sync::atomic::{AtomicU64, Ordering};

use gigabind_codegen::{Type, fingerprint};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{DeriveInput, Ident, LitStr, Path, Token, Visibility, braced};

use crate::description;

#[derive(Clone, Copy)]
pub(crate) enum Derive {
    Bindings,
    Type,
}

/// What a type's macro said.
#[derive(Clone)]
pub(crate) enum Answer {
    Described(Type),
    /// It has no macro, so it does not derive `GpuType`.
    Unknown,
    /// Its own derive failed, and has said why.
    Broken,
}

/// The answers so far, by the path that the item spells.
#[derive(Default)]
pub(crate) struct Known(Vec<(String, Answer)>);

pub(crate) struct State {
    pub derive: Derive,
    pub item: DeriveInput,
    pub known: Known,
}

impl Known {
    pub(crate) fn get(&self, path: &Path) -> Option<&Answer> {
        let wanted = key(path);
        self.0.iter().find(|(key, _)| *key == wanted).map(|(_, answer)| answer)
    }

    /// Code that asks the type at `path` to describe itself, and resumes the derive.
    pub(crate) fn ask(
        &self,
        derive: Derive,
        item: &DeriveInput,
        krate: &Path,
        path: &Path,
    ) -> TokenStream {
        let answers = self.0.iter().map(|(key, answer)| quote!(#key #answer));
        let key = key(path);
        let state = quote!({ #item } #(#answers)* #key);
        match derive {
            // The result defines a macro beside the item, so it cannot be inside a block.
            Derive::Type => quote!(#path! { [#krate::__private::resume] element #state }),
            // The inner import hides the outer one only if the type has a macro.
            Derive::Bindings => quote! {
                #[allow(unused_imports)]
                const _: () = {
                    use #krate::__private::unknown_type as __GigabindType;
                    {
                        use #path as __GigabindType;
                        { __GigabindType! { [#krate::__private::resume] bindings #state } }
                    }
                };
            },
        }
    }
}

fn key(path: &Path) -> String {
    let segments: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    segments.join("::")
}

/// The macro through which `item` gives `answer`.
pub(crate) fn answering_macro(item: &DeriveInput, answer: &Answer) -> TokenStream {
    // Exported macros share the crate's root, and a macro can stamp out one struct many times.
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let DeriveInput { ident, vis, .. } = item;
    let hash = fingerprint::text(COUNT.fetch_add(1, Ordering::Relaxed), &quote!(#item).to_string());
    let name = format_ident!("__gigabind_type_{hash:x}", span = Span::call_site());
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #export
        #[doc(hidden)]
        #[allow(non_local_definitions, unused_macros)]
        macro_rules! #name {
            ([$($resume:tt)*] $($state:tt)*) => { $($resume)*! { $($state)* #answer } };
        }
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #vis use #name as #ident;
    }
}

impl ToTokens for Answer {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Described(ty) => description::print(ty),
            Self::Unknown => quote!(?),
            Self::Broken => quote!(!),
        });
    }
}

impl Parse for State {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let derive =
            if input.parse::<Ident>()? == "element" { Derive::Type } else { Derive::Bindings };
        let item;
        braced!(item in input);
        let mut known = Known::default();
        while !input.is_empty() {
            let key = input.parse::<LitStr>()?.value();
            let answer = if input.parse::<Option<Token![?]>>()?.is_some() {
                Answer::Unknown
            } else if input.parse::<Option<Token![!]>>()?.is_some() {
                Answer::Broken
            } else {
                Answer::Described(description::parse(input)?)
            };
            known.0.push((key, answer));
        }
        Ok(Self { derive, item: item.parse()?, known })
    }
}
