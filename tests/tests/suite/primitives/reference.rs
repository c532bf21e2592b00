//! The primitives in plain Rust.

use gigabind_kernels::{Edge, Reduction, Shape};

use super::sample::Sample;

pub(super) fn dot<T: Sample>(pairs: impl IntoIterator<Item = (T, T)>) -> T {
    pairs.into_iter().fold(T::default(), |sum, (a, b)| a.times_plus(b, sum))
}

/// Running sums, from zero to the sum of all.
pub(super) fn running_sums<T: Sample, W: Sample>(elements: &[T]) -> Vec<W> {
    let mut sums = vec![W::default()];
    elements.iter().for_each(|it| sums.push(sums[sums.len() - 1].plus(it.widen())));
    sums
}

pub(super) fn reduced<T: Sample, W: Sample>(
    reduction: Reduction,
    elements: impl IntoIterator<Item = T>,
) -> W {
    let elements = elements.into_iter().map(|it| it.widen::<W>());
    match reduction {
        Reduction::Sum => elements.fold(W::default(), W::plus),
        Reduction::Min => {
            elements.filter(|it| !it.is_nan()).min_by(|a, b| a.order(*b)).unwrap_or(W::ENDS[1])
        }
        _ => elements.filter(|it| !it.is_nan()).max_by(|a, b| a.order(*b)).unwrap_or(W::ENDS[0]),
    }
}

/// Indices and elements but NaN, greatest first.
pub(super) fn ranked<T: Sample>(elements: &[T]) -> Vec<(usize, T)> {
    let mut ranked =
        Vec::from_iter(elements.iter().copied().enumerate().filter(|it| !it.1.is_nan()));
    ranked.sort_by(|a, b| b.1.order(a.1));
    ranked
}

pub(super) fn matmul<T: Sample>(a: &[T], b: &[T], [rows, depth, cols]: [usize; 3]) -> Vec<T> {
    let terms =
        |at: usize| (0..depth).map(move |k| (a[at / cols * depth + k], b[k * cols + at % cols]));
    (0..rows * cols).map(|at| dot(terms(at))).collect()
}

pub(super) fn convolve<T: Sample>(
    (image, shape): (&[T], Shape),
    (weights, extent): (&[T], Shape),
    edge: Edge,
) -> Vec<T> {
    let term = |at: usize, tap: usize| {
        let y = (at / shape.cols + extent.rows / 2) as isize - (tap / extent.cols) as isize;
        let x = (at % shape.cols + extent.cols / 2) as isize - (tap % extent.cols) as isize;
        let place = inside(y, shape.rows, edge).zip(inside(x, shape.cols, edge));
        (weights[tap], place.map_or(T::default(), |(y, x)| image[y * shape.cols + x]))
    };
    (0..image.len()).map(|at| dot((0..weights.len()).map(|tap| term(at, tap)))).collect()
}

fn inside(at: isize, len: usize, edge: Edge) -> Option<usize> {
    let last = len as isize - 1;
    let at = match edge {
        Edge::Zero => at,
        Edge::Clamp => at.clamp(0, last),
        Edge::Wrap => at.rem_euclid(last + 1),
        Edge::Mirror => last - (at.rem_euclid((2 * last).max(1)) - last).abs(),
        other => panic!("{other:?} has no reference"),
    };
    (0..=last).contains(&at).then_some(at as usize)
}

pub(super) fn transposed<T: Copy>(matrix: &[T], Shape { rows, cols }: Shape) -> Vec<T> {
    (0..matrix.len()).map(|at| matrix[at % rows * cols + at / rows]).collect()
}

pub(super) fn counted<T: Sample>(elements: &[T], [low, high]: [T; 2], bins: usize) -> Vec<u64> {
    // These are `numpy.linspace(low, high, bins + 1)` in the elements' type. Halves keep the widest range finite.
    let scale = if (high.value() - low.value()).is_finite() { 1.0 } else { 2.0 };
    let step = (high.value() / scale - low.value() / scale) / bins as f64;
    let edge =
        |bin| T::of_value(((bin as f64 * step + low.value() / scale) * scale).min(high.value()));
    let (edges, mut counts) = (Vec::from_iter((1..bins).map(edge)), vec![0; bins]);
    for x in elements.iter().filter(|x| (low..=high).contains(*x)) {
        counts[match T::IS_FLOAT {
            true => edges.partition_point(|edge| edge <= x),
            false => {
                ((x.whole() - low.whole()) * bins as i128 / (high.whole() - low.whole() + 1))
                    as usize
            }
        }] += 1;
    }
    counts
}

#[track_caller]
pub(super) fn assert_softmax<T: Sample>(got: &[T], data: &[T], cols: usize) {
    // A 16-bit result is rounded once more, and the least of `f16` are coarse.
    let (relative, absolute) = match size_of::<T>() {
        2 => (4e-3, 6e-8),
        4 => (2e-5, 0.0),
        _ => (1e-12, 0.0),
    };
    assert_eq!(got.len(), data.len());
    for (got, row) in got.chunks(cols.max(1)).zip(data.chunks(cols.max(1))) {
        let top = row.iter().map(|it| it.value()).fold(f64::MIN, f64::max);
        let weight = |x: &T| (x.value() - top).exp();
        let total: f64 = row.iter().map(weight).sum();
        for (got, expected) in got.iter().zip(row.iter().map(|x| weight(x) / total)) {
            assert!(
                (got.value() - expected).abs() <= relative * expected + absolute,
                "{got:?} is not {expected}"
            );
        }
    }
}
