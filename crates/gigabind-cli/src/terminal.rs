//! All that the command prints. Text from files must not be able to command a terminal.

use std::io::{self, Write};
use std::ops::Range;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

/// Whether `c` shows as itself: it is no control, and does not steer or hide the text around it.
fn is_plain(c: char) -> bool {
    // After a letter, marks that combine with it count as printable.
    "'\"\\".contains(c) || format!("a{c}").escape_debug().count() == 2
}

/// `text` on one line, with escapes for all that is not plain.
pub(crate) fn inert(text: &str) -> String {
    text.chars()
        .map(|c| if is_plain(c) { c.to_string() } else { c.escape_debug().to_string() })
        .collect()
}

/// Prints a message. If that fails, there is nobody left to tell.
pub(crate) fn tell(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", inert(&line.replace('\t', " ")));
    }
}

/// Prints a result.
pub(crate) fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

pub(crate) fn print_json(value: &Value) -> io::Result<()> {
    let escape = |c: char| match c {
        _ if c == '\n' || is_plain(c) => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    print(&format!("{value:#}").chars().map(escape).collect::<String>())
}

/// Lines with the cells of `rows` in columns. Those of `numbers` go on the right.
pub(crate) fn table<const N: usize>(rows: &[[String; N]], numbers: Range<usize>) -> Vec<String> {
    let widths: [_; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100)
    });
    let pad = |(column, cell): (usize, &String)| match widths[column] {
        width if numbers.contains(&column) => format!("{cell:>width$}"),
        width => format!("{cell:width$}"),
    };
    let line = |row: &[String; N]| {
        Vec::from_iter(row.iter().enumerate().map(pad)).join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A bar over `bytes`, which shows on a terminal only, and goes when it is dropped.
pub(crate) fn progress(bytes: u64) -> ProgressBar {
    const TEMPLATE: &str =
        "{wide_bar} {binary_bytes}/{binary_total_bytes}, {binary_bytes_per_sec}, {eta} left {msg}";
    let style =
        ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}
