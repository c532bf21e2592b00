//! What the attributes of marked items say.

use proc_macro2::{TokenStream, TokenTree};
use syn::Attribute;

use crate::stop::{Result, refuse};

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
pub(super) fn words_of(attributes: &[Attribute], name: &str) -> impl Iterator<Item = TokenTree> {
    let named = attributes.iter().filter(move |it| it.path().is_ident(name));
    named.filter_map(|it| it.meta.require_list().ok()).flat_map(|it| it.tokens.clone())
}

pub(super) fn derives(attributes: &[Attribute], name: &str) -> bool {
    words_of(attributes, "derive").any(|it| it.to_string() == name)
}

/// The value of `#[gpu(key = value)]`, which the `GpuType` derive checks.
pub(super) fn option<T: syn::parse::Parse>(attributes: &[Attribute], key: &str) -> Option<T> {
    let value = words_of(attributes, "gpu").skip_while(|it| it.to_string() != key).skip(2);
    syn::parse2(value.take_while(|it| it.to_string() != ",").collect()).ok()
}

/// A macro sees code before `cfg` has removed any of it.
pub(super) fn refuse_conditions(tokens: TokenStream) -> Result<()> {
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

pub(super) fn refuse_rewriting(attributes: &[Attribute]) -> Result<()> {
    let is_inert = |it: &&Attribute| {
        it.path()
            .segments
            .first()
            .is_some_and(|it| it.ident == "cfg" || INERT.iter().any(|name| it.ident == name))
    };
    attributes.iter().find(|it| !is_inert(it)).map_or(Ok(()), |other| {
        let message = "this attribute could change the function after `#[gpu]` has read it";
        refuse(other.path(), message, "remove it, or put it above `#[gpu]`")
    })
}
