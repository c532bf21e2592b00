//! `gigabind map`: runs a shader over every element of a file.

mod inputs;
mod job;
mod output;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use gigabind::files::{Array, ArrayFile, ArrayInfo, DType, Format, Header};
use indicatif::BinaryBytes;

use crate::arrays::{RawTypes, Selection, check_not_opaque, parse_dtype};
use crate::conversion::Element;
use crate::halo::HaloOptions;
use crate::parameters::{Parameter, parse_parameter};
use crate::shader::Shader;
use crate::{Device, interrupt, terminal};
use inputs::Inputs;
use job::Job;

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
    /// WGSL statements, unless --shader is given; and then the inputs, each a path or name=path
    #[arg(required = true, value_name = "WGSL, IN")]
    words: Vec<OsString>,
    /// Where the result goes, or - for standard output. It may be an input
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A file with statements, or with `fn kernel()`
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// A constant for the shader. It may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<Parameter>,
    /// The type of the result, and of inputs named .bin, .raw or .dat unless --raw is given [default: the first input's]
    #[arg(long, value_parser = parse_dtype)]
    dtype: Option<DType>,
    /// Reads inputs as numbers of this type with no header, unless their names say that they have one
    #[arg(long, value_name = "DTYPE", value_parser = parse_dtype)]
    raw: Option<DType>,
    /// Compresses an .npz result, as is done anyway if the first input is compressed
    #[arg(long)]
    compress: bool,
    /// Uses the driver's own float arithmetic, which is faster, less accurate, and careless of NaN
    #[arg(long)]
    fast_math: bool,
    #[command(flatten)]
    halo: HaloOptions,
    #[command(flatten)]
    selection: Selection,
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

    /// The output's header before any type changes, and the arrays of `file` that are mapped.
    fn choose<'a>(&self, file: &'a ArrayFile, format: Format) -> Result<(Header, Vec<&'a Array>)> {
        let (own, is_selected) = (file.header().format(), self.selection.among(&[file])?);
        let mut arrays = Vec::from_iter(file.arrays().iter().filter(|it| is_selected(it.info())));
        arrays.iter().try_for_each(|it| check_not_opaque(it.info()))?;
        if own.has_names() && !format.has_names() {
            let [only] = arrays[..] else {
                bail!(
                    "a {format} file cannot hold {} arrays; choose one with --tensor",
                    arrays.len()
                );
            };
            let header = Header::new(own, vec![only.info().clone()]);
            return Ok((header, arrays));
        }
        // The integers of a checkpoint are positions and the like, which no change of the weights is meant for.
        arrays.retain(|it| {
            !own.has_names()
                || it.info().dtype.is_float()
                || own == Format::Npz && self.selection.names(it.info())
        });
        Ok((file.header().clone(), arrays))
    }
}

/// The output's header, and a job for each array that is not just copied.
fn plan<'a>(
    options: &Options,
    shader: &Shader,
    inputs: &'a Inputs,
) -> Result<(Header, HashMap<&'a str, Job<'a>>)> {
    let (file, format) = (inputs.leader(), output::format(inputs, &options.output)?);
    ensure!(
        !options.compress || format == Format::Npz,
        "--compress is for .npz files, and the result is {format}"
    );
    let (mut header, arrays) = options.choose(file, format)?;
    let groups = arrays.into_iter().map(|it| inputs.partners(it)).collect::<Result<Vec<_>>>()?;
    let is_mixed = |group: &Vec<(&str, &Array)>| {
        group.windows(2).any(|it| it[0].1.info().is_transposed() != it[1].1.info().is_transposed())
    };
    let is_reordered = !format.has_fortran_order() || groups.iter().any(is_mixed);
    let mut jobs = HashMap::new();
    for group in groups {
        let info = group[0].1.info();
        let halo = options.halo.in_array(info, info.is_fortran && !is_reordered)?;
        jobs.insert(
            &*info.name,
            Job::new(shader, &options.parameters, group, options.dtype, halo)?,
        );
    }
    if jobs.is_empty() {
        let float = Element::of(DType::F32)?;
        shader.kernel(
            &options.parameters,
            &Vec::from_iter(inputs.names().map(|name| (name, float.clone()))),
            &float,
            None,
        )?;
        terminal::tell("warning: no floating-point tensor is selected, so nothing changes");
    }
    for array in header
        .arrays()
        .iter()
        .filter(|it| options.selection.names(it) && !jobs.contains_key(&*it.name))
    {
        terminal::tell(&format!(
            "warning: {:?} is {}, so it passes through",
            array.name, array.dtype
        ));
    }
    if is_reordered {
        header = header.in_c_order();
    }
    let is_compressed = options.compress || header.is_compressed();
    let header = header.with_dtypes(|info| jobs.get(&*info.name).map_or(info.dtype, Job::output));
    let header = header.with_format(format).with_compression(is_compressed);
    output::check_named_dtype(&header, &options.output)?;
    output::check_replaced(inputs, &options.output, &header, |info| {
        jobs.contains_key(&*info.name)
    })?;
    Ok((header, jobs))
}

pub(crate) fn run(mut options: Options, device: &Device) -> Result<()> {
    let shader = options.shader()?;
    let inputs =
        Inputs::open(&options.words, RawTypes { declared: options.raw, default: options.dtype })?;
    let (file, (header, jobs)) = (inputs.leader(), plan(&options, &shader, &inputs)?);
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
