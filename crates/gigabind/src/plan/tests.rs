//! Properties of plans, at sizes and limits that no test device could run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use gigabind_codegen::{
    Access, Edge, Field, Reduction, Reflection, Role, Scalar, Signature, Source, Tile, Type,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use wgpu::Features;

use super::buffer::{Buffer, Residency};
use super::caps::{BINDING_ARRAYS, Caps};
use super::choice::CANDIDATES;
use super::chunks::{Placement, Plan, Route};
use super::job::{Job, Selection};
use super::layout::Paged;
use super::planner::plan_job;
use super::roles::role::Domain;
use super::stage::Stage;
use super::throughput::ThroughputEstimate;
use crate::base::error::Error;
use crate::kernel::checked::{HostCode, Kernel};

/// A number up to `2^bits`, with every magnitude as likely as the next.
fn any_size(bits: u32) -> impl Strategy<Value = u64> {
    (0..=bits).prop_flat_map(|bits| 1..=1_u64 << bits)
}

#[derive(Clone, Debug)]
struct Array {
    role: Role,
    size: u32,
    extent: u64,
    is_written: bool,
    /// On the host, pinned, on the device, aliased or borrowed.
    place: u8,
    /// Where it starts in its memory, in elements.
    first: u64,
    table_len: u64,
}

#[derive(Clone, Debug)]
enum Items {
    Flat(u64),
    Shaped(Vec<u64>),
    Grid([u32; 3]),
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
        Role::Whole { rows: false },
        Role::Atomic,
    ];
    let size = prop::sample::select(vec![1, 2, 3, 4, 8, 12, 44, 192]);
    let first = prop_oneof![Just(0), 0..40_u64];
    (prop::sample::select(roles), size, any_size(6), any::<bool>(), 0..5_u8, first, any_size(24))
        .prop_map(|(role, size, extent, is_written, place, first, table_len)| Array {
            role,
            size,
            extent,
            is_written,
            place,
            first,
            table_len,
        })
}

fn any_items() -> impl Strategy<Value = Items> {
    prop_oneof![
        2 => any_size(36).prop_map(Items::Flat),
        1 => prop::collection::vec(any_size(10), 2..=3).prop_map(Items::Shaped),
        1 => (any_size(20), any_size(5), any_size(3)).prop_map(|(x, y, z)| Items::Grid([x, y, z].map(|it| it as u32))),
    ]
}

/// A stencil, a kernel on long rows or a reduction on a real device's limits, which chance alone seldom gives.
fn everyday_job() -> impl Strategy<Value = (Vec<Array>, Items, Caps)> {
    let roles =
        [(Role::Halo(Edge::Clamp), 2), (Role::Rows, 512), (Role::Reduce(Reduction::Sum), 0)];
    let shape = prop::collection::vec((8..100_u64).prop_map(|it| 4 * it), 2..=3);
    let limits = (Just(1 << 30), Just(65535), Just(256), 1 << 20..1_u64 << 30);
    (any_array(), prop::sample::select(roles.to_vec()), shape, caps_with(limits)).prop_map(
        |(array, (role, extent), shape, caps)| {
            let array = Array { role, extent, size: 4, is_written: true, ..array };
            (vec![array], Items::Shaped(shape), caps)
        },
    )
}

fn any_job() -> impl Strategy<Value = (Vec<Array>, Items, Caps)> {
    let caps = caps_with((any_size(33), any_size(16), any_size(10), any_size(40)));
    prop_oneof![6 => (prop::collection::vec(any_array(), 0..4), any_items(), caps), 1 => everyday_job()]
}

/// `limits` are those of a binding, an axis of the grid, a workgroup's threads and a chunk.
fn caps_with(limits: impl Strategy<Value = (u64, u64, u64, u64)>) -> impl Strategy<Value = Caps> {
    (limits, any::<[bool; 4]>()).prop_map(|((binding, axis, threads, chunk), flags)| {
        let limits = wgpu::Limits {
            max_storage_buffer_binding_size: binding + 16,
            max_buffer_size: binding + 256,
            max_compute_workgroups_per_dimension: axis as u32,
            max_compute_invocations_per_workgroup: threads as u32,
            max_binding_array_elements_per_shader_stage: 1000,
            ..wgpu::Limits::default()
        };
        let mut features = Features::empty();
        features.set(Features::MAPPABLE_PRIMARY_BUFFERS, flags[0]);
        features.set(BINDING_ARRAYS, flags[3]);
        let imports = flags[1] && binding >= 64 << 10;
        Caps {
            max_chunk_bytes: chunk,
            imports,
            shares_memory: flags[2],
            subgroup_sizes: flags[3].then_some([8, 8]),
            ..Caps::of_limits(&limits, features)
        }
    })
}

fn kernel(arrays: &[Array], items: &Items) -> Arc<Kernel> {
    let is_grid = matches!(items, Items::Grid(_));
    let fields = arrays.iter().enumerate().map(|(index, array)| {
        // A workgroup kernel has no halos or reductions, and binds an array with no role as it is.
        let role = match &array.role {
            Role::Halo(_) | Role::Reduce(_) if is_grid => Role::Rows,
            role => role.clone(),
        };
        let access = match role {
            Role::Halo(_) => Access::Read,
            Role::Element | Role::Rows | Role::Whole { .. } if !array.is_written => Access::Read,
            _ => Access::ReadWrite,
        };
        let ty = match role {
            Role::Atomic => Type::Scalar(if array.is_written { Scalar::F32 } else { Scalar::U32 }),
            Role::Element if is_grid => Type::Scalar(Scalar::U32),
            _ => Type::array(Type::Scalar(Scalar::U8), array.size),
        };
        Field::new(&format!("field{index}"), ty, role, access)
    });
    let mut signature = Signature { fields: fields.collect(), ..Signature::default() };
    if let Items::Shaped(shape) = items {
        let ty = Type::array(Type::Scalar(Scalar::U32), shape.len() as u32);
        signature.shape = Some(arrays.len());
        signature.fields.push(Field::new("size", ty, Role::Parameter, Access::Read));
    }
    // The planner goes by the names in the text: to get tiles and teams, it need not compile.
    let reads =
        arrays.iter().enumerate().filter(|(_, it)| it.is_written).map(|(index, it)| {
            match it.role {
                Role::Halo(_) => format!("field{index}_at(0); ").repeat(8),
                Role::Rows => "team_lane(); ".to_owned(),
                _ => String::new(),
            }
        });
    let text = match is_grid {
        true => "@compute @workgroup_size(8) fn main() {}".to_owned(),
        false => format!("fn kernel() {{ {} }}", reads.collect::<String>()),
    };
    Kernel::new(signature, vec![Source::new("", &text)], HostCode::default()).unwrap()
}

/// Gives `buffer` the length and the place that `array` has in a job of `total` items.
fn describe(buffer: &mut Buffer, array: &Array, total: u64, caps: &Caps) {
    let role = &buffer.field.role;
    buffer.len = match role {
        Role::Rows => total * array.extent,
        Role::Reduce(_) => 1,
        Role::Append => 0,
        _ if role.is_table() => array.table_len,
        _ => total,
    };
    buffer.extent = if matches!(role, Role::Rows | Role::Halo(_)) { array.extent } else { 0 };
    let offset = array.first * buffer.size;
    let paged = |page_bytes| Paged { offset, page_bytes, is_padded: true };
    buffer.residency =
        match (array.place, caps.page_bytes(buffer.size, offset + buffer.len * buffer.size)) {
            _ if !role.is_split() && !role.is_table() => Residency::Host,
            (1, _) if caps.imports && role.is_split() => {
                Residency::Pinned(paged(1 << caps.binding_bytes.ilog2()))
            }
            (2, Ok(page_bytes)) => Residency::Device(paged(page_bytes)),
            (3, _) => Residency::Aliased,
            (4, _) => Residency::Borrowed(offset % 4),
            _ => Residency::Host,
        };
}

fn job<'a>(
    kernel: &'a Arc<Kernel>,
    arrays: &[Array],
    items: &Items,
    cuts: [u16; 2],
    caps: &Caps,
) -> Job<'a> {
    let fields = &kernel.program.signature().fields;
    let (total, domain) = match items.clone() {
        Items::Flat(total) => (total, Domain::Items),
        Items::Shaped(shape) => (shape.iter().product(), Domain::Items),
        Items::Grid(workgroups) => {
            let axes = if fields.iter().any(|it| it.role == Role::Rows) { 1 } else { 3 };
            let reflection = Arc::new(Reflection {
                workgroup_size: [8, 1, 1],
                workgroup_bytes: 0,
                measured: Vec::new(),
            });
            (
                workgroups[..axes].iter().map(|it| u64::from(*it)).product(),
                Domain::Grid { workgroups, reflection },
            )
        }
    };
    let shape = if let Items::Shaped(shape) = items { shape.clone() } else { Vec::new() };
    let stages = vec![Stage { shape, ..Stage::new(kernel, 0) }];
    let mut buffers = Buffer::all(&stages);
    buffers.iter_mut().zip(arrays).for_each(|(buffer, array)| describe(buffer, array, total, caps));
    // A kernel that appends must not write in place, so it never borrows what it writes.
    if fields.iter().any(|it| it.role == Role::Append) {
        let written = buffers.iter_mut().filter(|it| it.is_written() && it.is_on_host());
        written.for_each(|it| it.residency = Residency::Host);
    }
    let start = u64::from(cuts[0] % 3).min(1) * (u64::from(cuts[0]) % total);
    let end = total - u64::from(cuts[1] % 2) * (u64::from(cuts[1]) % (total - start));
    Job::new(buffers, stages, domain, Selection { range: Some(start..end), ..Selection::default() })
        .unwrap()
}

/// The elements that `item` reads at the corners of its halo, and on its axes.
fn neighbours(shape: &[u64], item: u64, radius: u64, edge: Edge) -> Vec<u64> {
    let (mut elements, mut stride) = (vec![0], 1);
    for &extent in shape {
        let (here, radius, len) =
            (i128::from(item / stride % extent), i128::from(radius), i128::from(extent));
        let along = [here - radius, here, here + radius].map(
            |it| if edge == Edge::Wrap { it.rem_euclid(len) } else { it.clamp(0, len - 1) } as u64,
        );
        elements =
            elements.iter().flat_map(|element| along.map(|it| element + it * stride)).collect();
        stride *= extent;
    }
    elements
}

/// Checks that the chunk of `items` is within every limit, and has what it needs.
fn check_chunk(plan: &Plan, caps: &Caps, items: &Range<u64>) {
    let (job, count) = (plan.job, items.end - items.start);
    let [x, y, _] = caps.grid(plan.groups(0, items)).map(u64::from);
    assert!(x.max(y) <= caps.grid_axis);
    if let Some(grid) = job.grid {
        assert!((count * grid.groups_per_item..=u32::MAX.into()).contains(&(x * y)));
    } else {
        let tile_items = |tile: Tile| (0..3).map(|axis| u64::from(tile.extent(axis))).product();
        let per_group =
            plan.box_tile(0).map_or(plan.items_per_group(0) * plan.rounds(0, count), tile_items);
        assert!((count..=u32::MAX.into()).contains(&(x * y * per_group)));
        assert!(plan.groups(0, items) <= plan.most_groups(0, count));
    }
    for (index, buffer) in job.split_buffers() {
        let window = buffer.window(items);
        assert!(
            window.bytes() <= caps.binding_bytes
                && count * buffer.item_bytes() <= caps.max_chunk_bytes
        );
        check_route(plan, index, items);
        let Role::Halo(edge) = buffer.field.role else {
            assert_eq!(window.bytes(), count * buffer.item_bytes());
            continue;
        };
        let shape =
            if job.stages[0].shape.is_empty() { &[buffer.len][..] } else { &job.stages[0].shape };
        for item in [items.start, items.start.midpoint(items.end), items.end - 1] {
            for element in neighbours(shape, item, buffer.extent, edge) {
                assert!(window.ranges.iter().any(|it| it.contains(&(element * buffer.size))));
            }
        }
    }
    let lent_to_write = job.split_buffers().filter(|(_, it)| it.is_borrowed() && it.is_written());
    let is_borrowed =
        Vec::from_iter(lent_to_write.map(|(index, _)| plan.route(index, items) == Route::Borrowed));
    assert!(is_borrowed.iter().all(|it| *it == is_borrowed[0]), "a failure could not be resumed");
}

fn check_route(plan: &Plan, index: usize, items: &Range<u64>) {
    let (buffer, route) = (&plan.job.buffers[index], plan.route(index, items));
    let (window, staging) = (buffer.window(items), plan.staging[index]);
    let (first, bytes) = (window.ranges[0].start, window.bytes());
    match (route, buffer.residency) {
        (Route::Direct, Residency::Device(paged) | Residency::Pinned(paged)) => {
            assert!(
                !window.wraps()
                    && (paged.offset + first) % paged.page_bytes + bytes <= paged.page_bytes
            );
            assert!(
                !(buffer.is_written() && plan.job.can_overflow),
                "a dropped chunk would have written"
            );
        }
        (Route::Borrowed, Residency::Borrowed(lead)) => {
            assert!(!window.wraps() && (lead + first).is_multiple_of(4) && bytes.is_multiple_of(4));
        }
        (
            Route::CopiedByDevice,
            Residency::Device(_) | Residency::Aliased | Residency::Pinned(_),
        ) => {
            assert!(bytes <= staging.bytes && staging.sizes().next().is_some());
        }
        (Route::CopiedByHost, Residency::Host | Residency::Pinned(_) | Residency::Borrowed(_)) => {
            let host = plan.staging[staging.returns_through.unwrap_or(index)];
            assert!(bytes <= staging.bytes && host.upload.or(host.readback).is_some());
        }
        (route, residency) => panic!("{route:?} cannot reach {residency:?}"),
    }
}

fn check_tables(plan: &Plan, caps: &Caps) {
    let (job, variant) = (plan.job, &plan.variants[0]);
    let tables = job.indexed().filter(|(_, it)| it.field.role.is_table());
    assert!(tables.map(|(index, _)| index).eq(plan.tables.iter().map(|it| it.buffer)));
    let mut copied_bytes = 0;
    for table in &plan.tables {
        let buffer = &job.buffers[table.buffer];
        let bytes = (buffer.len + table.usage.scratch_len) * buffer.size;
        let paging = variant.paging.iter().find(|it| it.field == table.buffer);
        let held = paging.map_or(caps.binding_bytes, |it| {
            u64::from(it.pages) * u64::from(it.page_len) * buffer.size
        });
        assert!(bytes <= held && table.paged.page_bytes <= caps.binding_bytes);
        assert!(paging.is_none() || !matches!(buffer.field.role, Role::Plain { .. }));
        match (table.placement, buffer.residency) {
            (Placement::InPlace, Residency::Device(_))
            | (Placement::Borrowed, Residency::Borrowed(0)) => {}
            (Placement::Copy, _) => copied_bytes += bytes,
            (placement, residency) => panic!("{placement:?} cannot reach {residency:?}"),
        }
        let comes_back =
            table.placement == Placement::Copy && buffer.is_on_host() && buffer.is_written();
        assert_eq!(table.download.is_some(), comes_back);
        let must_undo =
            job.can_overflow && buffer.is_written() && buffer.field.role != Role::Atomic;
        assert!(table.has_backup == must_undo && (plan.slots == 1 || !must_undo));
    }
    assert!(plan.memory_bytes() >= copied_bytes);
    let extra_pages: u64 = variant.paging.iter().map(|it| u64::from(it.pages) - 1).sum();
    let arrays = job.buffers.iter().filter(|it| it.field.role != Role::Parameter).count() as u64;
    assert!(
        variant.binding_arrays && caps.array_bindings > extra_pages
            || arrays + extra_pages <= caps.storage_bindings
    );
}

/// What a plan has that the test must not miss.
fn traits_of(plan: &Plan) -> impl Iterator<Item = &'static str> {
    let is_any = |test: fn(&Buffer) -> bool| plan.job.buffers.iter().any(test);
    let traits = [
        ("any", true),
        ("a table", !plan.tables.is_empty()),
        ("a paged table", !plan.variants[0].paging.is_empty()),
        ("a grid", plan.job.grid.is_some()),
        (
            "a halo in a shape",
            !plan.job.stages[0].shape.is_empty() && is_any(|it| it.split().reach > 0),
        ),
        ("aliased data", is_any(|it| matches!(it.residency, Residency::Aliased))),
        ("tiles", plan.box_tile(0).is_some()),
        ("teams", plan.variants[0].team_size() > 1),
        ("rounds", plan.rounds(0, plan.most_items()) > 1),
        ("borrowed data", plan.job.borrows()),
    ];
    traits.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}

#[test]
fn a_plan_covers_each_item_once_within_every_limit_or_refuses() {
    const CASES: u32 = 6000;
    let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let followed = std::cell::RefCell::new(BTreeMap::new());
    let outcome = runner.run(
        &(any_job(), any::<[u16; 2]>(), any_size(40), any_size(40)),
        |((arrays, items, caps), cuts, budget, allowed)| {
            let kernel = kernel(&arrays, &items);
            let job = job(&kernel, &arrays, &items, cuts, &caps);
            let plan = match plan_job(
                &job,
                &caps,
                budget,
                CANDIDATES[usize::from(cuts[1]) % CANDIDATES.len()],
            ) {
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
            for (layout, size) in
                plan.staging.iter().flat_map(|it| it.sizes().map(move |size| (it, size)))
            {
                assert!((layout.bytes.next_multiple_of(16)..=caps.buffer_bytes).contains(&size));
            }
            check_tables(&plan, &caps);
            // A job of billions of tiny chunks is followed for a while only.
            let Range { start: mut next, end } = job.range;
            for _ in 0..200 {
                if next < end {
                    let count = plan.cut(next, allowed);
                    assert!(count > 0 && next + count <= end);
                    check_chunk(&plan, &caps, &(next..next + count));
                    next += count;
                }
            }
            traits_of(&plan)
                .filter(|_| next == end)
                .for_each(|it| *followed.borrow_mut().entry(it).or_insert(0) += 1);
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let followed = followed.into_inner();
    let is_covered = followed.len() == 10
        && followed
            .iter()
            .all(|(name, count)| *count >= if ["tiles", "rounds"].contains(name) { 3 } else { 20 });
    assert!(
        is_covered && followed["any"] > CASES / 4,
        "too few jobs were followed to their end: {followed:?}"
    );
}

/// The time of each chunk of a job of `total` items, on a device where a chunk takes `cost`.
fn simulate(total: u64, cost: impl Fn(u64) -> Duration) -> Vec<Duration> {
    let (mut estimate, mut left, mut times) = (ThroughputEstimate::new(true), total, Vec::new());
    while left > 0 {
        let items = estimate.allowed().min(left);
        estimate.measure(items, cost(items));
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
