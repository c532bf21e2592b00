//! Item kernels give what Rust gives, on every device.

mod accumulation;
mod functions;
mod operators;
mod order;

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::{Gpu, GpuType};

use crate::support::{FLOAT64, gpu, lacks};

/// The kernel `wgsl`, with the input `x` and the output `y`.
fn kernel<X: GpuType, Y: GpuType>(wgsl: &str) -> gigabind::runtime::KernelBuilder {
    let builder = Kernel::builder("floats", wgsl).field(Field::array("x", Type::of::<X>()));
    builder.field(Field::array("y", Type::of::<Y>()).out())
}

fn run_on<X: GpuType, Y: GpuType + Default>(gpu: &Gpu, kernel: &Kernel, x: &[X]) -> Vec<Y> {
    let mut y = vec![Y::default(); x.len()];
    gpu.run(kernel.arguments().input("x", x).output("y", &mut y)).unwrap();
    y
}

#[track_caller]
fn run<X: GpuType, Y: GpuType + Default>(wgsl: &str, x: &[X]) -> Vec<Y> {
    let built = kernel::<X, Y>(wgsl).build().unwrap_or_else(|error| panic!("{error}"));
    run_on(gpu(), &built, x)
}

/// Runs `statements` on each element.
#[track_caller]
fn map<X: GpuType, Y: GpuType + Default>(statements: &str, x: &[X]) -> Vec<Y> {
    run(&format!("fn kernel() {{ {statements} }}"), x)
}

/// Unlike `==`, it tells zeros apart, and finds one NaN like another.
#[track_caller]
fn assert_identical<T: Copy + Into<f64>>(got: &[T], expected: &[T], context: &str) {
    assert_eq!(got.len(), expected.len());
    for (at, (got, expected)) in got.iter().zip(expected).enumerate() {
        let [got, expected]: [f64; 2] = [(*got).into(), (*expected).into()];
        let is_same = got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan();
        assert!(is_same, "element {at} is {got:e}, not {expected:e}: {context}");
    }
}

/// Says so if the device lacks `f64`.
fn has_f64() -> bool {
    !lacks(FLOAT64)
}
