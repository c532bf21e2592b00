//! Blurs a PNG with a Gaussian, in two passes over textures.
//!
//! `cargo run --release --example blur -- in.png out.png [sigma]`

use anyhow::{Context, ensure};
use gigabind::formats::{Rgba8Unorm, Rgba32Float};
use gigabind::{Gpu, GpuBindings, Texture2d};

#[derive(GpuBindings)]
#[gpu(shader = "examples/blur.wgsl", entry = "across", shape = between)]
struct Across<'a> {
    image: &'a Texture2d<Rgba8Unorm>,
    between: &'a mut Texture2d<Rgba32Float>,
    sigma: f32,
}

#[derive(GpuBindings)]
#[gpu(shader = "examples/blur.wgsl", entry = "down", shape = image)]
struct Down<'a> {
    between: &'a Texture2d<Rgba32Float>,
    image: &'a mut Texture2d<Rgba8Unorm>,
    sigma: f32,
}

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [from, to, rest @ ..] = &arguments[..] else {
        anyhow::bail!("usage: blur IN.png OUT.png [SIGMA]")
    };
    let sigma = rest.first().map_or(Ok(3.0), |it| it.parse()).context("sigma is a number")?;
    ensure!((0.01..=1000.0).contains(&sigma), "sigma must be from 0.01 to 1000");
    let mut picture =
        image::open(from).with_context(|| format!("cannot read {from}"))?.into_rgba8();
    let size = [picture.width(), picture.height()];
    let pixels = picture.as_chunks_mut::<4>().0;

    let gpu = Gpu::new()?;
    let (mut image, mut between) = (gpu.upload_texture(size, &*pixels)?, gpu.texture(size)?);
    gpu.run(Across { image: &image, between: &mut between, sigma })?;
    gpu.run(Down { between: &between, image: &mut image, sigma })?;
    image.export(pixels, gigabind::ChannelOrder::Rgba)?;

    picture.save(to).with_context(|| format!("cannot write {to}"))?;
    println!("{}: blurred {} × {} pixels", gpu.info(), size[0], size[1]);
    Ok(())
}
