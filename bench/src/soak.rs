//! Sixteen threads of mixed jobs on one device for three minutes. No result may be wrong, no job may
//! hang, and memory must level off.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gigabind::formats::R32Uint;
use gigabind::runtime::{Field, Kernel, Type};
use gigabind::view::Item;
use gigabind::{Error, Gpu, GpuBindings, Slice, SliceMut, gpu};
use rayon::prelude::*;

use crate::memory::mebibytes;

const THREADS: usize = 16;

/// The peak of memory is taken for each period.
const PERIODS: usize = 6;
const PERIOD: Duration = Duration::from_secs(30);

/// Small enough for jobs to wait for each other.
const BUDGET: u64 = 96 << 20;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = x * 3u + index(); }")]
struct Stamp<'a> {
    x: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { total = x_at(1) ^ x; bins_add(x % 9u, 1u); if x % 50u == 0u { found_push(x); } }"
)]
struct Survey<'a> {
    #[gpu(halo = 1, edge = wrap)]
    x: &'a [u32],
    #[gpu(reduce = sum)]
    total: &'a mut u32,
    #[gpu(atomic)]
    bins: &'a mut [u32],
    #[gpu(append)]
    found: &'a mut Vec<u32>,
}

/// `Stamp` in two steps, of which the second is in Rust.
#[derive(GpuBindings)]
#[gpu(new, wgsl = "fn kernel() { y = x * 3u; }")]
struct Triple<'a> {
    x: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(new, kernel = add_index)]
struct AddIndex<'a> {
    x: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    first: u32,
}

#[gpu]
fn add_index(item: Item, x: u32, y: &mut u32, first: u32) {
    *y = x.wrapping_add(first + item.index() as u32);
}

/// What a thread is doing, and since when.
type Activity = Mutex<Option<(String, Instant)>>;

/// The last is the main thread's.
static ACTIVITIES: [Activity; THREADS + 1] = [const { Activity::new(None) }; _];

pub(crate) fn run(_: &Gpu, _: usize) -> Result<()> {
    std::thread::spawn(watch);
    let gpu = Gpu::builder().memory_budget(BUDGET).build()?;
    let (jobs, is_over) = (AtomicU64::new(0), AtomicBool::new(false));
    let work = |thread| {
        while !is_over.load(Ordering::Relaxed) {
            let number = jobs.fetch_add(1, Ordering::Relaxed);
            doing(thread, format!("job {number}"), || job(&gpu, number)).map_err(|error| {
                is_over.store(true, Ordering::Relaxed);
                error.context(format!("in job {number}"))
            })?;
        }
        anyhow::Ok(())
    };
    let peaks = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|thread| scope.spawn(move || work(thread))));
        let peaks = Result::<Vec<_>>::from_iter((1..=PERIODS).map(|period| {
            let peak = peak_of_a_period(&is_over)?;
            println!("  period {period}: {} jobs, {peak} MiB", jobs.load(Ordering::Relaxed));
            Ok(peak)
        }));
        is_over.store(true, Ordering::Relaxed);
        threads
            .into_iter()
            .try_for_each(|it| it.join().map_err(|_| anyhow!("a job panicked"))?)?;
        peaks
    })?;
    let [early, late] = [&peaks[..PERIODS / 2], &peaks[PERIODS / 2..]].map(|it| it.iter().max());
    ensure!(late <= early.map(|it| it + it / 10).as_ref(), "memory has grown by over a tenth");
    doing(THREADS, "closing the device".to_owned(), move || {
        let whole_budget = gpu.zeros::<u8>(BUDGET as usize).map(drop);
        drop(gpu);
        whole_budget.context("the budget has leaked")
    })?;
    println!("  every job has ended, and the device has closed");
    Ok(())
}

fn doing<T>(thread: usize, name: String, work: impl FnOnce() -> T) -> T {
    let set = |to| *ACTIVITIES[thread].lock().unwrap_or_else(PoisonError::into_inner) = to;
    set(Some((name, Instant::now())));
    let outcome = work();
    set(None);
    outcome
}

/// Aborts if anything takes a minute, as a return or an exit might wait for whatever hangs.
fn watch() {
    loop {
        for activity in ACTIVITIES.iter().filter_map(|it| it.lock().ok()) {
            if let Some((name, _)) = activity.as_ref().filter(|it| it.1.elapsed().as_secs() >= 60) {
                eprintln!("{name} has not ended in a minute");
                std::process::abort();
            }
        }
        std::thread::sleep(Duration::from_secs(1));
    }
}

fn peak_of_a_period(is_over: &AtomicBool) -> Result<usize> {
    let (started, mut peak) = (Instant::now(), 0);
    while started.elapsed() < PERIOD && !is_over.load(Ordering::Relaxed) {
        peak = mebibytes("self", "VmRSS")?.max(peak);
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok(peak)
}

fn noise(seed: u64) -> u32 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// `number` chooses the kind of job, its data and its length, which is up to a million.
fn job(gpu: &Gpu, number: u64) -> Result<()> {
    let len = 1 + (noise(number) >> (12 + noise(!number / 2) % 16)) as usize;
    let mut x = Vec::from_iter((0..len as u64).map(|at| noise(number << 20 | at)));
    let stamp = |(x, at): (&u32, u32)| x.wrapping_mul(3).wrapping_add(at);
    let mut expected = Vec::from_iter(x.iter().zip(0..).map(stamp));
    match number % 11 {
        0 => drop(gpu.run(Stamp { x: (&mut x).into() })?),
        1 => drop(pollster::block_on(gpu.run_async(Stamp { x: (&mut x).into() }))?),
        2 => {
            let mut resident = gpu.upload(&x)?;
            gpu.run(Stamp { x: (&mut resident).into() })?;
            x = resident.to_vec()?;
        }
        3 => {
            let mut pinned = gpu.pinned(len)?;
            pinned.copy_from_slice(&x);
            gpu.run(Stamp { x: (&mut pinned).into() })?;
            x.copy_from_slice(&pinned);
        }
        4 => {
            let job = gpu.job(Stamp { x: (&mut x).into() }).on_progress(|_| ControlFlow::Break(()));
            let next = match job.run() {
                Err(error @ Error::Cancelled { .. }) => error.resume_at().unwrap_or(0),
                outcome => outcome?.items(),
            };
            gpu.run_range(Stamp { x: (&mut x).into() }, next..len as u64)?;
        }
        5 => {
            x.truncate(len / 8);
            expected = x.clone();
            expected.sort_unstable();
            gigabind_kernels::sort(gpu, &mut x)?;
        }
        6 => {
            let size = [len.isqrt() as u32; 2];
            expected = x[..len.isqrt().pow(2)].to_vec();
            x = gpu.upload_texture::<R32Uint, 2>(size, &expected)?.to_vec()?;
        }
        7 => {
            // There are more of these than are remembered.
            let wgsl = format!("// {}\nfn kernel() {{ x = x * 3u + index(); }}", number % 1801);
            let field = Field::array("x", Type::of::<u32>()).mutable();
            let kernel = Kernel::builder("stamp", &wgsl).field(field).build()?;
            gpu.run(kernel.arguments().output("x", &mut x))?;
        }
        8 => x = chained(gpu, &x)?,
        9 => x = from_rayon(gpu, &x)?,
        _ => return survey(gpu, &x),
    }
    ensure!(x == expected, "the result is wrong");
    Ok(())
}

fn chained(gpu: &Gpu, x: &[u32]) -> Result<Vec<u32>> {
    let mut y = vec![0; x.len()];
    gpu.chain(|chain| {
        let tripled = chain.temporary::<u32>(x.len());
        chain.run(Triple::new(x, tripled))?;
        chain.run(AddIndex::new(tripled, &mut y, 0))
    })?;
    Ok(y)
}

/// Each of up to eight rayon tasks calls the device for a part.
fn from_rayon(gpu: &Gpu, x: &[u32]) -> Result<Vec<u32>> {
    let (mut y, part) = (vec![0; x.len()], x.len().div_ceil(8));
    y.par_chunks_mut(part).zip(x.par_chunks(part)).enumerate().try_for_each(
        |(number, (y, x))| {
            let tripled = Vec::from_iter(x.iter().map(|it| it.wrapping_mul(3)));
            gpu.run(AddIndex::new(&tripled, y, (number * part) as u32)).map(drop)
        },
    )?;
    Ok(y)
}

fn survey(gpu: &Gpu, x: &[u32]) -> Result<()> {
    let (mut total, mut bins, mut found) = (0_u32, [0; 9], Vec::new());
    gpu.run(Survey { x, total: &mut total, bins: &mut bins, found: &mut found })?;
    for (at, value) in x.iter().enumerate() {
        total = total.wrapping_sub(x[(at + 1) % x.len()] ^ value);
        bins[*value as usize % 9] = bins[*value as usize % 9].wrapping_sub(1);
    }
    let are_found = found.iter().eq(x.iter().filter(|it| *it % 50 == 0));
    ensure!(total == 0 && bins == [0; 9] && are_found, "the survey is wrong");
    Ok(())
}
