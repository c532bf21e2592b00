//! Where the lines of a kernel that was translated from Rust come from, and the checks that only it can make.

use std::ops::Range;

/// `gb_assert(holds, value, bound)` fails the item unless something holds.
pub const ASSERT_FUNCTION: &str = "gb_assert";

/// `gb_require(holds)` does the same with less work, where the message shows no numbers.
pub const REQUIRE_FUNCTION: &str = "gb_require";

/// `gb_has_failed()` says whether the invocation has had a fault.
pub const FAILED_FUNCTION: &str = "gb_has_failed";

/// The accessor that gives the length of a row of a `whole` table.
pub const COLUMNS_ACCESSOR: &str = "gb_columns";

/// The Rust code behind one line of a [`Source`](crate::Source).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The line in the source's text.
    pub bytes: Range<usize>,
    /// The path that the compiler shows.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
    /// Present if the line calls [`ASSERT_FUNCTION`] or [`REQUIRE_FUNCTION`].
    pub failure: Option<Failure>,
}

/// What it means when an assertion fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// An index is not below a length.
    Index,
    /// A slice ends past a length.
    End,
    /// A slice starts past its end.
    Start,
    /// Rust would panic with this message.
    Panic(String),
}

impl Failure {
    pub(crate) fn describe(&self, value: u32, bound: u32) -> String {
        match self {
            Self::Index => format!("the index {value} is out of range for a length of {bound}"),
            Self::End => format!("the end {value} is out of range for a slice of length {bound}"),
            Self::Start => format!("a slice starts at {value}, past its end at {bound}"),
            Self::Panic(message) => message.clone(),
        }
    }
}
