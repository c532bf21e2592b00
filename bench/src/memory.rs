//! The host memory that streaming takes, which must not grow with the data.

use anyhow::{Context, Result};
use gigabind::Gpu;

use crate::measure::time_add_one;
use crate::round_trip::add_one;

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    for times in [1, 10] {
        let mut values = vec![0.0; len * times];
        let mebibytes = size_of_val(&values[..]) >> 20;
        time_add_one(&format!("gigabind, {mebibytes} MiB"), 5, &mut values, |values| {
            add_one(gpu, values)
        })?;
        match peak_mebibytes("self") {
            Ok(peak) => println!(
                "    peak host memory beyond the data: {} MiB",
                peak.saturating_sub(mebibytes)
            ),
            Err(error) => println!("    peak host memory not measured: {error}"),
        }
    }
    Ok(())
}

/// The most resident memory that `process` has had, by its name in `/proc`.
pub(crate) fn peak_mebibytes(process: &str) -> Result<usize> {
    mebibytes(process, "VmHWM")
}

/// One `figure` of its status there.
pub(crate) fn mebibytes(process: &str, figure: &str) -> Result<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))
        .context("it is read from /proc")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(figure)?.strip_prefix(':'))
        .context("/proc does not give it")?;
    Ok(line.trim_end_matches("kB").trim().parse::<usize>()? >> 10)
}
