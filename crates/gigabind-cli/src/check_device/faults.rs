//! Kernels that go wrong at one item, which the error must name.

use anyhow::{Result, bail};
use gigabind::{Error, Fault, Gpu, GpuBindings, Slice, SliceMut, gpu};

use super::{Check, LEN};

pub(super) const CHECKS: &[Check] = &[
    ("an index out of range", out_of_range),
    ("a panic in Rust", panic),
    ("a fault of queued work", queued),
];

const AT_FAULT: usize = 150_001;

#[derive(GpuBindings)]
#[gpu(new, wgsl = "fn kernel() { x = table_at(x); }")]
struct LookUp<'a> {
    x: SliceMut<'a, u32>,
    #[gpu(whole)]
    table: Slice<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(kernel = divide)]
struct Divide<'a> {
    x: &'a mut [u32],
}

#[gpu]
fn divide(x: &mut u32) {
    *x = 60 / (9 - *x);
}

/// Nine is at fault, and comes twice.
fn digits() -> Vec<u32> {
    (0..LEN).map(|at| if at == AT_FAULT || at == LEN - 1 { 9 } else { at as u32 % 9 }).collect()
}

fn expect<T>(outcome: gigabind::Result<T>, expected: Fault) -> Result<()> {
    match outcome {
        Err(Error::Fault { fault, item, .. })
            if fault == expected && item == Some(AT_FAULT as u64) =>
        {
            Ok(())
        }
        Err(error) => bail!("the fault of item {AT_FAULT} was reported as: {error}"),
        Ok(_) => bail!("the fault was not reported"),
    }
}

fn out_of_range(gpu: &Gpu) -> Result<()> {
    expect(gpu.run(LookUp::new(&mut digits(), &[0; 9])), Fault::OutOfRange)
}

fn panic(gpu: &Gpu) -> Result<()> {
    expect(gpu.run(Divide { x: &mut digits() }), Fault::Panic)
}

fn queued(gpu: &Gpu) -> Result<()> {
    let (mut x, table) = (gpu.upload(&digits())?, gpu.zeros(9)?);
    expect(gpu.run(LookUp::new(&mut x, &table)).and_then(|_| gpu.wait()), Fault::OutOfRange)
}
