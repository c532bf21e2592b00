//! Chooses a product's tiles, and how its depth is cut into runs.

use gigabind::wgpu::{CooperativeScalarType, Features};
use gigabind::{Gpu, f16};

use crate::common::Lanes;
use crate::element::HasKind;
use crate::kind::Kind;
use crate::tuning::{self, ProductTile};

/// A sum of up to this many terms is never cut, so that it rounds alike under any limits.
pub(super) const IN_ORDER: usize = 256;

/// A longer sum is cut into runs of at most [`ACCURATE_RUN`]. For a shorter one that would cost more than it gains.
const LONGEST_RUN: usize = 8192;
const ACCURATE_RUN: usize = 512;

/// The most runs in one launch.
const MOST_RUNS: usize = 1024;

/// Every run starts on a slab of any kernel.
const RUN_UNIT: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Tile {
    Plain(ProductTile),
    /// Up to eight rows, and four columns for each lane.
    Thin {
        height: u32,
        lanes: u32,
    },
    /// In subgroups, which each take 64 × 64.
    MatrixUnits {
        high: u32,
        wide: u32,
    },
}

impl Tile {
    /// Its rows and its columns.
    fn extent(self) -> [usize; 2] {
        match self {
            Self::Plain(it) => [4 * it.high * it.row_blocks, 4 * it.wide * it.col_blocks],
            Self::Thin { height, lanes } => [height, 4 * lanes],
            Self::MatrixUnits { high, wide } => [64 * high, 64 * wide],
        }
        .map(|it| it as usize)
    }

    pub(super) fn count(self, rows: usize, cols: usize) -> usize {
        let [high, wide] = self.extent();
        rows.div_ceil(high) * cols.div_ceil(wide)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub tile: Tile,
    /// How much of the depth one workgroup takes.
    pub run: usize,
    /// How many runs one launch takes. If that is several, a second launch adds them up.
    pub runs: usize,
}

/// A block of a product.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub batches: usize,
    /// The depth of the whole product.
    pub whole_depth: usize,
    /// Whether the elements in a row of `b` are neighbours in memory.
    pub has_dense_rows: bool,
}

impl Plan {
    /// Its runs' sums take at most `space` elements.
    pub(super) fn new(gpu: &Gpu, kind: Kind, size: Size, space: usize) -> Self {
        let outputs = size.rows * size.cols * size.batches;
        let longest = if size.whole_depth > LONGEST_RUN { ACCURATE_RUN } else { LONGEST_RUN };
        let most = match size.whole_depth {
            ..=IN_ORDER => 1,
            _ => (space / outputs).min(size.depth.div_ceil(RUN_UNIT)).clamp(1, MOST_RUNS),
        };
        let plan = |tile, runs: usize| {
            let run = size.depth.div_ceil(runs).next_multiple_of(RUN_UNIT).clamp(RUN_UNIT, longest);
            Self { tile, run, runs: size.depth.div_ceil(run).clamp(1, most) }
        };
        let counts = (0..=most.ilog2())
            .flat_map(|power| [1 << power, 3 << power])
            .filter(|runs| *runs <= most);
        let mut tiles = tiles(gpu, kind);
        if size.has_dense_rows && size.rows < 1 << tuning::THIN_RATES.len() {
            let height =
                size.rows.next_power_of_two().min(1 << (tuning::THIN_RATES.len() - 1)) as u32;
            tiles.push(Tile::Thin { height, lanes: Lanes::new(gpu, tuning::THIN_LANES).count });
        }
        let plans = tiles.iter().flat_map(|tile| counts.clone().map(|runs| plan(*tile, runs)));
        plans.min_by(|a, b| a.cost(size).total_cmp(&b.cost(size))).unwrap_or(plan(tiles[0], 1))
    }

    /// Roughly how many microseconds it takes on a large GPU.
    fn cost(self, size: Size) -> f64 {
        let ([high, wide], launches) =
            (self.tile.extent(), size.depth.div_ceil(self.run * self.runs).max(1));
        let ((rate, alone), blocks) = match self.tile {
            Tile::Plain(it) => ((it.rate, it.rate_alone), it.row_blocks * it.col_blocks),
            Tile::Thin { height, .. } => (tuning::THIN_RATES[height.ilog2() as usize], 0),
            Tile::MatrixUnits { .. } => (tuning::MATRIX_UNIT_RATES, 8),
        };
        let steps = self.run.min(size.depth) + (blocks * tuning::BLOCK_OVERHEAD_STEPS) as usize;
        let groups = self.tile.count(size.rows, size.cols) * size.batches * self.runs;
        let terms = (high * wide * steps) as f64;
        let tiles = (terms * groups.div_ceil(tuning::PROCESSORS) as f64 / rate).max(terms / alone);
        let outputs = (size.rows * size.cols * size.batches) as f64;
        let merge = if self.runs == 1 {
            0.0
        } else {
            tuning::MERGE_TIME + outputs * self.runs as f64 / tuning::MERGE_RATE
        };
        launches as f64 * (tiles + merge)
    }
}

/// The tiles that the device can take, of which there is at least one.
fn tiles(gpu: &Gpu, kind: Kind) -> Vec<Tile> {
    if kind == f16::KIND && has_matrix_units(gpu) {
        return vec![Tile::MatrixUnits {
            high: tuning::MATRIX_UNIT_SUBGROUPS,
            wide: tuning::MATRIX_UNIT_SUBGROUPS,
        }];
    }
    let (memory, most_lanes) = (gpu.capacity().workgroup_memory_bytes, Lanes::new(gpu, 256).count);
    let fits = |it: &ProductTile| {
        let (lanes, slots) = (it.high * it.wide, it.high * it.row_blocks + it.wide * it.col_blocks);
        // More sums of 64 bits would not fit the registers.
        lanes <= most_lanes
            && u64::from((17 * slots + 4 * lanes) * 16 * kind.words()) <= memory
            && it.row_blocks * it.col_blocks * kind.words() <= 4
    };
    let fitting = Vec::from_iter(tuning::PRODUCT_TILES.into_iter().filter(fits).map(Tile::Plain));
    if !fitting.is_empty() {
        return fitting;
    }
    let sizes = (0..=most_lanes.ilog2()).rev().map(|power| ProductTile {
        high: 1 << (power / 2),
        wide: 1 << power.div_ceil(2),
        ..ProductTile::LEAST
    });
    vec![Tile::Plain(sizes.into_iter().find(fits).unwrap_or(ProductTile::LEAST))]
}

fn has_matrix_units(gpu: &Gpu) -> bool {
    /// These are fixed in the shader.
    const SUBGROUP: u32 = 32;
    const LANES: u32 = 256;
    const WORKGROUP_BYTES: u64 = 48 << 10;
    let capacity = gpu.capacity();
    let has_shape = capacity.cooperative_matrices.iter().any(|it| {
        [it.m_size, it.n_size, it.k_size] == [16; 3]
            && [it.ab_type, it.cr_type] == [CooperativeScalarType::F16, CooperativeScalarType::F32]
    });
    has_shape
        && gpu.device().features().contains(Features::SHADER_F16)
        && capacity.subgroup_sizes == Some([SUBGROUP; 2])
        && Lanes::new(gpu, LANES).count == LANES
        && capacity.workgroup_memory_bytes >= WORKGROUP_BYTES
}
