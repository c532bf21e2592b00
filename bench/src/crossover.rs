//! The work per element at which a round trip through the device overtakes rayon.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings};
use rayon::prelude::*;

use crate::measure::{generate, medians, pattern, row};

/// A step is one product and one sum.
#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { for (var i = 0u; i < steps; i++) { value = value * factor + 1.0; } }")]
struct Steps<'a> {
    value: &'a mut [f32],
    factor: f32,
    steps: u32,
}

/// Close to one, so that the result still shows what an element started as.
const FACTOR: f32 = 0.99999;

/// Steps many elements together, so that the processor's vectors and pipelines are full.
#[multiversion::multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn on_one_core(values: &mut [f32], factor: f32, steps: u32) {
    // The benchmark's lengths are multiples of this.
    for group in values.as_chunks_mut::<64>().0 {
        let mut held = *group;
        for _ in 0..steps {
            for value in &mut held {
                *value = value.mul_add(factor, 1.0);
            }
        }
        *group = held;
    }
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    if !gpu.info().is_hardware() {
        println!("  only two rows, as there is no GPU to overtake anything");
    }
    let powers = if gpu.info().is_hardware() { 0..11 } else { 0..2 };
    for steps in powers.map(|power| 1 << power) {
        let (mut theirs, mut ours) = (generate(len, pattern), generate(len, pattern));
        let mut rayon = || {
            theirs.par_chunks_mut(1 << 14).for_each(|values| on_one_core(values, FACTOR, steps));
            Ok(())
        };
        let mut device =
            || Ok(gpu.run(Steps { value: &mut ours, factor: FACTOR, steps }).map(drop)?);
        let times = medians(5, [&mut rayon, &mut device])?;
        let agree = theirs.par_iter().zip(&ours).all(|(a, b)| (a - b).abs() <= 1e-3 * a);
        ensure!(agree, "the results of {steps} steps differ");
        row(&format!("{steps} multiply-adds, rayon"), times[0], 4 * len);
        row(&format!("{steps} multiply-adds, gigabind"), times[1], 4 * len);
    }
    Ok(())
}
