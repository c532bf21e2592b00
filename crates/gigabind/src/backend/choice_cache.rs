//! Keeps the tuner's choices between runs, beside the pipeline cache.
//!
//! Each is one line in a file of its own, so processes never have to merge what they find. A file that
//! holds no known choice is ignored.

use std::io::Read;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use super::replace_file::replace_file;
use crate::base::DeviceInfo;
use crate::plan::CANDIDATES;

/// More than any choice takes.
const MOST_BYTES: u64 = 256;

pub(crate) struct ChoiceCache {
    folder: PathBuf,
    /// What else a choice depends on: the device, its driver, and the code that generates shaders.
    prefix: String,
}

impl ChoiceCache {
    pub(super) fn new(folder: &Path, info: &DeviceInfo) -> Self {
        let (it, version) = (info.adapter(), env!("CARGO_PKG_VERSION"));
        let prefix =
            [version, &it.name, it.backend.to_str(), &it.driver, &it.driver_info].join("\n");
        Self { folder: folder.join("tuning"), prefix }
    }

    /// The candidate that was stored for the kind of job that `job` describes.
    pub(crate) fn load(&self, job: &str) -> Option<usize> {
        let (file, mut text) = (std::fs::File::open(self.file(job)).ok()?, String::new());
        file.take(MOST_BYTES).read_to_string(&mut text).ok()?;
        CANDIDATES.iter().position(|it| it.to_string() == text.trim())
    }

    /// A failure only costs the next run some time.
    pub(crate) fn store(&self, job: &str, candidate: usize) {
        if let Err(error) =
            replace_file(&self.file(job), format!("{}\n", CANDIDATES[candidate]).as_bytes())
        {
            tracing::debug!(folder = %self.folder.display(), %error, "the tuner's choice was not saved");
        }
    }

    fn file(&self, job: &str) -> PathBuf {
        self.folder.join(format!("{:032x}", xxh3_128([&self.prefix, job].join("\n").as_bytes())))
    }
}
