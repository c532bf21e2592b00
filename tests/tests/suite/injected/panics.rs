//! A panic in the user's own code reaches the user, and leaves the `Gpu` as good as before.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gigabind::{Gpu, GpuBindings, GpuGroup, Progress, SliceMut};

use super::BUDGET;
use crate::support::{Stamp, assert_same, builder, noisy, stamped};

const LEN: usize = 5000;

fn open(is_shared: bool) -> Gpu {
    let builder = builder().memory_budget(BUDGET as u64).max_chunk_bytes(400);
    builder.shared_memory(is_shared).build().unwrap()
}

fn give_up(progress: Progress) -> ControlFlow<()> {
    if progress.done >= 1000 { resume_unwind(Box::new("mine")) } else { ControlFlow::Continue(()) }
}

#[track_caller]
fn assert_unwinds<T>(call: impl FnOnce() -> T) {
    let panic = catch_unwind(AssertUnwindSafe(call)).err().expect("it did not panic");
    assert_eq!(panic.downcast_ref(), Some(&"mine"));
}

fn assert_unharmed(gpu: &Gpu) {
    gpu.zeros::<u8>(BUDGET).expect("some of the budget has leaked");
    let mut values = noisy(LEN);
    gpu.run(Stamp { value: (&mut values).into() }).unwrap();
    assert_same(&values, &stamped(&noisy(LEN), 0..LEN));
}

/// Each item has run once or not at all.
fn assert_prefix(values: &[u32]) {
    let reached = values.iter().zip(noisy(LEN)).take_while(|(now, before)| *now != before).count();
    assert!((1000..LEN).contains(&reached), "{reached}");
    assert_same(values, &stamped(&noisy(LEN), 0..reached));
}

#[test]
fn in_a_progress_callback() {
    for gpu in [open(false), open(true)] {
        let stamp = |value: SliceMut<u32>| {
            assert_unwinds(|| gpu.job(Stamp { value }).on_progress(give_up).run());
        };
        let (mut host, mut pinned) = (noisy(LEN), gpu.pinned(LEN).unwrap());
        let mut resident = gpu.upload(&host).unwrap();
        pinned.copy_from_slice(&host);
        stamp((&mut host).into());
        stamp((&mut resident).into());
        stamp((&mut pinned).into());
        let at_return = pinned.to_vec();
        [host, resident.to_vec().unwrap(), pinned.to_vec()].iter().for_each(|it| assert_prefix(it));
        assert_same(&pinned, &at_return);
        drop(resident);
        assert_unharmed(&gpu);
    }
}

#[test]
fn in_the_callback_of_a_future_or_a_group() {
    let (gpus, mut first, mut second) = ([open(false), open(true)], noisy(LEN), noisy(LEN));
    let job = gpus[0].job(Stamp { value: (&mut first).into() }).on_progress(give_up);
    assert_unwinds(|| pollster::block_on(job.run_async()));
    assert_prefix(&first);
    // Whichever device's thread has the turn calls it.
    let group = GpuGroup::new(gpus.clone()).unwrap();
    for _ in 0..10 {
        second.copy_from_slice(&noisy(LEN));
        assert_unwinds(|| {
            group.job(Stamp { value: (&mut second).into() }).on_progress(give_up).run()
        });
        assert_prefix(&second);
    }
    gpus.iter().for_each(assert_unharmed);
}

#[test]
fn in_spawned_work_or_with_a_bind_group() {
    #[derive(GpuBindings)]
    struct Bound<'a> {
        values: &'a mut [u32],
    }
    let (gpu, mut values) = (open(false), noisy(LEN));
    let mine = || resume_unwind(Box::new("mine"));
    assert_unwinds(|| gpu.spawn((), move |_, ()| -> () { mine() }).join());
    assert_unwinds(|| gpu.with_bind_group(Bound { values: &mut values }, |_| -> () { mine() }));
    assert_same(&values, &noisy(LEN));
    assert_unharmed(&gpu);
}

#[test]
fn a_callback_may_use_the_gpu_and_jobs_may_nest_in_rayon() {
    use rayon::prelude::*;

    // Copies this large wait for other threads, and a rayon worker that waits starts other tasks.
    let (gpu, len) =
        (builder().memory_budget(8 << 20).shared_memory(false).build().unwrap(), 1 << 19);
    let expected = stamped(&noisy(len), 0..len);
    (0..12).into_par_iter().with_max_len(1).for_each(|_| {
        let (mut values, mut inner) = (noisy(len), Ok(()));
        let watch = |_| {
            inner = inner.clone().and(gpu.wait());
            ControlFlow::Continue(())
        };
        gpu.job(Stamp { value: (&mut values).into() }).on_progress(watch).run().unwrap();
        inner.unwrap();
        assert_same(&values, &expected);
    });
}
