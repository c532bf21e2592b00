//! Draws the first table of `docs/performance.md`, so that the picture has no figures of its own.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::shell::root;

const PICTURE: &str = "docs/pictures/everyday.svg";

/// In pixels: where the bars start, the length of a ratio of one, and the height of a row.
const LEFT: f64 = 300.0;
const UNIT: f64 = 120.0;
const ROW: usize = 18;

pub(crate) fn write() -> Result<()> {
    Ok(fs::write(root().join(PICTURE), draw()?)?)
}

pub(crate) fn check() -> Result<()> {
    let is_current = fs::read_to_string(root().join(PICTURE))?.lines().eq(draw()?.lines());
    ensure!(is_current, "{PICTURE} is out of date; run `cargo xtask chart`");
    Ok(())
}

/// Each kernel's name and ratio, lowest first.
fn ratios() -> Result<Vec<(String, f64)>> {
    let page = fs::read_to_string(root().join("docs/performance.md"))?;
    let table = page.lines().skip_while(|it| !it.starts_with("|---")).skip(1);
    let parse = |line: &str| {
        let cells = line.trim_matches('|');
        let (name, ratio) = (cells.split('|').next()?, cells.rsplit('|').next()?);
        Some((name.trim().replace('`', ""), ratio.trim().parse::<f64>().ok()?))
    };
    let rows = table.take_while(|it| it.starts_with('|')).map(parse);
    let mut rows = rows.collect::<Option<Vec<_>>>().context("a row ends in no ratio")?;
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(rows)
}

fn draw() -> Result<String> {
    let rows = ratios()?;
    let (height, one) = (ROW * (rows.len() + 3), LEFT + UNIT);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 750 {height}" width="750" font-family="sans-serif" font-size="12">
<rect width="750" height="{height}" fill="white"/>
<text x="{one}" y="18" text-anchor="middle" font-weight="bold">Time over the better of CUDA and PyTorch. Shorter is faster.</text>
<path d="M{one} 26V{height}" stroke="silver"/>
"#
    );
    for (index, (name, ratio)) in rows.iter().enumerate() {
        let (top, width) = (ROW * (index + 2), ratio * UNIT);
        let (base, colour) = (top + 11, if *ratio <= 1.0 { "steelblue" } else { "darkorange" });
        writeln!(svg, r#"<text x="{}" y="{base}" text-anchor="end">{name}</text>"#, LEFT - 8.0)?;
        writeln!(
            svg,
            r#"<rect x="{LEFT}" y="{top}" width="{width:.0}" height="14" fill="{colour}"/>"#
        )?;
        writeln!(svg, r#"<text x="{:.0}" y="{base}">{ratio:.2}</text>"#, LEFT + width + 4.0)?;
    }
    Ok(svg + "</svg>\n")
}
