//! Summaries for a person to read: a table, and for a single array a tall histogram.

use serde_json::Value;

use super::Entry;
use super::summary::Finite;
use crate::terminal::{inert, table};

const TITLES: [&str; 10] =
    ["name", "dtype", "shape", "count", "min", "max", "mean", "NaN", "infinite", "histogram"];

/// The columns before this one are text, and go on the left.
const FIRST_NUMBER: usize = 3;

pub(super) fn render(entries: &[Entry]) -> String {
    let tall = match entries {
        [(_, Some(summary))] => summary.finite.as_ref(),
        _ => None,
    };
    let mut rows: Vec<_> =
        [TITLES.map(str::to_owned)].into_iter().chain(entries.iter().map(row)).collect();
    if tall.is_some() {
        rows.iter_mut().for_each(|[.., histogram]| histogram.clear());
    }
    let mut lines = table(&rows, FIRST_NUMBER..TITLES.len() - 1);
    lines.extend(tall.into_iter().flat_map(bars));
    lines.join("\n")
}

fn row((info, summary): &Entry) -> [String; 10] {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
    let finite = summary.as_ref().and_then(|it| it.finite.as_ref());
    let exact = |value: &Value, finite| {
        value
            .as_f64()
            .filter(|_| value.is_f64())
            .map_or_else(|| value.to_string(), |it| short(it, finite))
    };
    [
        inert(&info.name),
        info.dtype.to_string(),
        format!("{:?}", info.shape),
        info.len().to_string(),
        or_dash(finite.map(|it| exact(&it.min, it))),
        or_dash(finite.map(|it| exact(&it.max, it))),
        or_dash(finite.map(|it| short(it.mean, it))),
        or_dash(summary.as_ref().map(|it| it.nans.to_string())),
        or_dash(summary.as_ref().map(|it| it.infinities.to_string())),
        or_dash(finite.map(|it| heights(&it.counts, 8).map(|height| SPARKS[height]).collect())),
    ]
}

const SPARKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Each count as a share of `tallest`, rounded up so that only an empty bin is blank.
fn heights(counts: &[u64], tallest: usize) -> impl Iterator<Item = usize> {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    counts
        .iter()
        .map(move |count| (u128::from(*count) * tallest as u128).div_ceil(most.into()) as usize)
}

fn bars(finite @ Finite { edges, counts, .. }: &Finite) -> Vec<String> {
    let bar = |(bin, length): (usize, usize)| {
        let (low, high) = (short(edges[bin], finite), short(edges[bin + 1], finite));
        format!("{low:>12} to {high:<12} {:>12} {}", counts[bin], "█".repeat(length))
            .trim_end()
            .to_owned()
    };
    [String::new()].into_iter().chain(heights(counts, 38).enumerate().map(bar)).collect()
}

/// `number` with the digits that tell the bins of `finite` apart: six at least, and no zeros at the end.
fn short(number: f64, finite: &Finite) -> String {
    let (low, high) = (finite.edges[0], finite.edges[finite.counts.len()]);
    let narrowness =
        if low < high { (low.abs().max(high.abs()) / (high - low)).log10() } else { 0.0 };
    let decimals = (narrowness as usize + 3).clamp(5, 16);
    let rounded: f64 = format!("{number:.decimals$e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
