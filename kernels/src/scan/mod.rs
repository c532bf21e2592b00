//! Running sums.

mod blocks;
mod native;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::common::{Adding, Call};
use crate::{Number, WidensTo};
pub(crate) use blocks::{Bound, Scan};

/// Replaces each element with the sum of itself and those before it. Integers wrap.
///
/// `data` may be empty. A NaN makes its own sum and every later sum NaN. The result is
/// deterministic on one `Gpu`, but floats may round differently for data in host memory and in
/// device memory. Floats are added in a tree, so rounding can make a sum slightly less than the one
/// before it, even if no element is negative.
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
    in_place(Call::new(gpu, "inclusive_scan"), data.into(), None, Bound::Inclusive).await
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
    in_place(Call::new(gpu, "exclusive_scan"), data.into(), None, Bound::Exclusive).await
}

/// Writes the [`inclusive_scan`] of `data` to `out`, which is equally long. `out` may have a wider type, in
/// which the sums are then taken.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut sums = [0_u64; 2];
/// gigabind_kernels::inclusive_scan_into(&gpu, &[u32::MAX, 1], &mut sums)?;
/// assert_eq!(sums, [(1 << 32) - 1, 1 << 32]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn inclusive_scan_into<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    block_on(inclusive_scan_into_async(gpu, data, out))
}

/// [`inclusive_scan_into`], without blocking.
pub async fn inclusive_scan_into_async<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    into(Call::new(gpu, "inclusive_scan_into"), data.into(), out.into(), Bound::Inclusive).await
}

/// Writes the [`exclusive_scan`] of `data` to `out`, as [`inclusive_scan_into`] does.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut offsets = [0_u32; 3];
/// gigabind_kernels::exclusive_scan_into(&gpu, &[200_u8, 100, 7], &mut offsets)?;
/// assert_eq!(offsets, [0, 200, 300]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn exclusive_scan_into<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    block_on(exclusive_scan_into_async(gpu, data, out))
}

/// [`exclusive_scan_into`], without blocking.
pub async fn exclusive_scan_into_async<'a, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, W>>,
) -> Result<()> {
    into(Call::new(gpu, "exclusive_scan_into"), data.into(), out.into(), Bound::Exclusive).await
}

/// [`inclusive_scan`] that starts again at each element whose flag in `heads` is not zero. No sum depends on another segment.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut data = [3, 1, 4, 1];
/// gigabind_kernels::segmented_inclusive_scan(&gpu, &mut data, &[0, 0, 1, 0])?;
/// assert_eq!(data, [3, 4, 4, 5]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "segmented_scan", alias = "scan_by_key")]
pub fn segmented_inclusive_scan<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    heads: impl Into<Slice<'a, u8>>,
) -> Result<()> {
    block_on(segmented_inclusive_scan_async(gpu, data, heads))
}

/// [`segmented_inclusive_scan`], without blocking.
pub async fn segmented_inclusive_scan_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    heads: impl Into<Slice<'a, u8>>,
) -> Result<()> {
    let call = Call::new(gpu, "segmented_inclusive_scan");
    in_place(call, data.into(), Some(heads.into()), Bound::Inclusive).await
}

/// [`exclusive_scan`] that starts again from zero at each element whose flag in `heads` is not zero.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut data = [3, 1, 4, 1];
/// gigabind_kernels::segmented_exclusive_scan(&gpu, &mut data, &[0, 0, 1, 0])?;
/// assert_eq!(data, [0, 3, 0, 4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn segmented_exclusive_scan<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    heads: impl Into<Slice<'a, u8>>,
) -> Result<()> {
    block_on(segmented_exclusive_scan_async(gpu, data, heads))
}

/// [`segmented_exclusive_scan`], without blocking.
pub async fn segmented_exclusive_scan_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<SliceMut<'a, T>>,
    heads: impl Into<Slice<'a, u8>>,
) -> Result<()> {
    let call = Call::new(gpu, "segmented_exclusive_scan");
    in_place(call, data.into(), Some(heads.into()), Bound::Exclusive).await
}

pub(crate) async fn in_place<T: Number>(
    call: Call<'_>,
    data: SliceMut<'_, T>,
    heads: Option<Slice<'_, u8>>,
    bound: Bound,
) -> Result<()> {
    let data = call.output("data", data)?;
    if let Some(heads) = heads {
        call.require_len("heads", call.input::<u8>("heads", heads)?.len(), data.len())?;
    }
    let (source, heads) = (Slice::<T>::default(), heads.unwrap_or_default());
    Scan { call, source, heads, fold: Adding, bound }.run(data).await
}

async fn into<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    data: Slice<'_, T>,
    out: SliceMut<'_, W>,
    bound: Bound,
) -> Result<()> {
    let (source, out) = (call.input::<T>("data", data)?, call.output::<W>("out", out)?);
    call.require_len("out", out.len(), source.len())?;
    Scan { call, source, heads: Slice::default(), fold: Adding, bound }.run(out).await
}
