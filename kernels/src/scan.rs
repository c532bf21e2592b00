//! Running sums.
//!
//! One pass sums each tile, and a second scans each from the sum of those before it. So no workgroup
//! waits for another, and floats always add up in the same order.

use gigabind::{Gpu, Result, Slice, SliceMut};

use crate::common::{Call, Scratch, Tile, cooperative};
use crate::number::Kind;
use crate::sum::sum_tiles;
use crate::{Number, tuning};

cooperative! {
    /// Scans each tile from its start.
    #[gpu(shader = "src/scan.wgsl", include = ["src/common/quads.wgsl"])]
    struct Scan<'a> {
        #[gpu(rows = tile)]
        data: SliceMut<'a, u32>,
        #[gpu(rows = 1)]
        starts: Slice<'a, u32>,
        tile: u32,
        kind: u32,
        inclusive: bool,
    }
}

/// Replaces each element with the sum of itself and those before it. Integers wrap.
///
/// Empty data is left alone, and from a NaN on every sum is NaN. On one `Gpu` it repeats exactly, but
/// floats may round differently on the host and on the device. As they add up in a tree, a sum can
/// fall short of the one before it by a rounding.
///
/// ```
/// let mut data = [3, 1, 4];
/// gigabind_kernels::inclusive_scan(&gigabind::Gpu::new()?, &mut data)?;
/// assert_eq!(data, [3, 4, 8]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "cumsum", alias = "prefix_sum")]
pub fn inclusive_scan<'a, T: Number>(gpu: &Gpu, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
    Call::run(gpu, "inclusive_scan", |call| {
        scan(call, T::KIND, call.words_mut("data", data)?, true)
    })
}

/// Replaces each element with the sum of those before it, so the first with zero. Otherwise it
/// behaves as [`inclusive_scan`] does.
pub fn exclusive_scan<'a, T: Number>(gpu: &Gpu, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
    Call::run(gpu, "exclusive_scan", |call| {
        scan(call, T::KIND, call.words_mut("data", data)?, false)
    })
}

/// Replaces each of `sums` with the sum of those before it, on the side of the bus where they are.
pub(crate) fn scan_sums(call: Call, kind: Kind, sums: &mut Scratch) -> Result<()> {
    match sums {
        Scratch::Host(sums) => _ = kind.accumulate(sums),
        Scratch::Device(sums) => scan(call, kind, sums.into(), false)?,
    }
    Ok(())
}

pub(crate) fn scan(call: Call, kind: Kind, data: SliceMut<u32>, inclusive: bool) -> Result<()> {
    let tile = Tile::new(call.gpu, tuning::SCAN);
    let (grid, tiles) = (call.grid(data.len(), tile.len)?, tile.count(data.len()));
    let mut starts = Scratch::beside(call.gpu, data.as_slice(), tiles)?;
    if tiles > 1 {
        sum_tiles(call, kind, tile, (data.as_slice(), None), starts.get_mut())?;
        scan_sums(call, kind, &mut starts)?;
    }
    let kernel = Scan { data, starts: starts.get(), tile: tile.len, kind: kind as u32, inclusive };
    kernel.dispatch(call.gpu, tile.lanes, grid)
}
