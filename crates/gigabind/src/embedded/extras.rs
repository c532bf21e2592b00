//! What the backend takes and gives beyond wgpu's interface. These exist in a build without it too.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::sync::Instant;

/// Host memory that it works in where it lies.
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend looks inside"))]
pub(crate) enum Loan<'a> {
    Read(&'a [u32]),
    Write(&'a mut [u32]),
}

/// What may stop a launch, and who is told if it does.
#[derive(Clone)]
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend looks inside"))]
pub(crate) struct Watch {
    pub time_limit: Option<TimeLimit>,
    /// Called on the thread that ran the launch.
    pub report: Arc<dyn Fn(Stop) + Send + Sync>,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend looks inside"))]
pub(crate) enum TimeLimit {
    Until(Instant),
    /// From the launch's own start.
    For(Duration),
}

/// Why a launch did not finish.
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the backend stops any"))]
pub(crate) enum Stop {
    Fault(Sighting),
    OutOfTime,
}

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
