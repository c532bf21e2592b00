//! The user's shader text, read just far enough to tell its declarations apart.
//!
//! naga cannot parse a shader while names are undefined, and which names get defined depends on
//! what the text declares and calls.

mod bounds;
mod entry;
mod expansion;
mod lexer;
mod outline;
mod zero_values;

pub use bounds::{MAX_CHAINED, MAX_NESTING, MAX_TEXT_BYTES, check_bounds};
pub(crate) use entry::{ComputeEntry, Parameter};
pub use expansion::MAX_CONSTANT_VALUES;
pub(crate) use expansion::check_constants;
pub use lexer::{Token, TokenKind, tokens};
pub(crate) use outline::{Declaration, Keyword, Outline, group_len};

/// One piece of the user's WGSL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// What messages call it.
    pub path: String,
    /// The WGSL.
    pub text: String,
}

impl Source {
    /// A source, without the byte order mark that some editors write.
    pub fn new(path: &str, text: &str) -> Self {
        Self { path: path.to_owned(), text: text.trim_start_matches('\u{feff}').to_owned() }
    }
}
