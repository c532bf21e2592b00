//! Programs of several kernels: results that stay on the device, and chains.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, GpuVec, Slice, SliceMut};
use gigabind_kernels::dot_into;

use crate::measure::{RUNS, generate, median, medians, pattern, row, verify};

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    dot_then_axpy(gpu)?;
    crate::solver::run(gpu)?;
    three_kernels(gpu, len)
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y += a * x; }")]
struct Axpy<'a> {
    #[gpu(scalar)]
    a: Slice<'a, f32>,
    x: Slice<'a, f32>,
    y: SliceMut<'a, f32>,
}

/// The product of `x` and `z` is one, so each step adds `x` to `y`.
fn dot_then_axpy(gpu: &Gpu) -> Result<()> {
    const LEN: usize = 1 << 20;
    const STEPS: usize = 100;
    let x = gpu.upload(&generate(LEN, |at| (1 + at % 2 * 2) as f32))?;
    let (z, mut y, mut a) =
        (gpu.upload(&vec![0.5 / LEN as f32; LEN])?, gpu.zeros(LEN)?, gpu.zeros(1)?);
    let time = median(RUNS, || {
        for _ in 0..STEPS {
            dot_into(gpu, &x, &z, &mut a)?;
            gpu.run(Axpy { a: (&a).into(), x: (&x).into(), y: (&mut y).into() })?;
        }
        Ok(gpu.wait()?)
    })?;
    verify(&y.to_vec()?, |at| ((1 + at % 2 * 2) * STEPS * (RUNS + 1)) as f32)?;
    row("100 × (dot, then axpy by its result), 2²⁰", time, STEPS * 20 * LEN);
    Ok(())
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = x * scale + shift; }")]
struct Affine<'a> {
    x: SliceMut<'a, f32>,
    scale: f32,
    shift: f32,
}

/// Together these add one.
const THREE: [[f32; 2]; 3] = [[2.0, 0.0], [1.0, 2.0], [0.5, 0.0]];

fn chain_of_three(gpu: &Gpu, values: SliceMut<f32>) -> Result<()> {
    gpu.chain(|chain| {
        let x = chain.update(values);
        THREE
            .into_iter()
            .try_for_each(|[scale, shift]| chain.run(Affine { x: x.into(), scale, shift }))
    })?;
    Ok(gpu.wait()?)
}

fn add_one(gpu: &Gpu, x: SliceMut<f32>) -> Result<()> {
    gpu.run(Affine { x, scale: 1.0, shift: 1.0 })?;
    Ok(gpu.wait()?)
}

fn three_kernels(gpu: &Gpu, len: usize) -> Result<()> {
    let compare = |place: &str, [mut one, mut three]: [SliceMut<f32>; 2]| {
        let [one, three] = medians(
            RUNS,
            [&mut || add_one(gpu, one.reborrow()), &mut || chain_of_three(gpu, three.reborrow())],
        )?;
        row(&format!("one kernel, {place}"), one, 4 * len);
        row(
            &format!("a chain of three: {:.2} of that", three.div_duration_f64(one)),
            three,
            4 * len,
        );
        anyhow::Ok(())
    };
    let mut on_host = [(); 2].map(|()| generate(len, pattern));
    let mut resident: [GpuVec<f32>; 2] = [gpu.upload(&on_host[0])?, gpu.upload(&on_host[1])?];
    compare("host to host", on_host.each_mut().map(SliceMut::from))?;
    compare("resident", resident.each_mut().map(SliceMut::from))?;
    for (host, device) in on_host.iter().zip(&resident) {
        verify(host, |at| pattern(at) + 2.0 * RUNS as f32)?;
        ensure!(device.to_vec()? == *host, "the resident result is wrong");
    }
    Ok(())
}
