//! `#[gpu]` on a function, a constant, a type or a module.
//!
//! The item itself is given back at once, so that rustc and editors see it whatever else happens. Its macro
//! is defined later, when all that it names has answered.

mod inlining;
pub(crate) mod unmarked;

use gigabind_rust::{
    Definition, Evidence, Stop, is_for_kernels, is_host_only, proof_of_trait, used_paths,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Ident, ImplItem, Item, Path, TraitItem, Visibility, parse_quote};

use crate::lookup::{Known, answering_macro, crates};
use crate::options::{CRATE, Options, crate_path};
use inlining::inline;

pub(crate) const TASK: &str = "marked";

/// One marked item or those of one module, and the path of gigabind.
pub(crate) struct Unit {
    krate: Path,
    items: Vec<Item>,
}

impl Parse for Unit {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (krate, _) = (input.parse()?, input.parse::<syn::Token![;]>()?);
        Ok(Self { krate, items: input.parse::<syn::File>()?.items })
    }
}

impl ToTokens for Unit {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { krate, items } = self;
        tokens.extend(quote!(#krate; #(#items)*));
    }
}

pub(crate) fn mark(options: &TokenStream, tokens: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    let attributes: [Attribute; 1] = [parse_quote!(#[gpu(#options)])];
    let (krate, problem) = (crate_path(&attributes), Options::parse(&attributes, &[CRATE]).err());
    let problem = problem.map(|it| match item {
        Item::Struct(_) => Error::new(
            it.span(),
            "these options belong to a derive\nhelp: put this line below `#[derive(…)]`",
        ),
        _ => it,
    });
    let refusal = match &item {
        Item::Fn(_) | Item::Const(_) | Item::Struct(_) | Item::Enum(_) => None,
        Item::Mod(it) if it.content.is_some() => None,
        Item::Impl(_) => Some(
            "an `impl` cannot be marked by itself\nhelp: put it in one `#[gpu] mod` with its type",
        ),
        Item::Trait(_) => Some(
            "a trait cannot be marked by itself\nhelp: put it in one `#[gpu] mod` with its `impl` blocks",
        ),
        Item::Static(_) => {
            Some("a kernel cannot use a `static`\nhelp: make it a `const`, or pass it in a field")
        }
        _ => Some(
            "`#[gpu]` does not apply to this\nhelp: mark a function, a constant, a struct, an enum or an inline module",
        ),
    };
    if let Some(error) =
        problem.or(refusal.map(|it| Error::new(proc_macro2::Span::call_site(), it)))
    {
        let error = error.into_compile_error();
        return quote!(#item #error);
    }
    let Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = &mut item else {
        let lookups = start(&Unit { krate, items: vec![item.clone()] });
        prepare(&mut item, &[]);
        return quote!(#item #lookups);
    };
    let unit = Unit { krate, items: items.clone() };
    let lookups = start(&unit);
    items.iter_mut().for_each(|item| prepare(item, &unit.items));
    items.push(Item::Verbatim(lookups));
    item.into_token_stream()
}

/// Makes `item`, which is one of `all` in a module, ready for rustc.
fn prepare(item: &mut Item, all: &[Item]) {
    /// Removes the attributes that were only for `#[gpu]`, and says whether kernels can use the item.
    fn strip(attributes: &mut Vec<Attribute>) -> bool {
        let is_for_kernels = !is_host_only(attributes);
        let is_ours = |it: &Attribute| {
            it.path().is_ident("gpu")
                && (matches!(it.meta, syn::Meta::Path(_)) || is_host_only(std::slice::from_ref(it)))
        };
        attributes.retain(|it| !is_ours(it));
        is_for_kernels
    }
    match item {
        Item::Fn(it) if !is_host_only(&it.attrs) => {
            strip(&mut it.attrs);
            inline(&mut it.attrs, &mut it.block);
            // The bound makes it early-bound, so that a call can name it, and so prove that it calls a marked function.
            it.sig.generics.params.insert(0, parse_quote!(#[cfg(not(doc))] 'gpu: 'gpu));
        }
        Item::Struct(it) if !is_host_only(&it.attrs) => {
            strip(&mut it.attrs);
            if it.attrs.iter().any(|it| {
                it.path().is_ident("derive") && it.to_token_stream().to_string().contains("GpuType")
            }) {
                it.attrs.push(parse_quote!(#[gpu(__marked)]));
            }
        }
        Item::Impl(it) => {
            let is_for_kernels = is_for_kernels(it, all) & strip(&mut it.attrs);
            for member in &mut it.items {
                match member {
                    ImplItem::Fn(it) => (strip(&mut it.attrs) && is_for_kernels)
                        .then(|| inline(&mut it.attrs, &mut it.block)),
                    ImplItem::Const(it) => strip(&mut it.attrs).then_some(()),
                    _ => None,
                };
            }
        }
        Item::Trait(it) => {
            let is_for_kernels = strip(&mut it.attrs);
            let proofs = Vec::from_iter(
                it.items.iter().filter(|_| is_for_kernels).filter_map(proof_of_trait),
            );
            for member in &mut it.items {
                match member {
                    TraitItem::Fn(it) => {
                        if strip(&mut it.attrs)
                            && is_for_kernels
                            && let Some(block) = &mut it.default
                        {
                            inline(&mut it.attrs, block);
                        }
                    }
                    TraitItem::Const(it) => drop(strip(&mut it.attrs)),
                    _ => {}
                }
            }
            it.items.extend(proofs);
        }
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Const(syn::ItemConst { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Static(syn::ItemStatic { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. })
        | Item::Use(syn::ItemUse { attrs, .. }) => drop(strip(attrs)),
        _ => {}
    }
}

/// The name and the visibility of each of `items` that gets a macro.
fn names(items: &[Item]) -> impl Iterator<Item = (&Ident, &Visibility)> {
    items.iter().filter_map(|item| {
        let (attributes, ident, vis) = match item {
            Item::Fn(it) => (&it.attrs, &it.sig.ident, &it.vis),
            Item::Const(it) => (&it.attrs, &it.ident, &it.vis),
            Item::Struct(it) => (&it.attrs, &it.ident, &it.vis),
            Item::Enum(it) => (&it.attrs, &it.ident, &it.vis),
            Item::Trait(it) => (&it.attrs, &it.ident, &it.vis),
            _ => return None,
        };
        (!is_host_only(attributes) && ident != "_").then_some((ident, vis))
    })
}

fn start(unit: &Unit) -> TokenStream {
    let paths = used_paths(&unit.items, crates());
    names(&unit.items).for_each(|(ident, _)| unmarked::note(ident, &paths));
    if paths.is_empty() {
        define(unit, &Known::default())
    } else {
        ask(unit, &Known::default(), &paths)
    }
}

fn ask(unit: &Unit, known: &Known, paths: &[Path]) -> TokenStream {
    let probes = paths
        .iter()
        .map(|path| Known::default().ask_in_block("probe", &quote!(#path), &unit.krate, path));
    let chain = known.ask(TASK, &unit.to_token_stream(), &unit.krate, paths);
    quote!(#chain #(#probes)*)
}

pub(crate) fn define(unit: &Unit, known: &Known) -> TokenStream {
    match gigabind_rust::define(known.context(&unit.krate), &unit.items) {
        Err(Stop::Ask(path)) => ask(unit, known, &[path]),
        outcome => answers(
            &unit.items,
            outcome,
            |Evidence { declarations, audit }| quote!(#declarations #audit),
        ),
    }
}

/// The macros of `items`, and then their errors or the `wanted` part of their evidence.
pub(crate) fn answers(
    items: &[Item],
    outcome: Result<(Vec<Definition>, Evidence), Stop>,
    wanted: impl FnOnce(Evidence) -> TokenStream,
) -> TokenStream {
    let error = match outcome {
        Ok((definitions, evidence)) => {
            let macros =
                definitions.iter().map(|it| answering_macro(&it.ident, &it.vis, Some(&it.text)));
            return macros.chain([wanted(evidence)]).collect();
        }
        Err(Stop::Refused(error)) => error.into_compile_error(),
        Err(Stop::Mistyped(error)) => {
            let message = format!(
                "{error}\nhelp: rustc accepts this, so write out the types here, or simplify the expression"
            );
            unless_rustc_objects(&Error::new(error.span(), message))
        }
        Err(Stop::Broken | Stop::Ask(_)) => TokenStream::new(),
    };
    names(items).map(|(ident, vis)| answering_macro(ident, vis, None)).chain([error]).collect()
}

/// Reports `error` only if the crate has no other. Lints are the one thing that runs after the type checker has passed.
fn unless_rustc_objects(error: &Error) -> TokenStream {
    let message = error.to_string();
    let call = quote_spanned!(error.span()=> gigabind_cannot_translate_this(););
    let name = Ident::new("gigabind_cannot_translate_this", error.span());
    quote! {
        #[deny(unused_must_use)]
        const _: () = {
            #[must_use = #message]
            const fn #name() -> ::core::primitive::bool { true }
            #call
        };
    }
}
