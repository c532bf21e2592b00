//! Keeps the driver's compiled pipelines between runs.
//!
//! The file is [`MAGIC`], a little-endian `u64` checksum, and the driver's bytes. It only saves
//! time, so a file that is damaged, foreign or of another version is ignored and then replaced.

#![expect(unsafe_code, reason = "a driver trusts the bytes of its cache")]

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::driver::Driver;
use super::replace_file::replace_file;
use crate::base::lock;

const MAGIC: &[u8] = b"gigabind cache 1";

/// A cache only grows, so one past this size starts afresh.
const MOST_BYTES: u64 = 32 << 20;

pub(super) struct DiskCache {
    raw: wgpu::PipelineCache,
    file: PathBuf,
    /// The checksum of the driver and adapter, which every file's checksum starts from.
    seed: u64,
    /// The checksum of what the file was last known to hold.
    saved: Mutex<Option<u64>>,
}

impl DiskCache {
    pub(super) fn open(driver: &Driver, folder: &Path) -> Option<Self> {
        let (device, info) = (&driver.raw, driver.info.adapter());
        let key = wgpu::util::pipeline_cache_key(info)
            .filter(|_| device.features().contains(wgpu::Features::PIPELINE_CACHE))?;
        let seed =
            xxh3_64([&*key, &info.name, &info.driver, &info.driver_info].join("\n").as_bytes());
        let file = folder.join(key);
        let is_small =
            std::fs::metadata(&file).is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES);
        let contents = is_small.then(|| std::fs::read(&file).ok()).flatten().unwrap_or_default();
        let data = verified(&contents, seed);
        tracing::debug!(file = %file.display(), loaded = data.is_some(), "pipeline cache");
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: Some("gigabind"), data, fallback: true };
        // SAFETY: the checksum shows the bytes to be what this driver gave `save` for this adapter.
        let raw = driver.guarded(|| unsafe { device.create_pipeline_cache(&descriptor) }).ok()?;
        let saved = Mutex::new(data.map(|data| xxh3_64_with_seed(data, seed)));
        Some(Self { raw, file, seed, saved })
    }

    pub(super) fn raw(&self) -> &wgpu::PipelineCache {
        &self.raw
    }

    /// Writes the cache if it has changed. A failure only costs the next run some time.
    pub(super) fn save(&self) {
        let mut saved = lock(&self.saved);
        let Some(data) = self.raw.get_data() else { return };
        let sum = xxh3_64_with_seed(&data, self.seed);
        if saved.replace(sum) == Some(sum) {
            return;
        }
        if let Err(error) = replace_file(&self.file, &[MAGIC, &sum.to_le_bytes(), &data].concat()) {
            tracing::debug!(file = %self.file.display(), %error, "the pipeline cache was not saved");
        }
    }
}

fn verified(contents: &[u8], seed: u64) -> Option<&[u8]> {
    let (sum, data) = contents.strip_prefix(MAGIC)?.split_first_chunk()?;
    (u64::from_le_bytes(*sum) == xxh3_64_with_seed(data, seed)).then_some(data)
}
