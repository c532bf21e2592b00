//! Looks elements up by their indices.

use gigabind::{Gpu, GpuBindings, GpuType, Mismatch, Result, Slice, SliceMut, block_on};
use rayon::prelude::*;

use crate::common::{Budget, Call, Extreme, Footprint, Recast, cuts, shrinking, with_bits};
use crate::reduce::find;
use crate::tuning::NATIVE_CHUNK;

#[derive(GpuBindings)]
#[gpu(shader = "src/gather.wgsl", entry = "gather", types(B = [u8, u16, u32, [u32; 2]]))]
struct Gather<'a, B: GpuType> {
    #[gpu(whole, out_of_range = zero)]
    source: Slice<'a, B>,
    indices: Slice<'a, u32>,
    #[gpu(out)]
    out: SliceMut<'a, B>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/gather.wgsl", entry = "gather_rows", types(B = [u8, u16, u32, [u32; 2]]))]
struct GatherRows<'a, B: GpuType> {
    #[gpu(whole, out_of_range = zero)]
    source: Slice<'a, B>,
    indices: Slice<'a, u32>,
    #[gpu(rows = units, out_of_range = zero)]
    out: SliceMut<'a, B>,
    units: u32,
    first: u32,
    count: u32,
}

/// Sets each `out[i]` to `source[indices[i]]`. The elements can be of any type.
///
/// An index out of range is an error, and nothing is written. Elements are copied bit for bit, NaNs
/// included. `indices` may be empty. A source that is too large for the device is read in parts,
/// with one pass over the indices for each part.
///
/// ```
/// let mut out = [0; 3];
/// gigabind_kernels::gather(&gigabind::Gpu::new()?, &[10, 20, 30], &[2, 0, 2], &mut out)?;
/// assert_eq!(out, [30, 10, 30]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn gather<'a, T: GpuType>(
    gpu: &Gpu,
    source: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, u32>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(gather_async(gpu, source, indices, out))
}

/// [`gather`], without blocking.
pub async fn gather_async<'a, T: GpuType>(
    gpu: &Gpu,
    source: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, u32>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "gather");
    let (source, indices) = (call.input("source", source)?, call.input("indices", indices)?);
    let out = call.output("out", out)?;
    call.require_len("out", out.len(), indices.len())?;
    match find(call, indices, Extreme::Greatest).await? {
        None => Ok(()),
        Some((_, index)) if (index as usize) < source.len() => {
            look_up(call, source.slice(..=index as usize), indices, out).await
        }
        Some((position, index)) => Err(call.refuse(Mismatch::Index {
            field: "indices".to_owned(),
            position: position as u64,
            index: index.into(),
            len: source.len() as u64,
        })),
    }
}

/// [`gather`], for indices that are known to be in range.
pub(crate) async fn look_up<T: GpuType>(
    call: Call<'_>,
    source: Slice<'_, T>,
    indices: Slice<'_, u32>,
    mut out: SliceMut<'_, T>,
) -> Result<()> {
    let native =
        call.gpu.run_native_async((source, indices, out.reborrow()), |(source, indices, out)| {
            let pairs = out.par_iter_mut().zip(indices).with_min_len(NATIVE_CHUNK / 4);
            pairs.for_each(|(out, index)| *out = source[*index as usize]);
        });
    match native.await? {
        Some(()) => Ok(()),
        None => {
            shrinking!(call.gpu, |budget| in_parts(call, budget, source, indices, out.reborrow()))
        }
    }
}

async fn in_parts<T: GpuType>(
    call: Call<'_>,
    budget: Budget,
    source: Slice<'_, T>,
    indices: Slice<'_, u32>,
    mut out: SliceMut<'_, T>,
) -> Result<()> {
    /// The other two fields, and a page at either end of a part.
    const OTHER_BINDINGS: u64 = 4;
    // The largest unit that divides an element.
    let unit = 1 << size_of::<T>().trailing_zeros().min(3);
    let units = size_of::<T>() / unit;
    let pages = call.gpu.capacity().storage_bindings.saturating_sub(OTHER_BINDINGS).clamp(1, 8);
    let memory =
        if budget.takes_memory(Footprint::of(source)) { budget.memory / 2 } else { usize::MAX };
    let longest = budget.binding.saturating_mul(pages as usize).min(memory) / size_of::<T>();
    for part in cuts(source.len(), longest.min(u32::MAX as usize / units)) {
        let (first, count, is_all) =
            (part.start as u32, part.len() as u32, part.len() == source.len());
        let (source, out, units) = (source.slice(part), out.reborrow(), units as u32);
        with_bits!(unit, B => {
            let (source, out) = (source.recast(), out.recast());
            match is_all && units == 1 {
                true => call.run(Gather::<B> { source, indices, out }).await,
                false => call.run(GatherRows::<B> { source, indices, out, units, first, count }).await,
            }
        })?;
    }
    Ok(())
}
