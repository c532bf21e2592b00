//! What can be wrong with a file.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Format;
use crate::Error;

/// The cause of an [`Error::File`]. Text from the file is escaped, so it is safe to print.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum FileProblem {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it is neither a .npy nor a .safetensors file")]
    Unrecognised,
    #[error("it is {kind}, and not an array file")]
    #[non_exhaustive]
    Foreign { kind: &'static str },
    #[error(
        "it is truncated, or its header is wrong: that needs {needed} bytes, and it has {found}"
    )]
    #[non_exhaustive]
    Truncated { needed: u64, found: u64 },
    #[error("its header is wrong: that accounts for {needed} bytes, and it has {found}")]
    #[non_exhaustive]
    Surplus { needed: u64, found: u64 },
    #[error("its {format} header is invalid: {reason}")]
    #[non_exhaustive]
    Header { format: Format, reason: String },
    #[error("the dtype {name} is not supported")]
    #[non_exhaustive]
    UnsupportedType { name: String },
    #[error("its {bytes} bytes are not a whole number of elements of {size} bytes")]
    #[non_exhaustive]
    RawSize { bytes: u64, size: u64 },
    #[error("a {format} file cannot hold {what}")]
    #[non_exhaustive]
    Unrepresentable { format: Format, what: String },
    #[error("the array {name:?} {reason}")]
    #[non_exhaustive]
    Array { name: String, reason: String },
    #[error("something else has changed it since it was opened")]
    Changed,
    #[error("every array of its header has been written")]
    Complete,
}

impl FileProblem {
    /// An [`Error::File`].
    pub fn at(self, path: &Path) -> Error {
        Error::File { path: path.to_owned(), problem: self }
    }

    pub(super) fn header(format: Format, reason: impl ToString) -> Self {
        Self::Header { format, reason: inert(&reason.to_string()) }
    }
}

impl From<io::Error> for FileProblem {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// The start of `text`, with nothing in it that a terminal would act on.
pub(super) fn inert(text: &str) -> String {
    const LONGEST: usize = 300;
    let escape =
        |c: char| if "'\"\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().take(LONGEST).map(escape).collect()
}
