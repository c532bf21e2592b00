//! Constants that affect speed, and of results only how floats round. Tiles shrink to fit a device.
//!
//! Times are for 2²⁸ resident `f32` on an H200, as `cargo xtask bench primitives` takes them.
//! A constant with no time beside it follows from its reason alone.

/// TEMPORARY
pub(crate) fn tune(name: &str, default: u32) -> u32 {
    KNOBS.lock().unwrap().iter().find(|it| it.0 == name).map_or(default, |it| it.1)
}
/// TEMPORARY
pub static KNOBS: std::sync::Mutex<Vec<(String, u32)>> = std::sync::Mutex::new(Vec::new());
pub(crate) fn scan() -> Tiling {
    Tiling { lanes: tune("SLANES", 256), rounds: tune("SROUNDS", 4) }
}
pub(crate) fn select() -> Tiling {
    Tiling { lanes: tune("ELANES", 256), rounds: tune("EROUNDS", 4) }
}
pub(crate) fn sort() -> Tiling {
    Tiling { lanes: tune("OLANES", 256), rounds: tune("OROUNDS", 4) }
}

/// How a workgroup takes its stretch of an array.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// A power of two.
    pub lanes: u32,
    /// How many packs of 16 bytes each lane holds.
    pub rounds: u32,
}

/// This many workgroups fill a large GPU. A short array gets short tiles, so as to have about as many.
pub(crate) const FILLING_WORKGROUPS: usize = 1024;

pub(crate) const REDUCE_LANES: u32 = 256;
pub(crate) const REDUCE_PER_LANE: usize = 256;

pub(crate) const PATIENCE: u32 = 128;

pub(crate) const HISTOGRAM_LANES: u32 = 256;
pub(crate) const HISTOGRAM_PER_LANE: usize = 256;

/// The most bins that a workgroup counts in its own memory.
pub(crate) const LOCAL_BINS: usize = 4096;

pub(crate) const SORT_BANDS: usize = 8192;

/// Each team of a sort's workgroup takes 1 KiB of its memory.
pub(crate) const SORT_TEAMS: u32 = 8;

/// The longest row that gets a team, whose one workgroup must not keep a watchdog waiting.
pub(crate) const LONGEST_TEAM_ROW: usize = 1 << 22;

/// A team takes as long for this many elements as a job of its own for the row would.
pub(crate) const ELEMENTS_WORTH_A_CALL: usize = 1 << 18;

/// The lanes of a product's tile, and how many blocks of 4 × 4 sums each holds.
#[derive(Clone, Copy)]
pub(crate) struct ProductTile {
    pub high: u32,
    pub wide: u32,
    pub row_blocks: u32,
    pub col_blocks: u32,
    /// The terms that one processor adds in a microsecond: with several such workgroups, and with one.
    pub rate: f64,
    pub rate_alone: f64,
}

impl ProductTile {
    pub(crate) const LEAST: Self = Self::new([1, 1], [1, 1], [1.0, 1.0]);

    const fn new(
        [high, wide]: [u32; 2],
        [row_blocks, col_blocks]: [u32; 2],
        [rate, rate_alone]: [f64; 2],
    ) -> Self {
        Self { high, wide, row_blocks, col_blocks, rate, rate_alone }
    }
}

pub(crate) const PRODUCT_TILES: [ProductTile; 10] = [
    ProductTile::new([16, 16], [2, 2], [170e3, 160e3]),
    ProductTile::new([8, 16], [2, 2], [175e3, 120e3]),
    ProductTile::new([16, 8], [2, 2], [174e3, 120e3]),
    ProductTile::new([8, 16], [2, 1], [150e3, 90e3]),
    ProductTile::new([16, 16], [1, 1], [120e3, 90e3]),
    ProductTile::new([8, 8], [1, 1], [100e3, 30e3]),
    ProductTile::new([4, 32], [1, 1], [90e3, 50e3]),
    ProductTile::new([32, 4], [1, 1], [90e3, 50e3]),
    ProductTile::new([8, 16], [1, 2], [140e3, 80e3]),
    ProductTile::new([16, 16], [2, 1], [150e3, 130e3]),
];

pub(crate) const MATRIX_UNIT_RATES: (f64, f64) = (1200e3, 800e3);
pub(crate) const PROCESSORS: usize = 132;
pub(crate) const TILE_OVERHEAD_STEPS: usize = 32;
pub(crate) const MERGE_TIME: f64 = 8.0;
pub(crate) const MERGE_RATE: f64 = 400e3;
pub(crate) const MOST_PARTIAL_SUMS: usize = 16 << 20;

pub(crate) const TRANSPOSE_LANES: u32 = 256;
pub(crate) const TRANSPOSE_PER_LANE: u32 = 4;

/// The bins by which `top_k` narrows its threshold. Three rounds of these decide 32 bits.
pub(crate) const TOP_K_BINS: usize = 2048;

/// `top_k` fetches up to this many candidates too many, rather than take another round.
pub(crate) const TOP_K_SLACK: usize = 4096;

/// The most of a host array that is on the device at once, where more would gain nothing.
pub(crate) const HOST_BLOCK_BYTES: usize = 256 << 20;

/// What one thread of the CPU takes at a time. It stays in that core's cache between two passes.
pub(crate) const NATIVE_CHUNK: usize = 1 << 16;
