//! Stable compaction.

mod blocks;
mod into;
mod native;
mod rule;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::Element;
use crate::common::Call;
pub(crate) use blocks::Selection;
pub use into::{select_into, select_into_async};
pub use rule::Keep;
pub(crate) use rule::Rule;

/// Copies the elements that match `keep` to the start of `out`, in order, and returns their number.
///
/// The rest of `out` is not changed. If `out` is too short, nothing is written and the error gives
/// the length it needs. To check that, an extra pass counts the matches whenever `out` is shorter
/// than `data`. Empty data gives zero. The result is exact on every device.
///
/// ```
/// use gigabind_kernels::{Keep, select};
///
/// let mut out = [0.0; 4];
/// let count = select(&gigabind::Gpu::new()?, &[0.9, 0.5, 0.1, 0.7], Keep::Above(0.5), &mut out)?;
/// assert_eq!(out[..count], [0.9, 0.7]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "filter", alias = "compact")]
pub fn select<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    block_on(select_async(gpu, data, keep, out))
}

/// [`select`], without blocking.
pub async fn select_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    let call = Call::new(gpu, "select");
    let (data, out) = (call.input("data", data)?, call.output("out", out)?);
    let mut selection = Selection { call, data, flags: Slice::default(), rule: keep.rule() };
    if let Keep::Flagged(flags) = keep {
        selection.flags = call.input("flags", flags)?;
        call.require_len("flags", flags.len(), data.len())?;
    }
    selection.require_space(&[("out", out.len())]).await?;
    selection.write(out).await
}
