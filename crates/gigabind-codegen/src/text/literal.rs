//! A shader that is written as a string in a Rust file.

use std::ops::Range;

use crate::Excerpt;

/// The string literal whose value is the text of a [`Source`](crate::Source).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    /// The path that the compiler shows.
    pub file: String,
    /// Where the token starts, from 1.
    pub line: usize,
    /// From 1.
    pub column: usize,
    /// With its quotes and its escapes.
    pub token: String,
}

impl Literal {
    /// The line of the file that has these bytes of the value.
    pub(super) fn excerpt(&self, range: Range<usize>) -> Excerpt {
        let range =
            offset_in_token(&self.token, range.start)..offset_in_token(&self.token, range.end);
        Excerpt::new(&self.file, &self.token, range).starting_at(self.line, self.column)
    }
}

/// Where byte `offset` of a string literal's value is written in the literal's `token`.
fn offset_in_token(token: &str, offset: usize) -> usize {
    let mut at = token.find('"').map_or(0, |quote| quote + 1);
    if token.starts_with('r') {
        return at + offset;
    }
    let mut produced = 0;
    while at < token.len() {
        let rest = &token[at..];
        let (written, value) = match rest.as_bytes() {
            [b'\\', b'\n', ..] => (rest.len() - rest[1..].trim_ascii_start().len(), 0),
            [b'\\', b'x', ..] => (4, 1),
            [b'\\', b'u', ..] => {
                let escape = rest.split_inclusive('}').next().unwrap_or(rest);
                let digits = escape.replace(['\\', 'u', '{', '_', '}'], "");
                let value = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
                (escape.len(), value.map_or(1, char::len_utf8))
            }
            [b'\\', ..] => (2, 1),
            _ => (rest.ceil_char_boundary(1), rest.ceil_char_boundary(1)),
        };
        if produced + value > offset {
            break;
        }
        (at, produced) = (at + written, produced + value);
    }
    at
}
