//! Refuses text that is large or deep enough to exhaust the stack of naga or of a driver.

use super::lexer::{TokenKind, tokens};
use super::{Outline, Source};
use crate::{Diagnostic, Place, Signature};

/// The most text in a kernel that is built at run time.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// How deep brackets may nest in a kernel that is built at run time, and declarations that use each other.
pub const MAX_NESTING: usize = 100;

/// How deep an expression may be in a kernel that is built at run time, or a chain of `else if`.
pub const MAX_CHAINED: usize = 1000;

/// Checks text that comes at run time against the bounds above, in linear time.
pub fn check_bounds(signature: &Signature, sources: &[Source]) -> Result<(), Diagnostic> {
    let fields = signature.fields.iter().enumerate();
    let identities = fields.filter_map(|(index, it)| Some((index, it.custom_reduction()?.1)));
    let texts =
        sources.iter().map(|source| &*source.text).chain(identities.clone().map(|(_, text)| text));
    let bytes: usize = texts.map(str::len).sum();
    if bytes > MAX_TEXT_BYTES {
        let message = format!("the text is {bytes} bytes, and may be at most {MAX_TEXT_BYTES}");
        return Err(Diagnostic::new(Place::Kernel(None), message));
    }
    sources.iter().enumerate().try_for_each(|(index, source)| check_depth(index, &source.text))?;
    for (field, identity) in identities {
        check_depth(0, identity)
            .map_err(|it| Diagnostic { place: Place::Field(field, Some("identity")), ..it })?;
    }
    check_dependencies(&Outline::new(sources)?)
}

/// What lies within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The operators in the current expression, and the depth of its deepest bracket.
    operators: usize,
    inner: usize,
    deepest: usize,
}

/// Each operator may add a level to the tree, so this errs on the deep side.
fn check_depth(source: usize, text: &str) -> Result<(), Diagnostic> {
    let (mut outer, mut level) = (Vec::new(), Level::default());
    let mut previous = "";
    for token in tokens(text) {
        if matches!(previous, "," | ";") || previous == "}" && token.text != "else" {
            (level.operators, level.inner) = (0, 0);
        }
        match token.text {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.inner = level.inner.max(closed.deepest + 1);
                level.operators += usize::from(token.text == "]");
            }
            "else" => level.operators += 1,
            _ => level.operators += usize::from(token.kind == TokenKind::Mark),
        }
        level.deepest = level.deepest.max(level.operators + level.inner);
        let message = match (outer.len() > MAX_NESTING, level.deepest > MAX_CHAINED) {
            (true, _) => format!("brackets nest more than {MAX_NESTING} deep here"),
            (_, true) => format!("more than {MAX_CHAINED} operators are chained here"),
            _ => {
                previous = token.text;
                continue;
            }
        };
        return Err(Diagnostic::new(Place::Text(source, token.range()), message));
    }
    Ok(())
}

/// Takes away the declarations that use no other, round by round. Few may be left: those of a
/// small cycle, which naga refuses with a better message.
fn check_dependencies(outline: &Outline) -> Result<(), Diagnostic> {
    let (users, indices) = (outline.users(), 0..outline.declarations.len());
    let mut unresolved: Vec<_> = indices.clone().map(|it| outline.used_by(it).count()).collect();
    let mut ready: Vec<_> = indices.clone().filter(|index| unresolved[*index] == 0).collect();
    for _ in 0..MAX_NESTING {
        let next = ready.iter().flat_map(|used| &users[*used]).filter(|user| {
            unresolved[**user] -= 1;
            unresolved[**user] == 0
        });
        ready = next.copied().collect();
    }
    let in_cycles = indices.filter(|index| unresolved[*index] > 0).nth(MAX_NESTING);
    ready.first().copied().or(in_cycles).map_or(Ok(()), |index| {
        let message = format!("this is in a chain or a cycle of more than {MAX_NESTING} declarations that use each other");
        Err(Diagnostic::new(outline.declarations[index].place(), message))
    })
}
