//! What can be wrong with a file.

use std::sync::Arc;
use std::{fmt, io};

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// NumPy's `.npy`, in versions 1 to 3. It holds one array.
    Npy,
    /// Named tensors, and metadata.
    Safetensors,
    /// Little-endian elements, and nothing else.
    Raw,
    /// NumPy's zip archive of named arrays, stored or compressed.
    Npz,
    /// A folder of `.safetensors` files with an index, which together hold one set of tensors.
    Sharded,
}

impl Format {
    /// Whether it holds any number of arrays, each under a name.
    pub fn has_names(self) -> bool {
        !matches!(self, Self::Npy | Self::Raw)
    }

    /// Whether it can hold an array whose first axis is the fastest.
    pub fn has_fortran_order(self) -> bool {
        matches!(self, Self::Npy | Self::Npz)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Npy => "npy",
            Self::Safetensors => "safetensors",
            Self::Raw => "raw",
            Self::Npz => "npz",
            Self::Sharded => "sharded",
        })
    }
}

/// The cause of an [`Error::File`](crate::Error::File). Text from the file is escaped, so it is safe to print.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum FileProblem {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it is neither a .npy nor a .safetensors file, nor an .npz archive")]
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
    #[error(
        "it holds several arrays, as from more than one `np.save` to one file; use `np.savez` for that"
    )]
    SeveralArrays,
    #[error("{reason}")]
    #[non_exhaustive]
    Checkpoint { reason: String },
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
    pub(crate) fn header(format: Format, reason: impl ToString) -> Self {
        Self::Header { format, reason: inert(&reason.to_string()) }
    }

    pub(crate) fn checkpoint(reason: impl ToString) -> Self {
        Self::Checkpoint { reason: inert(&reason.to_string()) }
    }
}

impl From<io::Error> for FileProblem {
    fn from(error: io::Error) -> Self {
        // One of ours comes back inside an `io::Error` when another crate reads for us.
        error.downcast().unwrap_or_else(|error| Self::Io(Arc::new(error)))
    }
}

/// The start of `text`, with nothing in it that a terminal would act on.
pub(crate) fn inert(text: &str) -> String {
    const LONGEST: usize = 300;
    let escape =
        |c: char| if "'\"\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().take(LONGEST).map(escape).collect()
}
