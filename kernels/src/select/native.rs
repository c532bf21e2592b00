//! Selects on the CPU. One pass counts what each chunk keeps, and a second moves it.

use rayon::prelude::*;

use super::Rule;
use crate::Element;
use crate::tuning::NATIVE_CHUNK;

/// Fills the start of `out` with as much as it has space for. If `flags` is empty, `rule` decides.
pub(super) fn select<T: Element>(data: &[T], flags: &[u8], rule: Rule, out: &mut [T]) -> usize {
    let range = |chunk: usize| chunk * NATIVE_CHUNK..data.len().min((chunk + 1) * NATIVE_CHUNK);
    match flags {
        [] => compact(data, |chunk| data[range(chunk)].iter().map(move |it| rule.passes(*it)), out),
        _ => compact(data, |chunk| flags[range(chunk)].iter().map(|it| *it != 0), out),
    }
}

fn compact<T: Element, V: Iterator<Item = bool>>(
    data: &[T],
    verdicts: impl Fn(usize) -> V + Sync,
    mut out: &mut [T],
) -> usize {
    let chunks = (0..data.len().div_ceil(NATIVE_CHUNK)).into_par_iter();
    let counts = Vec::from_par_iter(
        chunks.map(|chunk| verdicts(chunk).map(u32::from).sum::<u32>() as usize),
    );
    let parts =
        counts.iter().map(|count| out.split_off_mut(..out.len().min(*count)).unwrap_or_default());
    let parts = Vec::from_iter(parts);
    data.par_chunks(NATIVE_CHUNK).zip(parts).enumerate().for_each(|(number, (chunk, part))| {
        // Every element is stored, and only one that is kept moves the place on. So there is no branch to mispredict.
        let mut place = 0;
        for (element, is_kept) in chunk.iter().zip(verdicts(number)) {
            let Some(slot) = part.get_mut(place) else { break };
            *slot = *element;
            place += usize::from(is_kept);
        }
    });
    counts.iter().sum()
}
