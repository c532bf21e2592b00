//! Stable compaction: one pass counts what each tile keeps, and a second moves it.

use gigabind::{Gpu, GpuType, Mismatch, Result, Slice, SliceMut, bytemuck};

use crate::common::{Call, Room, Tile, cooperative, zeroed};
use crate::number::Kind;
use crate::{Number, tuning};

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

/// Keeps the keys from `low` to `high`, or all others.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Rule {
    low: u32,
    high: u32,
    inverts: u32,
}

cooperative! {
    /// How many elements each tile keeps.
    #[gpu(shader = "src/select/count.wgsl", include = ["src/select/rule.wgsl"])]
    struct CountKept<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(by_flag))]
        flags: Slice<'a, u8>,
        #[gpu(out, rows = 1)]
        counts: SliceMut<'a, u32>,
        rule: Rule,
        tile: u32,
        kind: u32,
        by_flag: bool,
    }
}

cooperative! {
    /// Moves what each tile keeps to its start in `out`.
    #[gpu(shader = "src/select/select.wgsl", include = ["src/select/rule.wgsl"])]
    struct Select<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(by_flag))]
        flags: Slice<'a, u8>,
        #[gpu(rows = 1)]
        starts: Slice<'a, u32>,
        #[gpu(out, whole)]
        out: SliceMut<'a, u32>,
        rule: Rule,
        tile: u32,
        kind: u32,
        by_flag: bool,
    }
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
    Call::run(gpu, "select", |call| {
        let (data, out) = (call.words("data", data)?, call.words_mut("out", out)?);
        let flags = if let Keep::Flagged(flags) = keep { Some(flags) } else { None };
        if let Some(flags) = flags {
            call.check("flags", flags)?;
            call.require_len("flags", flags.len(), data.len())?;
        }
        let tile = Tile::held(gpu, tuning::SELECT, 0);
        Selection { call, kind: T::KIND, tile, data, flags, rule: keep.rule() }.run(out)
    })
}

impl<T: Number> Keep<'_, T> {
    fn rule(self) -> Rule {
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

struct Selection<'a> {
    call: Call<'a>,
    kind: Kind,
    tile: Tile,
    data: Slice<'a, u32>,
    flags: Option<Slice<'a, u8>>,
    rule: Rule,
}

impl Selection<'_> {
    fn run(&self, mut out: SliceMut<u32>) -> Result<usize> {
        let counts = self.count()?;
        let total: usize = counts.iter().map(|&count| count as usize).sum();
        if total > out.len() {
            let (len, expected) = (out.len() as u64, total as u64);
            return Err(self.call.refuse(Mismatch::Length {
                field: "out".to_owned(),
                len,
                expected,
            }));
        }
        let longest = if out.as_slice().is_on_device() { usize::MAX } else { tuning::HOST_BLOCK };
        Room::shrinking(self.call.gpu, |room| {
            // A batch of tiles writes one table, which must fit even if all is kept.
            let batch = (room.share(3).min(longest) / self.tile.len as usize).max(1);
            let mut rest = out.reborrow();
            for (number, counts) in counts.chunks(batch).enumerate() {
                let mut starts = counts.to_vec();
                let kept;
                (kept, rest) = rest.split_at_mut(Kind::Unsigned.accumulate(&mut starts) as usize);
                if !kept.is_empty() {
                    self.compact(number * batch, &starts, kept)?;
                }
            }
            Ok(total)
        })
    }

    fn count(&self) -> Result<Vec<u32>> {
        let Self { call, tile, data: x, rule, .. } = *self;
        let mut counts = zeroed(tile.count(x.len()))?;
        let kernel = CountKept {
            x,
            flags: self.flags.unwrap_or_default(),
            counts: (&mut counts).into(),
            rule,
            tile: tile.len,
            kind: self.kind as u32,
            by_flag: self.flags.is_some(),
        };
        kernel.dispatch(call.gpu, tile.lanes, call.grid(x.len(), tile.len)?).map(|()| counts)
    }

    /// Compacts a tile for each of `starts`, from `first_tile` on.
    fn compact(&self, first_tile: usize, starts: &[u32], out: SliceMut<u32>) -> Result<()> {
        let Self { call, tile, data, rule, .. } = *self;
        let start_of = |number: usize| data.len().min(number * tile.len as usize);
        let range = start_of(first_tile)..start_of(first_tile + starts.len());
        let kernel = Select {
            x: data.slice(range.clone()),
            flags: self.flags.map(|flags| flags.slice(range.clone())).unwrap_or_default(),
            starts: starts.into(),
            out,
            rule,
            tile: tile.len,
            kind: self.kind as u32,
            by_flag: self.flags.is_some(),
        };
        kernel.dispatch(call.gpu, tile.lanes, call.grid(range.len(), tile.len)?)
    }
}
