//! Products of resident square matrices.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuVec, f16, wgpu};
use gigabind_kernels::{self as kernels, Shape};

use crate::measure::{median, primitive_runs};

/// The factors are the first elements of `values`.
pub(crate) fn run(gpu: &Gpu, values: &[f32], side: usize) -> Result<()> {
    let (shape, values) = (Shape::new(side, side), &values[..2 * side * side]);
    let factors = gpu.upload(values)?;
    let (a, b) = (factors.slice(..side * side), factors.slice(side * side..));
    row(gpu, "f32 matmul", values, |out| kernels::matmul(gpu, a, shape, b, shape, out))?;

    #[expect(unsafe_code, reason = "wgpu has no other way to cooperative matrices")]
    // SAFETY: only `matmul_f16` uses them here, within arrays of fixed sizes.
    let consent = unsafe { wgpu::ExperimentalFeatures::enabled() };
    let with_units = &Gpu::builder().cooperative_matrices(consent).build()?;
    let halves: Vec<_> = values.iter().map(|it| f16::from_f32(*it)).collect();
    let rounded: Vec<_> = halves.iter().map(|it| it.to_f32()).collect();
    for gpu in [gpu, with_units] {
        let name = match gpu.capacity().cooperative_matrices.is_empty() {
            true => "f16 matmul, no cooperative matrices",
            false => "f16 matmul",
        };
        let factors = gpu.upload(&halves)?;
        let (a, b) = (factors.slice(..side * side), factors.slice(side * side..));
        row(gpu, name, &rounded, |out| kernels::matmul_f16(gpu, a, shape, b, shape, out))?;
    }
    Ok(())
}

fn row(
    gpu: &Gpu,
    name: &str,
    factors: &[f32],
    multiply: impl Fn(&mut GpuVec<f32>) -> gigabind::Result<()>,
) -> Result<()> {
    let (a, b) = factors.split_at(factors.len() / 2);
    let (side, mut out) = (a.len().isqrt(), gpu.zeros(a.len())?);
    let seconds =
        median(primitive_runs(gpu), || Ok(multiply(&mut out).and_then(|()| gpu.wait())?))?
            .as_secs_f64();

    // The rows' sums show a wrong element, and take far less work than the product.
    let sums_of = |matrix: &[f32], weights: &[f64]| -> Vec<f64> {
        let weigh = |row: &[f32]| row.iter().zip(weights).map(|(x, by)| f64::from(*x) * by).sum();
        matrix.chunks(side).map(weigh).collect()
    };
    let weights: Vec<_> = (0..side).map(|col| (1 + col % 7) as f64).collect();
    let (got, expected) = (sums_of(&out.to_vec()?, &weights), sums_of(a, &sums_of(b, &weights)));
    // Matrix units round towards zero, so their errors add up where those of `fma` cancel.
    let tolerance = if gpu.capacity().cooperative_matrices.is_empty() { 1e-6 } else { 5e-5 };
    let worst = got.iter().zip(expected).map(|(got, it)| (got / it - 1.0).abs());
    let worst = worst.max_by(f64::total_cmp).unwrap_or_default();
    ensure!(worst < tolerance, "{name} is wrong by {worst:e}");

    let (name, rate) = (format!("{name}, {side}³"), 2.0 * (side as f64).powi(3) / seconds / 1e12);
    println!("  {name:<48} {:>10.3} ms {rate:>8.3} TFLOP/s", seconds * 1e3);
    Ok(())
}
