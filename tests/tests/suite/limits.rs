//! Sizes at which hand-written wgpu code fails, under `wgpu::Limits::default()`.

use gigabind::{Error, Gpu, GpuBindings, GpuType, wgpu};
use gigabind_kernels::Add;

use crate::support::{
    Stamp, assert_same, bare_device, builder, copying, default_limits, lacks, noise, noisy, stamped,
};

#[test]
fn either_side_of_65535_workgroups_of_64() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x.x = x.x * 3u + index(); }")]
    struct OnePerThread<'a> {
        x: gigabind::SliceMut<'a, [u32; 4]>,
    }
    let gpu = builder()
        .limits(wgpu::Limits {
            max_compute_invocations_per_workgroup: 64,
            ..wgpu::Limits::default()
        })
        .build()
        .unwrap();
    for len in [4_194_240, 4_194_241] {
        let before = noisy(len);
        let mut x = gpu.upload(&before.iter().map(|n| [*n; 4]).collect::<Vec<_>>()).unwrap();
        assert_eq!(gpu.run(OnePerThread { x: (&mut x).into() }).unwrap().chunks(), 1);
        assert_same(
            &x.to_vec().unwrap().iter().map(|it| it[0]).collect::<Vec<_>>(),
            &stamped(&before, 0..len),
        );
    }
}

#[test]
fn records_past_one_binding_with_a_small_output() {
    #[derive(Clone, Copy, GpuType)]
    #[repr(C)]
    struct Record {
        words: [u32; 48],
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { digest = record.words[0] ^ record.words[47]; }")]
    struct Digest<'a> {
        record: &'a [Record],
        #[gpu(out)]
        digest: &'a mut [u32],
    }
    let records: Vec<_> = (0..700_000)
        .map(|i| Record { words: [noise(i, 0); 48] })
        .map(|mut it| {
            it.words[47] >>= 9;
            it
        })
        .collect();
    let mut digests = vec![0; records.len()];
    default_limits().run(Digest { record: &records, digest: &mut digests }).unwrap();
    assert_same(&digests, &records.iter().map(|it| it.words[0] ^ it.words[47]).collect::<Vec<_>>());
}

/// Adds one to `len` floats, in blocks that each start from another number.
fn add_one(gpu: &Gpu, len: usize) {
    const BLOCK: usize = 100_003;
    let (before, after): (Vec<f32>, Vec<f32>) =
        (0..2 * BLOCK).map(|i| (i as f32, i as f32 + 1.0)).unzip();
    let mut values = vec![0.0; len];
    values
        .chunks_mut(BLOCK)
        .enumerate()
        .for_each(|(n, block)| block.copy_from_slice(&before[n..][..block.len()]));
    gpu.run(Add { value: (&mut values).into(), amount: 1.0 }).unwrap();
    let bytes = bytemuck::cast_slice::<f32, u8>;
    assert!(
        values
            .chunks(BLOCK)
            .enumerate()
            .all(|(n, block)| bytes(block) == bytes(&after[n..][..block.len()]))
    );
}

#[test]
fn the_gibibyte() {
    add_one(default_limits(), 1 << 28);
}

#[test]
fn an_adopted_device_takes_640_mb() {
    let (device, _queue) = bare_device();
    add_one(&Gpu::from_device(device).unwrap(), 160_000_000);
}

#[test]
fn eight_arrays_run_and_nine_are_refused() {
    macro_rules! run_with {
        ($total:ident, $wgsl:literal, $($field:ident),*) => {{
            #[derive(GpuBindings)]
            #[gpu(wgsl = $wgsl)]
            struct Many<'a> { total: &'a mut [u32], $($field: &'a [u32],)* }
            default_limits().run(Many { total: &mut $total, $($field: &[1, 2],)* })
        }};
    }
    let mut total = [0, 0];
    run_with!(total, "fn kernel() { total = a + b + c + d + e + f + g; }", a, b, c, d, e, f, g)
        .unwrap();
    let error = run_with!(
        total,
        "fn kernel() { total = a + b + c + d + e + f + g + h; }",
        a,
        b,
        c,
        d,
        e,
        f,
        g,
        h
    )
    .unwrap_err();
    assert!(matches!(
        error,
        Error::Limit { limit: "max_storage_buffers_per_shader_stage", needed: 9, available: 8, .. }
    ));
    assert_eq!(total, [7, 14]);
}

#[test]
fn a_plan_says_what_the_run_then_does() {
    let gpu = copying().memory_budget(100_000).build().unwrap();
    let mut values = noisy(100_000);
    let arguments = Stamp { value: (&mut values).into() };
    let plan = gpu.plan(&arguments).unwrap();
    assert_eq!(gpu.memory_in_use(), 0);
    let report = gpu.run(arguments).unwrap();
    assert!(plan.chunks() > 4 && plan.largest_chunk() * plan.chunks() as u64 >= 100_000);
    assert_eq!(
        (plan.chunks(), plan.bytes_uploaded(), plan.bytes_downloaded()),
        (report.chunks(), 400_000, 400_000)
    );
    assert_eq!((report.bytes_uploaded(), report.bytes_downloaded()), (400_000, 400_000));
    assert!(plan.memory_bytes() <= 100_000);
    assert_eq!(gpu.memory_in_use(), plan.memory_bytes());
    assert_same(&values, &stamped(&noisy(100_000), 0..100_000));
}

#[test]
fn a_timed_job_fits_a_budget_that_its_chunks_would_fill() {
    if lacks(gigabind::wgpu::Features::TIMESTAMP_QUERY) {
        return;
    }
    for budget in [4096, 8192, 12_288] {
        let gpu = crate::support::builder().memory_budget(budget).build().unwrap();
        let mut values = noisy(1024);
        let report = gpu.job(Stamp { value: (&mut values).into() }).timed().run().unwrap();
        assert!(report.kernel_time().is_some());
        assert_same(&values, &stamped(&noisy(1024), 0..1024));
    }
}
