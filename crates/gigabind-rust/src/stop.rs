//! Why an item has no translation.

use std::fmt::Display;

use quote::ToTokens;

/// Why reading an item has stopped.
pub enum Stop {
    /// The item at this path must describe itself first.
    Ask(syn::Path),
    /// The code is outside the subset.
    Refused(syn::Error),
    /// The code seems not to be valid Rust. If so, rustc says that better.
    Mistyped(syn::Error),
    /// An item that it uses has no translation, and has said why.
    Broken,
}

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

impl From<syn::Error> for Stop {
    fn from(error: syn::Error) -> Self {
        Self::Mistyped(error)
    }
}

/// Refuses the tokens `at`. The `help` says what to write instead.
pub(crate) fn refuse<T>(at: impl ToTokens, message: impl Display, help: impl Display) -> Result<T> {
    Err(Stop::Refused(syn::Error::new_spanned(at, format!("{message}\nhelp: {help}"))))
}

pub(crate) fn mistyped<T>(at: impl ToTokens, message: impl Display) -> Result<T> {
    Err(syn::Error::new_spanned(at, message).into())
}
