//! Which backend runs, and its work in the user's own memory.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gigabind::{Error, Gpu, GpuBindings, GpuGroup};

use super::cpu;
use crate::support::{Stamp, assert_same, builder, gpu, noisy, stamped};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {
    pair_set(1u, u_at(-1) + table_at(x % table_len()));
    counts_add(x % 7u, 1u);
    y += x;
}")]
struct Every<'a> {
    x: &'a [u32],
    y: &'a mut [u32],
    #[gpu(halo = 1, edge = zero)]
    u: &'a [u32],
    #[gpu(out, rows = 2)]
    pair: &'a mut [u32],
    #[gpu(whole)]
    table: &'a [u32],
    #[gpu(out, atomic)]
    counts: &'a mut [u32],
}

#[test]
fn slices_and_tables_are_not_copied_and_so_need_no_budget() {
    let gpu = builder().device("cpu").memory_budget(0).max_chunk_bytes(100_000).build().unwrap();
    let x = &noisy(100_003);
    let (mut y, mut pair, mut counts) = (x.clone(), vec![9; 2 * x.len()], [9; 7]);
    let arguments = Every { x, y: &mut y, u: x, pair: &mut pair, table: x, counts: &mut counts };
    assert_eq!(gpu.plan(&arguments).unwrap().memory_bytes(), 0);
    assert!(gpu.run(arguments).unwrap().chunks() > 8);
    assert_same(&y, &x.iter().map(|x| x.wrapping_mul(2)).collect::<Vec<_>>());
    let second =
        |i: usize| (if i > 0 { x[i - 1] } else { 0 }).wrapping_add(x[x[i] as usize % x.len()]);
    assert_same(&pair, &(0..x.len()).flat_map(|i| [0, second(i)]).collect::<Vec<_>>());
    assert_eq!(
        counts,
        std::array::from_fn(|bin| x.iter().filter(|x| **x % 7 == bin as u32).count() as u32)
    );
}

#[test]
fn only_the_ragged_ends_of_bytes_are_copied() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { byte += index(); }")]
    struct Ramp<'a> {
        byte: &'a mut [u8],
    }
    let gpu = builder().device("cpu").memory_budget(256).build().unwrap();
    for (start, end) in [(0, 100_000), (1, 100_000), (2, 99_999), (3, 4)] {
        let mut bytes = vec![7_u8; 100_000];
        assert!(gpu.run(Ramp { byte: &mut bytes[start..end] }).unwrap().chunks() <= 3);
        let added = |i: usize| if (start..end).contains(&i) { i - start } else { 0 };
        assert_same(&bytes, &(0..100_000).map(|i| (7 + added(i)) as u8).collect::<Vec<_>>());
    }
}

#[test]
fn a_cancelled_job_leaves_every_field_at_the_same_item() {
    let gpu = builder().device("cpu").max_chunk_bytes(800).build().unwrap();
    let x = &noisy(1000);
    let (mut y, mut pair, mut counts) = (x.clone(), vec![9; 2000], [9; 7]);
    let arguments = Every { x, y: &mut y, u: x, pair: &mut pair, table: x, counts: &mut counts };
    let error = gpu.job(arguments).on_progress(|_| ControlFlow::Break(())).run().unwrap_err();
    assert!(matches!(error, Error::Cancelled { .. }), "{error}");
    let done = counts.iter().sum::<u32>() as usize;
    assert!((100..1000).contains(&done), "{counts:?}");
    assert_eq!((pair[2 * done - 2], pair[2 * done]), (0, 9));
    assert_eq!((y[done - 1], y[done]), (x[done - 1].wrapping_mul(2), x[done]));
}

#[test]
fn a_device_destroyed_by_another_thread_stops_between_chunks() {
    for _ in 0..20 {
        let gpu = builder().device("cpu").max_chunk_bytes(40_000).build().unwrap();
        let (mut values, (tell, told)) = (noisy(500_000), std::sync::mpsc::channel());
        let outcome = std::thread::scope(|scope| {
            // wgpu panics in this thread if the job has a buffer in view at that instant.
            let destroy = || catch_unwind(AssertUnwindSafe(|| gpu.device().destroy()));
            scope.spawn(move || told.recv().map(|()| while destroy().is_err() {}));
            let signal = move |_| {
                let _ = tell.send(());
                ControlFlow::Continue(())
            };
            gpu.job(Stamp { value: (&mut values).into() }).on_progress(signal).run()
        });
        let stop = outcome.map_or_else(|error| error.resume_at().unwrap(), |it| it.items());
        assert_same(&values, &stamped(&noisy(500_000), 0..stop as usize));
    }
}

#[test]
fn info_and_reports_say_what_ran() {
    assert!(cpu().info().is_embedded() && !cpu().info().is_hardware());
    assert!(Gpu::adapters().contains(cpu().info()));
    let refused = builder().device("cpu").require_hardware().build();
    assert!(matches!(refused, Err(Error::NoDevice { .. })));

    let mut values = noisy(1000);
    let report = cpu().run(Stamp { value: (&mut values).into() }).unwrap();
    assert_eq!(report.device(), cpu().info());
    assert!(report.to_string().ends_with("on CPU (embedded)"), "{report}");
    let group = GpuGroup::new([gpu().clone(), cpu().clone()]).unwrap();
    let report = group.run(Stamp { value: (&mut values).into() }).unwrap();
    assert_eq!(report.devices(), [gpu().info().clone(), cpu().info().clone()]);
    assert_same(&values, &stamped(&stamped(&noisy(1000), 0..1000), 0..1000));
}
