//! Running sums.
//!
//! One pass sums each tile, and a second scans each from the sum of those before it. So no workgroup
//! waits for another, and floats always add up in the same order.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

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
    block_on(inclusive_scan_async(gpu, data))
}

/// [`inclusive_scan`], without blocking.
pub async fn inclusive_scan_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "inclusive_scan");
    scan(call, T::KIND, call.words_mut("data", data)?, true).await
}

/// Replaces each element with the sum of those before it, so the first with zero. Otherwise it
/// behaves as [`inclusive_scan`] does.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut data = [3, 1, 4];
/// gigabind_kernels::exclusive_scan(&gpu, &mut data)?;
/// assert_eq!(data, [0, 3, 4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn exclusive_scan<'a, T: Number>(gpu: &Gpu, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
    block_on(exclusive_scan_async(gpu, data))
}

/// [`exclusive_scan`], without blocking.
pub async fn exclusive_scan_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "exclusive_scan");
    scan(call, T::KIND, call.words_mut("data", data)?, false).await
}

/// Replaces each of `sums` with the sum of those before it, on the side of the bus where they are.
pub(crate) async fn scan_sums(call: Call<'_>, kind: Kind, sums: &mut Scratch) -> Result<()> {
    match sums {
        Scratch::Host(sums) => _ = kind.accumulate(sums),
        Scratch::Device(sums) => scan(call, kind, sums.into(), false).await?,
    }
    Ok(())
}

pub(crate) async fn scan(
    call: Call<'_>,
    kind: Kind,
    data: SliceMut<'_, u32>,
    inclusive: bool,
) -> Result<()> {
    let tile = Tile::new(call.gpu, tuning::SCAN);
    let (grid, tiles) = (call.grid(data.len(), tile.len)?, tile.count(data.len()));
    let mut starts = Scratch::beside_or_on_host(call.gpu, data.as_slice(), tiles, tiles).await?;
    if tiles > 1 {
        sum_tiles(call, kind, tile, (data.as_slice(), None), starts.get_mut()).await?;
        Box::pin(scan_sums(call, kind, &mut starts)).await?;
    }
    let kernel = Scan { data, starts: starts.get(), tile: tile.len, kind: kind as u32, inclusive };
    kernel.dispatch(call, tile.lanes, grid).await
}
