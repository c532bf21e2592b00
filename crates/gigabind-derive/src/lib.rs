//! The derive macros of `gigabind`, which re-exports and documents them.
//!
//! They turn tokens into a signature, let `gigabind-codegen` judge it, and turn the verdict back
//! into tokens.

#![forbid(unsafe_code)]

mod bindings;
mod description;
mod element;
mod gpu_type;
mod lookup;
mod options;

use lookup::{Derive, Known};
use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a struct the arguments of a kernel, and checks its shader.
#[proc_macro_derive(GpuBindings, attributes(gpu))]
pub fn derive_gpu_bindings(input: TokenStream) -> TokenStream {
    expand(Derive::Bindings, &parse_macro_input!(input), &Known::default())
}

/// Makes a `#[repr(C)]` struct an element or parameter type.
#[proc_macro_derive(GpuType, attributes(gpu))]
pub fn derive_gpu_type(input: TokenStream) -> TokenStream {
    expand(Derive::Type, &parse_macro_input!(input), &Known::default())
}

/// Carries on with a derive once one more of its types has described itself.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    let lookup::State { derive, item, known } = parse_macro_input!(input);
    expand(derive, &item, &known)
}

fn expand(derive: Derive, item: &syn::DeriveInput, known: &Known) -> TokenStream {
    match derive {
        Derive::Bindings => bindings::expand(item, known),
        Derive::Type => gpu_type::expand(item, known),
    }
    .into()
}
