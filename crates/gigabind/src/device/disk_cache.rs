//! Keeps the driver's compiled pipelines between runs.
//!
//! The file is [`MAGIC`], a little-endian `u64` checksum, and the driver's bytes. It only saves
//! time, so a file that is damaged, foreign or of another version is ignored and then replaced.

#![expect(unsafe_code, reason = "a driver trusts the bytes of its cache")]

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use gigabind_codegen::fingerprint;

use super::guard;
use crate::sync::lock;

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
    pub(super) fn open(device: &wgpu::Device, folder: &Path) -> Option<Self> {
        let info = device.adapter_info();
        let key = wgpu::util::pipeline_cache_key(&info)
            .filter(|_| device.features().contains(wgpu::Features::PIPELINE_CACHE))?;
        let seed = [&key, &info.name, &info.driver, &info.driver_info]
            .iter()
            .fold(0, |hash, it| fingerprint::text(hash, it));
        let file = folder.join(key);
        let is_small =
            std::fs::metadata(&file).is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES);
        let contents = is_small.then(|| std::fs::read(&file).ok()).flatten().unwrap_or_default();
        let data = verified(&contents, seed);
        tracing::debug!(file = %file.display(), loaded = data.is_some(), "pipeline cache");
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: Some("gigabind"), data, fallback: true };
        // SAFETY: the checksum shows the bytes to be what this driver gave `save` for this adapter.
        let raw = guard::Health::of(&device.adapter_info())
            .guard(device, || unsafe { device.create_pipeline_cache(&descriptor) })
            .ok()?;
        Some(Self { raw, file, seed, saved: Mutex::new(data.map(|data| checksum(seed, data))) })
    }

    pub(super) fn raw(&self) -> &wgpu::PipelineCache {
        &self.raw
    }

    /// Writes the cache if it has changed. A failure only costs the next run some time.
    pub(super) fn save(&self) {
        static ATTEMPT: AtomicU64 = AtomicU64::new(0);
        let mut saved = lock(&self.saved);
        let Some(data) = self.raw.get_data() else { return };
        let sum = checksum(self.seed, &data);
        if saved.replace(sum) == Some(sum) {
            return;
        }
        let attempt = ATTEMPT.fetch_add(1, Ordering::Relaxed);
        let temporary = self.file.with_extension(format!("{}-{attempt}.tmp", std::process::id()));
        let written = (self.file.parent().map_or(Ok(()), std::fs::create_dir_all))
            .and_then(|()| std::fs::write(&temporary, [MAGIC, &sum.to_le_bytes(), &data].concat()))
            .and_then(|()| std::fs::rename(&temporary, &self.file));
        if let Err(error) = written {
            tracing::debug!(file = %self.file.display(), %error, "the pipeline cache was not saved");
            let _ = std::fs::remove_file(temporary);
        }
    }
}

fn verified(contents: &[u8], seed: u64) -> Option<&[u8]> {
    let (sum, data) = contents.strip_prefix(MAGIC)?.split_first_chunk()?;
    (u64::from_le_bytes(*sum) == checksum(seed, data)).then_some(data)
}

fn checksum(seed: u64, data: &[u8]) -> u64 {
    let (words, rest) = data.as_chunks();
    let values =
        words.iter().copied().map(u64::from_le_bytes).chain(rest.iter().copied().map(u64::from));
    values.fold(fingerprint::mix(seed, data.len() as u64), fingerprint::mix)
}
