//! The macros of `gigabind`, which re-exports and documents them.
//!
//! They turn tokens into a signature, let `gigabind-rust` and `gigabind-codegen` judge the kernel, and turn
//! the verdict back into tokens.

#![forbid(unsafe_code)]

mod bindings;
mod element;
mod gpu_type;
mod lookup;
mod marked;
mod options;
mod resume;

use lookup::Known;
use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a struct the arguments of a kernel, and checks its shader.
#[proc_macro_derive(GpuBindings, attributes(gpu))]
pub fn derive_gpu_bindings(input: TokenStream) -> TokenStream {
    bindings::expand(&parse_macro_input!(input), &Known::default()).into()
}

/// Makes a `#[repr(C)]` struct an element or parameter type.
#[proc_macro_derive(GpuType, attributes(gpu))]
pub fn derive_gpu_type(input: TokenStream) -> TokenStream {
    gpu_type::expand(&parse_macro_input!(input), &Known::default()).into()
}

/// Lets kernels use a function, a constant, a type or a module.
#[proc_macro_attribute]
pub fn gpu(options: TokenStream, item: TokenStream) -> TokenStream {
    marked::mark(&options.into(), item.into()).into()
}

/// Carries on with one of those, once more of the items that it names have described themselves.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    resume::resume(parse_macro_input!(input)).into()
}
