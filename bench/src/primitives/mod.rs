//! The primitives of `gigabind-kernels`, on resident data. A GPU is compared with CUB and PyTorch, and the CPU backend with rayon.

mod arrays;
mod cold;
mod in_rayon;
mod matrices;
mod products;
mod table;

use std::time::{Duration, Instant};

use anyhow::Result;
use gigabind::{Gpu, GpuVec, Slice, SliceMut};
use gigabind_kernels as kernels;

pub(crate) use cold::{first_call, run as cold};
use table::{Rival, Row};

/// The target of every row on the CPU backend.
const CPU_TARGET: f64 = 1.3;

/// Uniform floats from zero to one, on both sides of the bus.
struct Bench<'g> {
    gpu: &'g Gpu,
    host: Vec<f32>,
    data: GpuVec<f32>,
    /// Takes results. For a primitive that works in place, it starts each run as a copy of `data`.
    work: GpuVec<f32>,
    rows: Vec<Row>,
}

/// What a row measures: its name, the elements of `data` that it takes, and what it is compared with.
struct Case {
    name: String,
    len: usize,
    is_in_place: bool,
    rival: Rival,
    target: Option<f64>,
}

impl Case {
    fn new(name: String, len: usize, rival: Rival) -> Self {
        Self { name, len, is_in_place: false, rival, target: None }
    }

    /// For a `len` that is a power of two.
    fn of_array(name: &str, len: usize, rival: Rival) -> Self {
        Self::new(format!("{name}, 2^{}", len.ilog2()), len, rival)
    }

    fn in_place(self) -> Self {
        Self { is_in_place: true, ..self }
    }

    fn target(self, target: impl Into<Option<f64>>) -> Self {
        Self { target: target.into(), ..self }
    }
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let len = 1 << len.ilog2();
    let mut data = gpu.zeros(len)?;
    kernels::random(gpu, 1, 0, &mut data)?;
    let mut bench =
        Bench { gpu, host: data.to_vec()?, data, work: gpu.zeros(len)?, rows: Vec::new() };
    let mut lengths =
        Vec::from_iter([12, 16, 20, 24].map(|it| 1 << it).into_iter().filter(|it| *it < len));
    lengths.push(len);
    // This is what any call takes, however little it does.
    bench.row(Case::of_array("fill", 256, Rival::None), |gpu, _, work| gpu.fill(work, 0.0))?;
    lengths.iter().try_for_each(|len| bench.arrays(*len))?;
    bench.others(len)?;
    bench.matrices()?;
    bench.products()?;
    if gpu.info().is_hardware() {
        table::add_cuda_times(&mut bench.rows, &lengths);
    }
    table::print(&bench.rows);
    Ok(())
}

fn close(got: f32, exact: f64) -> bool {
    (f64::from(got) - exact).abs() <= 1e-4 * exact.abs()
}

/// The median of the times that `once` gives, after one run to warm up.
fn median_of(gpu: &Gpu, mut once: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    // On a GPU the host's noise is a fifth of the shortest times, so they need many runs.
    let runs = if gpu.info().is_hardware() || once()? < Duration::from_millis(2) { 51 } else { 7 };
    once()?;
    let mut times = (0..runs).map(|_| once()).collect::<Result<Vec<_>>>()?;
    Ok(*times.select_nth_unstable(runs / 2).1)
}

/// The time from the call of `work` until the device is idle, and its result.
fn until_idle<T>(gpu: &Gpu, work: impl FnOnce() -> gigabind::Result<T>) -> Result<(Duration, T)> {
    gpu.wait()?;
    let started = Instant::now();
    let result = work()?;
    gpu.wait()?;
    Ok((started.elapsed(), result))
}

impl Bench<'_> {
    /// Times `call` on `data` and `work`, and gives its last result.
    fn row<T: Default>(
        &mut self,
        case: Case,
        mut call: impl FnMut(&Gpu, Slice<f32>, SliceMut<f32>) -> gigabind::Result<T>,
    ) -> Result<T> {
        let (Self { gpu, data, work, .. }, mut last) = (&mut *self, T::default());
        let time = median_of(gpu, || {
            let (data, mut work) = (data.slice(..case.len), work.slice_mut(..case.len));
            if case.is_in_place {
                gpu.copy(data, &mut work)?;
            }
            let time;
            (time, last) = until_idle(gpu, || call(gpu, data, work))?;
            Ok(time)
        })?;
        self.add(case, time);
        Ok(last)
    }

    fn add(&mut self, Case { name, rival, target, .. }: Case, time: Duration) {
        self.rows.push(Row { name, time, rival, target, rival_time: None });
    }

    /// On the CPU backend, gives the latest row the time of `rival`, which gets the data and a fresh copy of that.
    fn beside_rayon<T>(
        &mut self,
        len: usize,
        rival: impl Fn(&[f32], &mut [f32]) -> T,
    ) -> Result<()> {
        let (Some(row), true) = (self.rows.last_mut(), self.gpu.info().is_embedded()) else {
            return Ok(());
        };
        let (data, mut work) = (&self.host[..len], vec![0.0; len]);
        let time = median_of(self.gpu, || {
            work.copy_from_slice(data);
            let started = Instant::now();
            std::hint::black_box(rival(data, &mut work));
            Ok(started.elapsed())
        })?;
        (row.rival_time, row.target) = (Some(time.as_secs_f64() * 1e3), Some(CPU_TARGET));
        Ok(())
    }

    fn results(&self, len: usize) -> Result<Vec<f32>> {
        let mut results = vec![0.0; len];
        self.gpu.copy(self.work.slice(..len), &mut results)?;
        Ok(results)
    }
}
