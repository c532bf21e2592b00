//! `gigabind map` over a file and over as many bytes in shards, in the temporary folder, beside `cp` and `sync`. It needs Linux.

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
    let (shards, mapped) = (&folder.join("shards"), &folder.join("mapped"));
    create_shards(shards, len)?;
    let command = std::env::current_exe()?.with_file_name("gigabind");
    let [mut on_shards, mut map] = [(shards, mapped), (input, output)].map(|(from, to)| {
        let mut map = Command::new(&command);
        map.args(["map", "x += 1.0;"]).arg(from).arg("-o").arg(to);
        map
    });

    let (mut times, mut peaks) = ([const { Vec::new() }; 3], [0; 3]);
    for _ in 0..RUNS {
        for (number, command) in [&mut copy, &mut map, &mut on_shards].into_iter().enumerate() {
            match number {
                2 if mapped.exists() => std::fs::remove_dir_all(mapped)?,
                0 | 1 if output.exists() => std::fs::remove_file(output)?,
                _ => {}
            }
            ensure!(Command::new("sync").status()?.success(), "sync failed");
            let (time, mebibytes) = watch(command)?;
            times[number].push(time);
            peaks[number] = mebibytes.max(peaks[number]);
        }
    }
    for path in [output, mapped] {
        let mut before = 0;
        for array in ArrayFile::open(path)?.arrays() {
            array.for_each_block(|first, block: &[f32]| {
                verify(block, |at| pattern(before + first as usize + at) + 1.0)
            })?;
            before += array.info().len() as usize;
        }
        ensure!(before == len, "{} lacks elements", path.display());
    }
    let [copy, map, on_shards] = times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    row(&format!("{} MiB, cp and sync", len >> 18), copy, 4 * len);
    for (name, time, peak) in [("one file", map, peaks[1]), ("shards", on_shards, peaks[2])] {
        row(
            &format!("gigabind map, {name}: {:.2} of that", time.div_duration_f64(copy)),
            time,
            4 * len,
        );
        match peak {
            0 => println!("    peak memory not measured: /proc does not give it"),
            _ => println!("    peak memory: {peak} MiB"),
        }
    }
    [shards, mapped].into_iter().try_for_each(|it| Ok(std::fs::remove_dir_all(it)?))
}

pub(crate) fn create(path: &Path, len: usize) -> Result<()> {
    write(path, Header::new(Format::Npy, vec![ArrayInfo::new("data", DType::F32, &[len as u64])]))
}

/// Ten shards of tensors that have 64 MiB, as a large model's do.
fn create_shards(path: &Path, len: usize) -> Result<()> {
    const TENSOR: usize = 16 << 20;
    let tensor = |first: usize| {
        ArrayInfo::new(&format!("w{first}"), DType::F32, &[TENSOR.min(len - first) as u64])
    };
    let header = Header::new(Format::Safetensors, (0..len).step_by(TENSOR).map(tensor).collect());
    write(path, header.with_shard_bytes(4 * len as u64 / 10))
}

fn write(path: &Path, header: Header) -> Result<()> {
    const PIECE: usize = 1 << 20;
    let len = header.arrays().iter().map(ArrayInfo::len).sum::<u64>() as usize;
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
