//! Workgroup kernels: their grids, their builtins and their workgroup memory.

use std::ops::ControlFlow;

use gigabind::{Error, GpuBindings, Mismatch, SliceMut};

use crate::support::{Stamp, assert_same, default_limits, for_all_cases, gpu, lacks, noisy};

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < value_len() { value[id.x] *= 2.0; }
}")]
pub(crate) struct Double<'a> {
    pub value: SliceMut<'a, f32>,
}

#[test]
fn doubling_touches_each_element_once_on_either_side_of_65535_workgroups() {
    for len in [1024, 4_194_240, 4_194_241] {
        let mut values: Vec<_> = (0..len).map(|i| i as f32).collect();
        let double = Double { value: (&mut values).into() };
        let grid = default_limits().inspect(&double).unwrap().grid_for([len, 1, 1]);
        assert_eq!(grid, [len.div_ceil(64), 1, 1]);
        default_limits().dispatch(double, grid).unwrap();
        assert_same(&values, &(0..len).map(|i| 2.0 * i as f32).collect::<Vec<_>>());
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(2, 4, 2)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3u, @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    let size = grid * vec3(2u, 4u, 2u);
    let at = (id.z * size.y + id.y) * size.x + id.x;
    seen[at] += vec4(group, local.x + 2u * local.y + 8u * local.z + 16u * lane) + 1u;
}")]
struct Locate<'a> {
    seen: SliceMut<'a, [u32; 4]>,
}

fn located(grid: [u32; 3]) -> Vec<[u32; 4]> {
    let [width, height, depth] = [2 * grid[0], 4 * grid[1], 2 * grid[2]];
    let at = |i: u32| {
        let [x, y, z] = [i % width, i / width % height, i / width / height];
        [x / 2, y / 4, z / 2, 17 * (x % 2 + 2 * (y % 4) + 8 * (z % 2))].map(|it| it + 1)
    };
    (0..width * height * depth).map(at).collect()
}

#[test]
fn builtins_describe_the_whole_grid_however_it_is_cut() {
    for_all_cases(0, |case| {
        // The smallest binding holds 16 workgroups' worth.
        let mut grid = [case.below(5), case.below(3) + 1, case.below(2) + 1].map(|it| it as u32);
        grid[1] = grid[1].min(16 / (grid[0] * grid[2]).max(1));
        grid.rotate_left(case.below(3));
        let expected = located(grid);
        let mut seen = case.place(&vec![[0; 4]; expected.len()]);
        let total = grid.iter().map(|it| u64::from(*it)).product();
        let middle = case.below(total as usize + 1) as u64;
        for range in [0..middle, middle..total] {
            case.gpu.job(Locate { seen: seen.get_mut() }).grid(grid).range(range).run().unwrap();
        }
        seen.expect(&expected);
    });
}

#[test]
fn large_grids_and_70000_workgroups_on_each_axis() {
    // These are 512 × 512 × 2 and 64³ invocations.
    for grid in [
        [256, 128, 1],
        [32, 16, 32],
        [70_000, 1, 1],
        [1, 70_000, 1],
        [1, 1, 70_000],
        [2, 70_000, 1],
    ] {
        let expected = located(grid);
        let mut seen = vec![[0; 4]; expected.len()];
        default_limits().dispatch(Locate { seen: (&mut seen).into() }, grid).unwrap();
        assert_same(&seen, &expected);
    }
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/transpose.wgsl")]
struct Transpose<'a> {
    source: &'a [u32],
    #[gpu(out)]
    flipped: &'a mut [u32],
    size: [u32; 2],
}

#[test]
fn a_tiled_transpose() {
    for [width, height] in [[512, 512], [333, 70]] {
        let source = &noisy(width * height);
        let (mut flipped, size) = (vec![7; source.len()], [width as u32, height as u32]);
        let transpose = Transpose { source, flipped: &mut flipped, size };
        let info = gpu().inspect(&transpose).unwrap();
        assert_eq!(
            (info.workgroup_size(), info.workgroup_memory_bytes()),
            ([16, 16, 1], 16 * 17 * 4)
        );
        gpu().dispatch(transpose, info.grid_for([size[0], size[1], 1])).unwrap();
        assert_same(
            &flipped,
            &(0..source.len()).map(|i| source[i % height * width + i / height]).collect::<Vec<_>>(),
        );
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
override lanes: u32;
@id(7) override weight: f32 = 1.0;
var<workgroup> shares: array<u32, lanes>;

@compute @workgroup_size(lanes)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    // A lane past the end relies on workgroup memory starting as zero.
    if id.x < x_len() { shares[lane] = u32(f32(x[id.x]) * weight); }
    for (var gap = lanes / 2u; gap > 0u; gap /= 2u) {
        workgroupBarrier();
        if lane < gap { shares[lane] += shares[lane + gap]; }
    }
    if lane == 0u { total_add(0u, shares[0]); }
}")]
struct Sum<'a> {
    x: &'a [u32],
    #[gpu(out, atomic)]
    total: &'a mut [u32],
    lanes: u32,
    weight: f32,
}

#[test]
fn a_workgroup_sum_with_its_size_set_from_rust() {
    let (ones, counting): (_, Vec<_>) = ([1; 1000], (0..1000).collect());
    for (x, lanes, weight, expected) in
        [(&ones[..], 256, 1.0, 1000), (&counting, 32, 2.0, 999_000), (&ones, 256, 3.0, 3000)]
    {
        let mut total = [9];
        let sum = Sum { x, total: &mut total, lanes, weight };
        let info = default_limits().inspect(&sum).unwrap();
        assert_eq!(
            (info.workgroup_size(), info.workgroup_memory_bytes()),
            ([lanes, 1, 1], 4 * u64::from(lanes))
        );
        default_limits().dispatch(sum, info.grid_for([1000, 1, 1])).unwrap();
        assert_eq!(total, [expected]);
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
override side: u32;
override words: u32;
var<workgroup> room: array<u32, words>;
@compute @workgroup_size(side, side) fn main() { room[0] = 1u; mark = room[0]; }")]
struct Greedy<'a> {
    mark: &'a mut u32,
    side: u32,
    words: u32,
}

#[test]
fn a_workgroup_past_a_limit_is_refused_by_name() {
    let mut mark = 5;
    let refused = [
        (257, 1, "max_compute_workgroup_size_x", 257, 256),
        (17, 1, "max_compute_invocations_per_workgroup", 289, 256),
        (1, 5000, "max_compute_workgroup_storage_size", 20_000, 16_384),
    ];
    for (side, words, name, need, most) in refused {
        let error =
            default_limits().dispatch(Greedy { mark: &mut mark, side, words }, [1; 3]).unwrap_err();
        assert!(
            matches!(error, Error::Limit { limit, needed, available, .. } if (limit, needed, available) == (name, need, most)),
            "{error}"
        );
    }
    let error = default_limits()
        .dispatch(Greedy { mark: &mut mark, side: 0, words: 1 }, [1; 3])
        .unwrap_err();
    assert!(matches!(error, Error::Shader { .. }) && mark == 5, "{error}");
    default_limits().dispatch(Greedy { mark: &mut mark, side: 1, words: 4096 }, [1; 3]).unwrap();
    assert_eq!(mark, 1);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
override scale: i32;
fn kernel() { value = value * scale + 1; }")]
struct Scale<'a> {
    value: &'a mut [i32],
    scale: i8,
}

#[test]
fn an_item_kernel_takes_overrides_too_and_any_number_of_their_values() {
    for scale in (-35..35).chain([-35]) {
        let mut values = [1, 2];
        gpu().run(Scale { value: &mut values, scale }).unwrap();
        assert_eq!(values, [i32::from(scale) + 1, 2 * i32::from(scale) + 1]);
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
enable subgroups;
@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(subgroup_invocation_id) lane: u32) {
    let share = subgroupAdd(x[id.x]);
    if lane == 0u { total_add(0u, share); }
}")]
struct SubgroupSum<'a> {
    x: &'a [u32],
    #[gpu(atomic)]
    total: &'a mut [u32],
}

#[test]
fn subgroups_work_or_name_their_feature() {
    if lacks(gigabind::wgpu::Features::SUBGROUP) {
        return;
    }
    let (x, mut total) = (&noisy(1280), [0]);
    gpu().dispatch(SubgroupSum { x, total: &mut total }, [10, 1, 1]).unwrap();
    assert_eq!(total, [x.iter().fold(0, |sum: u32, it| sum.wrapping_add(*it))]);
    let (device, _queue) = crate::support::bare_device();
    let bare = gigabind::Gpu::from_device(device).unwrap();
    let error = bare.dispatch(SubgroupSum { x, total: &mut total }, [10, 1, 1]).unwrap_err();
    assert!(error.to_string().contains("needs the feature SUBGROUP"), "{error}");
}

#[test]
fn a_cancelled_dispatch_resumes() {
    let (gpu, grid) = (
        crate::support::builder().limits(crate::support::tiny_limits(1 << 20)).build().unwrap(),
        [7, 5, 3],
    );
    let mut seen = vec![[0; 4]; 105 * 16];
    let mut locate = Locate { seen: (&mut seen).into() };
    let stopped =
        gpu.job(&mut locate).grid(grid).on_progress(|_| ControlFlow::Break(())).run().unwrap_err();
    let next = stopped.resume_at().filter(|next| (1..105).contains(next)).unwrap();
    gpu.job(locate).grid(grid).range(next..105).run().unwrap();
    assert_same(&seen, &located(grid));
}

#[test]
fn the_wrong_call_or_grid_is_refused() {
    let problem = |outcome: gigabind::Result<_>| match outcome {
        Err(Error::Mismatch { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    let mut values = [1.0];
    assert_eq!(problem(gpu().run(Double { value: (&mut values).into() })), Mismatch::NoGrid);
    assert_eq!(
        problem(gpu().dispatch(Stamp { value: (&mut [1]).into() }, [1; 3])),
        Mismatch::UnwantedGrid
    );
    for grid in [[(1 << 26) + 1, 1, 1], [1000, u32::MAX, u32::MAX]] {
        let error = gpu().dispatch(Double { value: (&mut values).into() }, grid).unwrap_err();
        assert!(error.to_string().contains("the range of u"), "{error}");
    }
    assert_eq!(
        gpu().dispatch(Double { value: (&mut values).into() }, [1, 0, 1]).unwrap().chunks(),
        0
    );
    assert_eq!(values, [1.0]);
}

#[test]
fn dispatches_on_device_data_queue_in_order_and_can_be_recorded() {
    let mut values = gpu().upload(&[1.0, 3.0]).unwrap();
    for _ in 0..20 {
        gpu().dispatch(Double { value: (&mut values).into() }, [1; 3]).unwrap();
    }
    pollster::block_on(gpu().dispatch_async(Double { value: values.slice_mut(1..) }, [1; 3]))
        .unwrap();
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    gpu().job(Double { value: (&mut values).into() }).grid([1; 3]).record(&mut encoder).unwrap();
    gpu().device().queue().submit([encoder.finish()]);
    assert_eq!(values.to_vec().unwrap(), [(1 << 21) as f32, (3 << 22) as f32]);
}

#[test]
fn overrides_keep_their_values_after_an_array_whose_length_is_an_expression() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
        override half: u32;
        var<workgroup> held: array<u32, 2u * half>;
        alias Pairs = array<array<u32, 2>, max(half, 1u) << 1u,>;
        var<workgroup> pairs: Pairs;
        override factor: u32;
        @compute @workgroup_size(1)
        fn main() {
            held[2u * half - 1u] = factor;
            pairs[5][1] = half;
            x[0] = held[2u * half - 1u] * select(1u, 100u, loud) + pairs[5][1] + pairs[4][1];
        }")]
    struct Late<'a> {
        x: &'a mut [u32],
        half: u32,
        factor: u32,
        loud: bool,
    }
    let mut x = [0];
    gpu().dispatch(Late { x: &mut x, half: 3, factor: 7, loud: true }, [1, 1, 1]).unwrap();
    assert_eq!(x, [703]);
}
