//! Creates bind groups, and remembers them, as one costs more than the launch that uses it.

use std::num::NonZeroU64;
use std::sync::{Arc, Mutex};

use gigabind_codegen::Resource;
use rustc_hash::FxHashMap;

use super::{Device, Pipeline, Span};
use crate::Result;
use crate::sync::lock;

const MOST_REMEMBERED: usize = 512;

/// The groups of one launch, from group 0 on.
pub(super) type Groups = Arc<[wgpu::BindGroup]>;

/// A pipeline's id, and its groups.
type PipelineGroups = (u64, Groups);

/// By the spans that they bind, then by pipeline.
#[derive(Default)]
pub(super) struct BindGroups(Mutex<FxHashMap<Vec<Span>, Vec<PipelineGroups>>>);

impl BindGroups {
    pub(super) fn get(
        &self,
        device: &Device,
        pipeline: &Pipeline,
        spans: Vec<Span>,
        headers: &wgpu::Buffer,
    ) -> Result<Groups> {
        let find = |known: &Vec<PipelineGroups>| {
            known.iter().find(|it| it.0 == pipeline.id).map(|it| Arc::clone(&it.1))
        };
        if let Some(groups) = lock(&self.0).get(&spans).and_then(find) {
            return Ok(groups);
        }
        let groups = create(device, pipeline, &spans, headers)?;
        let mut known = lock(&self.0);
        if known.len() == MOST_REMEMBERED {
            known.clear();
        }
        known.entry(spans).or_default().push((pipeline.id, Arc::clone(&groups)));
        Ok(groups)
    }

    /// Lets go of `buffer`, which a bind group would otherwise keep alive.
    pub(super) fn forget(&self, buffer: &wgpu::Buffer) {
        lock(&self.0).retain(|spans, _| spans.iter().all(|span| span.buffer != *buffer));
    }
}

/// Binds `spans` in the order of the pipeline's interface, and the header in `headers`.
pub(super) fn create(
    device: &Device,
    pipeline: &Pipeline,
    spans: &[Span],
    headers: &wgpu::Buffer,
) -> Result<Groups> {
    let binding =
        |buffer, offset, len| wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(len) };
    let bound: Vec<_> =
        spans.iter().map(|span| binding(&span.buffer, span.offset, span.len)).collect();
    let mut rest = &bound[..];
    let mut entries = vec![Vec::new(); pipeline.layouts.len()];
    for declared in &pipeline.interface.bindings {
        let mut take = |count: u32| rest.split_off(..count as usize).unwrap_or_default();
        let resource = match declared.resource {
            Resource::Header => {
                wgpu::BindingResource::Buffer(binding(headers, 0, pipeline.header_bytes()))
            }
            Resource::Field { .. } => wgpu::BindingResource::Buffer(take(1)[0].clone()),
            Resource::Pages { pages, .. } => wgpu::BindingResource::BufferArray(take(pages)),
        };
        entries[declared.group as usize]
            .push(wgpu::BindGroupEntry { binding: declared.index, resource });
    }
    let create = |(layout, entries): (_, &Vec<_>)| {
        device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&pipeline.label),
            layout,
            entries,
        })
    };
    device.guarded(|| pipeline.layouts.iter().zip(&entries).map(create).collect())
}
