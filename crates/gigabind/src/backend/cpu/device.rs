//! The device, as wgpu sees it. Each object is made in its own module.

#![expect(
    unsafe_code,
    reason = "wgpu declares some methods unsafe, and their bodies here are safe"
)]

use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom::*;

use super::absent::Absent;
use super::binding::Group;
use super::buffer::{Buffer, QuerySet};
use super::encoder::Encoder;
use super::info::adapter_info;
use super::layout::{GroupLayout, PipelineLayout};
use super::pipeline::{Module, Pipeline};
use super::queue::Queue;
use super::status::{Status, unsupported};
use super::texture::{Texture, sampler};
use crate::base::{Result, lock};

#[derive(Debug)]
pub(super) struct Device {
    pub queue: Queue,
}

impl Device {
    fn status(&self) -> &Arc<Status> {
        self.queue.status()
    }

    fn lacks(&self, what: &str) -> Absent {
        Absent::new(self.status(), what)
    }
}

impl DeviceInterface for Device {
    fn features(&self) -> wgpu::Features {
        self.status().features
    }

    fn limits(&self) -> wgpu::Limits {
        self.status().limits.clone()
    }

    fn is_surface_supported(&self, _: &DispatchSurface) -> bool {
        false
    }

    fn adapter_info(&self) -> wgpu::AdapterInfo {
        adapter_info()
    }

    fn queue(&self) -> DispatchQueue {
        DispatchQueue::custom(self.queue.clone())
    }

    fn create_shader_module(
        &self,
        it: wgpu::ShaderModuleDescriptor,
        _: wgpu::ShaderRuntimeChecks,
    ) -> DispatchShaderModule {
        DispatchShaderModule::custom(Module::new(self.status(), Ok(it.source)))
    }

    unsafe fn create_shader_module_passthrough(
        &self,
        _: &wgpu::ShaderModuleDescriptorPassthrough,
    ) -> DispatchShaderModule {
        let source = Err(unsupported("passthrough shaders"));
        DispatchShaderModule::custom(Module::new(self.status(), source))
    }

    fn create_bind_group_layout(
        &self,
        it: &wgpu::BindGroupLayoutDescriptor,
    ) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(self.status().handle(GroupLayout::new(it.entries)))
    }

    fn create_bind_group(&self, it: &wgpu::BindGroupDescriptor) -> DispatchBindGroup {
        DispatchBindGroup::custom(self.status().handle(Group::new(self.status(), it)))
    }

    fn create_pipeline_layout(
        &self,
        it: &wgpu::PipelineLayoutDescriptor,
    ) -> DispatchPipelineLayout {
        DispatchPipelineLayout::custom(self.status().handle(PipelineLayout::new(self.status(), it)))
    }

    fn create_compute_pipeline(
        &self,
        it: &wgpu::ComputePipelineDescriptor,
    ) -> DispatchComputePipeline {
        DispatchComputePipeline::custom(self.status().handle(Pipeline::new(self.status(), it)))
    }

    fn create_buffer(&self, it: &wgpu::BufferDescriptor) -> DispatchBuffer {
        DispatchBuffer::custom(Buffer::new(self.queue.timeline(), it))
    }

    fn create_texture(&self, it: &wgpu::TextureDescriptor) -> DispatchTexture {
        DispatchTexture::custom(Texture::new(self.queue.timeline(), it))
    }

    fn create_sampler(&self, it: &wgpu::SamplerDescriptor) -> DispatchSampler {
        DispatchSampler::custom(self.status().handle(sampler(it)))
    }

    fn create_query_set(&self, it: &wgpu::QuerySetDescriptor) -> DispatchQuerySet {
        DispatchQuerySet::custom(QuerySet::new(self.status(), it))
    }

    fn create_command_encoder(&self, _: &wgpu::CommandEncoderDescriptor) -> DispatchCommandEncoder {
        DispatchCommandEncoder::custom(Encoder::new(self.status()))
    }

    fn create_render_pipeline(&self, _: &wgpu::RenderPipelineDescriptor) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(self.lacks("rendering"))
    }

    fn create_mesh_pipeline(&self, _: &wgpu::MeshPipelineDescriptor) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(self.lacks("rendering"))
    }

    fn create_render_bundle_encoder(
        &self,
        _: &wgpu::RenderBundleEncoderDescriptor,
    ) -> DispatchRenderBundleEncoder {
        DispatchRenderBundleEncoder::custom(self.lacks("rendering"))
    }

    fn create_ray_tracing_pipeline(
        &self,
        _: &wgpu::RayTracingPipelineDescriptor,
    ) -> DispatchRayTracingPipeline {
        DispatchRayTracingPipeline::custom(self.lacks("ray tracing"))
    }

    fn create_blas(
        &self,
        _: &wgpu::CreateBlasDescriptor,
        _: wgpu::BlasGeometrySizeDescriptors,
    ) -> (Option<u64>, DispatchBlas) {
        (None, DispatchBlas::custom(self.lacks("ray tracing")))
    }

    fn create_tlas(&self, _: &wgpu::CreateTlasDescriptor) -> DispatchTlas {
        DispatchTlas::custom(self.lacks("ray tracing"))
    }

    fn create_external_texture(
        &self,
        _: &wgpu::ExternalTextureDescriptor,
        _: &[&wgpu::TextureView],
    ) -> DispatchExternalTexture {
        DispatchExternalTexture::custom(self.lacks("external textures"))
    }

    unsafe fn create_pipeline_cache(
        &self,
        _: &wgpu::PipelineCacheDescriptor,
    ) -> DispatchPipelineCache {
        DispatchPipelineCache::custom(self.lacks("pipeline caches"))
    }

    fn set_device_lost_callback(&self, callback: BoxDeviceLostCallback) {
        *lock(&self.status().on_lost) = Some(callback);
    }

    fn on_uncaptured_error(&self, handler: Arc<dyn wgpu::UncapturedErrorHandler>) {
        *lock(&self.status().on_uncaptured) = Some(handler);
    }

    fn push_error_scope(&self, filter: wgpu::ErrorFilter) -> u32 {
        self.status().push_scope(filter);
        0
    }

    fn pop_error_scope(&self, _: u32) -> Pin<Box<dyn PopErrorScopeFuture>> {
        Box::pin(std::future::ready(self.status().pop_scope()))
    }

    unsafe fn start_graphics_debugger_capture(&self) {}

    unsafe fn stop_graphics_debugger_capture(&self) {}

    fn poll(&self, how: wgpu::wgt::PollType<u64>) -> Result<wgpu::PollStatus, wgpu::PollError> {
        self.queue.timeline().poll(how)
    }

    fn get_internal_counters(&self) -> wgpu::InternalCounters {
        wgpu::InternalCounters::default()
    }

    fn generate_allocator_report(&self) -> Option<wgpu::AllocatorReport> {
        None
    }

    fn destroy(&self) {
        self.status().lose(wgpu::DeviceLostReason::Destroyed, "");
    }
}
