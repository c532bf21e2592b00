//! Prints the differences, as a table or as JSON.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Entry, is_close};
use crate::terminal::{self, inert};

pub(super) fn print(entries: &[Entry], as_json: bool) -> Result<()> {
    let differing = entries.iter().filter(|it| !is_close(it)).count();
    if as_json {
        let arrays = Vec::from_iter(entries.iter().map(to_json));
        return Ok(terminal::print_json(&json!({ "close": differing == 0, "arrays": arrays }))?);
    }
    let titles = ["name", "count", "differ", "max abs", "max rel", ""].map(str::to_owned);
    let mut lines =
        terminal::table(&Vec::from_iter([titles].into_iter().chain(entries.iter().map(row))), 1..5);
    lines.push(match differing {
        0 => "\nEvery array is close.".to_owned(),
        _ => format!("\nNot close: {differing} of {} arrays.", entries.len()),
    });
    Ok(terminal::print(&lines.join("\n"))?)
}

fn to_json(entry @ (info, outcome): &Entry) -> Value {
    let difference = outcome.as_ref().ok();
    json!({
        "name": info.name,
        "count": info.len(),
        "close": is_close(entry),
        "differ": difference.map(|it| it.outside),
        "not_finite": difference.map(|it| it.not_finite),
        // JSON has no infinity.
        "max_abs": difference.map(|it| it.absolute.min(f64::MAX)),
        "max_rel": difference.map(|it| it.relative.min(f64::MAX)),
        "problem": outcome.as_ref().err(),
    })
}

fn row((info, outcome): &Entry) -> [String; 6] {
    let short = |number: f64| if number == 0.0 { "0".to_owned() } else { format!("{number:.3e}") };
    let [outside, absolute, relative, note] = match outcome {
        Ok(it) => {
            let note =
                (it.not_finite > 0).then(|| format!("{} with a NaN or an infinity", it.not_finite));
            [
                it.outside.to_string(),
                short(it.absolute),
                short(it.relative),
                note.unwrap_or_default(),
            ]
        }
        Err(problem) => ["-", "-", "-", &inert(problem)].map(str::to_owned),
    };
    [inert(&info.name), info.len().to_string(), outside, absolute, relative, note]
}
