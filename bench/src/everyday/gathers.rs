//! Atomics, appends and reductions.

use anyhow::{Result, ensure};
use gigabind::{GpuBindings, GpuType, Slice, SliceMut};
use rayon::prelude::*;

use super::{Bench, Twin, in_rust, twins};

twins! {
    #[gpu(kernel = histogram, wgsl = "fn kernel() { bins_add(u32(x * f32(bins_len())), 1u); }")]
    struct Histogram<'a> {
        x: Slice<'a, f32>,
        #[gpu(out, atomic)]
        bins: SliceMut<'a, u32>,
    }
}

twins! {
    #[gpu(kernel = weighted, wgsl = "fn kernel() { bins_add(u32(x * f32(bins_len())), w); }")]
    struct Weighted<'a> {
        x: Slice<'a, f32>,
        w: Slice<'a, f32>,
        #[gpu(out, atomic)]
        bins: SliceMut<'a, f32>,
    }
}

twins! {
    #[gpu(kernel = find, wgsl = "fn kernel() { if x < below { hits_push(index()); } }")]
    struct Find<'a> {
        x: Slice<'a, f32>,
        below: f32,
        #[gpu(out, append)]
        hits: &'a mut Vec<u32>,
    }
}

twins! {
    #[gpu(kernel = dot, wgsl = "fn kernel() { total = x * w; }")]
    struct Dot<'a> {
        x: Slice<'a, f32>,
        w: Slice<'a, f32>,
        #[gpu(out, reduce = sum)]
        total: &'a mut f32,
    }
}

twins! {
    #[gpu(kernel = sum, wgsl = "fn kernel() { total = x; }")]
    struct Sum<'a> {
        x: Slice<'a, f32>,
        #[gpu(out, reduce = sum)]
        total: &'a mut f32,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuType)]
#[repr(C)]
pub(super) struct Best {
    pub value: f32,
    pub at: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn better(a: Best, b: Best) -> Best { if b.value > a.value { return b; } return a; }
fn kernel() { best = Best(x, index()); }")]
struct ArgMax<'a> {
    x: Slice<'a, f32>,
    #[gpu(out, reduce = better, identity = "Best(-1.0, 0u)")]
    best: &'a mut Best,
}

#[derive(GpuBindings)]
#[gpu(kernel = in_rust::arg_max)]
struct ArgMaxInRust<'a> {
    x: Slice<'a, f32>,
    #[gpu(out, reduce = in_rust::better, identity = in_rust::WORST)]
    best: &'a mut Best,
}

impl Twin for ArgMax<'_> {
    fn in_rust(self) -> impl GpuBindings {
        ArgMaxInRust { x: self.x, best: self.best }
    }
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    atomics(bench)?;
    let Bench { gpu, x, w, host_x, host_w, .. } = bench;
    let mut hits = Vec::new();
    bench.time("append 1 in 100, to the host", || {
        bench.run(Find { x: x.into(), below: 0.01, hits: &mut hits })
    })?;
    let expected: Vec<_> =
        (0..x.len() as u32).into_par_iter().filter(|at| host_x[*at as usize] < 0.01).collect();
    ensure!(hits == expected, "the append is wrong");

    let mut total = 0.0;
    bench.time("dot product", || bench.run(Dot { x: x.into(), w: w.into(), total: &mut total }))?;
    let expected: f64 =
        host_x.par_iter().zip(host_w).map(|(x, w)| f64::from(*x) * f64::from(*w)).sum();
    ensure!(
        (f64::from(total) / expected - 1.0).abs() < 1e-6,
        "the dot product is {total}, not {expected}"
    );

    bench.time("sum", || bench.run(Sum { x: x.into(), total: &mut total }))?;
    let expected: f64 = host_x.par_iter().map(|x| f64::from(*x)).sum();
    ensure!((f64::from(total) / expected - 1.0).abs() < 1e-6, "the sum is {total}, not {expected}");
    bench.time("kernels::sum, for comparison", || gigabind_kernels::sum(gpu, x))?;

    let mut best = Best::default();
    bench.time("argmax by a custom function", || {
        bench.run(ArgMax { x: x.into(), best: &mut best })
    })?;
    let value = host_x.par_iter().copied().reduce(|| 0.0, f32::max);
    let at = host_x.par_iter().position_first(|it| *it == value).unwrap_or(0) as u32;
    ensure!(best == Best { value, at }, "the argmax is {best:?}");
    Ok(())
}

fn atomics(bench: &Bench) -> Result<()> {
    let Bench { gpu, x, w, host_x, host_w, .. } = bench;
    let sums = |len: usize, weight: &dyn Fn(usize) -> f64| {
        let mut sums = vec![0.0; len];
        host_x.iter().enumerate().for_each(|(at, x)| sums[(x * len as f32) as usize] += weight(at));
        sums
    };
    for (name, len) in [("histogram, 256 bins", 256), ("histogram, 2^20 bins", 1 << 20)] {
        let (mut bins, expected) = (gpu.zeros(len)?, sums(len, &|_| 1.0));
        bench.time(name, || bench.run(Histogram { x: x.into(), bins: (&mut bins).into() }))?;
        bench.check(&bins, (1, 0.0), |bin| expected[bin])?;
    }
    let (mut bins, expected) = (gpu.zeros(1024)?, sums(1024, &|at| host_w[at].into()));
    bench.time("weighted histogram, 1,024 bins", || {
        bench.run(Weighted { x: x.into(), w: w.into(), bins: (&mut bins).into() })
    })?;
    bench.check(&bins, (1, 4e-7), |bin| expected[bin])
}
