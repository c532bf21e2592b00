//! Refuses text that is large or deep enough to exhaust the stack of naga or of a driver.

use super::lexer::{TokenKind, tokens};
use super::{Outline, Source};
use crate::{Diagnostic, Place};

/// The most text in a kernel that is built at run time.
pub const MOST_TEXT_BYTES: usize = 1 << 20;

/// How deep brackets may nest there, and declarations that use each other.
pub const MOST_NESTING: usize = 100;

/// How deep an expression may be there, or a chain of `else if`.
pub const MOST_CHAINED: usize = 1000;

/// Checks text that comes at run time against the bounds above, in linear time.
pub fn check_bounds(sources: &[Source]) -> Result<(), Diagnostic> {
    let bytes: usize = sources.iter().map(|source| source.text.len()).sum();
    if bytes > MOST_TEXT_BYTES {
        let message = format!("the text is {bytes} bytes, and may be at most {MOST_TEXT_BYTES}");
        return Err(Diagnostic::new(Place::Kernel(None), message));
    }
    sources.iter().enumerate().try_for_each(|(index, source)| check_depth(index, &source.text))?;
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
        let message = match (outer.len() > MOST_NESTING, level.deepest > MOST_CHAINED) {
            (true, _) => format!("brackets nest more than {MOST_NESTING} deep here"),
            (_, true) => format!("more than {MOST_CHAINED} operators are chained here"),
            _ => {
                previous = token.text;
                continue;
            }
        };
        return Err(Diagnostic::new(Place::Text(source, token.range()), message));
    }
    Ok(())
}

/// Finds the longest chain of uses. Cycles are left to naga, which refuses them.
fn check_dependencies(outline: &Outline) -> Result<(), Diagnostic> {
    let count = outline.declarations.len();
    let (mut users, mut unresolved) = (vec![Vec::new(); count], vec![0_usize; count]);
    for (user, declaration) in outline.declarations.iter().enumerate() {
        let used = declaration.mentions.iter().filter_map(|it| outline.position(&it.name));
        for used in used.filter(|used| *used != user) {
            users[used].push(user);
            unresolved[user] += 1;
        }
    }
    let mut ready: Vec<_> = (0..count).filter(|index| unresolved[*index] == 0).collect();
    for _ in 0..MOST_NESTING {
        let next = ready.iter().flat_map(|used| &users[*used]).filter(|user| {
            unresolved[**user] -= 1;
            unresolved[**user] == 0
        });
        ready = next.copied().collect();
    }
    ready.first().map_or(Ok(()), |index| {
        let message = format!(
            "this ends a chain of more than {MOST_NESTING} declarations that use each other"
        );
        Err(Diagnostic::new(outline.declarations[*index].place(), message))
    })
}
