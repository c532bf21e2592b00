//! Looks elements up by their indices.

use gigabind::{Gpu, GpuBindings, Mismatch, Result, Slice, SliceMut, block_on};

use crate::Number;
use crate::common::{Budget, Call, cuts, shrinking};
use crate::extreme::{End, Found, find};
use crate::number::Kind;

#[derive(GpuBindings)]
#[gpu(shader = "src/gather.wgsl")]
struct Gather<'a> {
    #[gpu(whole, out_of_range = zero)]
    source: Slice<'a, u32>,
    indices: Slice<'a, u32>,
    #[gpu(out)]
    out: SliceMut<'a, u32>,
    first: u32,
}

/// The same for a later part of the source, which keeps what earlier parts gave.
#[derive(GpuBindings)]
#[gpu(shader = "src/gather.wgsl")]
struct GatherMore<'a> {
    #[gpu(whole, out_of_range = zero)]
    source: Slice<'a, u32>,
    indices: Slice<'a, u32>,
    out: SliceMut<'a, u32>,
    first: u32,
}

/// Sets each element of `out` to the element of `source` that its index names.
///
/// An index out of range is an error, and nothing is written. Bits are kept, a NaN's too, and with
/// no indices nothing happens. A source too large for the device is taken in parts, each with a
/// pass over the indices.
///
/// ```
/// let mut out = [0; 3];
/// gigabind_kernels::gather(&gigabind::Gpu::new()?, &[10, 20, 30], &[2, 0, 2], &mut out)?;
/// assert_eq!(out, [30, 10, 30]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn gather<'a, T: Number>(
    gpu: &Gpu,
    source: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, u32>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(gather_async(gpu, source, indices, out))
}

/// [`gather`], without blocking.
pub async fn gather_async<'a, T: Number>(
    gpu: &Gpu,
    source: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, u32>>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "gather");
    let (source, indices) = (call.words("source", source)?, call.words("indices", indices)?);
    let out = call.words_mut("out", out)?;
    call.require_len("out", out.len(), indices.len())?;
    match find(call, Kind::Unsigned, indices, End::Greatest).await? {
        None => Ok(()),
        Some(Found { key, .. }) if (key as usize) < source.len() => {
            look_up(call, source.slice(..=key as usize), indices, out).await
        }
        Some(Found { index, key }) => Err(call.refuse(Mismatch::Index {
            field: "indices".to_owned(),
            position: index as u64,
            index: key.into(),
            len: source.len() as u64,
        })),
    }
}

/// [`gather`], for indices that are known to be in range.
pub(crate) async fn look_up(
    call: Call<'_>,
    source: Slice<'_, u32>,
    indices: Slice<'_, u32>,
    mut out: SliceMut<'_, u32>,
) -> Result<()> {
    // A source on the device is only copied if it shares its array, which the first try shows.
    let mut takes_memory = !source.is_on_device();
    shrinking!(call.gpu, |budget| {
        let memory =
            if std::mem::replace(&mut takes_memory, true) { budget.memory / 2 } else { usize::MAX };
        in_parts(call, Budget { memory, ..budget }, source, indices, out.reborrow())
    })
}

async fn in_parts(
    call: Call<'_>,
    budget: Budget,
    source: Slice<'_, u32>,
    indices: Slice<'_, u32>,
    mut out: SliceMut<'_, u32>,
) -> Result<()> {
    /// The other two fields, and a page at either end of a part.
    const OTHER_BINDINGS: u64 = 4;
    let pages = call.gpu.capacity().storage_bindings.saturating_sub(OTHER_BINDINGS).clamp(1, 8);
    let longest = budget.binding.saturating_mul(pages as usize).min(budget.memory);
    for part in cuts(source.len(), longest.min(u32::MAX as usize)) {
        let (first, source, out) = (part.start as u32, source.slice(part), out.reborrow());
        match first {
            0 => call.run(Gather { source, indices, out, first }).await?,
            _ => call.run(GatherMore { source, indices, out, first }).await?,
        }
    }
    Ok(())
}
