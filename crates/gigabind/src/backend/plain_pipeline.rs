//! Pipelines of one buffer, which the backend runs outside any job. The caller guards these calls.

pub(super) fn plain_pipeline(
    device: &wgpu::Device,
    label: &str,
    wgsl: &str,
) -> wgpu::ComputePipeline {
    let (label, source) = (Some(label), wgpu::ShaderSource::Wgsl(wgsl.into()));
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions::default(),
        cache: None,
    })
}

pub(super) fn bind_alone(
    device: &wgpu::Device,
    pipeline: &wgpu::ComputePipeline,
    buffer: &wgpu::Buffer,
) -> wgpu::BindGroup {
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
    })
}
