//! Loads a kernel's shader text, and points diagnostics at where the user wrote it.

use std::ops::Range;
use std::path::PathBuf;

use gigabind_codegen::{Diagnostic, Excerpt, Literal, Place, Source};
use gigabind_rust::Location;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, LitStr, Path};

use super::instance::Instance;
use super::model::Model;
use crate::element::{Stop, fail, gather};
use crate::lookup::locate;

/// One source, and the literal that holds or names it.
pub(super) struct Text {
    pub source: Source,
    pub file: Option<PathBuf>,
    literal: LitStr,
}

/// The kernel's own text, then its includes; or nothing, for bindings only or a kernel in Rust.
pub(super) fn load(model: &Model) -> Result<Vec<Text>, Stop> {
    let options = &model.options;
    if let Some(other) = ["wgsl", "shader", "include", "entry"]
        .iter()
        .find_map(|it| options.key(it))
        .filter(|_| options.has("kernel"))
    {
        return fail(
            other,
            format!(
                "`{other}` is for a kernel in WGSL, and `kernel` names one in Rust\nhelp: remove one"
            ),
        );
    }
    let own = match (options.value::<LitStr>("wgsl"), options.value("shader")) {
        (Some(literal), None) => {
            let (Location { file, line, column }, token) =
                (locate(literal.span()), literal.token().to_string());
            let written = Literal { file, line: line as usize, column: column as usize, token };
            Ok(Text {
                source: Source { literal: Some(written), ..Source::new("wgsl", &literal.value()) },
                file: None,
                literal,
            })
        }
        (None, Some(path)) => read(path),
        (Some(_), Some(_)) => fail(
            options.key("shader"),
            "a kernel has `wgsl` or `shader`, not both\nhelp: bring shared code in with `include = [\"…\"]`",
        ),
        (None, None) => match options.key("include").or(options.key("entry")) {
            None => return Ok(Vec::new()),
            Some(key) => fail(
                key,
                format!(
                    "`{key}` needs a shader\nhelp: add `#[gpu(wgsl = \"fn kernel() {{ … }}\")]` or `#[gpu(shader = \"path\")]`"
                ),
            ),
        },
    };
    let mut texts = gather([own].into_iter().chain(options.list("include").into_iter().map(read)))?;
    let mut seen = Vec::new();
    texts.retain(|text| {
        !seen.contains(&text.file) && {
            seen.push(text.file.clone());
            true
        }
    });
    Ok(texts)
}

fn read(literal: LitStr) -> Result<Text, Stop> {
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let file = package.join(literal.value());
    match std::fs::read_to_string(&file) {
        Ok(text) => {
            Ok(Text { source: Source::new(&literal.value(), &text), file: Some(file), literal })
        }
        Err(error) => fail(
            &literal,
            format!(
                "cannot read `{}`: {error}\nhelp: name a UTF-8 file, from the folder of `Cargo.toml`",
                literal.value()
            ),
        ),
    }
}

impl Text {
    /// An expression for the text.
    fn expression(&self) -> TokenStream {
        match self.file.as_ref().map(|file| file.to_string_lossy()) {
            Some(file) => quote!(::core::include_str!(#file)),
            None => self.source.text.to_token_stream(),
        }
    }

    /// Makes Cargo build again when the file changes.
    pub(super) fn trigger(&self) -> TokenStream {
        let text = self.expression();
        quote!(const _: &::core::primitive::str = #text;)
    }

    /// An expression for the source.
    pub(super) fn source_tokens(&self, krate: &Path) -> TokenStream {
        let (path, text) = (&self.source.path, self.expression());
        match &self.source.literal {
            Some(Literal { file, line, column, token }) => {
                quote!(#krate::__private::inline(#text, (#file, #line, #column), #token))
            }
            None => quote!(#krate::__private::Source::new(#path, #text)),
        }
    }

    fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        let Some(file) = &self.file else { return self.source.excerpt(range) };
        // The compiler runs in the workspace's root, and prints its own paths from there.
        let relative = std::env::current_dir().ok().and_then(|root| file.strip_prefix(root).ok());
        Some(Excerpt::new(&relative.unwrap_or(file).to_string_lossy(), &self.source.text, range))
    }
}

pub(super) fn report(
    model: &Model,
    instance: &Instance,
    (texts, sources): (&[Text], &[Source]),
    problems: &[Diagnostic],
) -> Stop {
    let error = |problem: &Diagnostic| {
        let mut excerpt = None;
        let at = match &problem.place {
            Place::Kernel(option) => option
                .and_then(|option| model.options.tokens(option))
                .unwrap_or_else(|| model.item.ident.to_token_stream()),
            Place::Field(index, None) => model.fields[*index].ty.to_token_stream(),
            Place::Field(index, Some(option)) => {
                let field = &model.fields[*index];
                field.options.tokens(option).unwrap_or_else(|| field.ident.to_token_stream())
            }
            Place::Text(source, range) if texts.is_empty() => {
                excerpt = sources[*source].excerpt(range.clone());
                model.options.tokens("kernel").unwrap_or_default()
            }
            Place::Text(source, range) => {
                excerpt = texts[*source].excerpt(range.clone());
                // An inline shader's line is in the message, so the compiler need not repeat it all.
                let key = model.options.key("wgsl").filter(|_| *source == 0);
                key.map_or_else(
                    || texts[*source].literal.to_token_stream(),
                    ToTokens::to_token_stream,
                )
            }
        };
        let mut message = problem.render(excerpt.as_ref());
        if !instance.choice.is_empty() {
            message += &format!("\nnote: in `{}`", instance.signature.name);
        }
        Error::new_spanned(at, message)
    };
    Stop::Failed(problems.iter().map(error).collect())
}
