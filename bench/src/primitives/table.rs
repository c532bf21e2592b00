//! Our times, and their ratios to those of CUB, PyTorch or plain Rust.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const CUB: &str = include_str!("../../cub.cu");
const PYTORCH: &str = include_str!("../../torch_primitives.py");

/// What a row is compared with on a GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rival {
    Cub,
    PyTorch,
    None,
}

pub(super) struct Row {
    pub name: String,
    pub time: Duration,
    pub rival: Rival,
    /// The greatest ratio that we aim for.
    pub target: Option<f64>,
    /// In milliseconds.
    pub rival_time: Option<f64>,
}

impl Row {
    fn ratio(&self) -> Option<f64> {
        Some(self.time.as_secs_f64() * 1e3 / self.rival_time?)
    }
}

/// Runs CUB at these `lengths`, and PyTorch on its rows.
pub(super) fn add_cuda_times(rows: &mut [Row], lengths: &[usize]) {
    let of_pytorch = rows.iter().filter(|it| it.rival == Rival::PyTorch).map(|it| &it.name);
    let pytorch = times_from(Command::new("python3").args(["-c", PYTORCH]).args(of_pytorch));
    for (library, times) in [("CUB", cub(lengths)), ("PyTorch", pytorch)] {
        match times {
            Ok(times) => rows
                .iter_mut()
                .for_each(|it| it.rival_time = it.rival_time.or(times.get(&it.name).copied())),
            Err(error) => println!("  {library} was not measured: {error:#}"),
        }
    }
}

fn cub(lengths: &[usize]) -> Result<HashMap<String, f64>> {
    let folder = tempfile::tempdir()?;
    let (source, program) = (folder.path().join("cub.cu"), folder.path().join("cub"));
    std::fs::write(&source, CUB)?;
    let built =
        Command::new("nvcc").args(["-O3", "-arch=native", "-o"]).args([&program, &source]).status();
    ensure!(built.context("nvcc")?.success(), "nvcc failed");
    times_from(Command::new(program).args(lengths.iter().map(usize::to_string)))
}

fn times_from(program: &mut Command) -> Result<HashMap<String, f64>> {
    let output = program.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.lines().last().unwrap_or("it failed"));
    let text = String::from_utf8(output.stdout)?;
    text.lines()
        .filter_map(|it| it.split_once('\t'))
        .map(|(name, time)| Ok((name.to_owned(), time.parse()?)))
        .collect()
}

pub(super) fn print(rows: &[Row]) {
    println!("  {:<48} {:>10} {:>10} {:>7} {:>7}", "", "ours, ms", "rival, ms", "ratio", "target");
    let cell = |value: Option<f64>, digits: usize| {
        value.map(|it| format!("{it:.digits$}")).unwrap_or_default()
    };
    for row in rows {
        let (ours, rival, ratio) =
            (row.time.as_secs_f64() * 1e3, cell(row.rival_time, 3), cell(row.ratio(), 2));
        let is_missed = row.ratio().zip(row.target).is_some_and(|(ratio, target)| ratio > target);
        let verdict = if is_missed { "  missed" } else { "" };
        println!(
            "  {:<48} {ours:>10.3} {rival:>10} {ratio:>7} {:>7}{verdict}",
            row.name,
            cell(row.target, 2)
        );
    }
    let products =
        Vec::from_iter(rows.iter().filter(|it| it.name.starts_with("f32")).filter_map(Row::ratio));
    if !products.is_empty() {
        let mean = (products.iter().map(|it| it.ln()).sum::<f64>() / products.len() as f64).exp();
        println!(
            "  The geometric mean of the {} products of f32 is {mean:.2}, and its target 1.3.",
            products.len()
        );
    }
}
