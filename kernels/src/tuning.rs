//! Constants that affect speed, and of results only how floats round. Tiles shrink to fit a device.
//!
//! Times are for 2²⁸ resident elements on an H200, as `cargo xtask bench primitives` takes them.
//! A constant with no time beside it follows from its reason alone.

/// How a workgroup takes its stretch of an array.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// A power of two.
    pub lanes: u32,
    pub per_lane: u32,
}

/// Long tiles leave few partial results to read back. A sum takes 0.35 ms, and 0.39 with 64 for each lane.
pub(crate) const REDUCE: Tiling = Tiling { lanes: 256, per_lane: 256 };

/// 0.88 to 0.99 ms. 128 × 16 is the same, 128 × 8 takes 0.99 and 32 × 16 takes 1.3. `scan.wgsl` holds
/// at most 16 for each lane.
pub(crate) const SCAN: Tiling = Tiling { lanes: 64, per_lane: 16 };

/// 1.07 ms. 128 × 8 takes 1.10, 256 × 8 takes 1.16 and 128 × 16 takes 1.36. `select.wgsl` holds at most
/// 16 for each lane.
pub(crate) const SELECT: Tiling = Tiling { lanes: 128, per_lane: 12 };

/// Long tiles, as each ends with an atomic update of every bin. 0.46 ms, and 0.48 to 0.58 with
/// 256 × 128, 256 × 512, 256 × 64, 128 × 256 or 512 × 128, which is within the noise.
pub(crate) const HISTOGRAM: Tiling = Tiling { lanes: 256, per_lane: 256 };

/// The most bins that a workgroup counts in its own memory.
pub(crate) const LOCAL_BINS: usize = 4096;

/// A longer tile writes longer runs of each digit. 8.3 ms; 13 keys for each lane take 8.4, 15 and 16
/// take 12, and 12 take 14.9. `scatter.wgsl` holds at most 16, and at most one lane for each digit.
pub(crate) const SORT: Tiling = Tiling { lanes: 256, per_lane: 14 };

/// The tiles that one workgroup counts, so that its counts of a digit are written side by side.
pub(crate) const SORT_BAND: u32 = 8;

/// Each team of a sort's workgroup takes 1 KiB of its memory.
pub(crate) const SORT_TEAMS: u32 = 8;

/// A row gets a lane for each `per_lane` elements, so that short rows share a workgroup. Quantising
/// takes 1.0 ms, and 1.16 with 8 for each lane.
pub(crate) const ROWS: Tiling = Tiling { lanes: 256, per_lane: 16 };

/// The lanes of a product's tile. At 4096³ these take 3.15 ms, and 256 take 3.39.
pub(crate) const MATMUL_LANES: u32 = 128;

/// The lanes that transpose a tile of 32 × 32.
pub(crate) const TRANSPOSE_LANES: u32 = 256;

/// The bins by which `top_k` narrows its threshold. Three rounds of these decide all 32 bits.
pub(crate) const TOP_K_BINS: usize = 2048;

/// `top_k` fetches up to this many candidates too many, rather than take another round.
pub(crate) const TOP_K_SLACK: u64 = 4096;

/// The most elements of a host array that are on the device at once, where more would gain nothing.
pub(crate) const HOST_BLOCK: usize = 64 << 20;
