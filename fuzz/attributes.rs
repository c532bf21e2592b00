//! Any Rust item, through each macro. A proc-macro crate cannot be linked, so its modules are included.

#![no_main]

extern crate proc_macro;

#[path = "../crates/gigabind-derive/src/bindings/mod.rs"]
mod bindings;
#[path = "../crates/gigabind-derive/src/element.rs"]
mod element;
#[path = "../crates/gigabind-derive/src/gpu_type.rs"]
mod gpu_type;
#[path = "../crates/gigabind-derive/src/lookup.rs"]
mod lookup;
#[path = "../crates/gigabind-derive/src/marked/mod.rs"]
mod marked;
#[path = "../crates/gigabind-derive/src/options.rs"]
mod options;
#[path = "../crates/gigabind-derive/src/resume.rs"]
mod resume;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lookup::Known;

/// Only the compiler can say where an inline shader lies, which is the last step of reporting its error.
fn ignore_the_missing_compiler() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.to_string().contains("only available in procedural macros") {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: ignore_the_missing_compiler(), |text: &str| {
    // The derive reads the files that it is told to, so those must stay in this folder.
    if (text.contains("shader") || text.contains("include")) && text.contains(['/', '\\']) {
        return;
    }
    let Ok(tokens) = text.parse::<proc_macro2::TokenStream>() else { return };
    let _ = catch_unwind(AssertUnwindSafe(|| {
        if let Ok(item) = syn::parse2(tokens.clone()) {
            bindings::expand(&item, &Known::default());
            gpu_type::expand(&item, &Known::default());
        }
        marked::mark(&proc_macro2::TokenStream::new(), tokens.clone());
        syn::parse2(tokens).map(resume::resume)
    }));
});
