//! Times gigabind beside its baselines, in one run, and verifies every result.
//!
//! `gigabind-bench [--mib N] [SECTION…]`. `docs/performance.md` describes the rows.

mod checks;
mod cpu;
mod crossover;
mod everyday;
mod file_chain;
mod files;
mod floats;
mod large;
mod measure;
mod memory;
mod native;
mod plain_wgpu;
mod primitives;
mod resident;
mod roles;
mod round_trip;
mod several;
mod soak;
mod solver;
mod workgroups;

use anyhow::{Context, Result, bail};
use gigabind::Gpu;

/// A section runs on the device, over this many floats.
type Section = fn(&Gpu, usize) -> Result<()>;

/// `memory` comes first, as it reads the peak of the whole process.
const USUAL: [(&str, Section); 16] = [
    ("memory", memory::run),
    ("baselines", round_trip::baselines),
    ("stream", round_trip::gigabind),
    ("roles", roles::run),
    ("resident", resident::add_one),
    ("small", resident::small_jobs),
    ("everyday", everyday::run),
    ("workgroups", workgroups::run),
    ("several", several::run),
    ("checks", checks::run),
    ("floats", floats::run),
    ("primitives", primitives::run),
    ("cold", primitives::cold),
    ("crossover", crossover::run),
    ("cpu", cpu::run),
    ("native", native::run),
];

/// `large` needs 48 GiB on the device and 32 GiB on the host, `files` 40 GiB on the disk, `file-chain` 20 GiB, and `soak` three minutes.
const ON_REQUEST: [(&str, Section); 4] = [
    ("large", large::run),
    ("files", files::run),
    ("file-chain", file_chain::run),
    ("soak", soak::run),
];

fn main() -> Result<()> {
    if primitives::first_call()? {
        return Ok(());
    }
    let (mut mebibytes, mut chosen) = (1024_usize, Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match USUAL.iter().chain(&ON_REQUEST).find(|(name, _)| *name == argument) {
            Some(section) => chosen.push(*section),
            None if argument == "--mib" => {
                mebibytes = arguments
                    .next()
                    .and_then(|it| it.parse().ok())
                    .filter(|&it| it > 0)
                    .context("--mib takes a size")?;
            }
            None => {
                let names: Vec<_> =
                    USUAL.iter().chain(&ON_REQUEST).map(|(name, _)| *name).collect();
                bail!("usage: bench [--mib N] [{}]…", names.join(" | "));
            }
        }
    }
    let gpu = Gpu::new()?;
    println!("{}, {} cores, {mebibytes} MiB", gpu.info(), rayon::current_num_threads());
    for (name, section) in if chosen.is_empty() { USUAL.to_vec() } else { chosen } {
        println!("\n{name}");
        section(&gpu, mebibytes << 18).with_context(|| format!("in section {name}"))?;
    }
    Ok(())
}
