//! One job over several logical devices.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use gigabind::{GpuBindings, GpuGroup};

use crate::support::{Stamp, assert_same, builder, for_all_cases, noisy, stamped, tiny_limits};

static GROUP: LazyLock<GpuGroup> = LazyLock::new(|| {
    let builders = [
        builder().max_chunk_bytes(1024),
        builder().limits(tiny_limits(4096)),
        builder().shared_memory(false).max_chunk_bytes(600),
    ];
    GpuGroup::new(builders.map(|builder| builder.build().unwrap())).unwrap()
});

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn last(a: u32, b: u32) -> u32 { return select(b, a, b == 0u); }
fn kernel() {
    y += x_at(1) + table_at(x % 5u) + pair_at(1u);
    total = y;
    latest = y % 3u * index();
    for (var k = 0u; k < y % 4u; k++) { log_push(index()); }
}")]
struct Shared<'a> {
    #[gpu(halo = 1, edge = zero)]
    x: &'a [u32],
    y: &'a mut [u32],
    #[gpu(rows = 2)]
    pair: &'a [u8],
    #[gpu(whole)]
    table: &'a [u32],
    #[gpu(reduce = sum)]
    total: &'a mut u32,
    #[gpu(reduce = last, identity = "0u")]
    latest: &'a mut u32,
    #[gpu(append)]
    log: &'a mut Vec<u32>,
}

#[test]
fn every_role_that_can_be_split_matches_rust() {
    for_all_cases(5000, |case| {
        let (x, pair, table) = (
            case.values(case.len, |n| n >> 8),
            case.values(2 * case.len, |n| n as u8),
            [5, 6, 7, 8, 9],
        );
        let (mut y, mut total, mut latest, mut log) = (vec![1; case.len], 0, 0, Vec::new());
        GROUP
            .run(Shared {
                x: &x,
                y: &mut y,
                pair: &pair,
                table: &table,
                total: &mut total,
                latest: &mut latest,
                log: &mut log,
            })
            .unwrap();
        let expected = |i: usize| {
            1 + x.get(i + 1).unwrap_or(&0) + table[x[i] as usize % 5] + u32::from(pair[2 * i + 1])
        };
        assert_same(&y, &(0..case.len).map(expected).collect::<Vec<_>>());
        assert_eq!(total, y.iter().copied().fold(0, u32::wrapping_add));
        assert_eq!(
            latest,
            (0..).zip(&y).map(|(i, y)| y % 3 * i).filter(|it| *it != 0).last().unwrap_or(0)
        );
        assert_same(
            &log,
            &(0..).zip(&y).flat_map(|(i, y)| vec![i; *y as usize % 4]).collect::<Vec<_>>(),
        );
    });
}

#[test]
fn every_device_takes_chunks_and_a_cancelled_job_resumes() {
    let (len, mut values) = (600_000, noisy(600_000));
    let halfway = |progress: gigabind::Progress| {
        if progress.done > 100_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let stop = GROUP
        .job(Stamp { value: (&mut values).into() })
        .on_progress(halfway)
        .run()
        .unwrap_err()
        .resume_at()
        .unwrap();
    assert_same(&values, &stamped(&noisy(len), 0..stop as usize));
    let report =
        GROUP.job(Stamp { value: (&mut values).into() }).range(stop..len as u64).run().unwrap();
    assert_same(&values, &stamped(&noisy(len), 0..len));
    assert!(
        report.chunks_by_device().len() == 3 && !report.chunks_by_device().contains(&0),
        "{report:?}"
    );
}

#[test]
fn what_cannot_be_split_runs_on_one_device() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { bins_add(index() % 2u, 1u); }")]
    struct Parity<'a> {
        #[gpu(atomic)]
        bins: &'a mut [u32],
    }
    let mut bins = [0; 2];
    GROUP.job(Parity { bins: &mut bins }).range(0..5001).run().unwrap();
    assert_eq!(bins, [2501, 2500]);

    let mut resident = GROUP.gpus()[2].upload(&noisy(1000)).unwrap();
    assert_eq!(
        GROUP.run(Stamp { value: (&mut resident).into() }).unwrap().chunks_by_device().len(),
        1
    );
    assert_same(&resident.to_vec().unwrap(), &stamped(&noisy(1000), 0..1000));
}

#[test]
fn losing_one_device_stops_all_at_an_exact_item() {
    let group =
        GpuGroup::new([(); 2].map(|()| builder().max_chunk_bytes(400).build().unwrap())).unwrap();
    let mut values = noisy(200_000);
    // wgpu panics if a device is destroyed while its thread has a buffer in view. So the first
    // thread to call back destroys its own, which is the first device if that is this thread.
    let (caller, once) = (std::thread::current().id(), std::sync::Once::new());
    let destroy = |_| {
        let own = usize::from(std::thread::current().id() != caller);
        once.call_once(|| group.gpus()[own].device().destroy());
        ControlFlow::Continue(())
    };
    let stop = group
        .job(Stamp { value: (&mut values).into() })
        .on_progress(destroy)
        .run()
        .unwrap_err()
        .resume_at()
        .unwrap();
    assert_same(&values, &stamped(&noisy(200_000), 0..stop as usize));
}
