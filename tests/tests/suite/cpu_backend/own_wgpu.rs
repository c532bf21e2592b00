//! The user's own wgpu code, on the CPU backend's device.

use gigabind::Gpu;
use gigabind::wgpu::util::DeviceExt;
use gigabind::wgpu::{self, BufferUsages as Usages, MapMode};

use crate::support::{assert_same, noisy};

fn open() -> (wgpu::Device, wgpu::Queue) {
    let adapter = Gpu::embedded_adapter().unwrap();
    let (required_features, required_limits) = (adapter.features(), adapter.limits());
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}

fn buffer(device: &wgpu::Device, words: &[u32]) -> wgpu::Buffer {
    let usage = Usages::STORAGE | Usages::INDIRECT | Usages::COPY_SRC | Usages::COPY_DST;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(words),
        usage: usage | Usages::MAP_READ | Usages::MAP_WRITE,
    })
}

fn map(device: &wgpu::Device, buffer: &wgpu::Buffer, mode: MapMode) {
    buffer.map_async(mode, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
}

fn read(device: &wgpu::Device, buffer: &wgpu::Buffer) -> Vec<u32> {
    map(device, buffer, MapMode::Read);
    let words = bytemuck::cast_slice(&buffer.get_mapped_range(..).unwrap()).to_vec();
    buffer.unmap();
    words
}

fn pipeline(device: &wgpu::Device, wgsl: &str) -> wgpu::ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

/// Submits a pass of `wgsl` with `resources` bound from 0 on, which `launch` ends.
fn submit(
    device: &wgpu::Device,
    wgsl: &str,
    resources: Vec<wgpu::BindingResource>,
    launch: impl FnOnce(&mut wgpu::ComputePass),
) {
    let pipeline = pipeline(device, wgsl);
    let entries =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries.collect::<Vec<_>>(),
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    launch(&mut pass);
    drop(pass);
    device.queue().submit([encoder.finish()]);
}

#[test]
fn an_indirect_dispatch_with_a_derived_layout_writes_two_parts_of_one_buffer() {
    let wgsl = "var<immediate> factor: u32;
        @group(0) @binding(0) var<storage, read_write> low: array<u32>;
        @group(0) @binding(1) var<storage, read_write> high: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
            high[id.x] = low[id.x] * factor;
            low[id.x] = arrayLength(&high);
        }";
    let (device, queue) = open();
    let (cells, grid) = (buffer(&device, &noisy(40)), buffer(&device, &[9, 0, 1, 1]));
    queue.write_buffer(&grid, 4, &2_u32.to_ne_bytes());
    let parts = [cells.slice(..64), cells.slice(64..)].map(|it| it.try_into().unwrap());
    submit(&device, wgsl, parts.into(), |pass| {
        pass.set_immediates(0, &3_u32.to_ne_bytes());
        pass.dispatch_workgroups_indirect(&grid, 4);
    });
    let mut expected = noisy(40);
    (0..8).for_each(|i| (expected[i], expected[16 + i]) = (24, expected[i].wrapping_mul(3)));
    assert_same(&read(&device, &cells), &expected);
}

#[test]
fn views_of_parts_of_a_buffer_write_side_by_side() {
    let (device, queue) = open();
    let cells = buffer(&device, &[1, 2, 3, 4, 5, 6]);
    assert!(cells.get_mapped_range(..).is_err());
    map(&device, &cells, MapMode::Write);
    let mut views = [0..8, 16..20].map(|range| cells.get_mapped_range_mut(range).unwrap());
    assert!(cells.get_mapped_range_mut(..).is_err());
    views[0].copy_from_slice(bytemuck::cast_slice(&[10_u32, 20]));
    views[1].copy_from_slice(&50_u32.to_ne_bytes());
    drop(views);
    cells.unmap();
    let size = wgpu::BufferSize::new(4).unwrap();
    queue.write_buffer_with(&cells, 8, size).unwrap().copy_from_slice(&30_u32.to_ne_bytes());
    assert_eq!(read(&device, &cells), [10, 20, 30, 4, 50, 6]);
}

#[test]
fn each_texture_function_reads_what_was_written() {
    let wgsl = "@group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var blender: sampler;
        @group(0) @binding(2) var<storage, read_write> seen: array<vec4f>;
        @compute @workgroup_size(1) fn main() {
            seen[0] = vec4f(vec4(textureDimensions(image), textureNumLevels(image), 0));
            seen[1] = textureLoad(image, vec2(3, 1), 0);
            seen[2] = textureGather(0, image, blender, vec2(0.5, 0.5));
            seen[3] = vec4(
                textureSampleLevel(image, blender, vec2(0.1875, 0.5), 0.0).x,
                textureSampleLevel(image, blender, vec2(0.0, 0.25), 0.0).x,
                textureSampleLevel(image, blender, vec2(0.125, 0.25), 0.0, vec2(2, 1)).x,
                textureSampleBaseClampToEdge(image, blender, vec2(0.0, 0.25)).x,
            );
        }";
    let (device, queue) = open();
    let size = wgpu::Extent3d { width: 4, height: 2, depth_or_array_layers: 1 };
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::R32Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let rows = [-1.0_f32, 1.0, 2.0, 4.0, 8.0, -1.0, 16.0, 32.0, 64.0, 128.0];
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 4, bytes_per_row: Some(20), rows_per_image: None };
    queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(&rows), layout, size);
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: wgpu::AddressMode::Repeat,
        mag_filter: wgpu::FilterMode::Linear,
        ..Default::default()
    });
    let (view, seen) = (texture.create_view(&Default::default()), buffer(&device, &[0; 16]));
    let resources = vec![
        wgpu::BindingResource::TextureView(&view),
        wgpu::BindingResource::Sampler(&sampler),
        seen.as_entire_binding(),
    ];
    submit(&device, wgsl, resources, |pass| pass.dispatch_workgroups(1, 1, 1));
    let expected = [
        [4.0_f32, 2.0, 1.0, 0.0],
        [128.0, 0.0, 0.0, 1.0],
        [32.0, 64.0, 4.0, 2.0],
        [10.625, 4.5, 64.0, 1.0],
    ];
    assert_eq!(bytemuck::cast_slice::<_, [f32; 4]>(&read(&device, &seen)), expected);
}

#[test]
fn mistakes_and_what_is_not_supported_are_errors_that_name_them() {
    let ((device, queue), (other, _)) = (open(), open());
    let refused = |words: &str, work: &dyn Fn()| {
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        work();
        let error = pollster::block_on(scope.pop()).expect(words).to_string();
        assert!(error.contains(words), "{error}");
    };
    let cells = buffer(&device, &[1, 2]);
    refused("pass the end of a buffer", &|| queue.write_buffer(&cells, 8, &[0; 4]));
    refused("not whole words", &|| queue.write_buffer(&cells, 0, &[0; 3]));
    refused("another device", &|| queue.write_buffer(&buffer(&other, &[1]), 0, &[0; 4]));
    map(&device, &cells, MapMode::Read);
    refused("while it is mapped", &|| queue.write_buffer(&cells, 0, &[0; 4]));
    cells.unmap();
    let with = |ty: &str, call: &str| {
        format!(
            "@group(0) @binding(0) var t: {ty};\n@compute @workgroup_size(1) fn main() {{ _ = {call}; }}"
        )
    };
    for (words, ty, call) in [
        ("texture arrays", "texture_2d_array<f32>", "textureNumLayers(t)"),
        ("cube", "texture_cube<f32>", "textureDimensions(t)"),
        ("depth", "texture_depth_2d", "textureDimensions(t)"),
        ("multisampled", "texture_multisampled_2d<f32>", "textureNumSamples(t)"),
        ("Rgba8Snorm", "texture_storage_2d<rgba8snorm, write>", "textureDimensions(t)"),
    ] {
        refused(words, &|| drop(pipeline(&device, &with(ty, call))));
    }
    refused("rendering", &|| {
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.begin_render_pass(&Default::default()).draw(0..3, 0..1);
        queue.submit([encoder.finish()]);
    });
    assert_eq!(read(&device, &cells), [1, 2]);
}

#[test]
fn destroying_the_device_stops_an_endless_kernel() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> cell: u32;
        @compute @workgroup_size(1) fn main() { while cell == 0 {} }";
    let (device, _queue) = open();
    let cell = buffer(&device, &[0]);
    submit(&device, wgsl, vec![cell.as_entire_binding()], |pass| pass.dispatch_workgroups(1, 1, 1));
    let timeout = Some(std::time::Duration::from_millis(10));
    let waited = device.poll(wgpu::PollType::Wait { submission_index: None, timeout });
    assert!(matches!(waited, Err(wgpu::PollError::Timeout)));
    device.destroy();
    assert!(device.poll(wgpu::PollType::wait_indefinitely()).unwrap().is_queue_empty());
}
