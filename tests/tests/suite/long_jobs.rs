//! Progress, cancellation, timing, and chunks that are cut by time.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gigabind::{Error, GpuBindings};

use crate::support::{
    Churn, Stamp, assert_same, builder, churned, copying, for_all_cases, lacks, noisy, stamped,
};

#[test]
fn progress_rises_to_the_total_and_a_cancelled_job_resumes() {
    for_all_cases(20_000, |case| {
        let (before, len) = (case.values(case.len, |n| n), case.len as u64);
        let (mut value, mut seen) = (case.place(&before), vec![0]);
        let watch = |progress: gigabind::Progress| {
            assert_eq!(progress.total, len);
            seen.push(progress.done);
            if progress.done > len / 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let stop = match case.gpu.job(Stamp { value: value.get_mut() }).on_progress(watch).run() {
            Ok(_) => len,
            Err(error) => error.resume_at().unwrap(),
        };
        assert!(
            seen.is_sorted_by(|a, b| a < b)
                && seen.last() <= Some(&stop)
                && (len == 0 || stop > len / 3)
        );
        value.expect(&stamped(&before, 0..stop as usize));
        case.gpu.run_range(Stamp { value: value.get_mut() }, stop..len).unwrap();
        value.expect(&stamped(&before, 0..case.len));
    });
}

#[test]
fn a_field_that_starts_afresh_cannot_be_resumed() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { total = x; }")]
    struct Total<'a> {
        x: &'a [u32],
        #[gpu(reduce = sum, out)]
        total: &'a mut u32,
    }
    let gpu = builder().max_chunk_bytes(64).build().unwrap();
    let error = gpu
        .job(Total { x: &[1; 1000], total: &mut 0 })
        .on_progress(|_| ControlFlow::Break(()))
        .run()
        .unwrap_err();
    assert!(matches!(error, Error::Cancelled { resume_at: None, .. }));
}

#[test]
fn a_panic_in_the_callback_leaves_whole_chunks_and_a_usable_device() {
    let gpu = builder().max_chunk_bytes(400).memory_budget(1 << 20).build().unwrap();
    let mut values = noisy(5000);
    let job = gpu.job(Stamp { value: (&mut values).into() }).on_progress(|_| panic!("on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(|| job.run())).is_err());
    assert_same(&values, &stamped(&noisy(5000), 0..100));
    gpu.run_range(Stamp { value: (&mut values).into() }, 100..5000).unwrap();
    assert_same(&values, &stamped(&noisy(5000), 0..5000));
}

#[test]
fn a_slow_kernel_starts_small_and_is_cut_finer_than_its_bytes_ask() {
    const TURNS: u32 = 20_000;
    let (gpu, before) = (builder().build().unwrap(), noisy(100_000));
    let (mut values, mut ends) = (before.clone(), Vec::new());
    let job = gpu.job(Churn { value: (&mut values).into(), turns: TURNS });
    assert_eq!(job.plan().unwrap().chunks(), 1);
    let watch = |progress: gigabind::Progress| {
        ends.push(progress.done);
        ControlFlow::Continue(())
    };
    job.on_progress(watch).run().unwrap();
    assert!(ends[0] <= 1024 && ends.len() >= 3, "{ends:?}");
    for i in (0..before.len()).step_by(997) {
        assert_eq!(values[i], churned(before[i], TURNS));
    }
}

#[test]
fn a_cheap_kernel_is_not_cut_for_time() {
    assert_eq!(
        builder()
            .build()
            .unwrap()
            .run(Stamp { value: (&mut noisy(400_000)).into() })
            .unwrap()
            .chunks(),
        1
    );
}

#[test]
fn a_report_times_the_kernel_on_request() {
    if lacks(gigabind::wgpu::Features::TIMESTAMP_QUERY) {
        return;
    }
    let (gpu, mut values) = (copying().build().unwrap(), noisy(100_000));
    assert_eq!(gpu.run(Stamp { value: (&mut values).into() }).unwrap().kernel_time(), None);
    let report = gpu.job(Churn { value: (&mut values).into(), turns: 100 }).timed().run().unwrap();
    for part in [report.copy_in_time(), report.kernel_time().unwrap(), report.copy_out_time()] {
        assert!(!part.is_zero() && part < report.elapsed(), "{report:?}");
    }
}
