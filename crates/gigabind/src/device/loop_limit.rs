//! Finds out whether a driver ends long loops early, as some software drivers do without a word.

use std::sync::Mutex;

use wgpu::BufferUsages as Usages;
use wgpu::util::DeviceExt;

use super::Device;
use crate::DeviceInfo;
use crate::sync::lock;

/// Twice the limit of the drivers that are known to have one.
const TURNS: u32 = 1 << 17;

/// The second word keeps a compiler from solving the loop.
const PROBE: &str = "
@group(0) @binding(0) var<storage, read_write> words: vec2<u32>;
@compute @workgroup_size(1)
fn main() {
    var state = vec2(0u, words.y);
    while state.x < words.x && state.y != 0u { state = vec2(state.x + 1u, state.y * 3u); }
    words = state;
}";

impl Device {
    /// The turns after which its driver ends a loop, if it does.
    pub(super) fn find_loop_limit(&self) -> Option<u32> {
        static KNOWN: Mutex<Vec<(DeviceInfo, Option<u32>)>> = Mutex::new(Vec::new());
        if !self.info.is_software_driver() || self.health.is_webgpu {
            return None;
        }
        let mut known = lock(&KNOWN);
        if let Some((_, limit)) = known.iter().find(|(info, _)| *info == self.info) {
            return *limit;
        }
        let limit = Some(self.guarded(|| count_turns(&self.raw)).ok()??).filter(|it| *it < TURNS);
        known.push((self.info.clone(), limit));
        limit
    }
}

fn count_turns(device: &wgpu::Device) -> Option<u32> {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(PROBE.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("gigabind loop probe"),
        layout: None,
        module,
        entry_point: None,
        compilation_options: wgpu::PipelineCompilationOptions::default(),
        cache: None,
    });
    let [words, readback] =
        [Usages::STORAGE | Usages::COPY_SRC, Usages::MAP_READ | Usages::COPY_DST].map(|usage| {
            let contents = bytemuck::cast_slice(&[TURNS, 1]);
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: words.as_entire_binding() }],
    });
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&words, 0, &readback, 0, None);
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., drop);
    device.queue().submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
    Some(bytemuck::pod_read_unaligned(&readback.get_mapped_range(..).ok()?[..4]))
}
