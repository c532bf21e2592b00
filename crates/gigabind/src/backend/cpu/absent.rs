//! Rendering and ray tracing, which wgpu wants objects for even from a device that refuses them.

use std::ops::Range;

use wgpu::custom::*;
use wgpu::{Color, IndexFormat};

use super::status::{Status, unsupported};

/// Does nothing, as its creation has been reported as an error.
#[derive(Debug)]
pub(super) struct Absent;

impl Absent {
    pub(super) fn new(status: &Status, what: &str) -> Self {
        status.refuse(unsupported(what));
        Self
    }
}

impl Drop for Absent {
    fn drop(&mut self) {}
}

/// Methods that do nothing, each with the types of its parameters.
macro_rules! ignore {
    ($($name:ident($($parameter:ty),*);)*) => { $(fn $name(&mut self $(, _: $parameter)*) {})* };
}

macro_rules! ignore_binding {
    ($pipeline:ty) => {
        ignore! {
            set_pipeline(&$pipeline);
            set_bind_group(u32, Option<&DispatchBindGroup>, &[u32]);
            set_immediates(u32, &[u8]);
            insert_debug_marker(&str);
            push_debug_group(&str);
            pop_debug_group();
        }
    };
}

macro_rules! ignore_drawing {
    () => {
        ignore_binding!(DispatchRenderPipeline);
        ignore! {
            set_index_buffer(&DispatchBuffer, IndexFormat, u64, Option<u64>);
            set_vertex_buffer(u32, Option<&DispatchBuffer>, u64, Option<u64>);
            draw(Range<u32>, Range<u32>);
            draw_indexed(Range<u32>, i32, Range<u32>);
            draw_indirect(&DispatchBuffer, u64);
            draw_indexed_indirect(&DispatchBuffer, u64);
        }
    };
}

impl RenderPassInterface for Absent {
    ignore_drawing!();
    ignore! {
        set_blend_constant(Color);
        set_scissor_rect(u32, u32, u32, u32);
        set_viewport(f32, f32, f32, f32, f32, f32);
        set_stencil_reference(u32);
        draw_mesh_tasks(u32, u32, u32);
        draw_mesh_tasks_indirect(&DispatchBuffer, u64);
        multi_draw_indirect(&DispatchBuffer, u64, u32);
        multi_draw_indexed_indirect(&DispatchBuffer, u64, u32);
        multi_draw_mesh_tasks_indirect(&DispatchBuffer, u64, u32);
        multi_draw_indirect_count(&DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        multi_draw_indexed_indirect_count(&DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        multi_draw_mesh_tasks_indirect_count(&DispatchBuffer, u64, &DispatchBuffer, u64, u32);
        write_timestamp(&DispatchQuerySet, u32);
        begin_occlusion_query(u32);
        end_occlusion_query();
        begin_pipeline_statistics_query(&DispatchQuerySet, u32);
        end_pipeline_statistics_query();
        execute_bundles(&mut dyn Iterator<Item = &DispatchRenderBundle>);
    }
}

impl RayTracingPassInterface for Absent {
    ignore_binding!(DispatchRayTracingPipeline);
    ignore! {
        trace_rays(u32, u32, u32);
        trace_rays_indirect(&DispatchBuffer, u64);
    }
}

impl RenderBundleEncoderInterface for Absent {
    ignore_drawing!();

    fn finish(self, _: &wgpu::RenderBundleDescriptor) -> DispatchRenderBundle {
        DispatchRenderBundle::custom(self)
    }

    fn finish_boxed(self: Box<Self>, _: &wgpu::RenderBundleDescriptor) -> DispatchRenderBundle {
        DispatchRenderBundle::custom(*self)
    }
}

impl RenderPipelineInterface for Absent {
    fn get_bind_group_layout(&self, _: u32) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(Self)
    }
}

impl RayTracingPipelineInterface for Absent {
    fn get_bind_group_layout(&self, _: u32) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(Self)
    }
}

impl BlasInterface for Absent {
    fn prepare_compact_async(&self, callback: BlasCompactCallback) {
        callback(Err(wgpu::BlasAsyncError));
    }

    fn ready_for_compaction(&self) -> bool {
        false
    }
}

impl ExternalTextureInterface for Absent {
    fn destroy(&self) {}
}

impl PipelineCacheInterface for Absent {
    fn get_data(&self) -> Option<Vec<u8>> {
        None
    }
}

impl BindGroupLayoutInterface for Absent {}
impl RenderBundleInterface for Absent {}
impl TlasInterface for Absent {}
