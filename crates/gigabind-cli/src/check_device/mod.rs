//! `gigabind check-device`: a short self-test of one device, as a report to paste into a bug.

mod accuracy;
mod faults;
mod primitives;
mod roles;

use std::fmt::Debug;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use gigabind::{Error, Gpu};

use crate::{Device, info, terminal};

/// A name, and a test that compares the device with the host.
type Check = (&'static str, fn(&Gpu) -> Result<()>);

/// Long enough for the strategies of large jobs, and no multiple of a workgroup's size.
const LEN: usize = 200_003;

/// Cuts such a job into several chunks.
const CHUNK_BYTES: u64 = 300_000;

pub(crate) fn run(device: &Device) -> Result<()> {
    let open = |builder| device.choose(builder).pipeline_cache(None).build();
    let (whole, chunked) =
        (open(Gpu::builder())?, open(Gpu::builder().max_chunk_bytes(CHUNK_BYTES))?);
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    terminal::print(&format!("gigabind {} on {os}, {arch}", env!("CARGO_PKG_VERSION")))?;
    terminal::print(format!("{} {}", whole.info(), info::driver(whole.info())).trim_end())?;
    terminal::print(&info::limits(&whole).join("\n"))?;
    let sections = [
        ("Roles", &whole, roles::CHECKS),
        ("Roles, in small chunks", &chunked, roles::CHECKS),
        ("Faults", &chunked, faults::CHECKS),
        ("Accuracy", &whole, accuracy::CHECKS),
        ("Primitives", &whole, primitives::CHECKS),
    ];
    let (started, mut failures) = (Instant::now(), 0);
    for (title, gpu, checks) in sections {
        terminal::print(&format!("\n{title}"))?;
        for (name, check) in checks {
            // Each line is printed at once, so that a driver that hangs or crashes shows where.
            terminal::print(&match check(gpu) {
                Ok(()) => format!("  ok       {name}"),
                Err(error) => match error.downcast_ref() {
                    Some(Error::MissingFeature { features, .. }) => {
                        format!("  skipped  {name}: the device lacks {features}")
                    }
                    _ => {
                        failures += 1;
                        format!("  FAILED   {name}: {}", terminal::inert(&format!("{error:#}")))
                    }
                },
            })?;
        }
    }
    ensure!(failures == 0, "{failures} checks failed; please report this with the text above");
    Ok(terminal::print(&format!("\nNo check failed, in {:.1?}.", started.elapsed()))?)
}

/// Words that depend on every bit of their index.
fn noise(len: usize) -> Vec<u32> {
    let word = |index: u64| {
        let mixed = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
    };
    (1..=len as u64).map(word).collect()
}

/// Fails with the first difference.
fn compare<T: PartialEq + Debug>(got: &[T], expected: impl IntoIterator<Item = T>) -> Result<()> {
    let expected = Vec::from_iter(expected);
    ensure!(
        got.len() == expected.len(),
        "there are {} elements, not {}",
        got.len(),
        expected.len()
    );
    match got.iter().zip(&expected).position(|(a, b)| a != b) {
        Some(at) => bail!("element {at} is {:?}, not {:?}", got[at], expected[at]),
        None => Ok(()),
    }
}
