//! Lines up the stages of a job that has several, so that every chunk passes through all of them.
//!
//! Each split field of such a job is a view of an array, and only the arrays move. One item of the job is as
//! many items of each stage as cover the same elements. A stage runs beyond the ends of a chunk as far as
//! later halos read, so chunks stay independent of each other.

use gigabind_codegen::{Access, Field};

use super::buffer::{Buffer, Residency, Split, Usage};
use super::roles::role_of;
use super::stage::Stage;
use crate::base::tuning::{CHUNK_BYTES, MOST_MARGIN_BYTES};

/// No invocation of a kernel with a halo takes more consecutive items than this.
const MOST_TILE_ITEMS: u64 = 16;

/// Whether kernels with these `fields` may work on one chunk. A chunk whose pushes overflow runs again as a whole.
pub(crate) fn may_share_chunks<'f>(mut fields: impl Iterator<Item = &'f Field> + Clone) -> bool {
    !fields.clone().any(|it| role_of(it).can_overflow)
        || !fields.any(|it| (role_of(it).forbids_replay)(it))
}

/// Scales and widens the `stages`, which know their `most_items`, and splits their arrays. Gives the items of the
/// job, or nothing if the stages are better run apart.
pub(super) fn line_up(buffers: &mut [Buffer], stages: &mut [Stage]) -> Option<u64> {
    let common = stages.iter().map(|it| it.most_items).reduce(greatest_common_divisor)?;
    let is_possible = stages.iter().all(|it| it.most_items > 0)
        && may_share_chunks(buffers.iter().map(|it| it.field));
    is_possible.then_some(())?;
    // Every chunk then starts on an invocation's first item.
    let is_aligned = |stage: &Stage, factor: u64| {
        (stage.most_items / common * factor).is_multiple_of(alignment(stage, buffers))
    };
    let mut factors = (0..u32::BITS).map(|power| 1 << power);
    let factor = factors.find(|factor| stages.iter().all(|it| is_aligned(it, *factor)))?;
    stages.iter_mut().for_each(|it| it.scale = it.most_items / common * factor);

    // For each array, the job's items on each side of a chunk that later stages still read.
    let mut needed = vec![0_u64; buffers.len()];
    for stage in stages.iter_mut().rev() {
        let fields = buffers[stage.buffers.clone()].to_vec();
        let views = || fields.iter().filter_map(|it| Some((it, it.array?)));
        let written = views().filter(|(view, _)| view.is_written());
        stage.margin = written.map(|(_, array)| needed[array]).max().unwrap_or(0);
        let can_repeat = fields.iter().all(|it| !it.is_written() || role_of(it.field).can_repeat);
        (stage.margin == 0 || can_repeat).then_some(())?;
        for (view, array) in views() {
            let Split { per_item, reach, wraps, is_signed, .. } = view.split();
            let per_item = per_item.checked_mul(stage.scale).filter(|it| *it > 0)?;
            let margin = stage.margin + reach.div_ceil(per_item);
            needed[array] = if view.is_read() { needed[array].max(margin) } else { 0 };
            let (shared, is_first) = (buffers[array].split(), !buffers[array].is_split());
            let is_worthwhile = per_item.saturating_mul(view.size)
                <= CHUNK_BYTES.max(MOST_TILE_ITEMS * view.item_bytes())
                && stage.margin.saturating_mul(per_item * view.size) <= MOST_MARGIN_BYTES;
            // The ends of a window that wraps are not aligned for any other view.
            (is_worthwhile && (is_first || !wraps && !shared.wraps)).then_some(())?;
            let (reach, is_signed) =
                (shared.reach.max(margin * per_item), shared.is_signed || is_signed);
            buffers[array].usage =
                Usage::Split(Split { per_item, reach, wraps, is_signed, ..Split::default() });
        }
    }
    buffers
        .iter()
        .filter(|it| it.is_split())
        .all(keeps_its_margins)
        .then(|| common.div_ceil(factor))
}

/// The multiple of its items that a launch of `stage` must start on.
fn alignment(stage: &Stage, buffers: &[Buffer]) -> u64 {
    let mut fields = buffers[stage.buffers.clone()].iter();
    match fields.any(|it| role_of(it.field).reads_neighbours) {
        true => MOST_TILE_ITEMS,
        false => stage.program().profile().most_items_per_thread().into(),
    }
}

/// Whether a chunk finds the margins of `array` as they were, and leaves them so. Only in host memory are they
/// saved before a neighbouring chunk overwrites them.
fn keeps_its_margins(array: &Buffer) -> bool {
    match (array.access, array.residency) {
        _ if array.split().reach == 0 => true,
        (Access::Read, _) | (_, Residency::Temporary | Residency::Host) => true,
        (access, residency) => access == Access::Out && matches!(residency, Residency::File),
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
