//! Hands the answers of a lookup to the macro that asked for them.

use proc_macro2::TokenStream;

use crate::lookup::State;
use crate::{bindings, gpu_type, marked};

pub(crate) fn resume(State { task, input, known }: State) -> TokenStream {
    let output = match &*task.to_string() {
        bindings::TASK => syn::parse2(input).map(|item| bindings::expand(&item, &known)),
        gpu_type::TASK => syn::parse2(input).map(|item| gpu_type::expand(&item, &known)),
        marked::TASK => syn::parse2(input).map(|unit| marked::define(&unit, &known)),
        _ => syn::parse2(input).map(|path| marked::unmarked::explain(&path, &known)),
    };
    output.unwrap_or_else(syn::Error::into_compile_error)
}
