//! Constants that affect speed, and of results only how floats round. Tiles shrink to fit a device.
//!
//! Times are for 2²⁸ resident `f32` on an H200, as `cargo xtask bench primitives` takes them.
//! A constant with no time beside it follows from its reason alone. NVIDIA's Vulkan driver gives all workgroups on a
//! processor 48 KiB of memory between them, so what one takes decides how many run at once.

/// How a workgroup takes its stretch of an array.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// A power of two.
    pub lanes: u32,
    /// How many packs of 16 bytes each lane holds.
    pub rounds: u32,
}

/// A tile of more rounds takes longer to compile: twice as long on a GPU, and many seconds on lavapipe.
pub(crate) const FEW_ROUNDS: u32 = 2;

/// Up to this length, a GPU scans and selects as fast in tiles of [`FEW_ROUNDS`].
pub(crate) const SHORT_ARRAY: usize = 1 << 21;

/// This many workgroups fill a large GPU. A short array gets short tiles, so as to have about as many.
pub(crate) const FILLING_WORKGROUPS: usize = 1024;

/// Other tiles of a sum are no faster, as memory bounds it.
pub(crate) const REDUCE_LANES: u32 = 256;
pub(crate) const REDUCE_PER_LANE: usize = 256;

/// 6 rounds or 256 lanes take up to a tenth longer, and 4 rounds a quarter. The shaders hold at most 8.
pub(crate) const SCAN: Tiling = Tiling { lanes: 512, rounds: 8 };

/// 6 rounds or 256 lanes take up to a tenth longer.
pub(crate) const SELECT: Tiling = Tiling { lanes: 512, rounds: 8 };

/// What a select packs in workgroup memory at a time. Two such workgroups fit a processor.
pub(crate) const SELECT_PART_WORDS: u32 = 5888;

/// How often a lane looks for a late total. From 32 on, more makes no difference.
pub(crate) const LOOKBACK_POLLS: u32 = 128;

/// Long tiles, as each ends with an atomic update of every bin.
pub(crate) const HISTOGRAM_LANES: u32 = 512;
pub(crate) const HISTOGRAM_PER_LANE: usize = 1024;

/// The most bins that a workgroup counts in its own memory.
pub(crate) const LOCAL_BINS: usize = 4096;

/// In rounds of half a pack, and with at most one lane for each digit. A longer tile writes longer runs of each
/// digit, but this is the longest of which three fit a processor.
pub(crate) const SORT: Tiling = Tiling { lanes: 256, rounds: 7 };

/// For a [`SHORT_SORT`], which is as fast with this and compiles sooner.
pub(crate) const SHORT_SORT_TILE: Tiling = Tiling { rounds: 4, ..SORT };

/// The longest that `scatter.wgsl` holds, for an array that is then sorted in one launch.
pub(crate) const LONE_SORT_TILE: Tiling = Tiling { rounds: 8, ..SORT };

/// Up to this many keys are cut into so few bands that each adds up their counts itself, which saves the launch of a
/// scan. Beyond it a band is one tile, so that workgroups which run together write side by side.
pub(crate) const SHORT_SORT: usize = 1 << 21;
pub(crate) const SHORT_SORT_BANDS: usize = 128;

/// The bands that one workgroup counts, so that its counts of a digit are written side by side.
pub(crate) const COUNTED_BANDS: u32 = 8;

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

/// The rates are fitted to products from 256³ to 4096³, square and thin.
pub(crate) const PRODUCT_TILES: [ProductTile; 9] = [
    ProductTile::new([16, 16], [2, 2], [149e3, 149e3]),
    ProductTile::new([16, 8], [2, 2], [130e3, 106e3]),
    ProductTile::new([8, 16], [2, 2], [132e3, 110e3]),
    ProductTile::new([8, 16], [2, 1], [118e3, 86e3]),
    ProductTile::new([16, 16], [1, 1], [111e3, 78e3]),
    ProductTile::new([8, 8], [1, 1], [96e3, 21e3]),
    ProductTile::new([4, 32], [1, 1], [92e3, 40e3]),
    ProductTile::new([32, 4], [1, 1], [88e3, 39e3]),
    ProductTile::new([2, 32], [1, 1], [73e3, 20e3]),
];

/// For products of 1, 2, 4 and 8 rows: the rates, as a [`ProductTile`]'s, and the lanes.
pub(crate) const THIN_RATES: [(f64, f64); 4] =
    [(8e3, 2.5e3), (15e3, 5e3), (28e3, 9e3), (50e3, 16e3)];
pub(crate) const THIN_LANES: u32 = 128;

/// The subgroups along each side of a tile on matrix units. 4 × 2 is no faster.
pub(crate) const MATRIX_UNIT_SUBGROUPS: u32 = 2;

/// As a [`ProductTile`]'s.
pub(crate) const MATRIX_UNIT_RATES: (f64, f64) = (750e3, 500e3);

/// Those of the GPU that products are planned for, as wgpu does not tell a device's own.
pub(crate) const PROCESSORS: usize = 132;

/// Starting and storing a lane's block of sums takes as long as this many steps of the depth.
pub(crate) const BLOCK_OVERHEAD_STEPS: u32 = 7;

/// Adding up the runs of a product takes this many microseconds, and one more for each so many of their sums.
pub(crate) const MERGE_TIME: f64 = 20.0;
pub(crate) const MERGE_RATE: f64 = 350e3;

/// The most elements of scratch memory that those sums take.
pub(crate) const MOST_PARTIAL_SUMS: usize = 16 << 20;

/// A tile of 2,048 elements is the best compromise between square and narrow matrices.
pub(crate) const TRANSPOSE_LANES: u32 = 256;
pub(crate) const TRANSPOSE_PER_LANE: u32 = 8;

/// The bins by which `top_k` narrows its threshold. Three rounds of these decide 32 bits.
pub(crate) const TOP_K_BINS: usize = 2048;

/// `top_k` fetches up to this many candidates too many, rather than take another round.
pub(crate) const TOP_K_SLACK: usize = 4096;

/// The most of a host array that is on the device at once, where more would gain nothing.
pub(crate) const HOST_BLOCK_BYTES: usize = 256 << 20;

/// What one thread of the CPU takes at a time. It stays in that core's cache between two passes.
pub(crate) const NATIVE_CHUNK: usize = 1 << 16;
