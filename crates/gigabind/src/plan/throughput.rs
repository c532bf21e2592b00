//! Keeps each submission short, by starting small and measuring.

use std::sync::Mutex;
use std::time::Duration;

use hashlink::LruCache;

use crate::base::lock;
use crate::base::tuning::SUBMISSION_TIME;

/// The first chunk of a kernel that loops, and its least. Fewer items would be no quicker.
const LOOPING_PROBE: u64 = 1 << 10;

/// The first chunk of a kernel with no loop, whose items cannot be slow.
const STRAIGHT_PROBE: u64 = 1 << 22;

/// What that is taken to cost until it has been measured.
const STRAIGHT_PROBE_TIME: Duration = Duration::from_millis(2);

/// Its least chunk. If that is slow, the cause is other work on the device.
const STRAIGHT_LEAST: u64 = 1 << 16;

/// How much larger than a measured chunk the next may be.
const GROWTH: u64 = 16;

/// This much of a measurement may be the submission and the wait, which do not grow with the items.
const ROUND_TRIP: Duration = Duration::from_micros(150);

/// What is known of how long a kernel's items take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ThroughputEstimate {
    allowed: u64,
    least: u64,
    /// The least time that a small chunk took. A wide device takes as long for far more items.
    latency: Option<Duration>,
    /// The latest measurement.
    sample: (u64, Duration),
    /// How many measurements `allowed` rests on. One is too few, as drivers compile on first use.
    evidence: u32,
    /// Whether `allowed` is all that time permits, rather than a step on the way up.
    is_final: bool,
}

impl ThroughputEstimate {
    pub(crate) fn new(loops: bool) -> Self {
        let (allowed, least, evidence) = match loops {
            true => (LOOPING_PROBE, LOOPING_PROBE, 0),
            false => (STRAIGHT_PROBE, STRAIGHT_LEAST, 2),
        };
        let sample = (STRAIGHT_PROBE, STRAIGHT_PROBE_TIME);
        Self { allowed, least, latency: None, sample, evidence, is_final: false }
    }

    /// The most items that the next chunk should have.
    pub(crate) fn allowed(&self) -> u64 {
        self.allowed
    }

    /// Whether chunks of up to `items` can be cut without measuring more.
    pub(crate) fn is_settled_for(&self, items: u64) -> bool {
        self.evidence >= 2 && (self.allowed >= items || self.is_final)
    }

    pub(crate) fn time_for(&self, items: u64) -> Duration {
        let (ratio, time) = (items as f64 / self.sample.0 as f64, self.sample.1);
        let round_trip = time.min(ROUND_TRIP);
        (time - round_trip).mul_f64(ratio) + round_trip.mul_f64(ratio.min(1.0))
    }

    /// Takes in that a chunk of `items`, alone on the device, took `time`.
    pub(crate) fn measure(&mut self, items: u64, time: Duration) {
        if items <= 4 * LOOPING_PROBE {
            self.latency = Some(self.latency.map_or(time, |least| least.min(time)));
        }
        self.evidence = self.evidence.saturating_add(1);
        let affordable = self.affordable(items, time);
        if affordable < items {
            return self.slow_down(items, time);
        }
        // A short last chunk says less than the full ones before it.
        let next = affordable.min(items.saturating_mul(GROWTH));
        if next >= self.allowed {
            (self.allowed, self.sample, self.is_final) = (next, (items, time), next == affordable);
        }
    }

    /// Takes in that a chunk of `items` took at most `time`, in case that is too long.
    pub(crate) fn slow_down(&mut self, items: u64, time: Duration) {
        let affordable = self.affordable(items, time);
        if affordable < items {
            (self.allowed, self.sample, self.is_final) =
                (affordable.max(self.least), (items, time), true);
        }
    }

    fn affordable(&self, items: u64, time: Duration) -> u64 {
        let target = SUBMISSION_TIME.max(self.latency.unwrap_or_default().mul_f64(1.5));
        (items as f64 * target.as_secs_f64() / time.as_secs_f64().max(1e-9)) as u64
    }
}

/// The estimates of one device, by a hash of the kernels and of whatever may set their cost.
pub(crate) struct Estimates(Mutex<LruCache<u64, ThroughputEstimate>>);

impl Estimates {
    pub(crate) fn new() -> Self {
        const MOST_ENTRIES: usize = 4096;
        Self(Mutex::new(LruCache::new(MOST_ENTRIES)))
    }

    pub(crate) fn get(&self, key: u64, loops: bool) -> ThroughputEstimate {
        lock(&self.0).peek(&key).copied().unwrap_or_else(|| ThroughputEstimate::new(loops))
    }

    pub(crate) fn insert(&self, key: u64, estimate: ThroughputEstimate) {
        lock(&self.0).insert(key, estimate);
    }
}
