//! The user's shader text, read just far enough to tell its declarations apart.
//!
//! naga cannot parse a shader while names are undefined, and which names get defined depends on
//! what the text declares and calls.

mod bounds;
mod entry;
mod expansion;
mod lexer;
mod literal;
mod outline;
mod zero_values;

use std::ops::Range;

use crate::declarations::import_in;
use crate::{Excerpt, Origin};
pub use bounds::{MAX_CHAINED, MAX_NESTING, MAX_TEXT_BYTES, check_bounds};
pub(crate) use entry::{ComputeEntry, Parameter};
pub use expansion::MAX_CONSTANT_VALUES;
pub(crate) use expansion::check_constants;
pub use lexer::{Token, TokenKind, tokens};
pub use literal::Literal;
pub(crate) use outline::{Declaration, Keyword, Outline, group_len};

/// One piece of the user's WGSL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// What messages call it.
    pub path: String,
    /// The WGSL.
    pub text: String,
    /// Present if it was translated from Rust. They are in the order of the text.
    pub origins: Option<Vec<Origin>>,
    /// Present if it is written in a Rust file.
    pub literal: Option<Literal>,
}

impl Source {
    /// A source, without the byte order mark that some editors write, and the import that only an editor needs.
    pub fn new(path: &str, text: &str) -> Self {
        let mut text = text.trim_start_matches('\u{feff}').to_owned();
        if let Some(import) = import_in(&text) {
            blank(&mut text, import);
        }
        Self { path: path.to_owned(), text, origins: None, literal: None }
    }

    /// A source that was translated from Rust.
    pub fn translated(path: &str, text: &str, origins: Vec<Origin>) -> Self {
        Self { origins: Some(origins), ..Self::new(path, text) }
    }

    /// The Rust code behind the byte at `offset`, if that is known.
    pub(crate) fn origin_of(&self, offset: usize) -> Option<&Origin> {
        self.origins.as_ref()?.iter().find(|it| it.bytes.contains(&offset))
    }

    /// What a message shows of these bytes: their line, or where they are in Rust.
    pub fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        match (&self.origins, &self.literal) {
            (Some(_), _) => self
                .origin_of(range.start)
                .map(|it| Excerpt::unquoted(&it.file, it.line, it.column)),
            (_, Some(literal)) => Some(literal.excerpt(range)),
            _ => Some(Excerpt::new(&self.path, &self.text, range)),
        }
    }
}

/// Replaces `range` with spaces, so that all else keeps its position.
pub(crate) fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String =
        text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}
