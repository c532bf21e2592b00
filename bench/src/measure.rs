//! Timing, test data and its verification.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

/// Timed runs, after one to warm up.
pub(crate) const RUNS: usize = 15;

/// The median time of `runs` runs of `work`, after one to warm up.
pub(crate) fn median(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    medians(runs, [&mut work]).map(|[time]| time)
}

/// The same for several, which alternate, so that a busy moment on the host hits them alike.
/// Each warms up again in every round, and so runs `2 * runs` times.
pub(crate) fn medians<const N: usize>(
    runs: usize,
    mut works: [&mut dyn FnMut() -> Result<()>; N],
) -> Result<[Duration; N]> {
    let mut times = [const { Vec::new() }; N];
    for run in 0..runs {
        for (work, times) in works.iter_mut().zip(&mut times) {
            if run == 0 || N > 1 {
                work()?;
            }
            let started = Instant::now();
            work()?;
            times.push(started.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(runs / 2).1))
}

/// Prints a row, with the rate at which `bytes` went through.
pub(crate) fn row(name: &str, time: Duration, bytes: usize) {
    let seconds = time.as_secs_f64();
    println!("  {name:<48} {:>10.3} ms {:>8.1} GB/s", seconds * 1e3, bytes as f64 / 1e9 / seconds);
}

/// Differs from chunk to chunk, and stays exact in `f32` as ones are added.
pub(crate) fn pattern(index: usize) -> f32 {
    (index % 1_000_003) as f32
}

pub(crate) fn generate<T: Send>(len: usize, element: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(element).collect()
}

pub(crate) fn verify<T: PartialEq + Sync>(
    values: &[T],
    expected: impl Fn(usize) -> T + Sync,
) -> Result<()> {
    let wrong =
        values.par_iter().enumerate().filter(|(index, value)| **value != expected(*index)).count();
    ensure!(wrong == 0, "{wrong} of {} elements are wrong", values.len());
    Ok(())
}

/// Times `add_one` on `values`, checks every element, and prints the row.
pub(crate) fn time_add_one(
    name: &str,
    runs: usize,
    values: &mut [f32],
    mut add_one: impl FnMut(&mut [f32]) -> Result<()>,
) -> Result<Duration> {
    values.par_iter_mut().enumerate().for_each(|(index, value)| *value = pattern(index));
    let time = median(runs, || add_one(values))?;
    verify(values, |index| pattern(index) + (runs + 1) as f32)?;
    row(name, time, size_of_val(values));
    Ok(time)
}
