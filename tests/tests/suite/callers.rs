//! Calls from the pools of rayon and tokio, under locks and budgets, and one that never ends.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use gigabind::{Error, Gpu, GpuBindings, SliceMut};

use crate::support::{Stamp, assert_same, builder, copying, noise, noisy, stamped};

/// Runs `count` tasks on a rayon pool, and fails if one starts inside another.
fn in_rayon(count: u32, task: impl Fn(u32) + Sync) {
    thread_local!(static IS_BUSY: Cell<bool> = const { Cell::new(false) });
    let task = &task;
    rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap().scope(|scope| {
        for number in 0..count {
            scope.spawn(move |_| {
                assert!(!IS_BUSY.replace(true), "a call ran another task on its thread");
                task(number);
                IS_BUSY.set(false);
            });
        }
    });
}

fn stamp(gpu: &Gpu, len: usize, seed: u32) {
    let mut values = vec![seed; len];
    gpu.run(Stamp { value: (&mut values).into() }).unwrap();
    assert!((0..len).step_by(997).all(|i| values[i] == 3 * seed + i as u32));
}

#[test]
fn a_rayon_task_runs_no_other_inside_a_call() {
    let gpu = copying().build().unwrap();
    in_rayon(300, |number| stamp(&gpu, 300_000, number));
}

#[test]
fn rayon_tasks_may_hold_a_lock_across_a_call() {
    let (gpu, source) = (copying().build().unwrap(), noisy(1 << 20));
    let shared = Mutex::new((gpu.zeros(source.len()).unwrap(), vec![0; source.len()]));
    in_rayon(400, |number| {
        let (on_device, on_host) = &mut *shared.lock().unwrap();
        match number % 4 {
            0 => gpu.copy(&source, on_device).unwrap(),
            _ => gpu.copy(&source, &mut *on_host).unwrap(),
        }
    });
    let (on_device, on_host) = shared.into_inner().unwrap();
    assert_same(&on_device.to_vec().unwrap(), &source);
    assert_same(&on_host, &source);
}

#[test]
fn rayon_tasks_wait_for_each_others_memory() {
    for budget in [64 << 20, 6 << 20] {
        let gpu = copying().memory_budget(budget).build().unwrap();
        in_rayon(60, |number| stamp(&gpu, 600_000, number));
    }
}

#[test]
fn tokio_tasks_may_block_or_await_under_one_budget() {
    let gpu = copying().memory_budget(16 << 20).build().unwrap();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let start = |number: u32| {
            let gpu = gpu.clone();
            match number % 2 {
                0 => tokio::task::spawn_blocking(move || stamp(&gpu, 600_000, number)),
                _ => tokio::spawn(async move {
                    let mut values = vec![number; 600_000];
                    gpu.run_async(Stamp { value: (&mut values).into() }).await.unwrap();
                    assert_eq!(values[599_999], 3 * number + 599_999);
                }),
            }
        };
        for task in (0..40).map(start).collect::<Vec<_>>() {
            task.await.unwrap();
        }
    });
}

#[test]
fn a_timeout_stops_an_endless_loop_on_the_cpu_backend() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { while x % 2u == 1u { x += 2u; } }")]
    struct Spin<'a> {
        x: SliceMut<'a, u32>,
    }
    let gpu = builder().device("cpu").timeout(Duration::from_secs(1)).build().unwrap();
    let is_usable = || {
        let mut values = noisy(1000);
        gpu.run(Stamp { value: (&mut values).into() }).unwrap();
        assert_same(&values, &stamped(&noisy(1000), 0..1000));
    };
    let odd = Vec::from_iter((0..100).map(|i| noise(i, 0) | 1));
    let mut x = odd.clone();
    let error = gpu.run(Spin { x: (&mut x).into() }).unwrap_err();
    assert!(matches!(error, Error::Timeout { resume_at: Some(0), .. }) && x == odd, "{error}");
    is_usable();

    // Once the kernel is known to be quick it is queued, and then only a later call can tell.
    let (mut even, mut odd) = (gpu.zeros(100).unwrap(), gpu.upload(&odd).unwrap());
    (0..4).for_each(|_| drop(gpu.run(Spin { x: (&mut even).into() }).unwrap()));
    gpu.run(Spin { x: (&mut odd).into() }).and_then(|_| gpu.flush()).unwrap();
    std::thread::sleep(Duration::from_millis(600));
    assert!(matches!(odd.to_vec(), Err(Error::Timeout { .. })));
    is_usable();
}
