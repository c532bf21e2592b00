//! How a checked launch tells of its fault.

use std::sync::{Arc, Mutex, OnceLock};

use super::Device;
use crate::sync::lock;
use crate::{Error, Result};

/// Takes the fault of one launch.
pub(crate) type Verdict = Arc<OnceLock<Error>>;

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
