//! Rust's floats, in shaders that a browser gets as text printed from naga's IR.

use gigabind::{Gpu, GpuBindings, Result};
use gigabind_accuracy::{measure, operands, operations};

pub(crate) async fn bounds(gpu: &Gpu) -> Result<()> {
    let operands = operands::<f32>(1000);
    let mut failures = Vec::new();
    // WebGPU has no 64-bit integers.
    for operation in operations::<f32>().iter().filter(|it| !it.wgsl.contains("64(")) {
        let worst = measure(gpu, operation, &operands, false).await?;
        failures.extend((!worst.meets(operation)).then_some((operation.wgsl, worst)));
    }
    assert!(failures.is_empty(), "{failures:?}");
    Ok(())
}

/// The printer would rename one override and panic at the other, and it drops the `@align`.
#[derive(GpuBindings)]
#[gpu(wgsl = "
override term1: f32;
override twice = 2.0 * term1;
struct Sum { value: f32, @align(16) lost: f32 }
fn kernel() {
    var sum = Sum(total, 0.0);
    for (var k = 0u; k < 1000u; k++) {
        let next = twice - sum.lost;
        let value = sum.value + next;
        sum = Sum(value, (value - sum.value) - next);
    }
    total = sum.value;
}")]
struct Kahan<'a> {
    total: &'a mut [f32],
    term1: f32,
}

pub(crate) async fn order(gpu: &Gpu) -> Result<()> {
    let mut total = [16_777_216.0];
    gpu.run_async(Kahan { total: &mut total, term1: 0.5 }).await?;
    assert_eq!(total, [16_778_216.0]);
    Ok(())
}
