//! What is particular to native code. These tests open the CPU backend themselves.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use gigabind::view::{Halo, Item};
use gigabind::{Engine, Error, Gpu, GpuBindings, GpuBuilder, SliceMut, gpu};

use crate::support::{assert_same, builder, noise, noisy, stamped};

fn cpu() -> GpuBuilder {
    builder().device("cpu")
}

#[derive(GpuBindings)]
#[gpu(kernel = stamp)]
struct Stamp<'a> {
    value: SliceMut<'a, u32>,
    #[gpu(reduce = sum)]
    count: &'a mut u32,
}

#[gpu]
fn stamp(item: Item, value: &mut u32, count: &mut u32) {
    *value = value.wrapping_mul(3).wrapping_add(item.index() as u32);
    *count = 1;
}

#[test]
fn the_report_names_the_engine_and_all_give_one_result() {
    let run = |gpu: Gpu, is_async: bool| {
        let (mut value, mut count) = (noisy(1000), 0);
        let job = gpu.job(Stamp { value: (&mut value).into(), count: &mut count });
        let report =
            if is_async { pollster::block_on(job.run_async()) } else { job.run() }.unwrap();
        assert_same(&value, &stamped(&noisy(1000), 0..1000));
        assert_eq!(
            (count, report.to_string().ends_with("as native code")),
            (1000, report.engine() == Engine::Native)
        );
        report.engine()
    };
    assert_eq!(run(cpu().build().unwrap(), false), Engine::Native);
    assert_eq!(run(cpu().build().unwrap(), true), Engine::Interpreter);
    for builder in
        [cpu().native(false), cpu().checked(true), cpu().timeout(Duration::from_secs(60))]
    {
        assert_eq!(run(builder.build().unwrap(), false), Engine::Interpreter);
    }
}

#[test]
fn device_arrays_are_used_in_place_and_in_order_with_queued_shaders() {
    let (gpu, mut expected) = (cpu().build().unwrap(), noisy(300_000));
    let mut value = gpu.upload(&expected).unwrap();
    for _ in 0..5 {
        gpu.run(crate::support::Stamp { value: (&mut value).into() }).unwrap();
        let report = gpu.run(Stamp { value: (&mut value).into(), count: &mut 0 }).unwrap();
        assert_eq!((report.engine(), report.bytes_uploaded()), (Engine::Native, 0));
        expected = stamped(&stamped(&expected, 0..300_000), 0..300_000);
    }
    assert_same(&value.to_vec().unwrap(), &expected);
}

#[test]
fn a_cancelled_job_resumes_and_its_callback_may_use_the_device() {
    let (gpu, start) = (cpu().max_chunk_bytes(4000).build().unwrap(), noisy(10_000));
    let (mut value, mut count) = (gpu.upload(&start).unwrap(), 0);
    let stop = |progress: gigabind::Progress| {
        assert_eq!(gpu.upload(&[1]).unwrap().to_vec().unwrap(), [1]);
        if progress.done >= 3000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let error = gpu
        .job(Stamp { value: (&mut value).into(), count: &mut count })
        .on_progress(stop)
        .run()
        .unwrap_err();
    assert!(
        matches!(error, Error::Cancelled { resume_at: Some(3000), .. }) && count == 3000,
        "{error:?}"
    );
    let report = gpu
        .run_range(Stamp { value: (&mut value).into(), count: &mut count }, 3000..10_000)
        .unwrap();
    assert_eq!((report.engine(), report.chunks(), count), (Engine::Native, 7, 10_000));
    assert_same(&value.to_vec().unwrap(), &stamped(&start, 0..10_000));
}

/// The names of the threads that have called [`note_thread`].
static THREADS: Mutex<Vec<(std::thread::ThreadId, String)>> = Mutex::new(Vec::new());

fn note_thread() -> bool {
    let thread = std::thread::current();
    THREADS.lock().unwrap().push((thread.id(), thread.name().unwrap_or_default().to_owned()));
    std::thread::sleep(Duration::from_micros(200));
    true
}

#[test]
fn host_code_runs_on_one_lasting_pool() {
    #[gpu]
    fn visit(x: &mut u32) {
        debug_assert!(note_thread());
        for _ in 0..3 {
            *x += 1;
        }
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = visit)]
    struct Visit<'a> {
        x: &'a mut [u32],
    }
    let (cores, mut x) = (std::thread::available_parallelism().unwrap().get(), [0; 100]);
    (0..10).for_each(|_| drop(cpu().build().unwrap().run(Visit { x: &mut x }).unwrap()));
    let calls = THREADS.lock().unwrap();
    let threads = HashSet::<_>::from_iter(calls.iter());
    assert_eq!((x, calls.len()), ([30; 100], if cfg!(debug_assertions) { 1000 } else { 0 }));
    assert!(threads.len() <= cores, "{threads:?}");
    assert!(
        threads
            .iter()
            .all(|(id, name)| *id == std::thread::current().id() || name.starts_with("gigabind-"))
    );
}

#[test]
fn a_sum_of_floats_repeats_exactly_and_does_not_stall() {
    #[gpu]
    fn add_up(x: f32, sum: &mut f32) {
        *sum = x;
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = add_up)]
    struct AddUp<'a> {
        x: &'a [f32],
        #[gpu(reduce = sum)]
        sum: &'a mut f32,
    }
    let (gpu, x) = (
        cpu().build().unwrap(),
        Vec::from_iter(noisy(500_000).iter().map(|it| (it % 1000) as f32 / 1e3)),
    );
    for _ in 0..3 {
        let mut sum = 1e8;
        gpu.run(AddUp { x: &x, sum: &mut sum }).unwrap();
        assert_eq!(sum, (1e8 + x.iter().map(|it| f64::from(*it)).sum::<f64>()) as f32);
    }
}

#[test]
fn a_stencil_adds_every_item_to_a_sum_whatever_its_width() {
    #[gpu]
    fn weigh(u: &Halo<u32, 2>, total: &mut u32) {
        *total = u.at([1, 0]).wrapping_mul(u.at([0, -1]));
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = weigh, shape = size)]
    struct Weigh<'a> {
        #[gpu(halo = 1, edge = wrap)]
        u: &'a [u32],
        #[gpu(reduce = sum)]
        total: &'a mut u32,
        size: [u32; 2],
    }
    let gpu = cpu().build().unwrap();
    for [width, height] in [[1, 3000], [2, 1], [37, 2001], [1025, 3], [70_001, 2]] {
        let (u, mut total) = (Vec::from_iter((0..width * height).map(|at| noise(at, 1))), 9);
        let size = [width, height].map(|it| it as u32);
        assert_eq!(
            gpu.run(Weigh { u: &u, total: &mut total, size }).unwrap().engine(),
            Engine::Native
        );
        let at = |x: usize, y: usize| u[y % height * width + x % width];
        let terms = (0..u.len())
            .map(|it| (it % width, it / width))
            .map(|(x, y)| at(x + 1, y).wrapping_mul(at(x, y + height - 1)));
        assert_eq!(total, terms.fold(9, u32::wrapping_add), "{size:?}");
    }
}
