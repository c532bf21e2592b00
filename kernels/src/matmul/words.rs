//! Multiplies blocks of 32-bit numbers.

use gigabind::{Gpu, GpuBindings, Result, Slice, SliceMut};

use super::product::{Block, Factor, Size};
use crate::common::{Call, Lanes};
use crate::number::Kind;
use crate::tuning;

/// The factors are plain arrays, as an accessor's test on each load costs a tenth of the time.
#[derive(GpuBindings)]
#[gpu(shader = "src/matmul/words.wgsl", include = ["src/number.wgsl"])]
struct Matmul<'a> {
    a: Slice<'a, u32>,
    b: Slice<'a, u32>,
    #[gpu(whole)]
    out: SliceMut<'a, u32>,
    size: Size,
    wide: u32,
    high: u32,
    kind: u32,
    carries_on: bool,
}

impl Factor for u32 {
    async fn multiply(call: Call<'_>, kind: Kind, block: Block<'_, Self>) -> Result<()> {
        let Block { a, b, out, size, carries_on } = block;
        let [wide, high] = sides(call.gpu);
        let grid = [size.cols.div_ceil(8 * wide), size.rows.div_ceil(8 * high), 1];
        call.dispatch(Matmul { a, b, out, size, wide, high, kind: kind as u32, carries_on }, grid)
            .await
    }
}

/// The lanes along each side of a tile.
fn sides(gpu: &Gpu) -> [u32; 2] {
    /// Each lane along a side has two slots of 17 vectors.
    const BYTES_PER_LANE: u64 = 2 * 17 * 16;
    let fitting = gpu.capacity().workgroup_memory_bytes / BYTES_PER_LANE;
    let levels = (0..=Lanes::new(gpu, tuning::MATMUL_LANES).count.ilog2()).rev();
    let mut sides = levels.map(|level| [1 << level.div_ceil(2), 1 << (level / 2)]);
    sides.find(|[wide, high]| u64::from(wide + high) <= fitting).unwrap_or([1, 1])
}
