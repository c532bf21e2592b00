//! `gigabind map` over a file in the temporary folder, beside `cp` and `sync`. It needs Linux.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gigabind::Gpu;
use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};

use crate::measure::{generate, pattern, row, verify};
use crate::memory::peak_mebibytes;

const RUNS: usize = 3;

pub(crate) fn run(_: &Gpu, len: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    [len, 10 * len].into_iter().try_for_each(|len| compare(folder.path(), len))
}

fn compare(folder: &Path, len: usize) -> Result<()> {
    let (input, output) = (&folder.join("in.npy"), &folder.join("out.npy"));
    create(input, len)?;
    let mut copy = Command::new("sh");
    copy.args(["-c", "cp --reflink=never \"$0\" \"$1\" && sync"]).args([input, output]);
    let mut map = Command::new(std::env::current_exe()?.with_file_name("gigabind"));
    map.args(["map", "x += 1.0;"]).arg(input).arg("-o").arg(output);

    let (mut times, mut peak) = ([const { Vec::new() }; 2], 0);
    for _ in 0..RUNS {
        for (command, times) in [&mut copy, &mut map].into_iter().zip(&mut times) {
            if output.exists() {
                std::fs::remove_file(output)?;
            }
            ensure!(Command::new("sync").status()?.success(), "sync failed");
            let (time, mebibytes) = watch(command)?;
            times.push(time);
            peak = peak.max(mebibytes);
        }
    }
    ArrayFile::open(output)?.arrays()[0].for_each_block(|first, block: &[f32]| {
        verify(block, |at| pattern(first as usize + at) + 1.0)
    })?;
    let [copy, map] = times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    row(&format!("{} MiB, cp and sync", len >> 18), copy, 4 * len);
    row(&format!("gigabind map: {:.2} of that", map.div_duration_f64(copy)), map, 4 * len);
    match peak {
        0 => println!("    peak memory not measured: /proc does not give it"),
        _ => println!("    peak memory: {peak} MiB"),
    }
    Ok(())
}

pub(crate) fn create(path: &Path, len: usize) -> Result<()> {
    const PIECE: usize = 1 << 20;
    let header = Header::new(Format::Npy, vec![ArrayInfo::new("data", DType::F32, &[len as u64])]);
    let mut writer = ArrayWriter::create(path, header)?;
    for first in (0..len).step_by(PIECE) {
        writer.write(&generate(PIECE.min(len - first), |at| pattern(first + at)))?;
    }
    Ok(writer.finish()?)
}

/// How long `command` takes, and its peak of resident memory in MiB.
fn watch(command: &mut Command) -> Result<(Duration, usize)> {
    let (started, mut peak) = (Instant::now(), 0);
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((started.elapsed(), peak));
        }
        // A process that is ending has no peak any more.
        peak = peak_mebibytes(&child.id().to_string()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
}
