//! What the CPU backend is, and what it can take.

use std::pin::Pin;

use gigabind_cpu::MAX_WORKGROUP_SIZE;
use wgpu::custom::{
    AdapterInterface, DispatchDevice, DispatchQueue, DispatchSurface, RequestDeviceFuture,
};
use wgpu::{AdapterInfo, Features, Limits, TextureFormatFeatureFlags as Flags, TextureUsages};

use super::device::Device;
use super::info::adapter_info;
use super::queue::Queue;
use super::status::Status;
use super::texture::texel_format;

const FEATURES: Features = Features::SHADER_F16
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::COMPUTE_PIPELINE_SUBGROUP_SIZE)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES)
    .union(Features::MAPPABLE_PRIMARY_BUFFERS)
    .union(Features::IMMEDIATES);

#[derive(Debug)]
struct Adapter;

pub(in crate::backend) fn adapter() -> wgpu::Adapter {
    wgpu::Adapter::from_custom(Adapter)
}

impl AdapterInterface for Adapter {
    fn request_device(&self, wanted: &wgpu::DeviceDescriptor) -> Pin<Box<dyn RequestDeviceFuture>> {
        let (features, limits) = (wanted.required_features, &wanted.required_limits);
        let mut problem = (!FEATURES.contains(features))
            .then(|| format!("the CPU backend lacks the features {}", features - FEATURES));
        limits.check_limits_with_fail_fn(&self.limits(), true, |limit, needed, available| {
            problem = Some(format!("`{limit}` is {available} on the CPU backend, not {needed}"));
        });
        Box::pin(std::future::ready(match problem {
            Some(problem) => Err(wgpu::RequestDeviceError::from_message(problem)),
            None => {
                let queue = Queue::new(Status::new(features, limits.clone()));
                let device = Device { queue: queue.clone() };
                Ok((DispatchDevice::custom(device), DispatchQueue::custom(queue)))
            }
        }))
    }

    fn is_surface_supported(&self, _: &DispatchSurface) -> bool {
        false
    }

    fn features(&self) -> Features {
        FEATURES
    }

    /// At least those of a large GPU, so that what runs there runs here.
    fn limits(&self) -> Limits {
        const BINDINGS: u32 = 1 << 10;
        Limits {
            max_texture_dimension_1d: 1 << 15,
            max_texture_dimension_2d: 1 << 15,
            max_texture_dimension_3d: 1 << 14,
            max_bind_groups: 8,
            max_bindings_per_bind_group: 1 << 16,
            max_dynamic_uniform_buffers_per_pipeline_layout: BINDINGS,
            max_dynamic_storage_buffers_per_pipeline_layout: BINDINGS,
            max_sampled_textures_per_shader_stage: BINDINGS,
            max_samplers_per_shader_stage: BINDINGS,
            max_storage_buffers_per_shader_stage: BINDINGS,
            max_storage_textures_per_shader_stage: BINDINGS,
            max_uniform_buffers_per_shader_stage: BINDINGS,
            max_buffers_and_acceleration_structures_per_shader_stage: 2 * BINDINGS,
            max_storage_buffer_binding_size: (1 << 31) - 4,
            max_buffer_size: 1 << 40,
            min_uniform_buffer_offset_alignment: 16,
            min_storage_buffer_offset_alignment: 16,
            max_compute_workgroup_storage_size: 256 << 10,
            max_compute_invocations_per_workgroup: MAX_WORKGROUP_SIZE,
            max_compute_workgroup_size_x: MAX_WORKGROUP_SIZE,
            max_compute_workgroup_size_y: MAX_WORKGROUP_SIZE,
            max_compute_workgroup_size_z: MAX_WORKGROUP_SIZE,
            max_immediate_size: 256,
            ..Limits::defaults()
        }
    }

    fn downlevel_capabilities(&self) -> wgpu::DownlevelCapabilities {
        let flags =
            wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::INDIRECT_EXECUTION;
        wgpu::DownlevelCapabilities { flags, ..Default::default() }
    }

    fn get_info(&self) -> AdapterInfo {
        adapter_info()
    }

    fn get_texture_format_features(
        &self,
        format: wgpu::TextureFormat,
    ) -> wgpu::TextureFormatFeatures {
        let mut features = wgpu::TextureFormatFeatures {
            allowed_usages: TextureUsages::empty(),
            flags: Flags::empty(),
        };
        if texel_format(format).is_ok() {
            features.allowed_usages = TextureUsages::TEXTURE_BINDING
                | TextureUsages::STORAGE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST;
            features.flags =
                Flags::STORAGE_READ_ONLY | Flags::STORAGE_WRITE_ONLY | Flags::STORAGE_READ_WRITE;
            let sample_type = format.sample_type(None, None);
            let is_float = matches!(sample_type, Some(wgpu::TextureSampleType::Float { .. }));
            features.flags.set(Flags::FILTERABLE, is_float);
        }
        features
    }

    fn get_presentation_timestamp(&self) -> wgpu::PresentationTimestamp {
        wgpu::PresentationTimestamp::INVALID_TIMESTAMP
    }

    fn cooperative_matrix_properties(&self) -> Vec<wgpu::wgt::CooperativeMatrixProperties> {
        Vec::new()
    }

    fn ray_tracing_invocation_reorder_mode(&self) -> wgpu::wgt::RayTracingInvocationReorderMode {
        wgpu::wgt::RayTracingInvocationReorderMode::None
    }
}
