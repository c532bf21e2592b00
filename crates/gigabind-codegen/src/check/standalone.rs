//! Shaders that have no signature.

use super::{barriers, validate, verdict};
use crate::text::{Keyword, Outline, tokens};
use crate::{Diagnostic, Shader, Signature, Source, check_bounds};

/// Checks a complete shader as far as that needs no fields.
pub fn check_standalone(source: &Source) -> Result<(), Vec<Diagnostic>> {
    let sources = std::slice::from_ref(source);
    check_bounds(&Signature::default(), sources).map_err(|problem| vec![problem])?;
    let outline = Outline::new(sources).map_err(|problem| vec![problem])?;
    let directives = outline.declarations.iter().filter(|it| it.keyword == Keyword::Directive);
    let shader = &Shader::standalone(source, directives.map(|it| it.range.clone()));
    let module = validate::parse_with(shader, |_, _| {}).map_err(|problem| vec![problem])?;
    validate::with_naga(shader, &module).map_err(|problem| vec![problem])?;
    verdict(barriers::problems(shader, &module))
}

/// The names of the functions in `text`, which need not be valid.
pub fn function_names(text: &str) -> Vec<String> {
    let pairs = tokens(text).zip(tokens(text).skip(1));
    pairs.filter(|(first, _)| first.text == "fn").map(|(_, name)| name.text.to_owned()).collect()
}
