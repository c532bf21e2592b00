//! The host's side of `println!` in a kernel. A device logs only the values, and the derive writes a [`Printer`] that formats them.

#![expect(missing_docs, reason = "only the derive's code names these")]

use std::fmt::{self, Debug};

use gigabind_codegen::{MAX_PRINTED_ELEMENTS, PrintedWords};

#[derive(Clone, Copy, Debug)]
pub struct Printer {
    pub stream: Stream,
    pub format: fn(&mut PrintedWords) -> String,
}

#[derive(Clone, Copy, Debug)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// It goes through Rust's own macros, as a test harness captures only those.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn write(self, text: &str) {
        match self {
            Self::Stdout => print!("{text}"),
            Self::Stderr => eprint!("{text}"),
        }
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn write(self, text: &str) {
        let text = &text.trim_end_matches('\n').into();
        match self {
            Self::Stdout => web_sys::console::log_1(text),
            Self::Stderr => web_sys::console::warn_1(text),
        }
    }
}

/// An array or a slice, of which a line holds the length and the first elements.
pub fn printed_list<T: Debug>(
    words: &mut PrintedWords,
    element: fn(&mut PrintedWords) -> T,
) -> impl Debug + use<T> {
    let len = words.word();
    let elements = Vec::from_iter((0..len.min(MAX_PRINTED_ELEMENTS)).map(|_| element(words)));
    fmt::from_fn(move |f| {
        let mut list = f.debug_list();
        list.entries(&elements);
        if len > MAX_PRINTED_ELEMENTS { list.finish_non_exhaustive() } else { list.finish() }
    })
}
