//! What Metal and other platforms do differently, through simulated profiles and injected faults.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gigabind::injection::{Failure, Profile, Step};
use gigabind::wgpu::Features;
use gigabind::{Error, Gpu, GpuBindings, GpuBuilder, Mismatch, SliceMut};

use crate::support::{Stamp, assert_same, builder, gpu, noise, noisy, report_skipped, stamped};

fn apple() -> GpuBuilder {
    builder().simulate(Profile::Apple)
}

#[test]
fn a_profile_takes_features_and_limits_away() {
    let [apple, fxc, webgpu] = [Profile::Apple, Profile::Fxc, Profile::WebGpu]
        .map(|profile| builder().simulate(profile).build().unwrap());
    assert!(!apple.device().features().contains(Features::SHADER_F64));
    assert!(!fxc.device().features().intersects(Features::SUBGROUP | Features::SHADER_F16));
    assert_eq!(webgpu.device().features(), Features::empty());
    assert_eq!(webgpu.capacity().binding_bytes, 128 << 20);
    assert_eq!([&apple, &webgpu].map(|it| it.capacity().workgroup_memory_bytes >> 10), [32, 16]);
    let refused = gigabind_kernels::sum(&apple, &[1.0_f64, 2.0]);
    assert!(matches!(refused, Err(Error::MissingFeature { .. })));
}

/// A Mac that aborts the compute pass of this number, and runs the rest of its submission.
fn aborting(pass: usize) -> Gpu {
    let passes = AtomicUsize::new(0);
    let decide = move |step| {
        (step == Step::Pass && passes.fetch_add(1, Ordering::Relaxed) == pass)
            .then_some(Failure::Refusal)
    };
    apple().max_chunk_bytes(400).inject(decide).build().unwrap()
}

#[test]
fn an_aborted_pass_is_an_error_and_its_chunk_is_not_copied_back() {
    for pass in [0, 3, 9] {
        let mut values = noisy(1000);
        let error = aborting(pass).run(Stamp { value: (&mut values).into() }).unwrap_err();
        assert!(matches!(error, Error::DeviceLost { .. }), "{error}");
        let done = error.resume_at().unwrap() as usize;
        assert!(done <= 100 * pass);
        assert_same(&values, &stamped(&noisy(1000), 0..done));
    }
}

#[test]
fn an_aborted_pass_of_queued_work_fails_the_next_read() {
    let gpu = aborting(3);
    let mut values = gpu.upload(&noisy(50)).unwrap();
    let outcome = (0..6).try_for_each(|_| {
        gpu.run(Stamp { value: (&mut values).into() })?;
        gpu.flush()
    });
    assert!(matches!(outcome.and_then(|()| values.to_vec()), Err(Error::DeviceLost { .. })));
}

#[test]
fn a_mac_has_a_budget_by_default_and_refuses_an_array_past_it() {
    let gpu = apple().build().unwrap();
    assert_eq!(gpu.capacity().memory_budget.map(|bytes| bytes >> 20), Some(5461));
    assert!(matches!(gpu.zeros::<u8>(6 << 30), Err(Error::OutOfMemory { .. })));
    let own = apple().memory_budget(7 << 30).build().unwrap();
    assert_eq!(own.capacity().memory_budget, Some(7 << 30));
}

#[test]
fn a_device_in_the_hosts_memory_keeps_little_of_it_idle() {
    let gpu = builder().build().unwrap();
    if !gpu.info().shares_memory() {
        return report_skipped("has memory of its own");
    }
    drop([(); 5].map(|()| gpu.scratch::<u8>(100 << 20).unwrap()));
    assert_eq!(gpu.memory_in_use(), 200 << 20);
}

#[derive(GpuBindings)]
#[gpu(fast_math, wgsl = "fn kernel() { least = x; greatest = x; }")]
struct Extremes<'a> {
    x: &'a [f32],
    #[gpu(out, reduce = min)]
    least: &'a mut f32,
    #[gpu(out, reduce = max)]
    greatest: &'a mut f32,
}

#[test]
fn nan_hides_no_extreme_under_the_drivers_own_arithmetic() {
    let value = |at| if at % 3 == 1 { noise(at, 1) as i32 as f32 } else { f32::NAN };
    let x = Vec::from_iter((0..5000).map(value));
    let (mut least, mut greatest) = (0.0, 0.0);
    apple()
        .build()
        .unwrap()
        .run(Extremes { x: &x, least: &mut least, greatest: &mut greatest })
        .unwrap();
    let expected = [f32::min, f32::max].map(|pick| x.iter().copied().fold(f32::NAN, pick));
    assert_eq!([least, greatest], expected);
}

/// Each workgroup counts the nonzero values that it finds in its memory, and then leaves none zero.
#[derive(GpuBindings)]
#[gpu(wgsl = "
override len: u32;
struct Cell { flag: bool, counts: array<atomic<u32>, 3>, turn: mat2x2f }
var<workgroup> line: array<u32, len>;
var<workgroup> grid: array<array<vec2f, 5>, 7>;
var<workgroup> cells: array<Cell, 11>;
var<workgroup> lone: i32;

@compute @workgroup_size(8, 4)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane != 31u { return; }
    var count = u32(lone);
    lone = 1;
    for (var k = 0u; k < len; k++) { count += line[k]; line[k] = 1u; }
    for (var k = 0u; k < 35u; k++) { count += u32(grid[k / 5u][k % 5u].y); grid[k / 5u][k % 5u] = vec2(1.0); }
    for (var k = 0u; k < 33u; k++) { count += atomicExchange(&cells[k / 3u].counts[k % 3u], 1u); }
    for (var k = 0u; k < 11u; k++) {
        count += u32(cells[k].flag) + u32(cells[k].turn[1].y);
        cells[k].flag = true;
        cells[k].turn[1] = vec2(1.0);
    }
    found[group.x] = 1000u * group.x + count;
}")]
struct Leftovers<'a> {
    found: &'a mut [u32],
    len: u32,
}

#[test]
fn workgroup_memory_of_any_type_starts_as_zeros_on_metal() {
    // The checks find a lane that reads a place before the lane that zeroes it is done.
    for builder in [apple(), apple().device("cpu").checked(true)] {
        let gpu = builder.build().unwrap();
        for len in [1, 33, 700] {
            let mut found = vec![0; 300];
            gpu.dispatch(Leftovers { found: &mut found, len }, [300, 1, 1]).unwrap();
            assert_same(&found, &Vec::from_iter((0..300).map(|group| 1000 * group)));
        }
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { table_set(index(), index()); }")]
struct Rewrite<'a> {
    #[gpu(out, whole)]
    table: SliceMut<'a, u32>,
}

#[test]
fn thousands_of_kernels_can_be_recorded_into_one_pass() {
    let gpu = apple().build().unwrap();
    let mut values = gpu.upload(&noisy(9)).unwrap();
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for _ in 0..2100 {
        gpu.record_in_pass(&mut pass, Stamp { value: (&mut values).into() }).unwrap();
    }
    let refused =
        gpu.job(Rewrite { table: (&mut values).into() }).range(0..1).record_in_pass(&mut pass);
    assert!(matches!(refused, Err(Error::Mismatch { problem: Mismatch::NeedsEncoder, .. })));
    drop(pass);
    gpu.device().queue().submit([encoder.finish()]);
    assert_same(&values.to_vec().unwrap(), &(0..2100).fold(noisy(9), |it, _| stamped(&it, 0..9)));
}

#[test]
fn more_passes_than_metal_can_hold_are_refused_until_they_are_submitted() {
    let gpu = apple().build().unwrap();
    let mut values = gpu.upload(&noisy(9)).unwrap();
    for is_submitted in [true, false, true] {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut record = || gpu.record(&mut encoder, Stamp { value: (&mut values).into() });
        (0..1750).for_each(|_| record().unwrap());
        assert!(matches!(record(), Err(Error::Limit { needed: 3502, available: 3500, .. })));
        gpu.device().queue().submit(is_submitted.then(|| encoder.finish()));
    }
    assert_same(&values.to_vec().unwrap(), &(0..3500).fold(noisy(9), |it, _| stamped(&it, 0..9)));
}

#[test]
fn a_job_that_clears_first_takes_a_third_command_buffer_on_metal() {
    let gpu = apple().build().unwrap();
    let mut table = gpu.zeros(9).unwrap();
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut record =
        || gpu.job(Rewrite { table: (&mut table).into() }).range(0..1).record(&mut encoder);
    assert_eq!((0..1750).take_while(|_| record().is_ok()).count(), 3500 / 3);
}

#[test]
fn an_apple_gpus_subgroups_have_the_size_that_its_pipelines_report() {
    let sizes = apple().device("cpu").build().unwrap().capacity().subgroup_sizes;
    assert_eq!(sizes, Some([32, 32]));
    assert_eq!(builder().simulate(Profile::Fxc).build().unwrap().capacity().subgroup_sizes, None);
}

#[test]
fn timestamps_of_zero_give_no_time_and_leave_the_result_right() {
    let are_zero = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&are_zero);
    let decide = move |step| {
        (step == Step::ReadTimer && switch.swap(false, Ordering::Relaxed))
            .then_some(Failure::Refusal)
    };
    let gpu = apple().max_chunk_bytes(400).inject(decide).build().unwrap();
    for is_broken in [false, true, false] {
        are_zero.store(is_broken, Ordering::Relaxed);
        let mut values = noisy(1000);
        let report = gpu.job(Stamp { value: (&mut values).into() }).timed().run().unwrap();
        assert_eq!(report.kernel_time().map(|it| it.is_zero()), (!is_broken).then_some(false));
        assert_same(&values, &stamped(&noisy(1000), 0..1000));
    }
}

#[test]
fn pinned_arrays_beyond_a_drivers_count_of_allocations_are_staged() {
    if !gpu().pinned::<u32>(1).unwrap().is_shared() || gpu().info().is_embedded() {
        return report_skipped("imports no host memory");
    }
    let gpu = builder().build().unwrap();
    let mut arrays = Vec::from_iter((0..2050).map(|_| gpu.pinned::<u32>(9).unwrap()));
    assert_eq!(arrays.iter().filter(|it| it.is_shared()).count(), 2048);
    for array in &mut arrays[2046..] {
        array.copy_from_slice(&noisy(9));
        gpu.run(Stamp { value: array.into() }).unwrap();
        assert_same(array, &stamped(&noisy(9), 0..9));
    }
    arrays.remove(0);
    assert!(gpu.pinned::<u32>(9).unwrap().is_shared());
}
