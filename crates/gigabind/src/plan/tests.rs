//! Properties of plans, at sizes and limits that no test device could run.

use std::time::Duration;

use gigabind_codegen::{
    Access, Edge, Field, Program, Reduction, Role, Scalar, Signature, Source, Type,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::*;
use crate::Error;

/// A number up to `2^bits`, with every magnitude as likely as the next.
fn any_size(bits: u32) -> impl Strategy<Value = u64> {
    (0..=bits).prop_flat_map(|bits| 1..=1_u64 << bits)
}

#[derive(Clone, Debug)]
struct Array {
    role: Role,
    size: u32,
    extent: u64,
    /// On the host, pinned, or on the device.
    place: u8,
    first: u64,
}

fn any_array() -> impl Strategy<Value = Array> {
    let roles = vec![
        Role::Element,
        Role::Element,
        Role::Rows,
        Role::Halo(Edge::Wrap),
        Role::Halo(Edge::Clamp),
        Role::Reduce(Reduction::Sum),
        Role::Append,
    ];
    let size = prop::sample::select(vec![1, 2, 3, 4, 8, 12, 44, 192]);
    (prop::sample::select(roles), size, any_size(6), 0..3_u8, prop_oneof![Just(0), 0..40_u64])
        .prop_map(|(role, size, extent, place, first)| Array { role, size, extent, place, first })
}

fn any_caps() -> impl Strategy<Value = Caps> {
    (any_size(33), any_size(16), any_size(10), any_size(40), any::<[bool; 3]>()).prop_map(
        |(binding, axis, threads, chunk, flags)| {
            let limits = wgpu::Limits {
                max_storage_buffer_binding_size: binding + 16,
                max_buffer_size: binding + 256,
                max_compute_workgroups_per_dimension: axis as u32,
                max_compute_invocations_per_workgroup: threads as u32,
                ..wgpu::Limits::default()
            };
            let features =
                if flags[0] { Features::MAPPABLE_PRIMARY_BUFFERS } else { Features::empty() };
            let imports = flags[1] && binding >= 64 << 10;
            Caps {
                max_chunk_bytes: chunk,
                imports,
                shares_memory: flags[2],
                ..Caps::of_limits(&limits, features)
            }
        },
    )
}

fn program(arrays: &[Array]) -> Program {
    let fields = arrays.iter().enumerate().map(|(index, array)| {
        let access =
            if matches!(array.role, Role::Halo(_)) { Access::Read } else { Access::ReadWrite };
        Field::new(
            &format!("field{index}"),
            Type::array(Type::Scalar(Scalar::U8), array.size),
            array.role.clone(),
            access,
        )
    });
    let signature = Signature { fields: fields.collect(), ..Signature::default() };
    Program::new(signature, vec![Source::new("", "fn kernel() {}")]).unwrap()
}

fn load(array: &Array, total: u64, caps: &Caps) -> Load {
    let size = u64::from(array.size);
    let len = match array.role {
        Role::Rows => total * array.extent,
        Role::Reduce(_) => 1,
        Role::Append => 0,
        _ => total,
    };
    let paged = |page_bytes| Paged { offset: array.first * size, page_bytes, is_padded: true };
    let home = match (array.place, caps.page_bytes(size, (array.first + len) * size)) {
        _ if !array.role.is_split() => Home::Host,
        (1, _) if caps.imports => Home::Pinned(paged(1 << caps.binding_bytes.ilog2())),
        (2, Ok(page_bytes)) => Home::Device(paged(page_bytes)),
        _ => Home::Host,
    };
    Load { first: 0, len, extent: array.extent, home }
}

/// Checks that the chunk of `items` is within every limit, and has what it needs.
fn check_chunk(plan: &Plan, caps: &Caps, items: &std::ops::Range<u64>) {
    let (workload, count) = (plan.workload, items.end - items.start);
    let [x, y, _] = plan.grid(plan.groups(count)).map(u64::from);
    assert!(x.max(y) <= caps.grid_axis && x * y * plan.items_per_group() >= count);
    assert!(x * y * plan.items_per_group() <= u64::from(u32::MAX));
    for (index, field, load) in workload.split_fields() {
        let (window, size) = (workload.window(index, items), field.ty.size());
        assert!(
            window.bytes() <= caps.binding_bytes
                && count * workload.item_bytes(index) <= caps.max_chunk_bytes
        );
        assert!(
            plan.route(index, items) == Route::Direct || window.bytes() <= plan.rooms[index].bytes
        );
        let holds = |element: u64| window.stretches.iter().any(|it| it.contains(&(element * size)));
        let (radius, len) = (i128::from(load.extent), i128::from(load.len));
        for read in [i128::from(items.start) - radius, i128::from(items.end - 1) + radius] {
            match field.role {
                Role::Halo(Edge::Wrap) => assert!(holds(read.rem_euclid(len) as u64)),
                Role::Halo(_) => assert!(holds(read.clamp(0, len - 1) as u64)),
                _ => assert_eq!(window.bytes(), count * workload.item_bytes(index)),
            }
        }
    }
}

#[test]
fn a_plan_covers_each_item_once_within_every_limit_or_refuses() {
    const CASES: u32 = 3000;
    let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let job = (prop::collection::vec(any_array(), 0..4), any_size(36), any::<[u16; 2]>());
    let planned = std::cell::Cell::new(0);
    let outcome = runner.run(
        &(job, any_caps(), any_size(40), any_size(40)),
        |((arrays, total, cuts), caps, budget, allowed)| {
            let program = program(&arrays);
            let loads = arrays.iter().map(|array| load(array, total, &caps)).collect();
            let start = u64::from(cuts[0] % 3).min(1) * (u64::from(cuts[0]) % total);
            let end = total - u64::from(cuts[1] % 2) * (u64::from(cuts[1]) % (total - start));
            let workload = Workload::new(&program, loads, Vec::new(), Some(start..end)).unwrap();
            let plan = match Plan::new(&workload, &caps, budget) {
                Ok(plan) => plan,
                Err(
                    Error::Limit { needed, available, .. }
                    | Error::OutOfMemory { needed, available: Some(available), .. },
                ) => {
                    assert!(needed > available);
                    return Ok(());
                }
                Err(other) => panic!("{other}"),
            };
            assert!(plan.memory_bytes() <= budget);
            let buffers = plan.rooms.iter().flat_map(|room| {
                [room.upload, room.device, room.readback].map(|it| (room.bytes, it))
            });
            for (bytes, (_, size)) in buffers.filter_map(|(bytes, it)| Some((bytes, it?))) {
                assert!((bytes.next_multiple_of(16)..=caps.buffer_bytes).contains(&size));
            }
            // A job of billions of tiny chunks is followed for a while only.
            let mut next = start;
            for _ in 0..200 {
                if next < end {
                    let count = plan.cut(next, allowed);
                    assert!(count > 0 && next + count <= end);
                    check_chunk(&plan, &caps, &(next..next + count));
                    next += count;
                }
            }
            planned.set(planned.get() + u32::from(next == end));
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(planned.get() > CASES / 4, "only {} jobs were followed to their end", planned.get());
}

/// The time of each chunk of a job of `total` items, on a device where a chunk takes `cost`.
fn simulate(total: u64, cost: impl Fn(u64) -> Duration) -> Vec<Duration> {
    let (mut pace, mut left, mut times) = (Pace::new(true), total, Vec::new());
    while left > 0 {
        let items = pace.allowed().min(left);
        pace.measure(items, cost(items));
        times.push(cost(items));
        left -= items;
    }
    times
}

#[test]
fn twenty_seconds_of_work_goes_in_short_submissions() {
    let times = simulate(1_000_000, |items| Duration::from_micros(20 * items + 100));
    assert!(times.iter().all(|time| *time <= Duration::from_millis(110)), "{times:?}");
    assert!(times.len() < 210);
}

#[test]
fn a_wide_device_is_filled_even_when_one_item_takes_longer_than_the_target() {
    let times = simulate(10_000_000, |items| Duration::from_millis(300 * items.div_ceil(270_000)));
    assert!(times.iter().all(|time| *time <= Duration::from_millis(600)));
    assert!(times.len() < 60, "{} chunks", times.len());
}

#[test]
fn a_quick_loop_pays_for_few_probes() {
    assert!(simulate(1 << 22, |items| Duration::from_nanos(items / 100 + 50_000)).len() <= 4);
}
