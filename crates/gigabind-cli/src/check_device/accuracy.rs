//! The rules and error bounds of `docs/floats.md`, on a sample of operands.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings};

use super::{Check, compare, noise};

pub(super) const CHECKS: &[Check] = &[
    ("math functions of f32", functions),
    ("NaN, and the order of sums", rules),
    ("division of f64", double),
];

const OPERANDS: usize = 50_000;

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { y = array(7.0 / x, sqrt(x), sin(x), exp(x % 80.0), log(x), tanh(x)); }"
)]
struct Functions<'a> {
    x: &'a [f32],
    #[gpu(out)]
    y: &'a mut [[f32; 6]],
}

/// A name, the greatest error in ulp, and the function on the host.
type Reference = (&'static str, u32, fn(f64) -> f64);

const REFERENCES: [Reference; 6] = [
    ("7 / x", 0, |x| 7.0 / x),
    ("sqrt(x)", 0, f64::sqrt),
    ("sin(x)", 2, f64::sin),
    ("exp(x % 80)", 2, |x| (x % 80.0).exp()),
    ("log(x)", 1, f64::ln),
    ("tanh(x)", 2, f64::tanh),
];

/// From 2⁻²⁰ to 2²⁰, so that no result is subnormal.
fn operands() -> Vec<f32> {
    noise(OPERANDS)
        .into_iter()
        .map(|bits| f32::from_bits((107 << 23) + bits % (40 << 23)))
        .collect()
}

fn functions(gpu: &Gpu) -> Result<()> {
    let (x, mut y) = (operands(), vec![[0.0; 6]; OPERANDS]);
    gpu.run(Functions { x: &x, y: &mut y })?;
    for (x, results) in x.into_iter().zip(y) {
        for ((name, bound, reference), got) in REFERENCES.into_iter().zip(results) {
            let expected = reference(x.into()) as f32;
            let error = got.to_bits().abs_diff(expected.to_bits());
            ensure!(error <= bound, "{name} at {x:e} is {got:e}, not {expected:e}");
        }
    }
    Ok(())
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    y = array(u32(x == x), u32(is_nan(x - x)), u32(min(x, 5.0)), u32(x), u32((x + 1e8) - 1e8));
}")]
struct Rules<'a> {
    x: &'a [f32],
    #[gpu(out)]
    y: &'a mut [[u32; 5]],
}

fn rules(gpu: &Gpu) -> Result<()> {
    let (x, mut y) = ([f32::NAN, f32::INFINITY, 3.0, -1.0, 1e10], [[0; 5]; 5]);
    gpu.run(Rules { x: &x, y: &mut y })?;
    let on_host = |x: f32| {
        let (is_number, is_finite) = (!x.is_nan(), x.is_finite());
        [
            is_number.into(),
            (!is_finite).into(),
            x.min(5.0) as u32,
            x as u32,
            ((x + 1e8) - 1e8) as u32,
        ]
    };
    compare(&y, x.map(on_host))
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = 7.0 / x; }")]
struct Quotient<'a> {
    x: &'a mut [f64],
}

fn double(gpu: &Gpu) -> Result<()> {
    let mut x = Vec::from_iter(operands().into_iter().map(f64::from));
    gpu.run(Quotient { x: &mut x })?;
    compare(&x, operands().into_iter().map(|x| 7.0 / f64::from(x)))
}
