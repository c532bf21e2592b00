//! Creates bind groups, and remembers them, as one costs more than the launch that uses it.

use std::num::NonZeroU64;
use std::sync::{Arc, Mutex};

use gigabind_codegen::{Interface, Resource};
use rustc_hash::FxHashMap;
use wgpu::BindingResource;

use super::exit::InDriver;
use super::{Device, Pipeline, Span, layout};
use crate::Result;
use crate::sync::lock;

const MOST_REMEMBERED: usize = 512;

/// What one binding holds, or one page of a binding array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    Buffer(Span),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// The groups of one launch, from group 0 on.
pub(super) type Groups = Arc<[wgpu::BindGroup]>;

/// By the pipeline's id, and what they bind.
#[derive(Default)]
pub(super) struct BindGroups(Mutex<FxHashMap<(u64, Vec<Bound>), Groups>>);

impl BindGroups {
    pub(super) fn get(
        &self,
        device: &Device,
        pipeline: &Pipeline,
        bound: Vec<Bound>,
        inline: &wgpu::Buffer,
    ) -> Result<Groups> {
        let key = (pipeline.id, bound);
        if let Some(groups) = lock(&self.0).get(&key) {
            return Ok(Arc::clone(groups));
        }
        let _in_driver = InDriver::enter();
        let groups = create(device, pipeline, &key.1, inline)?;
        let mut known = lock(&self.0);
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        known.insert(key, Arc::clone(&groups));
        Ok(groups)
    }

    /// Lets go of `buffer`, which a bind group would otherwise keep alive.
    pub(super) fn forget(&self, buffer: &wgpu::Buffer) {
        self.forget_where(|it| matches!(it, Bound::Buffer(span) if span.buffer == *buffer));
    }

    pub(super) fn forget_view(&self, view: &wgpu::TextureView) {
        self.forget_where(|it| matches!(it, Bound::Texture(bound) if bound == view));
    }

    fn forget_where(&self, is_gone: impl Fn(&Bound) -> bool) {
        lock(&self.0).retain(|(_, bound), _| !bound.iter().any(&is_gone));
    }
}

/// Binds `bound` in the order of the pipeline's interface, and its inline data in `inline`.
pub(super) fn create(
    device: &Device,
    pipeline: &Pipeline,
    bound: &[Bound],
    inline: &wgpu::Buffer,
) -> Result<Groups> {
    device.allocating(0, || {
        groups(device, &pipeline.label, &pipeline.layouts, &pipeline.interface, bound, inline)
            .into()
    })
}

impl Device {
    /// Group 0 of a shader that has no other, and no inline data.
    pub(crate) fn bare_group(
        &self,
        label: &str,
        interface: &Interface,
        bound: &[Bound],
    ) -> Result<wgpu::BindGroup> {
        self.check_interface(label, interface)?;
        self.allocating(0, || {
            let layouts = layout::create(&self.raw, label, interface, false);
            groups(self, label, &layouts, interface, bound, &self.blanks[0]).swap_remove(0)
        })
    }
}

fn groups(
    device: &Device,
    label: &str,
    layouts: &[wgpu::BindGroupLayout],
    interface: &Interface,
    bound: &[Bound],
    inline: &wgpu::Buffer,
) -> Vec<wgpu::BindGroup> {
    let binding =
        |buffer, offset, len| wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(len) };
    let buffers = bound.iter().map(|it| match it {
        Bound::Buffer(span) => binding(&span.buffer, span.offset, span.len),
        _ => binding(inline, 0, 0),
    });
    let (buffers, mut next): (Vec<_>, _) = (buffers.collect(), 0);
    let mut entries = vec![Vec::new(); layouts.len()];
    for declared in &interface.bindings {
        let (resource, count) = match (layout::inline_bytes(interface, declared), declared.resource)
        {
            (Some(bytes), _) => (BindingResource::Buffer(binding(inline, 0, bytes)), 0),
            (_, Resource::Pages { pages, .. }) => {
                (BindingResource::BufferArray(&buffers[next..][..pages as usize]), pages)
            }
            _ => match &bound[next] {
                Bound::Buffer(_) => (BindingResource::Buffer(buffers[next].clone()), 1),
                Bound::Texture(view) => (BindingResource::TextureView(view), 1),
                Bound::Sampler(sampler) => (BindingResource::Sampler(sampler), 1),
            },
        };
        next += count as usize;
        entries[declared.group as usize]
            .push(wgpu::BindGroupEntry { binding: declared.index, resource });
    }
    let create = |(layout, entries): (_, &Vec<_>)| {
        device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(label),
            layout,
            entries,
        })
    };
    layouts.iter().zip(&entries).map(create).collect()
}
