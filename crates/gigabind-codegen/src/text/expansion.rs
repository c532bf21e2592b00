//! Refuses constants that would fill memory once they are written out.
//!
//! naga copies a constant to each place that names it, so a few that each hold the one before twice
//! take gigabytes to parse. This bounds their sizes from the text alone.

use std::collections::HashMap;

use super::{Keyword, Outline, Source, Token, zero_values};
use crate::{Diagnostic, Place};

/// The most values in a shader's arrays and structs of constants, counted at each mention.
pub const MAX_CONSTANT_VALUES: u64 = 2_000_000;

/// For each constant that is an array or a struct, at least as many values as it holds.
type Sizes<'a> = HashMap<&'a str, u64>;

pub(crate) fn check_constants(outline: &Outline, sources: &[Source]) -> Result<(), Diagnostic> {
    let (mut globals, mut total) = (Sizes::new(), 0_u64);
    // A local name that hides a global one looks like a cycle, so what is left out counts too.
    let mut order = outline.in_order_of_use();
    let mut is_ordered = vec![false; outline.declarations.len()];
    order.iter().for_each(|&index| is_ordered[index] = true);
    order.extend((0..is_ordered.len()).filter(|&index| !is_ordered[index]));
    let zeros = zero_values::measure(outline, sources, &order);
    for declaration in order.into_iter().map(|index| &outline.declarations[index]) {
        let (all, mut locals) = (declaration.tokens(sources), Sizes::new());
        for statement in all.split(|token| matches!(token.text, ";" | "{" | "}")) {
            let size_of = |token: &Token| {
                let named = locals.get(token.text).or(globals.get(token.text));
                zeros.get(&(declaration.source, token.start)).or(named).copied()
            };
            let mentioned = statement.iter().filter_map(size_of).fold(0, u64::saturating_add);
            total = total.saturating_add(mentioned);
            if total > MAX_CONSTANT_VALUES {
                let message = format!(
                    "the constants hold more than {MAX_CONSTANT_VALUES} values once they are written out"
                );
                let place = Place::Text(declaration.source, statement[0].range());
                return Err(Diagnostic::new(place, message).help("pass large tables in a field"));
            }
            let [Token { text: "const", .. }, name, value @ ..] = statement else { continue };
            let size = match value.iter().any(|token| is_composite(outline, token)) {
                true => mentioned + 1 + value.iter().filter(|it| it.text == ",").count() as u64,
                false => value.iter().filter_map(size_of).max().unwrap_or(0),
            };
            let is_local = declaration.keyword == Keyword::Function;
            if is_local { &mut locals } else { &mut globals }.insert(name.text, size);
        }
    }
    Ok(())
}

/// Whether `token` names a type of arrays or structs.
pub(super) fn is_composite(outline: &Outline, token: &Token) -> bool {
    let named = |name: &str| outline.position(name).map(|index| &outline.declarations[index]);
    let is_vector = |name: &str| matches!(name.get(..3), Some("vec" | "f32" | "u32" | "i32"));
    token.text == "array"
        || named(token.text).is_some_and(|it| match it.keyword {
            Keyword::Struct => true,
            Keyword::Alias => {
                it.mentions.iter().any(|it| !is_vector(&it.name) || named(&it.name).is_some())
            }
            _ => false,
        })
}
