//! Shaders that have no signature.

use super::{alignment, barriers, in_parts, size, validate, verdict};
use crate::generate::{TEAM_LANE, resolve_calls};
use crate::text::{Keyword, Outline, check_constants};
use crate::{Diagnostic, Shader, Signature, Source, Variant, check_bounds};

/// Checks a complete shader as far as that needs no fields.
pub fn check_standalone(source: &Source) -> Result<(), Vec<Diagnostic>> {
    let sources = std::slice::from_ref(source);
    check_bounds(&Signature::default(), sources).map_err(|problem| vec![problem])?;
    let outline = Outline::new(sources).map_err(|problem| vec![problem])?;
    check_constants(&outline, sources).map_err(|problem| vec![problem])?;
    let directives = outline.declarations.iter().filter(|it| it.keyword == Keyword::Directive);
    let shader = Shader::standalone(source, directives.map(|it| it.range.clone()));
    let is_called = |name: &str| {
        outline.position(name).is_none() && outline.declarations.iter().any(|it| it.mentions(name))
    };
    // The declarations of an item kernel have this function, and cannot have those that take any type.
    let team = outline.position(TEAM_LANE).map(|_| Variant::default());
    in_parts(&resolve_calls(shader, team.as_ref(), is_called), check_module)
}

fn check_module(shader: &Shader) -> Result<(), Vec<Diagnostic>> {
    let module = validate::parse_with(shader, |_, _| {}).map_err(|problem| vec![problem])?;
    let info = validate::with_naga(shader, &module).map_err(|problem| vec![problem])?;
    size::check(shader, &module, &info, false).map_err(|problem| vec![problem])?;
    verdict([barriers::problems(shader, &module), alignment::problems(shader, &module)].concat())
}
