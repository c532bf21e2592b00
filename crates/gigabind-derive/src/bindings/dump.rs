//! Writes each complete shader to a folder on request, so that a tool can find every kernel.
//!
//! A shader's file begins with `// kernel: ` and its name, then one `// source: ` line for each
//! file it was made from.

use std::path::PathBuf;

use gigabind_codegen::{FaultChecks, Program, Variant, fingerprint};
use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::text::Text;

const FOLDER_VARIABLE: &str = "GIGABIND_SHADER_DUMP";

/// Makes Cargo build again when the folder changes.
pub(super) fn trigger() -> TokenStream {
    quote!(
        const _: ::core::option::Option<&::core::primitive::str> =
            ::core::option_env!(#FOLDER_VARIABLE);
    )
}

pub(super) fn write(program: &Program, texts: &[Text]) -> syn::Result<()> {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else { return Ok(()) };
    // With its range checks, as it runs.
    let faults = FaultChecks { indices: program.can_leave_range(|_| 0), ..FaultChecks::default() };
    let wgsl =
        program.generate(&Variant { faults, isolates_short_row: true, ..Variant::default() }).wgsl;
    let kernel = &program.signature().name;
    let name = format!("{}::{kernel}", std::env::var("CARGO_CRATE_NAME").unwrap_or_default());
    let files = texts.iter().filter_map(|text| text.file.as_ref());
    let sources: String = files.map(|file| format!("// source: {}\n", file.display())).collect();
    let contents = format!("// kernel: {name}\n{sources}{wgsl}");
    let stem: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty())
        .collect();
    let file = folder.join(format!(
        "{}-{:08x}.wgsl",
        stem.join("-"),
        fingerprint::text(0, &contents) >> 32
    ));
    std::fs::write(&file, contents).map_err(|error| {
        let message =
            format!("cannot write `{}`, as {FOLDER_VARIABLE} asks: {error}", file.display());
        syn::Error::new(Span::call_site(), message)
    })
}
