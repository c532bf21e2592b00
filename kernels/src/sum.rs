//! Sums, and sums of products.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on, bytemuck, zeroed_vec};

use crate::common::{Call, Tile, cooperative};
use crate::number::Kind;
use crate::{Number, tuning};

cooperative! {
    /// The sum of each tile of `x`, or of its products with `y`. `sums` is not `out`, as clearing
    /// so little takes longer than moving it.
    #[gpu(shader = "src/sum.wgsl", include = ["src/common/quads.wgsl"])]
    struct Sum<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(paired))]
        y: Slice<'a, u32>,
        #[gpu(rows = 1)]
        sums: SliceMut<'a, u32>,
        tile: u32,
        kind: u32,
        paired: bool,
    }
}

/// The sum of `data`. Integers wrap.
///
/// It is zero if there is no data, and NaN if any element is. Floats add up in `f32` within tiles of
/// up to 65,536, and in `f64` beyond. On one `Gpu` it repeats exactly, wherever the data lies.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::sum(&gpu, &[1, 2, -7])?, -4);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sum<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<T> {
    block_on(sum_async(gpu, data))
}

/// [`sum`], without blocking.
pub async fn sum_async<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<T> {
    let call = Call::new(gpu, "sum");
    total(call, T::KIND, call.words("data", data)?, None).await.map(bytemuck::cast)
}

/// The sum of the products of `x` and `y`, which are equally long. It behaves as [`sum`] does.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::dot(&gpu, &[1.0, 2.0], &[10.0, 0.25])?, 10.5);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn dot<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
) -> Result<T> {
    block_on(dot_async(gpu, x, y))
}

/// [`dot`], without blocking.
pub async fn dot_async<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
) -> Result<T> {
    let call = Call::new(gpu, "dot");
    let (x, y) = (call.words("x", x)?, call.words("y", y)?);
    call.require_len("y", y.len(), x.len())?;
    total(call, T::KIND, x, Some(y)).await.map(bytemuck::cast)
}

pub(crate) async fn total(
    call: Call<'_>,
    kind: Kind,
    x: Slice<'_, u32>,
    y: Option<Slice<'_, u32>>,
) -> Result<u32> {
    let tile = Tile::new(call.gpu, tuning::REDUCE);
    let mut sums = zeroed_vec(tile.count(x.len()))?;
    sum_tiles(call, kind, tile, (x, y), (&mut sums).into()).await?;
    Ok(kind.accumulate(&mut sums))
}

pub(crate) async fn sum_tiles(
    call: Call<'_>,
    kind: Kind,
    tile: Tile,
    (x, y): (Slice<'_, u32>, Option<Slice<'_, u32>>),
    sums: SliceMut<'_, u32>,
) -> Result<()> {
    let (paired, y) = (y.is_some(), y.unwrap_or_default());
    let kernel = Sum { x, y, sums, tile: tile.len, kind: kind as u32, paired };
    kernel.dispatch(call, tile.lanes, call.grid(x.len(), tile.len)?).await
}
