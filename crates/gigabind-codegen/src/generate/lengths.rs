//! Gives a name to each array length that is an expression of overrides.
//!
//! naga 31 makes a nameless override of such a length, and then panics, or mixes up the values of the
//! overrides after it.

use std::ops::Range;

use crate::text::{Declaration, Keyword, tokens};
use crate::{Place, Program};

/// The pieces that replace `declaration`, if it has such a length. `number` makes the name unique.
pub(super) fn with_named_length(
    program: &Program,
    declaration: &Declaration,
    number: usize,
) -> Option<Vec<(Place, String)>> {
    if !matches!(declaration.keyword, Keyword::Variable | Keyword::Alias | Keyword::Other) {
        return None;
    }
    let Declaration { source, range, .. } = declaration;
    let text = &program.sources()[*source].text;
    let length = outer_length(text, range.clone())?;
    let is_override = |name: &str| match program.declared(name) {
        Some(declared) => declared.keyword == Keyword::Override,
        None => program.signature().fields.iter().any(|it| it.name == name && program.is_flag(it)),
    };
    let expression = || tokens(&text[length.clone()]);
    if expression().count() < 2 || !expression().any(|token| is_override(token.text)) {
        return None;
    }
    let users = |part: Range<usize>| (Place::Text(*source, part.clone()), text[part].to_owned());
    let ours = |text: String| (Place::Text(*source, length.clone()), text);
    Some(vec![
        ours(format!("\noverride gb_length{number} = ")),
        users(length.clone()),
        ours(";\n".to_owned()),
        users(range.start..length.start),
        ours(format!("gb_length{number}")),
        users(length.end..range.end),
    ])
}

/// The `N` of a declaration that ends in `array<T, N>;`.
fn outer_length(text: &str, declaration: Range<usize>) -> Option<Range<usize>> {
    let all: Vec<_> = tokens(&text[declaration.clone()]).collect();
    let inside = match &all[all.iter().position(|it| it.text == "array")? + 1..] {
        [open, inside @ .., close, _] if (open.text, close.text) == ("<", ">") => inside,
        _ => return None,
    };
    let (mut angles, mut brackets) = (0, 0);
    let comma = inside.iter().position(|token| {
        match token.text {
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets -= 1,
            "<" if brackets == 0 => angles += 1,
            ">" if brackets == 0 => angles -= 1,
            _ => {}
        }
        token.text == "," && (angles, brackets) == (0, 0)
    })?;
    let length = &inside[comma + 1..];
    let last = length.iter().rfind(|token| token.text != ",")?;
    Some(declaration.start + length[0].start..declaration.start + last.range().end)
}
