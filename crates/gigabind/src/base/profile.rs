//! The limits and features of platforms that a device can stand in for.

use wgpu::{Features, Limits};

/// A platform for [`GpuBuilder::simulate`](crate::GpuBuilder::simulate).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// An Apple silicon Mac with 8 GB, under Metal. It shares the host's memory, and has no `f64`.
    Apple,
    /// A discrete GPU under DX12 with the FXC compiler. It has no subgroups, no `f16` and no 64-bit types.
    Fxc,
    /// WebGPU's default limits, and no optional feature.
    WebGpu,
}

impl Profile {
    /// As wgpu's backend reports them.
    pub(crate) fn limits(self) -> Limits {
        let desktop = Limits {
            max_texture_dimension_1d: 1 << 14,
            max_texture_dimension_2d: 1 << 14,
            max_bind_groups: 8,
            max_compute_workgroup_storage_size: 32 << 10,
            max_compute_invocations_per_workgroup: 1024,
            max_compute_workgroup_size_x: 1024,
            max_compute_workgroup_size_y: 1024,
            ..Limits::defaults()
        };
        match self {
            Self::Apple => Limits {
                max_storage_buffers_per_shader_stage: 29,
                max_uniform_buffers_per_shader_stage: 29,
                max_dynamic_uniform_buffers_per_pipeline_layout: 29,
                max_buffers_and_acceleration_structures_per_shader_stage: 29,
                max_storage_textures_per_shader_stage: 32,
                max_buffer_size: 1 << 32,
                max_storage_buffer_binding_size: (1 << 32) - 4,
                min_uniform_buffer_offset_alignment: 32,
                min_storage_buffer_offset_alignment: 32,
                max_compute_workgroup_size_z: 1024,
                ..desktop
            },
            Self::Fxc => Limits {
                max_storage_buffers_per_shader_stage: 32,
                max_buffers_and_acceleration_structures_per_shader_stage: 44,
                max_storage_textures_per_shader_stage: 32,
                max_buffer_size: i32::MAX as u64,
                max_storage_buffer_binding_size: (1 << 31) - 4,
                min_storage_buffer_offset_alignment: 16,
                ..desktop
            },
            Self::WebGpu => Limits::defaults(),
        }
    }

    /// Those of its features that gigabind can use.
    pub(crate) fn features(self) -> Features {
        let desktop = Features::FLOAT32_FILTERABLE
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | Features::TIMESTAMP_QUERY
            | Features::MAPPABLE_PRIMARY_BUFFERS;
        match self {
            Self::Apple => {
                desktop
                    | Features::SHADER_F16
                    | Features::SHADER_INT64
                    | Features::SHADER_FLOAT32_ATOMIC
                    | Features::SUBGROUP
                    | Features::SUBGROUP_BARRIER
                    | Features::COMPUTE_PIPELINE_SUBGROUP_SIZE
            }
            Self::Fxc => desktop,
            Self::WebGpu => Features::empty(),
        }
    }

    /// What Metal recommends on a Mac with 8 GB.
    pub(crate) fn working_set_bytes(self) -> Option<u64> {
        (self == Self::Apple).then_some((8 << 30) / 3 * 2)
    }
}
