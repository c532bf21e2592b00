//! Scans on the CPU. One pass totals each chunk, and a second scans each from the total of those before it.

use rayon::prelude::*;

use super::Bound;
use crate::common::Fold;
use crate::element::widen;
use crate::tuning::NATIVE_CHUNK;
use crate::{Number, WidensTo};

/// `source` is empty for a scan in place, and `heads` if all is one segment.
pub(super) fn scan<T: WidensTo<W>, W: Number, F: Fold<W>>(
    source: &[T],
    heads: &[u8],
    data: &mut [W],
    fold: F,
    bound: Bound,
) {
    let heads_of = |chunk: usize| heads.chunks(NATIVE_CHUNK).nth(chunk).unwrap_or_default();
    let totals = data.par_chunks_mut(NATIVE_CHUNK).enumerate().map(|(number, chunk)| {
        let source = source.chunks(NATIVE_CHUNK).nth(number).unwrap_or_default();
        chunk.iter_mut().zip(source).for_each(|(to, from)| *to = widen(*from));
        let last_head = heads_of(number).iter().rposition(|it| *it != 0);
        (fold.term_of_all(&chunk[last_head.unwrap_or(0)..], |it| it), last_head.is_some())
    });
    let mut carry = F::Term::default();
    let starts = Vec::from_par_iter(totals).into_iter().map(|(total, has_head)| {
        let next = if has_head { total } else { fold.merge(carry, total) };
        std::mem::replace(&mut carry, next)
    });
    let starts = Vec::from_iter(starts);
    data.par_chunks_mut(NATIVE_CHUNK).zip(starts).enumerate().for_each(
        |(number, (chunk, start))| match heads_of(number) {
            [] => scan_run(chunk, std::iter::repeat(false), start, fold, bound),
            heads => scan_run(chunk, heads.iter().map(|it| *it != 0), start, fold, bound),
        },
    );
}

fn scan_run<W: Copy, F: Fold<W>>(
    run: &mut [W],
    heads: impl Iterator<Item = bool>,
    mut total: F::Term,
    fold: F,
    bound: Bound,
) {
    for (element, is_head) in run.iter_mut().zip(heads) {
        let before = if is_head { F::Term::default() } else { total };
        total = fold.merge(before, fold.term_of(*element));
        *element = fold.result_of(if bound == Bound::Inclusive { total } else { before });
    }
}
