//! Timeouts, lost devices, many threads, and damaged caches.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use gigabind::{Error, Gpu, wgpu};
use gigabind_kernels::Axpy;

use crate::support::{Churn, Stamp, assert_same, bare_device, builder, churned, noisy, stamped};

#[test]
fn a_timeout_leaves_exactly_the_items_before_resume_at() {
    const TURNS: u32 = 60_000;
    let gpu = builder().timeout(Duration::from_millis(20)).build().unwrap();
    let before = noisy(16 << 20);
    let mut values = before.clone();
    let error = gpu.run(Churn { value: (&mut values).into(), turns: TURNS }).unwrap_err();
    assert!(matches!(error, Error::Timeout { .. }), "{error}");
    let stop = error.resume_at().unwrap() as usize;
    assert_same(&values[stop..], &before[stop..]);
    (0..stop)
        .rev()
        .step_by(stop / 50 + 1)
        .for_each(|i| assert_eq!(values[i], churned(before[i], TURNS)));

    // Later calls queue behind what the device has begun, and succeed once that is done.
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let mut small = [1, 1];
    while let Err(error) = gpu.run(Stamp { value: (&mut small).into() }) {
        assert!(matches!(error, Error::Timeout { resume_at: Some(0), .. }), "{error}");
    }
    assert_eq!(small, [3, 4]);
}

#[test]
fn a_timeout_on_pinned_memory_returns_only_once_the_device_is_done() {
    let gpu = builder().timeout(Duration::from_millis(1)).build().unwrap();
    let mut pinned = gpu.pinned::<u32>(8 << 20).unwrap();
    assert!(matches!(
        gpu.run(Churn { value: (&mut pinned).into(), turns: 60_000 }),
        Err(Error::Timeout { .. })
    ));
    let at_return = pinned.to_vec();
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_same(&pinned, &at_return);
}

fn destroy_midway(gpu: &Gpu) {
    let (mut values, resident) = (noisy(5000), gpu.upload(&[1_u32]).unwrap());
    let destroy = |progress: gigabind::Progress| {
        if progress.done >= 1000 {
            gpu.device().destroy();
        }
        ControlFlow::Continue(())
    };
    let error =
        gpu.job(Stamp { value: (&mut values).into() }).on_progress(destroy).run().unwrap_err();
    assert!(matches!(error, Error::DeviceLost { .. }), "{error}");
    let stop = error.resume_at().unwrap() as usize;
    assert!((1000..5000).contains(&stop));
    assert_same(&values, &stamped(&noisy(5000), 0..stop));
    for outcome in [
        resident.to_vec().map(drop),
        gpu.wait(),
        gpu.zeros::<u8>(1).map(drop),
        gpu.run(Stamp { value: (&mut values).into() }).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{outcome:?}");
    }
}

#[test]
fn a_device_destroyed_between_chunks() {
    for is_shared in [false, true] {
        destroy_midway(&builder().max_chunk_bytes(400).shared_memory(is_shared).build().unwrap());
    }
}

#[test]
fn an_adopted_device_keeps_its_owners_handlers() {
    let ((device, _queue), was_told) = (bare_device(), Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&was_told);
    device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
    destroy_midway(&builder().max_chunk_bytes(400).adopt(device.clone()).unwrap());
    let _ = device.poll(wgpu::PollType::wait_indefinitely());
    assert!(was_told.load(Ordering::Relaxed));
}

#[test]
fn queued_work_on_a_destroyed_device_never_reads_as_ok() {
    let (device, _queue) = bare_device();
    let gpu = Gpu::from_device(device.clone()).unwrap();
    let mut values = gpu.upload(&noisy(100)).unwrap();
    gpu.run(Stamp { value: (&mut values).into() }).unwrap();
    device.destroy();
    assert!(matches!(values.to_vec(), Err(Error::DeviceLost { .. })));
}

#[test]
fn eight_threads_share_a_budget_and_only_the_wrong_one_fails() {
    let gpu = &builder().memory_budget(300_000).build().unwrap();
    let work = move |thread: usize| {
        let x: Vec<f32> = (0..100_000).map(|i| (i % 977 + thread) as f32).collect();
        let mut y = vec![0.0; x.len() - usize::from(thread == 3)];
        (0..5).try_for_each(|_| {
            gpu.run(Axpy { a: 2.0, x: (&x).into(), y: (&mut y).into() }).map(drop)
        })?;
        assert_same(&y, &x.iter().map(|x| 10.0 * x).collect::<Vec<_>>());
        Ok::<(), Error>(())
    };
    let outcomes = std::thread::scope(|scope| {
        std::array::from_fn::<_, 8, _>(|n| scope.spawn(move || work(n)))
            .map(|it| it.join().unwrap())
    });
    for (thread, outcome) in outcomes.into_iter().enumerate() {
        assert!(
            if thread == 3 {
                matches!(outcome, Err(Error::Mismatch { .. }))
            } else {
                outcome.is_ok()
            },
            "{outcome:?}"
        );
    }
    assert!(gpu.memory_in_use() <= 300_000);
}

#[test]
fn a_damaged_or_foreign_pipeline_cache_is_ignored_and_replaced() {
    let folder = std::env::temp_dir().join(format!("gigabind-cache-test-{}", std::process::id()));
    let run = || {
        let (gpu, mut values) =
            (builder().pipeline_cache(Some(folder.join("new"))).build().unwrap(), [1, 1]);
        gpu.prepare::<Stamp>().join().unwrap();
        let files: Vec<_> = folder
            .join("new")
            .read_dir()
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path())
            .collect();
        assert_eq!(
            files.len(),
            usize::from(gpu.device().features().contains(wgpu::Features::PIPELINE_CACHE))
        );
        gpu.run(Stamp { value: (&mut values).into() }).unwrap();
        assert_eq!(values, [3, 4]);
        files
    };
    for file in run() {
        let good = std::fs::read(&file).unwrap();
        let mut flipped = good.clone();
        *flipped.last_mut().unwrap() ^= 1;
        for bad in [&flipped, &good[..good.len() / 2], b"", b"something else entirely"] {
            std::fs::write(&file, bad).unwrap();
            run();
            let rewritten = std::fs::read(&file).unwrap();
            assert!(rewritten != bad && rewritten.starts_with(b"gigabind cache 1"));
        }
        run();
    }
    let _ = std::fs::remove_dir_all(&folder);
}
