//! The async API, on two executors, with futures dropped and forgotten.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::support::{Churn, Stamp, assert_same, builder, churned, gpu, noisy, stamped};

async fn whole_round_trip() {
    let gpu = builder().max_chunk_bytes(4096).build_async().await.unwrap();
    gpu.prepare::<Stamp>().await.unwrap();
    let mut host = noisy(10_000);
    gpu.run_async(Stamp { value: (&mut host).into() }).await.unwrap();
    let mut resident = gpu.upload_async(&host).await.unwrap();
    gpu.run_async(Stamp { value: (&mut resident).into() }).await.unwrap();
    gpu.wait_async().await.unwrap();
    let owned = resident.to_vec_async().await.unwrap();
    let (owned, outcome) =
        gpu.spawn(owned, |gpu, values| gpu.run(Stamp { value: values.into() })).await;
    assert_eq!(outcome.unwrap().items(), 10_000);
    assert_same(&owned, &(0..3).fold(noisy(10_000), |values, _| stamped(&values, 0..10_000)));
}

#[test]
fn on_pollster() {
    pollster::block_on(whole_round_trip());
}

#[tokio::test]
async fn on_tokio_as_a_task_that_must_be_send() {
    tokio::spawn(whole_round_trip()).await.unwrap();
}

#[tokio::test]
async fn a_slow_job_neither_blocks_its_executor_nor_spins() {
    let ticks = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&ticks);
    tokio::spawn(async move {
        loop {
            counter.fetch_add(1, Ordering::Relaxed);
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    });
    let (gpu, mut values, mut polls) = (builder().build().unwrap(), noisy(20_000), 0);
    let report = {
        let mut job = pin!(gpu.run_async(Churn { value: (&mut values).into(), turns: 20_000 }));
        let counted = std::future::poll_fn(|context| {
            polls += 1;
            job.as_mut().poll(context)
        });
        counted.await.unwrap()
    };
    assert!(ticks.load(Ordering::Relaxed) > 0);
    // One poll starts it. It then waits for its kernel, for the runtime's own shaders, and for each chunk.
    assert!(polls <= report.chunks() + 3, "{polls} polls for {} chunks", report.chunks());
    assert_eq!(values[19_999], churned(noisy(20_000)[19_999], 20_000));
}

fn poll_once(future: std::pin::Pin<&mut impl Future>) {
    let _ = future.poll(&mut Context::from_waker(Waker::noop()));
}

#[test]
fn reads_that_overlap_each_get_their_own_data() {
    let [a, b, c] =
        [1, 2, 3].map(|seed| noisy(300_000).iter().map(|n| n ^ seed).collect::<Vec<u32>>());
    let [on_a, on_b, mut on_c] = [&a, &b, &c].map(|values| gpu().upload(values).unwrap());
    let (mut read_a, mut read_b) = (Box::pin(on_a.to_vec_async()), Box::pin(on_b.to_vec_async()));
    let mut early = [&mut read_a, &mut read_b]
        .map(|read| read.as_mut().poll(&mut Context::from_waker(Waker::noop())));
    poll_once(pin!(on_c.to_vec_async()));
    for (read, (early, expected)) in
        [read_b, read_a].into_iter().zip(early.iter_mut().rev().zip([&b, &a]))
    {
        let got = match std::mem::replace(early, std::task::Poll::Pending) {
            std::task::Poll::Ready(got) => got,
            std::task::Poll::Pending => pollster::block_on(read),
        };
        assert_same(&got.unwrap(), expected);
    }
    gpu().run(Stamp { value: (&mut on_c).into() }).unwrap();
    assert_same(&on_c.to_vec().unwrap(), &stamped(&c, 0..c.len()));
}

#[test]
fn a_forgotten_future_never_touches_its_data_again() {
    let gpu = builder().build().unwrap();
    gpu.prepare::<Churn>().join().unwrap();
    let mut pinned = gpu.pinned::<u32>(100_000).unwrap();
    let mut job = Box::pin(gpu.run_async(Churn { value: (&mut pinned).into(), turns: 20_000 }));
    poll_once(job.as_mut());
    std::mem::forget(job);
    pinned.fill(7);
    gpu.wait().unwrap();
    assert_same(&pinned, &vec![7; 100_000]);
    gpu.run(Stamp { value: (&mut pinned).into() }).unwrap();
    assert_same(&pinned, &stamped(&vec![7; 100_000], 0..100_000));
}

/// Only such a call lets the device into the caller's memory, so it must not be possible to forget one midway.
#[test]
fn a_call_inside_block_on_ends_within_its_first_poll() {
    fn first_poll<T>(future: impl Future<Output = gigabind::Result<T>>) -> gigabind::Result<T> {
        match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => panic!("a blocking call has yielded"),
        }
    }
    let gpu = builder().max_chunk_bytes(4096).memory_budget(200_000).build().unwrap();
    let mut pinned = gpu.pinned(10_000).unwrap();
    pinned.copy_from_slice(&noisy(10_000));
    let calls = async {
        first_poll(gpu.run_async(Stamp { value: (&mut pinned).into() }))?;
        let mut resident = first_poll(gpu.upload_async(&pinned))?;
        first_poll(gpu.run_async(Stamp { value: (&mut resident).into() }))?;
        first_poll(gpu.copy_async(&resident, &mut pinned))?;
        first_poll(gpu.wait_async())
    };
    gigabind::block_on(calls).unwrap();
    assert_same(&pinned, &(0..2).fold(noisy(10_000), |values, _| stamped(&values, 0..10_000)));
}

#[test]
fn futures_take_turns_at_a_budget_and_compile_nothing_on_the_executor() {
    let gpu =
        crate::support::builder().shared_memory(false).memory_budget(1 << 20).build().unwrap();
    let start = noisy(1_000_000);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let counts = crate::support::counting(|| {
        let spawn = |_| {
            let (gpu, mut values) = (gpu.clone(), start.clone());
            runtime.spawn(async move {
                gpu.run_async(Stamp { value: (&mut values).into() })
                    .await
                    .map(|report| (values, report))
            })
        };
        for task in (0..6).map(spawn).collect::<Vec<_>>() {
            let (values, report) = runtime.block_on(task).unwrap().unwrap();
            assert_same(&values, &stamped(&start, 0..start.len()));
            assert!(report.chunks() < 1000, "{report}");
        }
        let odd = runtime.block_on(gpu.upload_async(&[1_u8, 2, 3])).unwrap();
        assert_eq!(runtime.block_on(odd.to_vec_async()).unwrap(), [1, 2, 3]);
    });
    assert_eq!(counts.compilations, 0);
}

#[test]
fn a_future_that_is_never_polled_again_holds_up_nobody_for_good() {
    let gpu = crate::support::builder().memory_budget(1 << 20).build().unwrap();
    gpu.prepare::<Stamp>().join().unwrap();
    let mut values = noisy(1_000_000);
    let mut parked = Box::pin(gpu.run_async(Stamp { value: (&mut values).into() }));
    while gpu.memory_in_use() == 0 {
        assert!(
            parked
                .as_mut()
                .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
                .is_pending()
        );
    }
    assert!(matches!(gpu.zeros::<u8>(1 << 20), Err(gigabind::Error::OutOfMemory { .. })));
    drop(parked);
    assert_eq!(gpu.zeros::<u8>(1 << 20).unwrap().len(), 1 << 20);
}

#[test]
fn every_primitive_can_move_between_threads() {
    use gigabind::f16;
    use gigabind_kernels::*;

    async fn all(gpu: &gigabind::Gpu) -> gigabind::Result<Vec<f32>> {
        let (mut x, mut y, shape) = (vec![0.0; 4], vec![0.0; 4], Shape::new(2, 2));
        let (mut halves, mut codes, mut scales) = ([f16::ZERO; 4], [0; 4], [0.0]);
        random_async(gpu, 1, 0, &mut y).await?;
        softmax_async(gpu, &mut y, shape).await?;
        gather_async(gpu, &[127.0, 1.0, 2.0], &[2, 0, 1, 1], &mut x).await?;
        quantise_async(gpu, &x, 4, &mut codes, &mut scales).await?;
        dequantise_async(gpu, &codes, &scales, 4, &mut y).await?;
        cast_async(gpu, &y, &mut halves).await?;
        matmul_f16_async(gpu, &halves, shape, &halves, shape, &mut x).await?;
        matmul_async(gpu, &x, shape, &[1.0, 0.0, 0.0, 1.0], shape, &mut y).await?;
        transpose_async(gpu, &y, shape, &mut x).await?;
        convolve_async(gpu, &x, shape, &[1.0], Shape::new(1, 1), Edge::Zero, &mut y).await?;
        sort_by_key_async(gpu, &mut y, &mut [0; 4]).await?;
        inclusive_scan_async(gpu, &mut y).await?;
        let kept = select_async(gpu, &y, Keep::Above(3.0), &mut x).await?;
        matvec_async(gpu, &x[..kept], Shape::new(1, kept), &[1.0; 3], &mut y[..1]).await?;
        let bins = histogram_async(gpu, &x[..kept], 0.0..=1000.0, 2).await?;
        let (top, low) =
            (top_k_async(gpu, &x[..kept], 1).await?, min_async(gpu, &x[..kept]).await?);
        Ok(vec![sum_async(gpu, &y[..1]).await?, bins[0] as f32, top[0].1, low.unwrap()])
    }
    let future = all(gpu());
    let run = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join());
    // The square is 131, 381, 3 and 128, and its sorted sums are 3, 131, 262 and 643.
    assert_eq!(run.unwrap().unwrap(), [1036.0, 2.0, 643.0, 131.0]);
    assert_eq!(gigabind::block_on(all(gpu())).unwrap(), [1036.0, 2.0, 643.0, 131.0]);
}
