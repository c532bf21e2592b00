//! Convolution on the CPU. Each weight adds a shifted row of the image to a row of the output.

use gigabind::runtime::Edge;
use rayon::prelude::*;

use crate::tuning::NATIVE_CHUNK;
use crate::{Number, Shape};

/// It is `None`, and writes nothing, for an edge that it does not know.
pub(super) fn convolve<T: Number>(
    (image, shape): (&[T], Shape),
    (weights, extent): (&[T], Shape),
    edge: Edge,
    out: &mut [T],
) -> Option<()> {
    /// This much of a row stays in the nearest cache for all the weights.
    const STRIP: usize = 2048;
    matches!(edge, Edge::Clamp | Edge::Wrap | Edge::Mirror | Edge::Zero).then_some(())?;
    let rows = out
        .par_chunks_mut(shape.cols.max(1))
        .enumerate()
        .with_min_len(NATIVE_CHUNK / shape.cols.max(1) / 4 + 1);
    rows.for_each(|(y, out)| {
        out.par_chunks_mut(STRIP).enumerate().for_each(|(strip, out)| {
            out.fill(T::default());
            for (tap, weight) in weights.iter().enumerate() {
                let row = (y + extent.rows / 2) as isize - (tap / extent.cols) as isize;
                let row = inside(row, shape.rows, edge)
                    .map(|row| &image[row * shape.cols..][..shape.cols]);
                let first =
                    (strip * STRIP + extent.cols / 2) as isize - (tap % extent.cols) as isize;
                add_row(out, *weight, row.unwrap_or_default(), first, edge);
            }
        });
    });
    Some(())
}

/// Adds `weight` times `row` from `first` on. An empty row is zeros.
fn add_row<T: Number>(out: &mut [T], weight: T, row: &[T], first: isize, edge: Edge) {
    let add = |sum: &mut T, pixel: T| *sum = T::plus(*sum, T::times(weight, pixel));
    let before = (-first).clamp(0, out.len() as isize) as usize;
    let within = row.get(first.max(0) as usize..).unwrap_or_default();
    let end = out.len().min(before + within.len());
    out[before..end].iter_mut().zip(within).for_each(|(sum, pixel)| add(sum, *pixel));
    for x in (0..before).chain(end..out.len()) {
        add(
            &mut out[x],
            inside(first + x as isize, row.len(), edge).map_or(T::default(), |at| row[at]),
        );
    }
}

/// The index that stands for `at`, unless that is a zero.
fn inside(at: isize, len: usize, edge: Edge) -> Option<usize> {
    let last = len.checked_sub(1)? as isize;
    let at = match edge {
        Edge::Clamp => at.clamp(0, last),
        Edge::Wrap => at.rem_euclid(last + 1),
        Edge::Mirror => last - (at.rem_euclid((2 * last).max(1)) - last).abs(),
        _ => at,
    };
    (0..=last).contains(&at).then_some(at as usize)
}
