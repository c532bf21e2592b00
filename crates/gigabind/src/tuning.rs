//! Constants that affect speed and never a result. `docs/performance.md` has their measurements.

use std::time::Duration;

pub(crate) fn knob(name: &str, default: u64) -> u64 {
    std::env::var(name).ok().and_then(|it| it.parse().ok()).unwrap_or(default)
}
pub(crate) static CHUNK: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_CHUNK", 16) << 20);
pub(crate) static SLOTS: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| knob("K_SLOTS", 4));
pub(crate) static PIECE: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_PIECE", 256) << 10);
pub(crate) static THREADS: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_THREADS", 16));
pub(crate) static GROUPS: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_GROUPS", 32));
pub(crate) static IMPORT: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_IMPORT", 1));
pub(crate) static PINNED: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_PINNED", 256) << 20);

/// A job is cut no finer than this just to overlap its copies, as each submission has its price.
pub(crate) const MIN_CHUNK_BYTES: u64 = 2 << 20;

/// The memory that a job spends on overlap, unless a single chunk needs more.
pub(crate) const STAGING_BYTES: u64 = 256 << 20;

/// Copies smaller than this stay on the calling thread, as waking another takes longer.
pub(crate) const PARALLEL_COPY_BYTES: usize = 1 << 20;

/// Data this small travels with the commands, and needs no staging buffer and no wait.
pub(crate) const INLINE_WRITE_BYTES: u64 = 64 << 10;

/// How long one submission should take. Windows resets a GPU after two seconds.
pub(crate) const SUBMISSION_TIME: Duration = Duration::from_millis(100);

/// Queued work is submitted once it is expected to take this long.
pub(crate) const BATCH_TIME: Duration = Duration::from_millis(2);

/// How many submissions of queued work may be unfinished before the caller waits.
pub(crate) const SUBMISSIONS_IN_FLIGHT: usize = 8;

/// The most memory that idle buffers keep: on the device, and visible to the host.
pub(crate) const IDLE_DEVICE_BYTES: u64 = 1280 << 20;
pub(crate) const IDLE_HOST_BYTES: u64 = 128 << 20;
pub(crate) static DIRECT: std::sync::LazyLock<u64> =
    std::sync::LazyLock::new(|| knob("K_DIRECT", 0));
