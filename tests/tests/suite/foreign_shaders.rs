//! Shaders that were written for other runtimes, and lean on corners of WGSL.

use gigabind::formats::{R32Uint, Rgba8Unorm};
use gigabind::runtime::check_shader;
use gigabind::wgpu::util::{BufferInitDescriptor, DeviceExt};
use gigabind::{Error, GpuBindings, Texture2d, TextureSampler, wgpu};

use crate::support::{INT64, gpu, lacks};

#[test]
fn an_array_of_vec3_matches_four_floats() {
    const WGSL: &str = "@group(0) @binding(0) var<storage, read> p: array<vec3f>;
        @group(0) @binding(1) var<storage, read_write> q: array<vec3f>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32,>,) { q[id.x] = p[id.x].zyx; }";
    let task = gpu().shader_task(WGSL).input(&[[1.0_f32, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]);
    let q =
        task.output::<[f32; 4]>(2).grid([2, 1, 1]).run().unwrap().to_vec::<[f32; 4]>(0).unwrap();
    assert_eq!(q, [[3.0, 2.0, 1.0, 0.0], [7.0, 6.0, 5.0, 0.0]]);
    let packed = gpu().shader_task(WGSL).input(&[[0.0_f32; 3]]).output::<[f32; 4]>(1).grid([1; 3]);
    assert!(packed.run().unwrap_err().to_string().contains("`[f32; 4]` matches"));
}

#[test]
fn an_inner_alignment_is_honoured_or_refused() {
    let run = |outer: &str| {
        let wgsl = format!(
            "const A = 32; struct Inner {{ @align(2 * A) x: u32 }} struct Outer {{ {outer} }}
             @group(0) @binding(0) var<storage, read> data: Outer;
             @group(0) @binding(1) var<storage, read_write> found: u32;
             @compute @workgroup_size(1) fn main() {{ found = data.y[0].x; }}"
        );
        let words = Vec::from_iter(0..32_u32);
        let outcome = gpu().shader_task(&wgsl).input(&words).output::<u32>(1).grid([1; 3]).run();
        assert_eq!(check_shader("k", &wgsl).is_ok(), outcome.is_ok());
        outcome?.to_vec::<u32>(0)
    };
    assert_eq!(run("x: u32, @align(64) y: array<Inner, 1>").unwrap(), [16]);
    for outer in ["x: u32, y: array<Inner, 1>", "y: array<Inner, 1>, x: u32"] {
        assert!(run(outer).unwrap_err().to_string().contains("write `@align(64)` on `y`"));
    }
}

#[test]
fn a_standalone_check_follows_the_global_id_to_a_barrier() {
    let check = |parameter: &str, value: &str| {
        let ids = "struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(global_invocation_id) id: vec3u }";
        let body = format!("if {value} >= 3u {{ return; }} workgroupBarrier();");
        check_shader(
            "k",
            &format!("{ids} @compute @workgroup_size(8) fn main({parameter}) {{ {body} }}"),
        )
    };
    assert!(check("@builtin(global_invocation_id) id: vec3u", "id.x").is_err());
    assert!(check("ids: Ids", "ids.id.x").is_err());
    check("ids: Ids", "ids.group.x").unwrap();
}

#[test]
fn atomics_of_64_bits_run_or_name_their_feature() {
    if lacks(INT64) {
        return;
    }
    use wgpu::Features;
    for (call, feature) in [
        ("atomicMax", Features::SHADER_INT64_ATOMIC_MIN_MAX),
        ("atomicAdd", Features::SHADER_INT64_ATOMIC_ALL_OPS),
    ] {
        let wgsl = format!(
            "@group(0) @binding(0) var<storage, read_write> all: array<atomic<u64>>;
             @compute @workgroup_size(1) fn main() {{ {call}(&all[1], 1lu << 40u); }}"
        );
        let outcome = gpu().shader_task(&wgsl).output::<u64>(2).grid([1; 3]).run();
        match gpu().device().features().contains(feature) {
            true => assert_eq!(outcome.unwrap().to_vec::<u64>(0).unwrap(), [0, 1 << 40]),
            false => assert!(
                matches!(outcome, Err(Error::MissingFeature { features, .. }) if features == feature),
                "{outcome:?}"
            ),
        }
    }
}

#[test]
fn integers_can_be_gathered_and_gradients_sampled() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() {
        corners = textureGather(0, numbers, nearest, vec2(0.5));
        red = textureSampleGrad(colours, linear, vec2(0.5), vec2(0.1, 0.0), vec2(0.0, 2.0)).r;
    }")]
    struct Sample<'a> {
        numbers: &'a Texture2d<R32Uint>,
        colours: &'a Texture2d<Rgba8Unorm>,
        nearest: TextureSampler,
        linear: TextureSampler,
        corners: &'a mut [[u32; 4]],
        red: &'a mut [f32],
    }
    let numbers = &gpu().upload_texture([2, 2], &[1, 2, 3, 4]).unwrap();
    let colours = &gpu().upload_texture([2, 1], &[[0; 4], [255; 4]]).unwrap();
    let (linear, mut corners, mut red) = (TextureSampler::LINEAR, [[0; 4]], [0.0]);
    let mut run = |nearest| {
        gpu().run(Sample {
            numbers,
            colours,
            nearest,
            linear,
            corners: &mut corners[..],
            red: &mut red[..],
        })
    };
    assert!(matches!(run(linear), Err(Error::Mismatch { .. })));
    run(TextureSampler::NEAREST).unwrap();
    assert!(corners == [[3, 4, 2, 1]] && (red[0] - 0.5).abs() < 0.01, "{corners:?} {red:?}");
}

#[test]
fn an_indirect_dispatch_past_the_limit_is_skipped() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "@compute @workgroup_size(1) fn main() { has_run = 1u; }")]
    struct Mark<'a> {
        has_run: &'a mut u32,
    }
    let gpu = crate::support::default_limits();
    let (device, pipeline) = (gpu.device(), crate::support::own_pipeline::<Mark>(gpu, Mark::WGSL));
    for (workgroups, expected) in [(65_535_u32, 1), (65_536, 0)] {
        let (mut has_run, grid) = (0, [workgroups, 1, 1]);
        let (contents, usage) = (bytemuck::cast_slice(&grid), wgpu::BufferUsages::INDIRECT);
        let grid =
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        let dispatch = |group: &wgpu::BindGroup| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups_indirect(&grid, 0);
            drop(pass);
            device.queue().submit([encoder.finish()]);
        };
        gpu.with_bind_group(Mark { has_run: &mut has_run }, dispatch).unwrap();
        assert_eq!(has_run, expected);
    }
}

/// Merging the two types renumbers every later one.
#[test]
fn an_alias_of_an_array_leaves_the_types_of_other_expressions_alone() {
    const WGSL: &str = "alias Pair = array<u32, 2>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32, 2>;
        var<workgroup> count: atomic<i32>;
        var<workgroup> flags: vec3u;
        @compute @workgroup_size(1) fn main() {
            let halves = bitcast<vec2f>(vec2(0x3f000000u)) + vec2(1.0, 2.0);
            let others = u32(atomicAdd(&count, 1)) + workgroupUniformLoad(&flags).x + vec4u().x;
            out = Pair(u32(2.0 * halves.x), u32(bitcast<i32>(u32(2.0 * halves.y))) + others);
        }";
    let outputs = gpu().shader_task(WGSL).output::<u32>(2).grid([1; 3]).run().unwrap();
    assert_eq!(outputs.to_vec::<u32>(0).unwrap(), [3, 5]);
}
