//! `gigabind map`: runs a shader over every element of a file.

mod inputs;
mod job;
mod output;
mod plan;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gigabind::files::{ArrayFile, ArrayInfo, DType};
use indicatif::BinaryBytes;

use crate::arrays::{RawTypes, parse_dtype};
use crate::shader::Shader;
use crate::{Device, interrupt, terminal};
use inputs::Inputs;
use job::Job;
use plan::PlanOptions;

#[derive(clap::Args)]
#[command(
    override_usage = "gigabind map [OPTIONS] <WGSL> <IN>... -o <OUT>\n       \
                      gigabind map [OPTIONS] --shader <FILE> <IN>... -o <OUT>",
    after_help = "Examples:\n  \
        gigabind map 'x = x * 0.5 + 1.0;' in.npy -o out.npy\n  \
        gigabind map 'x = mix(a, b, t);' a=one.safetensors b=two.safetensors --param t=0.3 -o mix.safetensors\n  \
        gigabind map '' checkpoint/ --dtype bf16 -o smaller/\n  \
        gigabind map 'x /= 255.0;' pixels.bin --raw u8 --dtype f16 -o pixels.npy\n  \
        gigabind map 'x = x_at(1, 0) - x_at(-1, 0);' image.npy --halo 1 --edge clamp -o slope.npy"
)]
pub(crate) struct Options {
    /// The WGSL statements (omit them with --shader), then the inputs, each as PATH or NAME=PATH
    #[arg(required = true, value_name = "WGSL, IN")]
    words: Vec<OsString>,
    /// The output path, or - for standard output. It may be one of the inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Read the WGSL from a file, which holds statements or `fn kernel()`
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    #[command(flatten)]
    plan: PlanOptions,
    /// Read the inputs as raw numbers of this type, except .npy, .npz and .safetensors files and
    /// checkpoints
    #[arg(long, value_name = "DTYPE", value_parser = parse_dtype)]
    raw: Option<DType>,
    /// Use the driver's own float arithmetic, which is faster, less accurate, and may mishandle NaN
    #[arg(long)]
    fast_math: bool,
}

impl Options {
    /// Takes the WGSL from the words, unless a file has it.
    fn shader(&mut self) -> Result<Shader> {
        let fast_math = self.fast_math;
        if let Some(path) = &self.shader {
            return Ok(Shader { fast_math, ..Shader::read(path)? });
        }
        let text =
            self.words.remove(0).into_string().ok().context("the WGSL is not text in UTF-8")?;
        ensure!(
            !Path::new(&text).is_file(),
            "{text} is a file; the WGSL comes first, or give --shader FILE"
        );
        Ok(Shader { name: "WGSL".to_owned(), text, fast_math })
    }
}

pub(crate) fn run(mut options: Options, device: &Device) -> Result<()> {
    let shader = options.shader()?;
    let inputs = Inputs::open(
        &options.words,
        RawTypes { declared: options.raw, default: options.plan.dtype },
    )?;
    let (file, (header, jobs)) =
        (inputs.leader(), options.plan.plan(&shader, &inputs, &options.output)?);
    let gpu =
        if jobs.values().any(Job::has_f64) { device.open_for_f64()? } else { device.open()? };
    let started = Instant::now();
    let bytes = header.arrays().iter().map(ArrayInfo::bytes).sum();
    let sources: HashMap<_, _> =
        file.arrays().iter().map(|array| (&*array.info().name, array)).collect();
    let (mut writer, bar) = (output::create(&options.output, header)?, terminal::progress(bytes));
    let advance = |bytes| interrupt::check().map(|()| bar.inc(bytes));
    while let Some(name) = writer.pending().map(|info| info.name.clone()) {
        match jobs.get(&*name) {
            Some(job) => job.write(&gpu, &mut writer, advance)?,
            None => {
                writer.map(sources[&*name], |_, bytes: &mut [u8]| advance(bytes.len() as u64))?
            }
        }
    }
    bar.set_message("(syncing)");
    interrupt::check()?;
    inputs.files().try_for_each(ArrayFile::check_unchanged)?;
    writer.finish()?;
    drop(bar);
    if stderr().is_terminal() {
        let (size, time, device) = (BinaryBytes(bytes), started.elapsed(), gpu.info());
        terminal::tell(&format!(
            "mapped {} of {} arrays on {device}: {size} in {time:.1?}",
            jobs.len(),
            sources.len()
        ));
    }
    Ok(())
}
