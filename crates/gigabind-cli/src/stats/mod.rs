//! `gigabind stats`: summarises each array of a file.

mod device;
mod summary;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use gigabind::Gpu;
use gigabind::files::ArrayInfo;
use gigabind::wgpu::{DeviceType, Features};
use serde_json::{Value, json};

use crate::arrays::{RawOptions, Selection, check_not_opaque};
use crate::{Device, terminal};
use summary::Summary;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A .npy, .npz, .safetensors or raw file, or a checkpoint's folder or index
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    raw: RawOptions,
    #[command(flatten)]
    selection: Selection,
    /// The number of bins in each histogram
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    bins: u16,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// An array or one member of its elements, and its summary unless its type cannot be read.
type Entry = (ArrayInfo, Option<Summary>);

pub(crate) fn run(options: &Options, device: &Device) -> Result<()> {
    let file = options.raw.open(&options.input)?;
    let is_selected = options.selection.among(&[&file])?;
    let arrays = || file.arrays().iter().filter(|array| is_selected(array.info()));
    arrays().try_for_each(|array| check_not_opaque(array.info()))?;
    let taken = Vec::from_iter(arrays().map(|it| it.info()).filter(|it| device::takes(it.dtype)));
    let gpu = faster_device(device, &taken)?;
    let bar = terminal::progress(
        summary::PASSES * arrays().map(|array| array.info().bytes()).sum::<u64>(),
    );
    let mut entries = Vec::new();
    for array in arrays() {
        entries.append(&mut summary::of(array, options.bins.into(), gpu.as_ref(), &bar)?);
    }
    drop(bar);
    if options.json {
        let arrays: Vec<_> = entries.iter().map(to_json).collect();
        return Ok(terminal::print_json(
            &json!({ "format": file.header().format().to_string(), "arrays": arrays }),
        )?);
    }
    Ok(terminal::print(&text::render(&entries))?)
}

/// The device for `arrays`, if the user has named one or a GPU would be done sooner than the CPU's cores.
fn faster_device(device: &Device, arrays: &[&ArrayInfo]) -> Result<Option<Gpu>> {
    // These are seconds, as measured with an H200. A GPU is bound by reading the file.
    const CORE_PER_ELEMENT: f64 = 8e-9;
    const GPU_PER_BYTE: f64 = 0.5e-9;
    const GPU_TO_OPEN: f64 = 0.7;
    let total = |of: fn(&ArrayInfo) -> u64| arrays.iter().map(|it| of(it) as f64).sum::<f64>();
    let on_cpu = total(ArrayInfo::len) * CORE_PER_ELEMENT / rayon::current_num_threads() as f64;
    let is_named = device.0.is_some();
    if arrays.is_empty()
        || !is_named && on_cpu < GPU_TO_OPEN + total(ArrayInfo::bytes) * GPU_PER_BYTE
    {
        return Ok(None);
    }
    let gpu = device.open()?;
    let is_faster = !gpu.info().is_embedded()
        && (is_named || gpu.info().adapter().device_type != DeviceType::Cpu);
    Ok((is_faster
        && gpu.device().features().contains(Features::SHADER_F64 | Features::SHADER_INT64))
    .then_some(gpu))
}

fn to_json((info, summary): &Entry) -> Value {
    let finite = summary.as_ref().and_then(|it| it.finite.as_ref());
    json!({
        "name": info.name,
        "dtype": info.dtype.to_string(),
        "shape": info.shape,
        "count": info.len(),
        "min": finite.map(|it| &it.min),
        "max": finite.map(|it| &it.max),
        "mean": finite.map(|it| it.mean),
        "nan": summary.as_ref().map(|it| it.nans),
        "infinite": summary.as_ref().map(|it| it.infinities),
        "histogram": finite.map(|it| json!({ "edges": it.edges, "counts": it.counts })),
    })
}
