//! Bad input gets a typed error that names the cause, and nothing is written.

use gigabind::{Error, Gpu, GpuBindings, GpuGroup, Mismatch, Slice, wgpu};
use gigabind_kernels::Axpy;

use crate::support::{Stamp, bare_device, builder, copying, gpu, tiny_limits};

#[track_caller]
fn mismatch<T: std::fmt::Debug>(outcome: gigabind::Result<T>) -> Mismatch {
    match outcome {
        Err(Error::Mismatch { problem, .. }) => problem,
        other => panic!("expected a mismatch, not {other:?}"),
    }
}

#[track_caller]
fn limit<T: std::fmt::Debug>(outcome: gigabind::Result<T>) -> (&'static str, u64, u64) {
    match outcome {
        Err(Error::Limit { limit, needed, available, .. }) => (limit, needed, available),
        other => panic!("expected a limit, not {other:?}"),
    }
}

#[test]
fn mismatched_lengths_name_both_fields() {
    let mut y = [1.0, 2.0];
    let error = gpu().run(Axpy { a: 1.0, x: (&[1.0; 3]).into(), y: (&mut y).into() }).unwrap_err();
    assert_eq!(error.to_string(), "`Axpy`: `y` has 2 items, but `x` has 3");
    assert_eq!((y, error.resume_at()), ([1.0, 2.0], None));
}

#[test]
fn ranges_must_lie_within_the_data() {
    let mut values = [1, 2, 3];
    for (start, end) in [(2, 4), (2, 1)] {
        assert!(
            matches!(mismatch(gpu().run_range(Stamp { value: (&mut values).into() }, start..end)), Mismatch::Range { start: from, end: to, len: 3, .. } if (from, to) == (start, end))
        );
    }
    let mut resident = gpu().upload(&values).unwrap();
    assert!(matches!(
        mismatch(gpu().run(Stamp { value: resident.slice_mut(1..=3) })),
        Mismatch::Range { start: 1, end: 4, len: 3, .. }
    ));
    assert!(matches!(mismatch(gpu().fill(resident.split_at_mut(4).0, 0)), Mismatch::Range { .. }));
    assert!(matches!(
        mismatch(gpu().copy(&[1, 2], &mut resident)),
        Mismatch::Items { items: 3, other_items: 2, .. }
    ));
    assert_eq!((values, resident.to_vec().unwrap()), ([1, 2, 3], vec![1, 2, 3]));
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { total = row_at(index()); }")]
struct RowSum<'a> {
    #[gpu(rows = cols, out_of_range = zero)]
    row: Slice<'a, u32>,
    cols: i32,
    #[gpu(reduce = sum, out)]
    total: &'a mut u32,
}

#[test]
fn rows_must_divide_the_data_and_fit_the_limits() {
    let (data, mut total) = (vec![1; 2000], 7);
    let mut run =
        |gpu: &Gpu, cols| gpu.run(RowSum { row: (&data).into(), cols, total: &mut total });
    assert!(
        matches!(mismatch(run(gpu(), 3)), Mismatch::Rows { field, len: 2000, row: 3, .. } if field == "row")
    );
    assert!(
        matches!(mismatch(run(gpu(), 0)), Mismatch::Rows { field, len: 2000, row: 0, .. } if field == "row")
    );
    assert!(
        matches!(mismatch(run(gpu(), -1)), Mismatch::NegativeExtent { field, .. } if field == "row")
    );
    assert_eq!(
        limit(run(&builder().limits(tiny_limits(4096)).build().unwrap(), 2000)),
        ("max_storage_buffer_binding_size", 8000, 4096)
    );
    assert_eq!(
        limit(run(&builder().max_chunk_bytes(100).build().unwrap(), 2000)),
        ("max_chunk_bytes", 8000, 100)
    );
    let starved = run(&copying().memory_budget(1000).build().unwrap(), 2000);
    assert!(
        matches!(
            starved,
            Err(Error::OutOfMemory {
                needed: 8000..,
                available: Some(1000),
                resume_at: Some(0),
                ..
            })
        ),
        "{starved:?}"
    );
    assert_eq!(total, 7);
}

#[test]
fn a_job_needs_a_length_that_its_index_can_hold() {
    let mut total = 7;
    let mut arguments = RowSum { row: (&[0_u32; 0]).into(), cols: 0, total: &mut total };
    assert_eq!(mismatch(gpu().run(&mut arguments)), Mismatch::NoLength);
    assert_eq!(
        limit(gpu().run_range(&mut arguments, (1 << 32) - 1..(1 << 32) + 1)),
        ("the range of u32", (1 << 32) + 1, 1 << 32)
    );
    assert_eq!(*arguments.total, 7);
    gpu().run_range(&mut arguments, (1 << 32) - 1..1 << 32).unwrap();
    assert_eq!(total, 0);
}

#[test]
fn impossible_limits_are_named() {
    let with = |limits| builder().limits(limits).build();
    assert_eq!(
        limit(with(wgpu::Limits { max_bind_groups: 1000, ..wgpu::Limits::default() })).0,
        "max_bind_groups"
    );
    assert_eq!(limit(with(tiny_limits(8))), ("max_storage_buffer_binding_size", 16, 8));
    assert_eq!(
        limit(with(wgpu::Limits {
            max_compute_workgroups_per_dimension: 0,
            ..wgpu::Limits::default()
        }))
        .0,
        "max_compute_workgroups_per_dimension"
    );
    assert_eq!(limit(builder().max_chunk_bytes(0).build()).0, "max_chunk_bytes");
}

#[test]
fn a_missing_feature_names_kernel_feature_and_adapter() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x *= 2.0; }")]
    struct Precise<'a> {
        x: &'a mut [f64],
    }
    let (device, _queue) = bare_device();
    let (gpu, mut x) = (Gpu::from_device(device).unwrap(), [1.0]);
    let error = gpu.run(Precise { x: &mut x }).unwrap_err();
    assert!(matches!(error, Error::MissingFeature { .. }));
    assert!(
        ["Precise", "SHADER_F64", gpu.info().name()]
            .iter()
            .all(|part| error.to_string().contains(part)),
        "{error}"
    );
    assert!(matches!(
        gpu.job(Stamp { value: (&mut [1]).into() }).timed().run(),
        Err(Error::MissingFeature { .. })
    ));
    assert_eq!(x, [1.0]);
    gpu.run(Stamp { value: (&mut [1]).into() }).unwrap();
}

#[test]
fn an_array_belongs_to_one_device() {
    let mut elsewhere = builder().build().unwrap().upload(&[1, 2]).unwrap();
    assert!(
        matches!(mismatch(gpu().run(Stamp { value: (&mut elsewhere).into() })), Mismatch::OtherDevice { field, .. } if field == "value")
    );
    assert_eq!(elsewhere.to_vec().unwrap(), [1, 2]);
}

#[test]
fn the_choice_of_adapter_is_visible_and_can_be_steered() {
    let adapters = Gpu::adapters();
    assert!(adapters.is_sorted_by_key(|it| (!it.is_hardware(), !it.is_embedded())));
    assert!(adapters[0].is_hardware() || adapters[0].is_embedded());
    assert_eq!(builder().device("").build().unwrap().info(), &adapters[0]);
    assert_eq!(
        builder().device(adapters.len() - 1).build().unwrap().info(),
        adapters.last().unwrap()
    );
    assert_eq!(
        builder().device(adapters[0].name()[1..].to_uppercase()).build().unwrap().info(),
        &adapters[0]
    );
    assert_eq!(builder().device("").require_hardware().build().is_ok(), adapters[0].is_hardware());
    let (device, _queue) = bare_device();
    let is_hardware = builder().adopt(device.clone()).unwrap().info().is_hardware();
    assert_eq!(builder().require_hardware().adopt(device).is_ok(), is_hardware);

    let error = builder().device("no such card").build().unwrap_err();
    assert!(
        matches!(&error, Error::NoDevice { reason, .. } if reason.contains(adapters[0].name())),
        "{error}"
    );
    assert!(matches!(GpuGroup::new([]), Err(Error::NoDevice { .. })));
}

#[test]
fn a_device_without_its_queue_cannot_be_adopted() {
    let (device, _) = bare_device();
    let is_refused = matches!(Gpu::from_device(device), Err(Error::NoDevice { .. }));
    // The CPU backend keeps its queue.
    assert_eq!(is_refused, !gpu().info().is_embedded());
}

#[test]
fn absurd_lengths_are_out_of_memory() {
    assert!(matches!(gpu().pinned::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    assert!(matches!(gpu().zeros::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
}
