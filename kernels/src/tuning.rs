//! Constants that affect speed, and of results only how floats round. Tiles shrink to fit a device.
//!
//! They follow from the reasons given here. None has been measured on a GPU: `cargo xtask bench
//! primitives` is the measure to change them by.

/// How a workgroup takes its stretch of an array.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// A power of two.
    pub lanes: u32,
    pub per_lane: u32,
}

/// 256 bytes for each lane, which leaves few partial results to read back.
pub(crate) const REDUCE: Tiling = Tiling { lanes: 256, per_lane: 64 };

/// An odd stride keeps lanes on different banks, and this one fits WebGPU's 16 KiB.
pub(crate) const SCAN: Tiling = Tiling { lanes: 256, per_lane: 15 };

/// As for a scan. `select.wgsl` holds at most 16 for each lane.
pub(crate) const SELECT: Tiling = Tiling { lanes: 256, per_lane: 15 };

/// Long tiles, as each ends with an atomic update of every bin.
pub(crate) const HISTOGRAM: Tiling = Tiling { lanes: 256, per_lane: 256 };

/// The most bins that a workgroup counts in its own memory.
pub(crate) const LOCAL_BINS: usize = 4096;

/// A longer tile writes longer runs of each digit. `scatter.wgsl` holds at most 16 keys for each
/// lane, and at most one lane for each digit.
pub(crate) const SORT: Tiling = Tiling { lanes: 256, per_lane: 16 };

/// Each team of a sort's workgroup takes 1 KiB of its memory.
pub(crate) const SORT_TEAMS: u32 = 8;

/// A row gets a lane for each `per_lane` elements, so that short rows share a workgroup.
pub(crate) const ROWS: Tiling = Tiling { lanes: 256, per_lane: 8 };

/// The lanes along each side of a product's tile, of which each works out 8 × 8 elements.
pub(crate) const MATMUL_SIDE: u32 = 16;

/// The lanes that transpose a tile of 32 × 32.
pub(crate) const TRANSPOSE_LANES: u32 = 256;

/// The bins by which `top_k` narrows its threshold. Three rounds of these settle all 32 bits.
pub(crate) const TOP_K_BINS: usize = 2048;

/// `top_k` fetches up to this many candidates too many, rather than take another round.
pub(crate) const TOP_K_SLACK: u64 = 4096;

/// The most elements of a host array that are on the device at once, where more would gain nothing.
pub(crate) const HOST_BLOCK: usize = 64 << 20;
