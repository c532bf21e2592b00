//! Stable compaction.

mod passes;

use gigabind::{Gpu, Mismatch, Result, Slice, SliceMut, block_on, bytemuck};

use crate::Number;
use crate::common::{Budget, Call, shrinking};
pub(crate) use passes::{Give, Rule, Selection};

/// Which elements [`select`] keeps. Comparisons are Rust's: NaN passes only `NotEqual`, and the two
/// zeros are equal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Keep<'a, T: Number> {
    /// Those greater than this.
    Above(T),
    /// Those greater than or equal to this.
    AtLeast(T),
    /// Those less than this.
    Below(T),
    /// Those less than or equal to this.
    AtMost(T),
    /// Those from the first to the second, both included.
    Between(T, T),
    /// Those equal to this.
    Equal(T),
    /// Those not equal to this.
    NotEqual(T),
    /// Those whose flag is not zero. A kernel of your own can set the flags by any rule.
    Flagged(Slice<'a, u8>),
}

/// Copies the elements to `keep` to the start of `out`, in their order, and says how many they are.
///
/// The rest of `out` is left alone. If `out` is too short, nothing is written and the error gives
/// the length it needs. Empty data gives zero. It is exact on every device.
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
pub fn select<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    block_on(select_async(gpu, data, keep, out))
}

/// [`select`], without blocking.
pub async fn select_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<usize> {
    let call = Call::new(gpu, "select");
    let (data, mut out) = (call.words("data", data)?, call.words_mut("out", out)?);
    let flags = if let Keep::Flagged(flags) = keep { Some(flags) } else { None };
    if let Some(flags) = flags {
        call.check("flags", flags)?;
        call.require_len("flags", flags.len(), data.len())?;
    }
    let selection = Selection { call, kind: T::KIND, data, flags, rule: keep.rule() };
    shrinking!(gpu, |budget| compact(selection, budget, out.reborrow()))
}

async fn compact(
    selection: Selection<'_>,
    budget: Budget,
    out: SliceMut<'_, u32>,
) -> Result<usize> {
    let counted = selection.count(budget, out.as_slice()).await?;
    if counted.total() > out.len() {
        let (len, expected) = (out.len() as u64, counted.total() as u64);
        let problem = Mismatch::Length { field: "out".to_owned(), len, expected };
        return Err(selection.call.refuse(problem));
    }
    counted.write(Give::Elements, out).await.map(|()| counted.total())
}

impl<T: Number> Keep<'_, T> {
    pub(crate) fn rule(self) -> Rule {
        let (least, greatest) = T::KIND.keys().into_inner();
        let equals = |value: T| T::KIND.keys_equal_to(bytemuck::cast(value));
        let (first, last) = (|it| Some(*equals(it)?.start()), |it| Some(*equals(it)?.end()));
        let (low, high) = match self {
            Self::Above(it) => (last(it).and_then(|key| key.checked_add(1)), Some(greatest)),
            Self::AtLeast(it) => (first(it), Some(greatest)),
            Self::Below(it) => (Some(least), first(it).and_then(|key| key.checked_sub(1))),
            Self::AtMost(it) => (Some(least), last(it)),
            Self::Between(low, high) => (first(low), last(high)),
            Self::Equal(it) | Self::NotEqual(it) => (first(it), last(it)),
            Self::Flagged(_) => (None, None),
        };
        let (low, high) = low.zip(high).unwrap_or((1, 0));
        Rule { low, high, inverts: matches!(self, Self::NotEqual(_)).into() }
    }
}
