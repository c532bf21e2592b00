//! Bind groups.

use std::sync::Arc;

use gigabind_cpu::Sampler;
use wgpu::custom::BindGroupInterface;
use wgpu::{
    BindGroupLayoutEntry, BindingResource, BindingType, BufferBindingType, BufferUsages,
    TextureUsages,
};

use super::buffer::Buffer;
use super::layout::GroupLayout;
use super::resource::{Bound, View};
use super::status::{Checked, Handle, Refusal, Status, require};

pub(super) struct Group {
    pub layout: Arc<GroupLayout>,
    /// For each entry of the layout.
    bound: Vec<Bound>,
}

impl BindGroupInterface for Handle<Group> {}

impl Group {
    pub(super) fn new(status: &Status, descriptor: &wgpu::BindGroupDescriptor) -> Checked<Self> {
        let layout: Arc<GroupLayout> =
            status.own(descriptor.layout.as_custom(), "bind group layout")?;
        let (given, wanted) = (descriptor.entries.len(), layout.0.len());
        require!(given == wanted, "the bind group has {given} entries, and its layout {wanted}");
        let bound = layout.0.iter().map(|&BindGroupLayoutEntry { binding, ty, .. }| {
            let entry = descriptor.entries.iter().find(|entry| entry.binding == binding);
            let missing = || Refusal::Invalid("the bind group lacks it".to_owned());
            let bound = entry.ok_or_else(missing).and_then(|it| bind(status, &it.resource, ty));
            bound.map_err(|refusal| Refusal::Invalid(format!("binding {binding}: {refusal}")))
        });
        Ok(Self { bound: bound.collect::<Checked<_>>()?, layout })
    }

    /// What `binding` holds, with the group's dynamic `offsets`.
    pub(super) fn get(&self, binding: u32, offsets: &[u32]) -> Checked<Bound> {
        let is_moving = |entry: &&BindGroupLayoutEntry| {
            matches!(entry.ty, BindingType::Buffer { has_dynamic_offset: true, .. })
        };
        let entries = &self.layout.0;
        let (given, wanted) = (offsets.len(), entries.iter().filter(is_moving).count());
        require!(given == wanted, "the bind group takes {wanted} dynamic offsets, and has {given}");
        let index = entries.iter().position(|entry| entry.binding == binding);
        let index =
            index.ok_or_else(|| Refusal::Invalid(format!("binding {binding} is missing")))?;
        let mut bound = self.bound[index].clone();
        if let Bound::Buffer { place, words, buffer_bytes } = &mut bound
            && is_moving(&&entries[index])
        {
            let offset = offsets[entries[..index].iter().filter(is_moving).count()];
            place.first += offset as usize / 4;
            let is_inside = (place.first + *words) as u64 <= buffer_bytes.div_ceil(4);
            require!(is_inside && offset.is_multiple_of(4), "the offset {offset} does not fit");
        }
        Ok(bound)
    }
}

fn bind(status: &Status, resource: &BindingResource, ty: BindingType) -> Checked<Bound> {
    let limits = &status.limits;
    let texture = |view: &wgpu::TextureView, usage, dimension, format: Option<_>| {
        let view: Arc<View> = status.own(view.as_custom(), "texture view")?;
        require!(view.usage.contains(usage), "the texture lacks the usage {usage:?}");
        let fits = view.dimension == dimension && format.is_none_or(|it| it == view.format);
        require!(fits, "the texture is not of the type {ty:?}");
        Ok(Bound::Texture(view))
    };
    match (resource, ty) {
        (BindingResource::Buffer(binding), BindingType::Buffer { ty, .. }) => {
            let (usage, most) = match ty {
                BufferBindingType::Uniform => {
                    (BufferUsages::UNIFORM, limits.max_uniform_buffer_binding_size)
                }
                _ => (BufferUsages::STORAGE, limits.max_storage_buffer_binding_size),
            };
            let (buffer, len) = (binding.buffer.as_custom(), binding.size.map(u64::from));
            let (place, words) = Buffer::place(buffer, status, usage, binding.offset, len)?;
            require!((1..=most).contains(&(4 * words as u64)), "it takes 1 to {most} bytes");
            Ok(Bound::Buffer { place, words, buffer_bytes: binding.buffer.size() })
        }
        (BindingResource::TextureView(view), BindingType::Texture { view_dimension, .. }) => {
            texture(view, TextureUsages::TEXTURE_BINDING, view_dimension, None)
        }
        (
            BindingResource::TextureView(view),
            BindingType::StorageTexture { view_dimension, format, .. },
        ) => texture(view, TextureUsages::STORAGE_BINDING, view_dimension, Some(format)),
        (BindingResource::Sampler(sampler), BindingType::Sampler(_)) => {
            Ok(Bound::Sampler(*status.own::<Sampler>(sampler.as_custom(), "sampler")?))
        }
        _ => Err(Refusal::Invalid(format!("the resource is not of the type {ty:?}"))),
    }
}
