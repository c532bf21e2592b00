//! Adding one with wgpu alone: as tutorials do it, and as a careful programmer would.

use anyhow::{Context, Result};
use gigabind::wgpu::util::DeviceExt;
use gigabind::wgpu::{self, BufferUsages as Usages};
use gigabind::{Gpu, bytemuck};

const SHADER: &str = "
@group(0) @binding(0) var<storage, read_write> values: array<vec4<f32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&values) { values[id.x] += 1.0; }
}";

/// The largest binding that every device has. Its workgroups also fit one axis.
const PIECE_BYTES: u64 = 128 << 20;

pub(crate) struct PlainWgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
}

/// Buffers and bind groups that are made once.
pub(crate) struct Reused {
    storage: wgpu::Buffer,
    readback: wgpu::Buffer,
    pieces: Vec<(wgpu::BindGroup, u32)>,
}

impl PlainWgpu {
    /// A device of its own, on the adapter of `gpu`.
    pub(crate) fn beside(gpu: &Gpu) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let mut adapters =
            pollster::block_on(instance.enumerate_adapters(gpu.info().adapter().backend.into()));
        adapters.extend(Gpu::embedded_adapter());
        let adapter = adapters
            .iter()
            .find(|it| it.get_info().name == gpu.info().name())
            .context("the adapter is gone")?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(SHADER.into()),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions::default(),
            cache: None,
        });
        Ok(Self { device, queue, pipeline })
    }

    /// Fresh buffers for every piece, and a fresh vector for its result.
    pub(crate) fn tutorial(&self, values: &mut [f32]) -> Result<()> {
        for piece in values.chunks_mut(PIECE_BYTES as usize / 4) {
            let usage = Usages::STORAGE | Usages::COPY_SRC;
            let contents = bytemuck::cast_slice(piece);
            let buffers =
                self.around(self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents,
                    usage,
                }));
            let result = self.run_and_read(&buffers, <[f32]>::to_vec)?;
            piece.copy_from_slice(&result);
        }
        Ok(())
    }

    pub(crate) fn buffers(&self, len: usize) -> Reused {
        self.around(
            self.buffer(4 * len as u64, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST),
        )
    }

    /// One write, one submission and one copy out, through buffers that are reused.
    pub(crate) fn careful(&self, buffers: &Reused, values: &mut [f32]) -> Result<()> {
        self.queue.write_buffer(&buffers.storage, 0, bytemuck::cast_slice(values));
        self.run_and_read(buffers, |result| values.copy_from_slice(result))
    }

    /// `count` launches in one submission, and the wait for them.
    pub(crate) fn launch(&self, buffers: &Reused, count: usize) -> Result<()> {
        self.queue.submit([self.encode(buffers, count).finish()]);
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }

    fn run_and_read<T>(&self, buffers: &Reused, read: impl FnOnce(&[f32]) -> T) -> Result<T> {
        let mut encoder = self.encode(buffers, 1);
        encoder.copy_buffer_to_buffer(
            &buffers.storage,
            0,
            &buffers.readback,
            0,
            buffers.storage.size(),
        );
        encoder.map_buffer_on_submit(&buffers.readback, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let result = read(bytemuck::cast_slice(&buffers.readback.get_mapped_range(..)?));
        buffers.readback.unmap();
        Ok(result)
    }

    fn encode(&self, buffers: &Reused, count: usize) -> wgpu::CommandEncoder {
        let mut encoder =
            self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        pass.set_pipeline(&self.pipeline);
        for (group, workgroups) in buffers.pieces.iter().cycle().take(count * buffers.pieces.len())
        {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(*workgroups, 1, 1);
        }
        drop(pass);
        encoder
    }

    fn around(&self, storage: wgpu::Buffer) -> Reused {
        let layout = &self.pipeline.get_bind_group_layout(0);
        let piece = |offset: u64| {
            let size = PIECE_BYTES.min(storage.size() - offset);
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &storage,
                offset,
                size: size.try_into().ok(),
            });
            let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
            (
                self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries,
                }),
                size.div_ceil(16 * 256) as u32,
            )
        };
        let pieces = (0..storage.size()).step_by(PIECE_BYTES as usize).map(piece).collect();
        Reused {
            readback: self.buffer(storage.size(), Usages::MAP_READ | Usages::COPY_DST),
            storage,
            pieces,
        }
    }

    fn buffer(&self, size: u64, usage: Usages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }
}
