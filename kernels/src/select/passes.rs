//! One pass counts what each tile keeps, and a second moves it.

use std::ops::Range;

use gigabind::{GpuType, Result, Slice, SliceMut};

use crate::common::{Budget, Call, Scratch, Tile, Window, cooperative, cuts};
use crate::number::Kind;
use crate::scan::scan_sums;
use crate::tuning;

/// Keeps the keys from `low` to `high`, or all others.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub(crate) struct Rule {
    pub low: u32,
    pub high: u32,
    pub inverts: u32,
}

cooperative! {
    /// How many elements each tile keeps.
    #[gpu(shader = "src/select/count.wgsl", include = ["src/select/rule.wgsl", "src/common/quads.wgsl"])]
    struct CountKept<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(by_flag))]
        flags: Slice<'a, u8>,
        #[gpu(rows = 1)]
        counts: SliceMut<'a, u32>,
        rule: Rule,
        tile: u32,
        kind: u32,
        by_flag: bool,
    }
}

cooperative! {
    /// Moves what each tile keeps to its start in `out`, as far as that goes. `x` starts at the index `first`.
    #[gpu(shader = "src/select/select.wgsl", include = ["src/select/rule.wgsl", "src/common/quads.wgsl"])]
    struct Select<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = tile * u32::from(by_flag))]
        flags: Slice<'a, u8>,
        #[gpu(rows = 1)]
        starts: Slice<'a, u32>,
        #[gpu(whole)]
        out: SliceMut<'a, u32>,
        rule: Rule,
        first: u32,
        gives_indices: bool,
        tile: u32,
        kind: u32,
        by_flag: bool,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub call: Call<'a>,
    pub kind: Kind,
    pub data: Slice<'a, u32>,
    pub flags: Option<Slice<'a, u8>>,
    pub rule: Rule,
}

/// What to write of the elements that are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Give {
    Elements,
    /// Their low 32 bits.
    Indices,
}

/// A selection after its first pass.
pub(crate) struct Counted<'a> {
    selection: Selection<'a>,
    tile: Tile,
    batches: Vec<Batch>,
}

/// Some tiles, which write one table.
struct Batch {
    range: Range<usize>,
    /// Where each tile's elements go in that table, and then its length.
    starts: Scratch,
    kept: usize,
}

impl<'a> Selection<'a> {
    /// `out` only says in which kind of memory the results will go.
    pub(crate) async fn count(self, budget: Budget, out: Slice<'_, u32>) -> Result<Counted<'a>> {
        let tile = Tile::held(self.call.gpu, tuning::SELECT, 0);
        let longest = if out.is_on_device() { usize::MAX } else { tuning::HOST_BLOCK };
        // A table must fit even if all is kept.
        let tiles = (budget.share(3).min(longest) / tile.len as usize).max(1);
        let mut batches = Vec::new();
        for range in cuts(self.data.len(), tiles * tile.len as usize) {
            batches.push(self.count_batch(tile, range).await?);
        }
        Ok(Counted { selection: self, tile, batches })
    }

    async fn count_batch(self, tile: Tile, range: Range<usize>) -> Result<Batch> {
        let (Self { call, rule, .. }, (x, flags)) = (self, self.part(&range));
        let tiles = tile.count(x.len());
        let held = tile.count(self.data.len()) + 1;
        let mut starts = Scratch::beside_or_on_host(call.gpu, x, tiles + 1, held).await?;
        let kernel = CountKept {
            x,
            flags,
            counts: starts.get_mut().slice_mut(..tiles),
            rule,
            tile: tile.len,
            kind: self.kind as u32,
            by_flag: self.flags.is_some(),
        };
        kernel.dispatch(call, tile.lanes, call.grid(x.len(), tile.len)?).await?;
        scan_sums(call, Kind::Unsigned, &mut starts).await?;
        let mut kept = [0];
        call.gpu.copy_async(starts.get().slice(tiles..), &mut kept).await?;
        Ok(Batch { range, starts, kept: kept[0] as usize })
    }

    fn part(self, range: &Range<usize>) -> (Slice<'a, u32>, Slice<'a, u8>) {
        let flags = self.flags.map(|flags| flags.slice(range.clone()));
        (self.data.slice(range.clone()), flags.unwrap_or_default())
    }
}

impl Counted<'_> {
    pub(crate) fn total(&self) -> usize {
        self.batches.iter().map(|batch| batch.kept).sum()
    }

    /// Fills the start of `out`, with as much as it has space for.
    pub(crate) async fn write(&self, give: Give, mut out: SliceMut<'_, u32>) -> Result<()> {
        for batch in &self.batches {
            let len = batch.kept.min(out.len());
            let table;
            (table, out) = out.split_at_mut(len);
            if len > 0 {
                let (gpu, all) = (self.selection.call.gpu, Window::new(&(0..1), &(0..len), len));
                let mut draft = all.draft(gpu, table).await?;
                self.write_batch(batch, give, draft.get_mut()).await?;
                draft.finish(gpu).await?;
            }
        }
        Ok(())
    }

    async fn write_batch(&self, batch: &Batch, give: Give, out: SliceMut<'_, u32>) -> Result<()> {
        let Self { selection, tile, .. } = *self;
        let (Selection { call, rule, .. }, (x, flags)) = (selection, selection.part(&batch.range));
        let kernel = Select {
            x,
            flags,
            starts: batch.starts.get().slice(..tile.count(x.len())),
            out,
            rule,
            first: batch.range.start as u32,
            gives_indices: give == Give::Indices,
            tile: tile.len,
            kind: selection.kind as u32,
            by_flag: selection.flags.is_some(),
        };
        kernel.dispatch(call, tile.lanes, call.grid(x.len(), tile.len)?).await
    }
}
