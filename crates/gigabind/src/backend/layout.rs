//! A shader's bindings in wgpu's terms, and whether a device can serve them.

use std::num::NonZeroU32;

use gigabind_codegen::{
    Binding, BindingKind, Interface, Resource, Scalar, TextureAccess, TextureType, Word,
};
use wgpu::SamplerBindingType::{Filtering, NonFiltering};
use wgpu::{BindingType, BufferBindingType, Features, StorageTextureAccess, TextureSampleType};

use super::driver::Driver;
use crate::base::formats;
use crate::base::{Result, limit, within};

/// The size of a binding whose bytes travel with the commands.
pub(super) fn inline_size(interface: &Interface, binding: &Binding) -> Option<u64> {
    match binding.resource {
        Resource::Header => Some((interface.header.len() as u64 * 4).next_multiple_of(16)),
        Resource::Value { bytes, .. } => Some(bytes),
        _ => None,
    }
}

/// The layout of one group. What travels with the commands has a dynamic offset if `is_dynamic`.
pub(crate) fn layout_entries(
    interface: &Interface,
    group: u32,
    is_dynamic: bool,
) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entry = |binding: &Binding| {
        let has_dynamic_offset = is_dynamic && inline_size(interface, binding).is_some();
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding: binding.index,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: match binding.kind {
                BindingKind::Uniform => buffer(BufferBindingType::Uniform),
                BindingKind::Read => buffer(BufferBindingType::Storage { read_only: true }),
                BindingKind::ReadWrite => buffer(BufferBindingType::Storage { read_only: false }),
                BindingKind::Texture(ty, access) => texture(ty, access),
                BindingKind::Sampler { filters: true } => BindingType::Sampler(Filtering),
                BindingKind::Sampler { filters: false } => BindingType::Sampler(NonFiltering),
            },
            count: match binding.resource {
                Resource::Pages { pages, .. } => NonZeroU32::new(pages),
                _ => None,
            },
        }
    };
    interface.bindings.iter().filter(|binding| binding.group == group).map(entry).collect()
}

fn texture(ty: TextureType, access: TextureAccess) -> BindingType {
    let view_dimension = match ty.axes {
        1 => wgpu::TextureViewDimension::D1,
        2 => wgpu::TextureViewDimension::D2,
        _ => wgpu::TextureViewDimension::D3,
    };
    let access = match access {
        TextureAccess::Read => StorageTextureAccess::ReadOnly,
        TextureAccess::Write => StorageTextureAccess::WriteOnly,
        TextureAccess::ReadWrite => StorageTextureAccess::ReadWrite,
        TextureAccess::Sampled { is_filtered } => {
            let sample_type = match ty.format.channel() {
                Scalar::U32 => TextureSampleType::Uint,
                Scalar::I32 => TextureSampleType::Sint,
                _ => TextureSampleType::Float { filterable: is_filtered },
            };
            return BindingType::Texture { sample_type, view_dimension, multisampled: false };
        }
    };
    BindingType::StorageTexture { access, format: formats::in_wgpu(ty.format), view_dimension }
}

fn features(interface: &Interface) -> Features {
    let mut features = Features::empty();
    features.set(Features::SHADER_F16, interface.needs.float16);
    features.set(Features::SHADER_F64, interface.needs.float64);
    // The float library reads the bits of an `f64` as a `u64`.
    let reads_bits = interface.needs.float64 && interface.header.contains(&Word::Zero);
    features.set(Features::SHADER_INT64, interface.needs.int64 || reads_bits);
    features.set(Features::SUBGROUP, interface.needs.subgroups);
    features.set(Features::EXPERIMENTAL_COOPERATIVE_MATRIX, interface.needs.matrices);
    for binding in &interface.bindings {
        let BindingKind::Texture(TextureType { format, .. }, access) = binding.kind else {
            continue;
        };
        if access == TextureAccess::ReadWrite && !format.is_single_channel() {
            features |= Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        } else if access == (TextureAccess::Sampled { is_filtered: true }) && format.is_float32() {
            features |= Features::FLOAT32_FILTERABLE;
        }
    }
    features
}

/// The layouts of a shader's groups, from group 0 on.
pub(super) fn create_layouts(
    raw: &wgpu::Device,
    label: &str,
    interface: &Interface,
    is_dynamic: bool,
) -> Vec<wgpu::BindGroupLayout> {
    let create = |group| {
        let entries = &layout_entries(interface, group, is_dynamic);
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some(label), entries };
        raw.create_bind_group_layout(&descriptor)
    };
    (0..=interface.bindings.last().map_or(0, |binding| binding.group)).map(create).collect()
}

/// Refuses `interface` unless the device can serve it. The planner counts storage buffers.
pub(super) fn check_interface(driver: &Driver, kernel: &str, interface: &Interface) -> Result<()> {
    driver.require(features(interface), kernel)?;
    let (limits, bindings) = (&driver.limits, &interface.bindings);
    let count = |is_counted: fn(BindingKind) -> bool| {
        bindings.iter().filter(|it| is_counted(it.kind)).count() as u64
    };
    let past = |number: fn(&Binding) -> u32| {
        bindings.iter().map(|it| u64::from(number(it)) + 1).max().unwrap_or(0)
    };
    let inline = || bindings.iter().filter_map(|binding| inline_size(interface, binding));
    let sampled =
        count(|kind| matches!(kind, BindingKind::Texture(_, TextureAccess::Sampled { .. })));
    let uniforms = count(|it| it == BindingKind::Uniform);
    let textures = count(|it| matches!(it, BindingKind::Texture(..)));
    let samplers = count(|it| matches!(it, BindingKind::Sampler { .. }));
    let padded = inline().map(|it| it.next_multiple_of(driver.caps.uniform_align)).sum();
    let needs = [
        (past(|it| it.group), limit!(limits, max_bind_groups)),
        (past(|it| it.index), limit!(limits, max_bindings_per_bind_group)),
        (uniforms, limit!(limits, max_uniform_buffers_per_shader_stage)),
        (inline().count() as u64, limit!(limits, max_dynamic_uniform_buffers_per_pipeline_layout)),
        (inline().max().unwrap_or(0), limit!(limits, max_uniform_buffer_binding_size)),
        (padded, (driver.caps.inline_bytes, "max_buffer_size")),
        (sampled, limit!(limits, max_sampled_textures_per_shader_stage)),
        (textures - sampled, limit!(limits, max_storage_textures_per_shader_stage)),
        (samplers, limit!(limits, max_samplers_per_shader_stage)),
    ];
    let subject = || format!("`{kernel}`");
    needs.into_iter().try_for_each(|(needed, (most, name))| within(needed, most, name, subject))
}
