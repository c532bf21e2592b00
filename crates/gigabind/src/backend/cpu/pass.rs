//! A compute pass: what is bound, and the launches that it leads to.

use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;
use wgpu::custom::{
    ComputePassInterface, DispatchBindGroup, DispatchBuffer, DispatchComputePipeline,
    DispatchQuerySet, DispatchTextureView,
};

use super::binding::Group;
use super::buffer::Buffer;
use super::encoder::Encoder;
use super::operation::{Grid, Launch, Operation};
use super::pipeline::Pipeline;
use super::status::{Checked, Refusal, debug_by_name, require};
use crate::backend::extensions::Monitor;
use crate::base::lock;

pub(super) struct Pass {
    encoder: Encoder,
    pipeline: Option<Arc<Pipeline>>,
    /// Each with its dynamic offsets.
    groups: Vec<Option<(Arc<Group>, Vec<u32>)>>,
    immediates: Vec<u32>,
    /// Where to note the time of its end.
    end: Option<(wgpu::QuerySet, u32)>,
    /// For the next launch.
    pub monitor: Mutex<Option<(Arc<Monitor>, u64)>>,
}

debug_by_name!(Pass);

impl Pass {
    pub(super) fn new(encoder: Encoder, descriptor: &wgpu::ComputePassDescriptor) -> Self {
        let times = descriptor.timestamp_writes.as_ref();
        if let Some((times, index)) =
            times.zip(times.and_then(|it| it.beginning_of_pass_write_index))
        {
            encoder.add_timestamp(times.query_set.as_custom(), index);
        }
        Self {
            pipeline: None,
            groups: vec![None; encoder.status.limits.max_bind_groups as usize],
            immediates: Vec::new(),
            end: times.and_then(|it| Some((it.query_set.clone(), it.end_of_pass_write_index?))),
            monitor: Mutex::default(),
            encoder,
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Self) -> Checked<()>) {
        if let Err(refusal) = change(self) {
            self.encoder.add(|_| Err(refusal));
        }
    }

    fn launch(&self, grid: Grid) -> Checked<Operation> {
        let unset = |what: String| Refusal::Invalid(format!("a dispatch has no {what}"));
        let pipeline = self.pipeline.clone().ok_or_else(|| unset("pipeline".to_owned()))?;
        let bound = pipeline.kernel.bindings().map(|at| {
            let group = self.groups.get(at.group as usize).and_then(Option::as_ref);
            let (group, offsets) =
                group.ok_or_else(|| unset(format!("bind group {}", at.group)))?;
            let fits = pipeline.layout.groups.get(at.group as usize) == Some(&group.layout);
            require!(fits, "bind group {} does not have the pipeline's layout", at.group);
            group.get(at.binding, offsets)
        });
        let (bound, monitor) = (bound.collect::<Checked<_>>()?, lock(&self.monitor).take());
        let immediates = self.immediates.clone();
        Ok(Operation::Launch(Launch { pipeline, bound, immediates, grid, monitor }))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if let Some((set, index)) = &self.end {
            self.encoder.add_timestamp(set.as_custom(), *index);
        }
    }
}

impl ComputePassInterface for Pass {
    fn set_pipeline(&mut self, pipeline: &DispatchComputePipeline) {
        self.change(|pass| {
            pass.pipeline = Some(pass.encoder.status.own(pipeline.as_custom(), "pipeline")?);
            Ok(())
        });
    }

    fn set_bind_group(&mut self, index: u32, group: Option<&DispatchBindGroup>, offsets: &[u32]) {
        self.change(|pass| {
            let (index, most) = (index as usize, pass.groups.len());
            require!(index < most, "`max_bind_groups` is {most}");
            let group = group.map(|it| pass.encoder.status.own(it.as_custom(), "bind group"));
            pass.groups[index] = group.transpose()?.map(|group| (group, offsets.to_vec()));
            Ok(())
        });
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.change(|pass| {
            let capacity =
                pass.pipeline.as_ref().map_or(0, |it| it.layout.immediate_bytes) as usize;
            let (start, end) = (offset as usize, offset as usize + data.len());
            let fits = end <= capacity && (start | end).is_multiple_of(4);
            require!(
                fits,
                "the bytes {start}..{end} are not whole words of {capacity} immediate bytes"
            );
            pass.immediates.resize(pass.immediates.len().max(end / 4), 0);
            bytemuck::cast_slice_mut(&mut pass.immediates)[start..end].copy_from_slice(data);
            Ok(())
        });
    }

    fn insert_debug_marker(&mut self, _: &str) {}

    fn push_debug_group(&mut self, _: &str) {}

    fn pop_debug_group(&mut self) {}

    fn write_timestamp(&mut self, set: &DispatchQuerySet, index: u32) {
        self.encoder.add_timestamp(set.as_custom(), index);
    }

    fn begin_pipeline_statistics_query(&mut self, _: &DispatchQuerySet, _: u32) {
        self.encoder.refuse("pipeline statistics");
    }

    fn end_pipeline_statistics_query(&mut self) {}

    fn dispatch_workgroups(&mut self, x: u32, y: u32, z: u32) {
        self.encoder.add(|status| {
            let most = status.limits.max_compute_workgroups_per_dimension;
            require!(x.max(y).max(z) <= most, "`max_compute_workgroups_per_dimension` is {most}");
            self.launch(Grid::Given([x, y, z]))
        });
    }

    fn dispatch_workgroups_indirect(&mut self, buffer: &DispatchBuffer, offset: u64) {
        self.encoder.add(|status| {
            let usage = BufferUsages::INDIRECT;
            let (place, _) = Buffer::place(buffer.as_custom(), status, usage, offset, Some(12))?;
            let most = status.limits.max_compute_workgroups_per_dimension;
            self.launch(Grid::Stored { place, most })
        });
    }

    fn transition_resources<'a>(
        &mut self,
        _: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a DispatchBuffer>>,
        _: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a DispatchTextureView>>,
    ) {
    }
}
