//! Builds a wgpu pipeline by hand, with the declarations, the layout and the bind group all coming
//! from one struct.

use gigabind::{Gpu, GpuBindings, wgpu};

/// It has no shader, and so only declares bindings.
#[derive(GpuBindings)]
struct Saxpy<'a> {
    x: &'a [f32],
    y: &'a mut [f32],
    a: f32,
}

const MAIN: &str = "
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&y) { y[id.x] += a * x[id.x]; }
}";

fn main() -> gigabind::Result<()> {
    let gpu = Gpu::new()?;
    let device = gpu.device();
    let source = wgpu::ShaderSource::Wgsl(format!("{}{MAIN}", Saxpy::WGSL).into());
    let entries = &Saxpy::layout_entries();
    let group_layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&group_layout)],
        ..Default::default()
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });

    let mut y = [10.0, 20.0, 30.0];
    gpu.with_bind_group(Saxpy { x: &[1.0, 2.0, 3.0], y: &mut y, a: 2.0 }, |group| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        device.queue().submit([encoder.finish()]);
    })?;
    assert_eq!(y, [12.0, 24.0, 36.0]);
    println!("{}: {y:?}", gpu.info());
    Ok(())
}
