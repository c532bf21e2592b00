//! Kernels as a user first writes them, on resident data, in WGSL and in Rust, beside their twins in `cuda_everyday.py`.

mod gathers;
pub(crate) mod in_rust;
mod loops;
mod rows;
mod stencils;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gigabind::{Gpu, GpuBindings, GpuVec, Report};
use rayon::prelude::*;

use crate::measure::medians;

const CUDA_TWINS: &str = include_str!("../../cuda_everyday.py");

/// The rows that cost little for each element check all of them. Others check one in this many, which is
/// prime so that it meets every lane and every column.
const SAMPLED: usize = 251;

/// The arguments of a kernel in WGSL that is written in Rust too.
trait Twin: GpuBindings {
    fn in_rust(self) -> impl GpuBindings;
}

/// Declares such a struct. Its `kernel` is a function of [`in_rust`].
macro_rules! twins {
    (
        #[gpu(kernel = $kernel:ident, $(shape = $shape:ident,)? wgsl = $wgsl:tt)]
        struct $name:ident<'a> { $($(#[$role:meta])* $field:ident: $type:ty,)* }
    ) => {
        #[derive(gigabind::GpuBindings)]
        #[gpu($(shape = $shape,)? wgsl = $wgsl)]
        struct $name<'a> { $($(#[$role])* $field: $type,)* }

        impl super::Twin for $name<'_> {
            fn in_rust(self) -> impl gigabind::GpuBindings {
                #[derive(gigabind::GpuBindings)]
                #[gpu($(shape = $shape,)? kernel = super::in_rust::$kernel)]
                struct InRust<'a> { $($(#[$role])* $field: $type,)* }
                InRust { $($field: self.$field),* }
            }
        }
    };
}
use twins;

/// The arrays that all rows share, and their times so far.
struct Bench<'g> {
    gpu: &'g Gpu,
    /// Which language runs now, and whether this pass checks the results of Rust.
    is_in_rust: Cell<bool>,
    checks_rust: bool,
    /// Uniform from 0 to 1.
    x: GpuVec<f32>,
    w: GpuVec<f32>,
    /// The same on the host.
    host_x: Vec<f32>,
    host_w: Vec<f32>,
    times: RefCell<Vec<(&'static str, [f64; 2])>>,
}

impl Bench<'_> {
    fn run(&self, job: impl Twin) -> gigabind::Result<Report> {
        if self.is_in_rust.get() { self.gpu.run(job.in_rust()) } else { self.gpu.run(job) }
    }

    /// Times `work` from the call until the device is idle, in WGSL and in Rust by turns. The language to check runs last.
    fn time<T>(&self, name: &'static str, work: impl FnMut() -> gigabind::Result<T>) -> Result<()> {
        let runs = if self.gpu.info().is_hardware() && self.checks_rust { 31 } else { 1 };
        let work = &RefCell::new(work);
        let [mut first, mut last] = [!self.checks_rust, self.checks_rust].map(|is_in_rust| {
            move || {
                self.is_in_rust.set(is_in_rust);
                Ok(work.borrow_mut()().and_then(|_| self.gpu.wait())?)
            }
        });
        let times = medians(runs, [&mut first, &mut last]).context(name)?;
        self.times.borrow_mut().push((name, times.map(|it| it.as_secs_f64() * 1e3)));
        Ok(())
    }

    /// Checks every `step`th element of the last row's result, to within `tolerance` of its size or of one.
    fn check<T: gigabind::GpuType + Into<f64>>(
        &self,
        result: &GpuVec<T>,
        (step, tolerance): (usize, f64),
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let (values, name) = (result.to_vec()?, self.times.borrow().last().map_or("", |it| it.0));
        let is_right = |at: usize| {
            (values[at].into() - expected(at)).abs() <= tolerance * expected(at).abs().max(1.0)
        };
        let wrong = (0..values.len()).into_par_iter().step_by(step).find_first(|at| !is_right(*at));
        wrong.map_or(Ok(()), |at| {
            Err(anyhow::anyhow!(
                "{name}: element {at} is {}, not {}",
                values[at].into(),
                expected(at)
            ))
        })
    }
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    print_table(&measure(gpu, len)?, &cuda_times(len));
    Ok(())
}

/// Each row's time in WGSL and in Rust.
fn measure(gpu: &Gpu, len: usize) -> Result<Vec<(&'static str, [f64; 2])>> {
    ensure!(
        len.is_power_of_two() && len >= 1 << 20,
        "this section needs a power of two of at least 4 MiB"
    );
    let [mut x, mut w] = [gpu.zeros(len)?, gpu.zeros(len)?];
    gigabind_kernels::random(gpu, 1, 0, &mut x)?;
    gigabind_kernels::random(gpu, 2, 0, &mut w)?;
    let (host_x, host_w) = (x.to_vec()?, w.to_vec()?);
    let (is_in_rust, times) = Default::default();
    let mut bench = Bench { gpu, is_in_rust, checks_rust: false, x, w, host_x, host_w, times };
    for checks_rust in [false, true] {
        (bench.checks_rust, bench.times) = (checks_rust, RefCell::default());
        [gathers::run, rows::run, stencils::run, loops::run]
            .into_iter()
            .try_for_each(|run| run(&bench))?;
    }
    Ok(bench.times.into_inner())
}

/// Each row's time in plain CUDA and in a library, where it has that twin.
fn cuda_times(len: usize) -> HashMap<String, [Option<f64>; 2]> {
    let output = match Command::new("python3").args(["-c", CUDA_TWINS, &len.to_string()]).output() {
        Ok(output) if output.status.success() => output.stdout,
        failure => {
            let reason = failure.map_or_else(
                |it| it.to_string(),
                |it| String::from_utf8_lossy(&it.stderr).into_owned(),
            );
            println!("  CUDA was not measured: {}", reason.lines().last().unwrap_or_default());
            Vec::new()
        }
    };
    let row = |line: &str| {
        let mut cells = line.split('\t');
        Some((cells.next()?.to_owned(), [cells.next()?, cells.next()?].map(|it| it.parse().ok())))
    };
    String::from_utf8_lossy(&output).lines().filter_map(row).collect()
}

/// A row that ends in a remark, after a comma and `with`, has the twins of the row without it.
fn print_table(times: &[(&str, [f64; 2])], cuda: &HashMap<String, [Option<f64>; 2]>) {
    println!(
        "  {:<44} {:>9} {:>9} {:>9} {:>7} {:>9} {:>7}",
        "ms", "WGSL", "CUDA", "library", "ratio", "Rust", "of WGSL"
    );
    let mut ratios = Vec::new();
    for (name, [ours, rust]) in times {
        let twins =
            name.split(", with").next().and_then(|it| cuda.get(it)).copied().unwrap_or_default();
        let ratio = twins.into_iter().flatten().reduce(f64::min).map(|best| ours / best);
        let [plain, library, shown] =
            [twins[0], twins[1], ratio].map(|it| it.map_or(String::new(), |it| format!("{it:.3}")));
        println!(
            "  {name:<44} {ours:>9.3} {plain:>9} {library:>9} {shown:>7} {rust:>9.3} {:>7.3}",
            rust / ours
        );
        ratios.extend(ratio);
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("  geometric mean against the best CUDA, over {} rows: {mean:.3}", ratios.len());
    }
}
