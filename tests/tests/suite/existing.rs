//! Shaders that were written for plain wgpu, and pipelines that are built by hand.

use gigabind::formats::R32Float;
use gigabind::{Error, Gpu, GpuBindings, GpuType, Mismatch, Slice, SliceMut, Texture2d, f16, wgpu};

use crate::grids::Double;
use crate::support::{Stamp, assert_same, default_limits, gpu, lacks, own_pipeline};

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Mote {
    position: [f32; 3],
    _gap: u32,
    speed: [f32; 3],
    bounces: u32,
}

/// It has none of WGSL's padding, which a parameter need not have.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Settings {
    step: f32,
    wind: [f32; 3],
    limit: f32,
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/particles.wgsl", entry = "advance")]
struct Advance<'a> {
    settings: Settings,
    swarm: &'a mut [Mote],
    escaped: &'a mut u32,
    pulls: &'a [f32],
    /// Only the other entry point uses it, under the binding that this one gives `pulls`.
    #[gpu(out)]
    #[allow(dead_code, reason = "the shader leaves it alone")]
    heights: &'a mut [f32],
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/particles.wgsl", entry = "measure")]
struct Heights<'a> {
    swarm: &'a mut [Mote],
    #[gpu(out)]
    heights: &'a mut [f32],
    /// The shader has no such name at all.
    #[allow(dead_code, reason = "the shader leaves it alone")]
    spare: &'a [u32],
}

#[test]
fn an_existing_shader_runs_unedited() {
    let mote = |i: u32, y: f32, bounces| Mote {
        position: [0.0, y, 0.0],
        _gap: i,
        speed: [-1.0, i as f32, -3.0],
        bounces,
    };
    let settings = Settings { step: 0.5, wind: [0.5, 4.0, 1.0], limit: 40.0 };
    for gpu in [gpu(), default_limits()] {
        let mut swarm: Vec<_> = (0..100).map(|i| mote(i, 1.0, i)).collect();
        let (mut escaped, mut heights) = (1000, [7.0; 100]);
        let advance = Advance {
            settings,
            swarm: &mut swarm,
            escaped: &mut escaped,
            pulls: &[0.5, 2.0, 2.0],
            heights: &mut heights,
        };
        gpu.dispatch(advance, [3, 1, 1]).unwrap();
        let height = |i: u32| 4.0 + 0.5 * i as f32;
        assert_same(
            &swarm,
            &(0..100).map(|i| mote(i, height(i), i + u32::from(i > 72))).collect::<Vec<_>>(),
        );
        assert_eq!((escaped, heights), (1027, [0.0; 100]));

        gpu.dispatch(Heights { swarm: &mut swarm, heights: &mut heights, spare: &[] }, [100, 1, 1])
            .unwrap();
        assert_same(&heights, &(0..100).map(height).collect::<Vec<_>>());

        let short = Advance {
            settings,
            swarm: &mut swarm,
            escaped: &mut escaped,
            pulls: &[0.0; 2],
            heights: &mut [],
        };
        let error = gpu.dispatch(short, [1; 3]).unwrap_err();
        assert!(
            matches!(
                error,
                Error::Mismatch { problem: Mismatch::Size { bytes: 8, expected: 12, .. }, .. }
            ),
            "{error}"
        );
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(4) @diagnostic(off, gigabind.barrier_uniformity)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= value_len() { return; }
    let other = value[id.x ^ 3u];
    storageBarrier();
    value[id.x] = other;
}")]
struct Waived<'a> {
    value: &'a mut [u32],
}

#[test]
fn the_barrier_check_can_be_switched_off() {
    let mut values = [0, 1, 2, 3, 4, 5, 6, 7];
    gpu().dispatch(Waived { value: &mut values }, [3, 1, 1]).unwrap();
    assert_eq!(values, [3, 2, 1, 0, 7, 6, 5, 4]);
}

#[derive(GpuBindings)]
struct Blend<'a> {
    weights: [f32; 3],
    x: Slice<'a, f32>,
    y: SliceMut<'a, f32>,
    image: &'a Texture2d<R32Float>,
    is_on: bool,
}

const BLEND: &str = "
@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    y[id.x] += f32(is_on) * weights.z * x[id.x] + textureLoad(image, id.xy, 0).r;
}";

/// A pipeline of `wgsl` and `A`'s layout, as a function that runs it on a bind group.
fn by_hand<A: GpuBindings>(gpu: &Gpu, wgsl: &str, groups: u32) -> impl Fn(&wgpu::BindGroup) {
    let (device, pipeline) = (gpu.device(), own_pipeline::<A>(gpu, wgsl));
    move |group| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.dispatch_workgroups(groups, 1, 1);
        drop(pass);
        device.queue().submit([encoder.finish()]);
    }
}

#[test]
fn a_struct_with_no_shader_drives_a_pipeline_built_by_hand() {
    let declarations: Vec<_> = Blend::WGSL.lines().filter(|line| !line.is_empty()).collect();
    let expected = [
        "@group(0) @binding(0) var<storage, read> x: array<f32>;",
        "@group(0) @binding(1) var<storage, read_write> y: array<f32>;",
        "@group(0) @binding(2) var image: texture_2d<f32>;",
        "@group(0) @binding(3) var<uniform> weights: vec3<f32>;",
        "@group(0) @binding(4) var<uniform> is_on: u32;",
    ];
    assert_eq!((declarations, Blend::layout_entries().len()), (expected.to_vec(), 5));

    let wgsl = format!("{}{BLEND}", Blend::WGSL);
    let run = by_hand::<Blend>(gpu(), &wgsl, 2);
    let image = &gpu().upload_texture([2, 1], &[100.0, 200.0]).unwrap();
    let blend =
        |y| Blend { weights: [0.0, 0.0, 10.0], x: (&[1.0, 2.0]).into(), y, image, is_on: true };
    let (mut host, mut resident) = ([0.5; 2], gpu().upload(&[0.0, 0.25, 0.25]).unwrap());
    gpu().with_bind_group(blend((&mut host).into()), &run).unwrap();
    gpu()
        .with_bind_group(
            Blend {
                weights: [0.0; 3],
                x: (&[0.0; 2]).into(),
                y: resident.slice_mut(1..),
                image,
                is_on: false,
            },
            &run,
        )
        .unwrap();
    let group = gpu()
        .bind_group(Blend {
            weights: [1.0; 3],
            x: (&[1.0, 2.0]).into(),
            y: (&mut resident).into(),
            image,
            is_on: true,
        })
        .unwrap();
    run(&group);
    run(&group);
    assert_eq!((host, resident.to_vec().unwrap()), ([110.5, 220.5], vec![202.0, 504.25, 200.25]));

    let mut on_host =
        Blend { weights: [0.0; 3], x: (&[0.0]).into(), y: (&mut host).into(), image, is_on: true };
    assert!(matches!(
        gpu().bind_group(&mut on_host),
        Err(Error::Mismatch { problem: Mismatch::NeedsCopy { .. }, .. })
    ));
    assert!(matches!(
        gpu().dispatch(on_host, [1; 3]),
        Err(Error::Mismatch { problem: Mismatch::NoShader, .. })
    ));
    let item_kernel = gpu().bind_group(Stamp { value: (&mut [1]).into() });
    assert!(matches!(item_kernel, Err(Error::Mismatch { problem: Mismatch::NotBindable, .. })));
}

#[test]
fn so_does_a_workgroup_kernel_with_its_own_entry_point() {
    let mut values = [1.0, 2.0, 3.0];
    gpu()
        .with_bind_group(
            Double { value: (&mut values).into() },
            by_hand::<Double>(gpu(), Double::WGSL, 1),
        )
        .unwrap();
    assert_eq!(values, [2.0, 4.0, 6.0]);
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Convolution {
    padding: u32,
    _seed: u32,
    _pad: [u32; 2],
}

#[derive(GpuBindings)]
#[gpu(
    entry = "second",
    wgsl = "
const LANES = 64u;
const_assert LANES > 0u;
fn unused(k: u32) -> u32 { return k * LANES; }
@compute @workgroup_size(LANES) fn first() { absent = 1u; }
@compute @workgroup_size(1) fn second() { let first = p.padding; seen = first + p._seed; }"
)]
struct Second<'a> {
    p: Convolution,
    seen: &'a mut u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn scale() { absent *= 2u; } fn kernel() { let scale = 3u; y *= scale; }")]
struct Shadowing<'a> {
    y: &'a mut [u32],
}

#[test]
fn other_kernels_go_with_all_that_leans_on_them_and_members_named_like_padding_arrive() {
    let mut seen = [0];
    gpu()
        .dispatch(
            Second { p: Convolution { padding: 1, _seed: 20, _pad: [0; 2] }, seen: &mut seen[0] },
            [1; 3],
        )
        .unwrap();
    gpu().run(Shadowing { y: &mut seen }).unwrap();
    assert_eq!(seen, [63]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
enable f16;
@group(0) @binding(0) var<storage, read_write> x: array<f16>;
@group(0) @binding(1) var<storage, read_write> y: array<f16>;
@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) i: u32) {
    if i < arrayLength(&x) { x[i] += 1.0h; }
    y[i] = 5.0h;
}")]
struct Halves<'a> {
    x: SliceMut<'a, f16>,
    y: SliceMut<'a, f16>,
}

#[test]
fn a_plain_array_that_ends_inside_a_word_spares_its_neighbour() {
    if lacks(gigabind::wgpu::Features::SHADER_F16) {
        return;
    }
    let [mut x, mut y] = [0, 1].map(|_| gpu().zeros::<f16>(4).unwrap());
    let odd = gpu().dispatch(Halves { x: x.slice_mut(..3), y: (&mut y).into() }, [1; 3]);
    assert!(matches!(odd, Err(Error::Mismatch { problem: Mismatch::Stride { bytes: 6, .. }, .. })));
    gpu().dispatch(Halves { x: x.slice_mut(..2), y: y.slice_mut(..3) }, [1; 3]).unwrap();
    let [x, y] =
        [x, y].map(|it| it.to_vec().unwrap().into_iter().map(f32::from).collect::<Vec<_>>());
    assert_eq!((x, y), (vec![1.0, 1.0, 0.0, 0.0], vec![5.0, 5.0, 5.0, 0.0]));
}

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Tally {
    count: u32,
    kept: [f32; 5],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
struct Matrix { size: vec2f, numbers: array<f32> }
struct List { count: atomic<u32>, kept: array<f32> }
struct In { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32 }
alias Ids = In;
override unused: u32;
@group(0) @binding(0) var<storage> matrix: Matrix;
@group(0) @binding(1) var<storage, read_write> list: List;
@compute @workgroup_size(2)
fn main(ids: Ids) {
    if ids.group.x >= u32(matrix.size.y) { return; }
    workgroupBarrier();
    let at = ids.group.x * u32(matrix.size.x) + ids.lane;
    list.kept[at] = matrix.numbers[at] + f32(arrayLength(&list.kept));
    atomicAdd(&list.count, 1u);
}")]
struct Headed<'a> {
    matrix: &'a [f32],
    list: &'a mut Tally,
}

#[test]
fn a_struct_may_have_a_header_before_its_array() {
    let mut list = Tally { count: 10, kept: [0.0; 5] };
    gpu()
        .dispatch(Headed { matrix: &[2.0, 2.0, 0.1, 0.2, 0.3, 0.4], list: &mut list }, [3, 1, 1])
        .unwrap();
    assert_eq!(list, Tally { count: 14, kept: [5.1, 5.2, 5.3, 5.4, 0.0] });
    let error = gpu().dispatch(Headed { matrix: &[0.0; 2], list: &mut list }, [1; 3]).unwrap_err();
    assert!(matches!(
        error,
        Error::Mismatch { problem: Mismatch::Stride { bytes: 8, least: 16, .. }, .. }
    ));
}
