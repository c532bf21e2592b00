//! The launches of the runtime's own kernels that move pushes, and that size indirect launches.

use gigabind_codegen::OrderedLog;

use super::list::{Command, CommandList, Launch, MOST_ITERATIONS};
use super::resource::{Bound, Builtin, Span};
use crate::plan::Caps;

/// An ordered log that a kernel has filled.
#[derive(Clone, Copy)]
pub(crate) struct PushLog {
    pub layout: OrderedLog,
    /// The values that it has space for.
    pub capacity: u64,
    pub span: Span,
}

/// The list that takes a log's pushes.
pub(crate) struct ListTarget<P> {
    /// Each starts on an element.
    pub pages: P,
    pub count: Span,
    pub element_bytes: u64,
    pub capacity: u64,
    /// Whether it keeps what it holds.
    pub keeps: bool,
    /// Whether these are the last pushes of their job, so that an overflow is known in full.
    pub is_last: bool,
    /// Its index among the kernel's fields.
    pub field: usize,
}

/// A fault record, and what tells a launch from others there.
pub(crate) type Reporter = (Span, u32);

fn bound(caps: &Caps, spans: &[Span]) -> Vec<Bound> {
    spans.iter().map(|span| Bound::Buffer(span.binding(caps.offset_align, 4).0)).collect()
}

impl CommandList {
    fn launch(
        &mut self,
        caps: &Caps,
        builtin: Builtin,
        spans: &[Span],
        header: &[u64],
        groups: u64,
    ) {
        let header = header.iter().map(|it| *it as u32).collect();
        self.push(Command::Launch(Launch::builtin(
            builtin,
            bound(caps, spans),
            header,
            caps.grid(groups),
        )));
    }

    /// Launches a kernel that reads all of `log`, and binds `spans` beside it.
    fn read_log(
        &mut self,
        caps: &Caps,
        builtin: Builtin,
        log: PushLog,
        spans: &[Span],
        header: &[u64],
    ) {
        let (words, blocks) = (log.layout.value_words, log.layout.blocks());
        let per_block =
            (log.capacity * words).div_ceil(u64::from(caps.workgroup_size) * MOST_ITERATIONS);
        let parts = per_block.min(caps.grid_axis.saturating_pow(2) / blocks.max(1)).max(1);
        let header = [&[log.capacity, words, parts], header].concat();
        self.launch(caps, builtin, &[&[log.span], spans].concat(), &header, blocks * parts);
    }

    /// Copies the pushes in `log` to the staging at `to`.
    pub(crate) fn order_pushes(&mut self, caps: &Caps, log: PushLog, to: Span) {
        self.read_log(caps, Builtin::OrderPushes, log, &[to], &[]);
    }

    /// Adds the pushes in `log` to `list`.
    pub(crate) fn append_pushes(
        &mut self,
        caps: &Caps,
        log: PushLog,
        list: ListTarget<impl Iterator<Item = Span>>,
        (record, launch): Reporter,
    ) {
        let (mut first, size, keeps) = (0, list.element_bytes, list.keeps.into());
        for page in list.pages.filter(|_| log.layout.groups > 0) {
            let len = page.len / size;
            self.read_log(
                caps,
                Builtin::AppendPushes,
                log,
                &[page, list.count],
                &[size, first, len, keeps],
            );
            first += len;
        }
        let header = [
            log.capacity,
            list.capacity,
            keeps,
            list.is_last.into(),
            list.field as u64,
            launch.into(),
        ];
        self.launch(caps, Builtin::CountPushes, &[log.span, list.count, record], &header, 1);
    }

    /// Sizes a launch for those of `items` that lie below the word at `count`.
    pub(crate) fn prepare_items(
        &mut self,
        caps: &Caps,
        count: Span,
        items: std::ops::Range<u64>,
        per_group: u64,
        (record, launch): Reporter,
    ) {
        let at = count.offset % caps.offset_align / 4;
        let header =
            [at, caps.grid_axis, items.start, items.end - items.start, per_group, launch.into()];
        self.launch(caps, Builtin::PrepareItems, &[count, Span::indirect(), record], &header, 1);
    }

    /// Sizes a launch for the three words at `grid`, which may be at most `most` along each axis.
    pub(crate) fn prepare_grid(
        &mut self,
        caps: &Caps,
        grid: Span,
        most: [u64; 3],
        (record, launch): Reporter,
    ) {
        let (at, in_all) =
            (grid.offset % caps.offset_align / 4, caps.grid_axis.saturating_pow(2).min(1 << 30));
        let [x, y, z] = most.map(|it| it.min(in_all));
        let header = [at, caps.grid_axis, in_all, x, y, z, launch.into()];
        self.launch(caps, Builtin::PrepareGrid, &[grid, Span::indirect(), record], &header, 1);
    }
}
