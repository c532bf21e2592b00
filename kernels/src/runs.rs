//! Runs of equal keys. A kernel marks where each starts, and scans and selections do the rest.

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, block_on};
use rayon::prelude::*;

use crate::common::{Call, Recast, Scratch, with_bits, with_fold};
use crate::scan::{Bound, Scan};
use crate::select::Selection;
use crate::tuning::NATIVE_CHUNK;
use crate::{Element, Number, Reduction, WidensTo};

#[derive(GpuBindings)]
#[gpu(shader = "src/runs.wgsl", include = ["src/kind.wgsl"], types(B = [u8, u16, u32, [u32; 2]]))]
struct MarkHeads<'a, B: GpuType> {
    #[gpu(halo = 1, edge = clamp)]
    keys: Slice<'a, B>,
    #[gpu(out)]
    heads: SliceMut<'a, u8>,
    kind: u32,
}

/// Copies the first element of each run of equal elements to the start of `out`, and returns the
/// number of runs. After a [`sort`](crate::sort), this gives the distinct elements.
///
/// It compares as `Vec::dedup` does: the two zeros are equal, and NaN equals nothing. It treats `out` as
/// [`select`](crate::select) does, and takes a byte of scratch memory for each element.
///
/// ```
/// let mut out = [0; 5];
/// let count = gigabind_kernels::unique(&gigabind::Gpu::new()?, &[7, 7, 2, 7, 7], &mut out)?;
/// assert_eq!(out[..count], [7, 2, 7]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "dedup")]
pub fn unique<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    block_on(unique_async(gpu, data, out))
}

/// [`unique`], without blocking.
pub async fn unique_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    let call = Call::new(gpu, "unique");
    let (data, out) = (call.input("data", data)?, call.output("out", out)?);
    let bounds = bounds_of_runs(call, data).await?;
    let firsts = Selection::flagged(call, data, bounds.get().slice(..data.len()));
    firsts.require_space(&[("out", out.len())]).await?;
    firsts.write(out).await
}

/// For each run of equal `keys`, writes the key and the sum, the minimum or the maximum of its
/// `values`. Returns the number of runs.
///
/// To group all equal keys, call [`sort_by_key`](crate::sort_by_key) first.
///
/// Keys compare as in [`unique`], and `out_values` may have a wider type. If an output is too
/// short, nothing is written and the error gives the length it needs. The function uses scratch
/// memory for one element of the output type for each input value.
///
/// ```
/// use gigabind_kernels::{Reduction, reduce_by_key};
///
/// let (gpu, mut keys, mut sums) = (gigabind::Gpu::new()?, [0; 4], [0; 4]);
/// let count = reduce_by_key(&gpu, &[5, 5, 9, 5], &[1, 2, 3, 4], Reduction::Sum, &mut keys, &mut sums)?;
/// assert_eq!((&keys[..count], &sums[..count]), (&[5, 9, 5][..], &[3, 3, 4][..]));
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "group_by")]
pub fn reduce_by_key<'a, K: Element, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, T>>,
    reduction: Reduction,
    out_keys: impl Into<SliceMut<'a, K>>,
    out_values: impl Into<SliceMut<'a, W>>,
) -> Result<usize> {
    block_on(reduce_by_key_async(gpu, keys, values, reduction, out_keys, out_values))
}

/// [`reduce_by_key`], without blocking.
pub async fn reduce_by_key_async<'a, K: Element, T: WidensTo<W>, W: Number>(
    gpu: &Gpu,
    keys: impl Into<Slice<'a, K>>,
    values: impl Into<Slice<'a, T>>,
    reduction: Reduction,
    out_keys: impl Into<SliceMut<'a, K>>,
    out_values: impl Into<SliceMut<'a, W>>,
) -> Result<usize> {
    let call = Call::new(gpu, "reduce_by_key");
    let (keys, source) = (call.input("keys", keys)?, call.input("values", values)?);
    let (out_keys, out_values) =
        (call.output("out_keys", out_keys)?, call.output("out_values", out_values)?);
    call.require_len("values", source.len(), keys.len())?;
    let bounds = bounds_of_runs(call, keys).await?;
    let (heads, tails) = (bounds.get().slice(..keys.len()), bounds.get().slice(1..));
    let firsts = Selection::flagged(call, keys, heads);
    firsts.require_space(&[("out_keys", out_keys.len()), ("out_values", out_values.len())]).await?;
    let mut totals = Scratch::<W>::beside(gpu, source, source.len()).await?;
    with_fold!(reduction, |fold| Scan { call, source, heads, fold, bound: Bound::Inclusive }
        .run(totals.get_mut())
        .await)?;
    Selection::flagged(call, totals.get(), tails).write(out_values).await?;
    firsts.write(out_keys).await
}

/// A flag for each key and one for the end, which is set where a run starts or ends.
async fn bounds_of_runs<T: Element>(call: Call<'_>, keys: Slice<'_, T>) -> Result<Scratch<u8>> {
    let mut bounds = Scratch::beside(call.gpu, keys, keys.len() + 1).await?;
    let mut heads = bounds.get_mut().slice_mut(..keys.len());
    let native = call.gpu.run_native_async((keys, heads.reborrow()), |(keys, heads)| {
        let pairs = keys.par_windows(2).zip(heads.get_mut(1..).unwrap_or_default());
        pairs
            .with_min_len(NATIVE_CHUNK)
            .for_each(|(pair, head)| *head = u8::from(pair[0] != pair[1]));
    });
    if native.await?.is_none() {
        let kind = T::KIND.code();
        with_bits!(size_of::<T>(), B => call.run_stencil(MarkHeads::<B> { keys: keys.recast(), heads, kind }).await)?;
    }
    for end in [0, keys.len()] {
        call.fill(bounds.get_mut().slice_mut(end..=end), 1).await?;
    }
    Ok(bounds)
}
