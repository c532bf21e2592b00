//! Quantises each matrix of a checkpoint to `i8` in blocks, and multiplies it by a vector.
//!
//! `cargo run --release --example weights -- [MODEL.safetensors]`

use anyhow::{Result, ensure};
use gigabind::files::{Array, ArrayFile, DType};
use gigabind::{Gpu, GpuBindings, GpuVec, Slice, bf16, f16};
use gigabind_examples::signed_noise;
use gigabind_kernels::{cast, quantise};

const BLOCK: usize = 32;

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var q = 0u; q < cols / 4u; q++) {
        y += dot(vec4f(codes_at4(q)), x_at4(q)) * scales_at(q / 8u);
    }
}")]
struct Product<'a> {
    #[gpu(rows = cols)]
    codes: Slice<'a, i8>,
    #[gpu(rows = cols / 32)]
    scales: Slice<'a, f32>,
    #[gpu(whole)]
    x: &'a [f32],
    #[gpu(out)]
    y: &'a mut [f32],
    cols: u32,
}

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    let Some(path) = std::env::args().nth(1) else {
        let weights = Vec::from_iter((0..300 * 256).map(|at| signed_noise(at).powi(3)));
        return multiply(&gpu, "made-up weights", &gpu.upload(&weights)?, 256);
    };
    for array in ArrayFile::open(path)?.arrays() {
        let info = array.info();
        if let [_, cols] = info.shape[..]
            && !info.is_empty()
            && (cols as usize).is_multiple_of(BLOCK)
            && let Some(weights) = load(&gpu, array)?
        {
            multiply(&gpu, &info.name, &weights, cols as usize)?;
        }
    }
    Ok(())
}

fn load(gpu: &Gpu, array: &Array) -> Result<Option<GpuVec<f32>>> {
    let mut weights = gpu.zeros(array.info().len() as usize)?;
    match array.info().dtype {
        DType::F32 => gpu.copy(&array.to_vec()?, &mut weights)?,
        DType::F16 => cast(gpu, &array.to_vec::<f16>()?, &mut weights)?,
        DType::Bf16 => cast(gpu, &array.to_vec::<bf16>()?, &mut weights)?,
        _ => return Ok(None),
    }
    Ok(Some(weights))
}

fn multiply(gpu: &Gpu, name: &str, weights: &GpuVec<f32>, cols: usize) -> Result<()> {
    let (mut codes, mut scales) = (gpu.zeros(weights.len())?, gpu.zeros(weights.len() / BLOCK)?);
    quantise(gpu, weights, BLOCK, &mut codes, &mut scales)?;
    let x = Vec::from_iter((0..cols).map(|col| signed_noise(7 * col)));
    let mut y = vec![0.0; weights.len() / cols];
    let (codes, scales) = (codes.slice(..), scales.slice(..));
    gpu.run(Product { codes, scales, x: &x, y: &mut y, cols: cols as u32 })?;

    // No weight may be off by more than half a step of its block.
    let (mut error, mut signal) = (0.0, 0.0);
    for (row, got) in weights.to_vec()?.chunks(cols).zip(y) {
        let (mut exact, mut bound) = (0.0, 0.0);
        for (block, x) in row.chunks(BLOCK).zip(x.chunks(BLOCK)) {
            let step = block.iter().fold(0.0, |most, it| it.abs().max(most)) / 127.0;
            exact += block.iter().zip(x).map(|(w, x)| w * x).sum::<f32>();
            bound += x.iter().map(|x| 0.5 * step * x.abs()).sum::<f32>();
        }
        ensure!((got - exact).abs() <= bound, "{name:?} gives {got}, and not {exact}");
        (error, signal) = (error + (got - exact).powi(2), signal + exact.powi(2));
    }
    println!("{name:?}: the product is off by {:.2}%", 100.0 * (error / signal).sqrt());
    Ok(())
}
