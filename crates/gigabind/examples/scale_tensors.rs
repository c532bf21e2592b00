//! Scales every f32 tensor of a `.safetensors` file on the GPU, and checks it against the CPU.
//!
//! `cargo run --release --example scale_tensors -- model.safetensors [factor]`

use anyhow::{Context, ensure};
use gigabind::{Gpu, GpuBindings};
use safetensors::{Dtype, SafeTensors};

/// The format does not align its tensors, so they go to the GPU as bytes, straight from the file.
#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { scaled = bitcast<f32>(pack4xU8(bytes)) * factor; }")]
struct Scale<'a> {
    bytes: &'a [[u8; 4]],
    #[gpu(out)]
    scaled: &'a mut [f32],
    factor: f32,
}

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().context("usage: scale_tensors FILE.safetensors [FACTOR]")?;
    let factor: f32 =
        arguments.next().map_or(Ok(0.3), |it| it.parse()).context("the factor is not a number")?;
    let file = std::fs::read(&path).with_context(|| format!("cannot read {path}"))?;
    let tensors = SafeTensors::deserialize(&file)
        .with_context(|| format!("{path} is not a safetensors file"))?;

    let gpu = Gpu::new()?;
    let (mut count, mut values, mut unaligned) = (0, 0, 0);
    for (name, tensor) in tensors.iter().filter(|(_, tensor)| tensor.dtype() == Dtype::F32) {
        let (bytes, _) = tensor.data().as_chunks();
        let mut scaled = vec![0.0; bytes.len()];
        gpu.run(Scale { bytes, scaled: &mut scaled, factor })?;
        let is_right =
            |(bytes, &got): (&[u8; 4], &f32)| agree(f32::from_le_bytes(*bytes), factor, got);
        ensure!(bytes.iter().zip(&scaled).all(is_right), "{name:?} differs from the CPU's result");
        count += 1;
        values += bytes.len();
        unaligned += usize::from(!bytes.as_ptr().cast::<f32>().is_aligned());
    }
    println!(
        "{}: {values} values in {count} f32 tensors ({unaligned} unaligned) match the CPU",
        gpu.info()
    );
    Ok(())
}

/// A product is exact to the bit, except that a GPU may treat subnormal numbers as zero.
fn agree(value: f32, factor: f32, got: f32) -> bool {
    let expected = value * factor;
    let may_flush = value.is_subnormal() || expected.is_subnormal();
    got == expected || got.is_nan() && expected.is_nan() || may_flush && got == 0.0
}
