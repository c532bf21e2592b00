//! Runs the benchmarks in Rust, and then their rivals in Python.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use anyhow::Result;

use crate::lavapipe;
use crate::shell::{self, cargo, run};

const RIVALLED: [&str; 5] = ["baselines", "stream", "resident", "small", "several"];

pub(crate) fn run_all(options: &[&str]) -> Result<()> {
    if let Err(error) = lavapipe::ensure() {
        eprintln!("lavapipe's row will be missing: {error:#}");
    }
    if options.contains(&"files") {
        run(cargo("build --release --package gigabind-cli"))?;
    }
    let size = options.iter().skip_while(|option| **option != "--mib").nth(1);
    let context = hold_cuda_context();
    let mut rust = cargo("run --release --package gigabind-bench --");
    rust.args(options.iter().filter(|option| **option != "cubecl"));
    lavapipe::reveal(&mut rust);
    run(rust)?;
    if options.contains(&"cubecl") {
        let mut cubecl = cargo("run --release --manifest-path bench/cubecl/Cargo.toml --");
        cubecl.args(size);
        run(cubecl)?;
    }
    let Some(mut context) = context else {
        println!("\npytorch\n  not measured: there is no python3");
        return Ok(());
    };
    // This closes its input first.
    context.wait()?;
    // PyTorch's rows belong to these sections, and to a run of all.
    let is_section = |it: &&&str| !["--mib", "cubecl"].contains(it) && Some(*it) != size;
    let mut sections = options.iter().filter(is_section).peekable();
    if sections.peek().is_some() && !sections.any(|it| RIVALLED.contains(it)) {
        return Ok(());
    }
    let mut python = shell::command("python3", "bench/torch_rows.py");
    python.args(size);
    run(python)
}

/// A process that keeps the GPU's clock up until its input closes, if there is a Python to run it.
fn hold_cuda_context() -> Option<Child> {
    let mut python = shell::command("python3", "bench/cuda_context.py");
    let mut holder = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
    let outcome = holder.stdout.take().and_then(|it| BufReader::new(it).lines().next());
    outcome.into_iter().flatten().for_each(|line| println!("{line}"));
    Some(holder)
}
