//! How a checked launch tells of its fault.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::Device;
use crate::sync::lock;
use crate::{Error, Result};

/// Called on the thread that ran the launch.
pub(crate) type Watch = Arc<dyn Fn(Sighting) + Send + Sync>;

/// Takes the fault of one launch.
pub(crate) type Verdict = Arc<OnceLock<Error>>;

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

/// The verdicts on launches in the user's encoders, which no call waits for.
#[derive(Default)]
pub(super) struct Recorded(Mutex<Vec<Verdict>>);

impl Device {
    pub(crate) fn await_verdict(&self, verdict: Verdict) {
        lock(&self.recorded.0).push(verdict);
    }

    /// The first fault among recorded launches since this was last asked.
    pub(crate) fn check_recorded(&self) -> Result<()> {
        let mut verdicts = lock(&self.recorded.0);
        let is_final = |it: &mut Verdict| Arc::strong_count(it) == 1 || it.get().is_some();
        let faults = verdicts.extract_if(.., is_final).map(|verdict| verdict.get().cloned());
        faults.fold(None, Option::or).map_or(Ok(()), Err)
    }
}
