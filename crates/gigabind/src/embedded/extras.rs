//! What the backend takes and gives beyond wgpu's interface. These exist in a build without it too.

use std::ops::Range;
use std::sync::Arc;

/// Host memory that it works in where it lies.
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend looks inside"))]
pub(crate) enum Loan<'a> {
    Read(&'a [u32]),
    Write(&'a mut [u32]),
}

/// Called on the thread that ran the launch.
pub(crate) type Watch = Arc<dyn Fn(Sighting) + Send + Sync>;

/// A fault, in the terms of the generated shader and its launch.
pub(crate) struct Sighting {
    pub finding: Finding,
    /// The bytes of the shader at fault, and then of each call that led there.
    pub spans: Vec<Range<usize>>,
    pub workgroup: [u32; 3],
    pub invocation: u32,
    /// Counted from the launch's first.
    pub item: Option<u32>,
}

#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend finds any"))]
pub(crate) enum Finding {
    Index {
        index: i64,
        len: u32,
    },
    Barrier {
        arrived: u32,
        expected: u32,
    },
    /// What a field's accessor passed to its check.
    Accessor(Vec<u32>),
    Other(String),
}
