//! Why a shader was refused, or stopped.

use naga::{ResourceBinding, Span};

/// Why a shader cannot run here.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// The module has no such compute entry point.
    #[error("there is no compute entry point `{0}`")]
    NoEntryPoint(String),
    /// An override has no value, or one that does not fit. It holds naga's words.
    #[error("{0}")]
    Overrides(String),
    /// The shader uses something that is not implemented.
    #[error("the CPU backend does not support {feature}")]
    #[non_exhaustive]
    Unsupported {
        /// Its name.
        feature: String,
        /// Where it is used.
        span: Span,
    },
    /// The shader is too large.
    #[error("the CPU backend takes at most {most} {what}")]
    #[non_exhaustive]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        most: usize,
    },
}

/// Why a dispatch did not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A resource is missing, or is not what the shader declares. Nothing ran.
    #[error("group {}, binding {} needs {expected}", .binding.group, .binding.binding)]
    #[non_exhaustive]
    Resource {
        /// Where the shader declares it.
        binding: ResourceBinding,
        /// What would fit.
        expected: &'static str,
    },
    /// The grid has more workgroups than 64 bits can count. Nothing ran.
    #[error("the grid is too large")]
    Grid,
    /// A check failed.
    #[error("{}", .0.kind)]
    Fault(Box<Fault>),
    /// [`Dispatch::stop`](crate::Dispatch::stop) held.
    #[error("the dispatch was stopped")]
    Stopped,
}

/// A failed check. Of several in one dispatch, it is one from the earliest workgroups.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Where it did, and then each call that led there, outwards.
    pub spans: Vec<Span>,
    /// The `workgroup_id` of the invocation at fault.
    pub workgroup: [u32; 3],
    /// Its `local_invocation_index`.
    pub invocation: u32,
    /// What it held in [`Checks::watched`](crate::Checks::watched).
    pub watched: Option<u32>,
}

/// What a check found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum FaultKind {
    #[error("the index {index} is out of range for a length of {len}")]
    OutOfRange { index: i64, len: u32 },
    #[error("only {arrived} of {expected} invocations reach the barrier")]
    Barrier { arrived: u32, expected: u32 },
    #[error("an assertion failed on the words {arguments:?}")]
    Assertion { arguments: Vec<u32> },
    /// `element` is a table's number and an index, or absent in workgroup memory.
    #[error("an access races with an earlier one")]
    Race { element: Option<[u32; 2]>, writes: bool, other: Access },
}

/// The earlier access of a data race.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Access {
    /// Its item, if it is to a table.
    pub item: u64,
    /// Which of that item's workgroups has made it.
    pub workgroup: u32,
    /// Its `local_invocation_index`.
    pub invocation: u32,
    /// Whether it is a write.
    pub writes: bool,
    /// As [`Fault::spans`].
    pub spans: Vec<Span>,
}
