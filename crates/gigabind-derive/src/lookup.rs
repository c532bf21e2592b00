//! Learns about items that are declared elsewhere.
//!
//! A macro sees the tokens of one item. So `GpuType` and `#[gpu]` also define a macro under the item's own name,
//! which appends the item's description to whatever it is given. A macro that meets unknown names hands its whole
//! state down a chain of those macros, and `resume!` at the end starts it again with their answers.

use std::sync::atomic::{AtomicU64, Ordering};

use gigabind_codegen::fingerprint;
use gigabind_rust::{Answer, Context, Crates, Imports, Location, path_key};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitStr, Path, Visibility, braced, bracketed};

/// The answers so far.
#[derive(Default)]
pub(crate) struct Known {
    pub imports: Imports,
    /// The same as they came: each path's key, and its answer.
    tokens: Vec<(String, TokenTree)>,
}

/// What `resume!` is given.
pub(crate) struct State {
    /// Which macro is to go on.
    pub task: Ident,
    pub input: TokenStream,
    pub known: Known,
}

impl Known {
    pub(crate) fn get(&self, path: &Path) -> Option<Answer> {
        self.imports.answers.get(&path_key(path)).copied()
    }

    pub(crate) fn context<'a>(&'a self, krate: &'a Path) -> Context<'a> {
        Context { krate, crates: crates(), locate, imports: &self.imports }
    }

    fn state(&self, task: &str, input: &TokenStream, paths: &[Path]) -> TokenStream {
        let keys = self.tokens.iter().map(|it| it.0.clone()).chain(paths.iter().map(path_key));
        let (task, answers) = (format_ident!("{task}"), self.tokens.iter().map(|it| &it.1));
        quote!(#task { #input } [#(#keys)*] #(#answers)*)
    }

    /// Code that asks the items at `paths`, and resumes `task`. What that gives lands beside the item, so it can define
    /// a macro. If one of them has no macro, rustc says so, and nothing is resumed.
    pub(crate) fn ask(
        &self,
        task: &str,
        input: &TokenStream,
        krate: &Path,
        paths: &[Path],
    ) -> TokenStream {
        let (state, first, rest) = (self.state(task, input, paths), &paths[0], &paths[1..]);
        quote!(#first! { #([#rest])* [#krate::__private::resume] #state })
    }

    /// The same inside a block, where an item that has no macro answers too.
    pub(crate) fn ask_in_block(
        &self,
        task: &str,
        input: &TokenStream,
        krate: &Path,
        path: &Path,
    ) -> TokenStream {
        let state = self.state(task, input, std::slice::from_ref(path));
        // The inner import hides the outer one only if the item has a macro.
        quote! {
            #[allow(unused_imports)]
            const _: () = {
                use #krate::__private::unmarked as __GigabindItem;
                {
                    use #path as __GigabindItem;
                    { __GigabindItem! { [#krate::__private::resume] #state } }
                }
            };
        }
    }
}

pub(crate) fn locate(span: Span) -> Location {
    // The fuzzer runs this code with no compiler.
    let Some(span) = proc_macro::is_available().then(|| span.unwrap()) else {
        return Location::default();
    };
    Location { file: span.file(), line: span.line() as u32, column: span.column() as u32 }
}

/// A bare `Vec3` is glam's in a package whose manifest mentions glam. Going by gigabind's feature
/// instead would let one crate change the meaning of another's own `Vec3`. A package that mentions
/// num-complex often has its own `Complex` too, so that takes the feature as well.
pub(crate) fn crates() -> Crates {
    let manifest =
        std::env::var_os("CARGO_MANIFEST_PATH").and_then(|it| std::fs::read_to_string(it).ok());
    let text = manifest.unwrap_or_default();
    let mut names = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    Crates {
        glam: text.split(|c: char| !c.is_alphanumeric()).any(|word| word == "glam"),
        num_complex: cfg!(feature = "num-complex")
            && names.any(|name| ["num-complex", "num"].contains(&name)),
    }
}

/// The macro through which the item `ident` gives `text`. With none, it says that it is broken.
pub(crate) fn answering_macro(ident: &Ident, vis: &Visibility, text: Option<&str>) -> TokenStream {
    // Exported macros share the crate's root, and a macro can stamp out one item many times.
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let hash = fingerprint::text(
        COUNT.fetch_add(1, Ordering::Relaxed),
        &format!("{ident} {:?}", locate(ident.span())),
    );
    let name = format_ident!("__gigabind_item_{hash:x}", span = Span::call_site());
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let answer = text.map_or(quote!(!), |text| quote!(#text));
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

impl Parse for State {
    fn parse(stream: ParseStream) -> syn::Result<Self> {
        let (task, input, keys);
        task = stream.parse()?;
        braced!(input in stream);
        bracketed!(keys in stream);
        let mut known = Known::default();
        while !keys.is_empty() {
            let (key, token) = (keys.parse::<LitStr>()?.value(), stream.parse::<TokenTree>()?);
            let answer = match &token {
                TokenTree::Punct(mark) if mark.as_char() == '?' => Answer::Unmarked,
                TokenTree::Punct(_) => Answer::Broken,
                text => {
                    let text = syn::parse2::<LitStr>(text.clone().into())?.value();
                    let message = format!(
                        "`{key}` was built with another version of gigabind\nhelp: make every crate depend on the same one"
                    );
                    Answer::Item(
                        known
                            .imports
                            .items
                            .read(&text)
                            .ok_or_else(|| syn::Error::new(Span::call_site(), message))?,
                    )
                }
            };
            known.imports.answers.insert(key.clone(), answer);
            known.tokens.push((key, token));
        }
        Ok(Self { task, input: input.parse()?, known })
    }
}
