//! Corrects a microscope's stack of `u16` frames for its flat field, blurs it in 3-D, and counts its levels.
//! It is one chain from file to file, so the stack may be larger than memory.
//!
//! `cargo run --release --example stack -- [large]`

use anyhow::{Result, ensure};
use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
use gigabind::view::{Atomic, Halo, Item};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut, gpu};
use gigabind_examples::{noise, sized, timed};
use rayon::prelude::*;

/// `dark` is a frame with no light, and `flat` one with even light, which is to read 4096.
#[derive(GpuBindings)]
#[gpu(kernel = correct)]
struct Correct<'a> {
    raw: Slice<'a, u16>,
    #[gpu(whole)]
    dark: &'a [u16],
    #[gpu(whole)]
    flat: &'a [u16],
    #[gpu(out)]
    corrected: SliceMut<'a, u16>,
}

#[gpu]
fn correct(item: Item, raw: u16, dark: &[u16], flat: &[u16], corrected: &mut u16) {
    let pixel = item.index() % dark.len();
    let (light, full) = (raw.saturating_sub(dark[pixel]), flat[pixel] - dark[pixel]);
    *corrected = (u32::from(light) * 4096 / u32::from(full)).min(65_535) as u16;
}

#[derive(GpuBindings)]
#[gpu(kernel = blur, shape = size)]
struct Blur<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: Slice<'a, u16>,
    #[gpu(out)]
    blurred: SliceMut<'a, u16>,
    #[gpu(atomic)]
    levels: &'a mut [u32],
    size: [u32; 3],
}

#[gpu]
fn blur(u: &Halo<u16, 3>, blurred: &mut u16, levels: &Atomic<u32>) {
    let at = |x, y, z| u32::from(u.at([x, y, z]));
    let line = |y, z| at(-1, y, z) + 2 * at(0, y, z) + at(1, y, z);
    let plane = |z| line(-1, z) + 2 * line(0, z) + line(1, z);
    *blurred = ((plane(-1) + 2 * plane(0) + plane(1) + 32) / 64) as u16;
    levels.add(usize::from(*blurred / 16), 1);
}

fn main() -> Result<()> {
    let size = sized([61, 40, 9], [2048, 2048, 128])?;
    let [width, height, depth] = size.map(|extent: u32| extent as usize);
    let (frame, len) = (width * height, width * height * depth);
    let image = |len, base: u32, spread: u32| {
        Vec::from_par_iter((0..len).into_par_iter().map(|at| (base + noise(at) % spread) as u16))
    };
    let (raw, dark, flat) = (image(len, 0, 60_000), image(frame, 90, 23), image(frame, 3000, 2001));

    let folder = tempfile::tempdir()?;
    let [raw_path, blurred_path] = ["raw.npy", "blurred.npy"].map(|name| folder.path().join(name));
    let shape = [depth, height, width].map(|extent| extent as u64);
    let header = Header::new(Format::Npy, vec![ArrayInfo::new("stack", DType::U16, &shape)]);
    let mut writer = ArrayWriter::create(&raw_path, header.clone())?;
    writer.write(&raw)?;
    writer.finish()?;

    let (gpu, mut levels) = (Gpu::new()?, vec![0; 4096]);
    timed(gpu.info(), || {
        let (input, mut output) =
            (ArrayFile::open(&raw_path)?, ArrayWriter::create(&blurred_path, header)?);
        gpu.chain(|chain| {
            let (raw, u) = (input.arrays()[0].as_slice()?, chain.temporary(len));
            chain.run(Correct { raw, dark: &dark, flat: &flat, corrected: u.into() })?;
            chain.run(Blur {
                u: u.into(),
                blurred: output.as_slice_mut()?,
                levels: &mut levels,
                size,
            })
        })?;
        output.finish()
    })?;
    let blurred = ArrayFile::open(&blurred_path)?.arrays()[0].to_vec::<u16>()?;

    let corrected = Vec::from_par_iter(raw.par_iter().enumerate().map(|(at, raw)| {
        let (black, white) = (dark[at % frame], flat[at % frame]);
        (u32::from(raw.saturating_sub(black)) * 4096 / u32::from(white - black)).min(65_535)
    }));
    // The blur is separable, so the check takes one axis at a time.
    let along = |u: Vec<u32>, (stride, extent): (usize, usize)| {
        Vec::from_par_iter((0..len).into_par_iter().map(|at| {
            let [low, high] = [0, extent - 1].map(|end| usize::from(at / stride % extent != end));
            u[at - low * stride] + 2 * u[at] + u[at + high * stride]
        }))
    };
    let sums = [(1, width), (width, height), (frame, depth)].into_iter().fold(corrected, along);
    let mut counts = vec![0; 4096];
    for (sum, got) in sums.iter().zip(blurred) {
        ensure!(u32::from(got) == (sum + 32) / 64, "a voxel differs from the CPU's");
        counts[usize::from(got) / 16] += 1;
    }
    ensure!(levels == counts, "the histogram differs from the CPU's");
    let commonest = (0..4096).max_by_key(|bin| levels[*bin]).unwrap_or(0);
    println!("{len} voxels are right, and the commonest level is near {}", 16 * commonest);
    Ok(())
}
