//! The primitives of `gigabind-kernels`, on resident data. `cuda_primitives.py` has the same rows.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuVec, f16};
use gigabind_kernels::{self as kernels, Edge, Keep, Shape};
use rayon::prelude::*;

use crate::measure::{primitive_runs, row, verify};

/// Uniform floats from zero to one, on both sides of the bus.
struct Bench<'g> {
    gpu: &'g Gpu,
    host: Vec<f32>,
    data: GpuVec<f32>,
    /// Takes results. For a primitive that works in place, it starts each run as a copy of `data`.
    work: GpuVec<f32>,
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let adapter = gpu.info().adapter();
    println!("  subgroups of {} to {}", adapter.subgroup_min_size, adapter.subgroup_max_size);
    let mut data = gpu.zeros(len)?;
    kernels::random(gpu, 1, 0, &mut data)?;
    let mut bench = Bench { gpu, host: data.to_vec()?, data, work: gpu.zeros(len)? };
    bench.reductions()?;
    bench.selections()?;
    bench.sorts()?;
    bench.rows()?;
    bench.conversions()?;
    // 4096 at 2^28 elements.
    crate::matmul::run(gpu, &bench.host, len.isqrt() / 4)
}

fn close(got: f32, exact: f64) -> bool {
    (f64::from(got) - exact).abs() <= 1e-4 * exact.abs()
}

impl Bench<'_> {
    /// The median time from the call until the device is idle, and the last result.
    fn time<T>(
        &mut self,
        is_in_place: bool,
        mut call: impl FnMut(&Gpu, &GpuVec<f32>, &mut GpuVec<f32>) -> gigabind::Result<T>,
    ) -> Result<(Duration, T)> {
        let mut once = || {
            if is_in_place {
                self.gpu.copy(&self.data, &mut self.work)?;
            }
            self.gpu.wait()?;
            let started = Instant::now();
            let result = call(self.gpu, &self.data, &mut self.work)?;
            self.gpu.wait().map(|()| (started.elapsed(), result))
        };
        let (mut last, mut times) = (once()?.1, Vec::new());
        for _ in 0..primitive_runs(self.gpu) {
            let time;
            (time, last) = once()?;
            times.push(time);
        }
        times.sort();
        Ok((times[times.len() / 2], last))
    }

    fn row<T>(
        &mut self,
        name: &str,
        call: impl FnMut(&Gpu, &GpuVec<f32>, &mut GpuVec<f32>) -> gigabind::Result<T>,
    ) -> Result<T> {
        let (time, result) = self.time(false, call)?;
        row(name, time, size_of_val(&self.host[..]));
        Ok(result)
    }

    fn row_in_place(
        &mut self,
        name: &str,
        call: impl Fn(&Gpu, &mut GpuVec<f32>) -> gigabind::Result<()>,
    ) -> Result<()> {
        let (time, ()) = self.time(true, |gpu, _, work| call(gpu, work))?;
        row(name, time, size_of_val(&self.host[..]));
        Ok(())
    }

    fn reductions(&mut self) -> Result<()> {
        let sum = self.row("sum", |gpu, data, _| kernels::sum(gpu, data))?;
        ensure!(close(sum, self.host.par_iter().map(|x| f64::from(*x)).sum()), "the sum is wrong");
        let index = self.row("argmax", |gpu, data, _| kernels::argmax(gpu, data))?;
        let top = self.host.iter().copied().fold(0.0, f32::max);
        ensure!(index == self.host.iter().position(|x| *x == top), "argmax is wrong");
        self.row_in_place("inclusive scan", |gpu, work| kernels::inclusive_scan(gpu, work))?;
        let mut exact = 0.0;
        let is_right = self.work.to_vec()?.iter().zip(&self.host).all(|(got, x)| {
            exact += f64::from(*x);
            close(*got, exact)
        });
        ensure!(is_right, "the scan is wrong");
        Ok(())
    }

    fn selections(&mut self) -> Result<()> {
        let count = self.row("select half", |gpu, data, work| {
            kernels::select(gpu, data, Keep::Above(0.5), work)
        })?;
        let kept = self.host.iter().filter(|x| **x > 0.5);
        ensure!(self.work.to_vec()?[..count].iter().eq(kept), "select is wrong");
        let counts = self.row("histogram, 256 bins", |gpu, data, _| {
            kernels::histogram(gpu, data, 0.0..=1.0, 256)
        })?;
        let mut expected = [0; 256];
        self.host.iter().for_each(|x| expected[(x * 256.0) as usize] += 1);
        verify(&counts, |bin| expected[bin])
    }

    fn sorts(&mut self) -> Result<()> {
        let mut sorted = self.host.clone();
        sorted.par_sort_unstable_by_key(|x| x.to_bits());
        self.row_in_place("sort", |gpu, work| kernels::sort(gpu, work))?;
        verify(&self.work.to_vec()?, |index| sorted[index])?;
        let best = self.row("top 100", |gpu, data, _| kernels::top_k(gpu, data, 100))?;
        let values = best.iter().map(|(index, _)| &self.host[*index]);
        ensure!(values.eq(sorted.iter().rev().take(100)), "top_k is wrong");
        Ok(())
    }

    fn rows(&mut self) -> Result<()> {
        let cols = 4096;
        let shape = Shape::new(self.host.len() / cols, cols);
        self.row("transpose, rows of 4096", |gpu, data, work| {
            kernels::transpose(gpu, data, shape, work)
        })?;
        verify(&self.work.to_vec()?, |at| self.host[at % shape.rows * cols + at / shape.rows])?;

        self.row("matvec, rows of 4096", |gpu, data, work| {
            kernels::matvec(gpu, data, shape, data.slice(..cols), work.slice_mut(..shape.rows))
        })?;
        let dot = |row: &[f32]| row.iter().zip(&self.host).map(|(a, b)| f64::from(a * b)).sum();
        let products = self.work.to_vec()?;
        ensure!(
            self.host.par_chunks(cols).zip(products).all(|(row, got)| close(got, dot(row))),
            "matvec is wrong"
        );

        self.row_in_place("softmax, rows of 4096", |gpu, work| kernels::softmax(gpu, work, shape))?;
        let is_right = self.work.to_vec()?.par_chunks(cols).zip(self.host.par_chunks(cols)).all(
            |(got, row)| {
                let total: f64 = row.iter().map(|x| f64::from(x.exp())).sum();
                got.iter().zip(row).all(|(got, x)| close(*got, f64::from(x.exp()) / total))
            },
        );
        ensure!(is_right, "softmax is wrong");

        let ones = self.gpu.upload(&[1.0; 9])?;
        self.row("convolve, 3 × 3", |gpu, data, work| {
            kernels::convolve(gpu, data, shape, &ones, Shape::new(3, 3), Edge::Wrap, work)
        })?;
        let near = |at: usize, tap: usize| {
            let (y, x) = (at / cols + shape.rows + tap / 3 - 1, at % cols + cols + tap % 3 - 1);
            f64::from(self.host[y % shape.rows * cols + x % cols])
        };
        let blurred = self.work.to_vec()?;
        let is_right =
            |(at, got): (usize, &f32)| close(*got, (0..9).map(|tap| near(at, tap)).sum());
        ensure!(blurred.par_iter().enumerate().all(is_right), "convolve is wrong");
        Ok(())
    }

    fn conversions(&mut self) -> Result<()> {
        let len = self.host.len();
        self.row("random", |gpu, _, work| kernels::random(gpu, 1, 1, work))?;
        verify(&self.work.to_vec()?[..len - 1], |index| self.host[index + 1])?;
        let mut halves = self.gpu.zeros::<f16>(len)?;
        self.row("cast to f16", |gpu, data, _| kernels::cast(gpu, data, &mut halves))?;
        verify(&halves.to_vec()?, |index| f16::from_f32(self.host[index]))?;
        let (mut codes, mut scales) = (self.gpu.zeros(len)?, self.gpu.zeros(len / 32)?);
        self.row("quantise, blocks of 32", |gpu, data, _| {
            kernels::quantise(gpu, data, 32, &mut codes, &mut scales)
        })?;
        self.row("dequantise", |gpu, _, work| kernels::dequantise(gpu, &codes, &scales, 32, work))?;
        let back = self.work.to_vec()?;
        ensure!(
            back.par_iter().zip(&self.host).all(|(a, b)| (a - b).abs() < 0.004),
            "quantising is wrong"
        );
        Ok(())
    }
}
