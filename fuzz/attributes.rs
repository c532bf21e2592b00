//! Any Rust item, through both derives. A proc-macro crate cannot be linked, so its modules are included.

#![no_main]

#[path = "../crates/gigabind-derive/src/bindings/mod.rs"]
mod bindings;
#[path = "../crates/gigabind-derive/src/description.rs"]
mod description;
#[path = "../crates/gigabind-derive/src/element.rs"]
mod element;
#[path = "../crates/gigabind-derive/src/gpu_type.rs"]
mod gpu_type;
#[path = "../crates/gigabind-derive/src/lookup.rs"]
mod lookup;
#[path = "../crates/gigabind-derive/src/options.rs"]
mod options;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lookup::{Derive, Known, State};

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
    let fresh = |derive| Some(State { derive, item: syn::parse_str(text).ok()?, known: Known::default() });
    let states = [fresh(Derive::Bindings), fresh(Derive::Type), syn::parse_str(text).ok()];
    for State { derive, item, known } in states.into_iter().flatten() {
        let _ = catch_unwind(AssertUnwindSafe(|| match derive {
            Derive::Bindings => bindings::expand(&item, &known),
            Derive::Type => gpu_type::expand(&item, &known),
        }));
    }
});
