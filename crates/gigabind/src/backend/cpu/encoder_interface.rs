//! Checks commands as they are encoded, and keeps them as operations.

use std::sync::{Arc, Mutex};

use wgpu::custom::{
    CommandEncoderInterface, DispatchBuffer, DispatchCommandBuffer, DispatchComputePass,
    DispatchQuerySet, DispatchRayTracingPass, DispatchRenderPass, DispatchTexture,
};
use wgpu::{BufferUsages, Extent3d, TexelCopyBufferInfo, TexelCopyTextureInfo, TextureUsages};

use super::absent::Absent;
use super::buffer::{Buffer, QuerySet};
use super::encoder::{Commands, Encoder};
use super::operation::Operation;
use super::pass::Pass;
use super::resource::Place;
use super::status::{Checked, Status, require};
use super::texture::{Texture, linear};
use crate::base::lock;

fn copy(from: Place, to: Place, size: [usize; 3]) -> Checked<Operation> {
    require!(!Arc::ptr_eq(&from.store, &to.store), "a copy's source is its destination too");
    Ok(Operation::Copy { from, to, size })
}

/// Where the texels of a box of `size` lie in a buffer.
fn texels(
    info: &TexelCopyBufferInfo,
    status: &Status,
    usage: BufferUsages,
    size: [usize; 3],
) -> Checked<Place> {
    let (pitches, len) = linear(info.layout, size)?;
    let align = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT;
    let is_aligned = info.layout.bytes_per_row.is_none_or(|bytes| bytes.is_multiple_of(align));
    require!(is_aligned, "`bytes_per_row` is not a multiple of {align}");
    let buffer = info.buffer.as_custom();
    let (place, _) = Buffer::place(buffer, status, usage, info.layout.offset, Some(len))?;
    Ok(Place { pitches: pitches.map(|bytes| bytes as usize / 4), ..place })
}

impl CommandEncoderInterface for Encoder {
    fn copy_buffer_to_buffer(
        &self,
        from: &DispatchBuffer,
        skip: u64,
        to: &DispatchBuffer,
        offset: u64,
        len: Option<u64>,
    ) {
        self.add(|status| {
            let (from, words) =
                Buffer::place(from.as_custom(), status, BufferUsages::COPY_SRC, skip, len)?;
            let len = Some(4 * words as u64);
            let (to, _) =
                Buffer::place(to.as_custom(), status, BufferUsages::COPY_DST, offset, len)?;
            copy(from, to, [words, 1, 1])
        });
    }

    fn copy_buffer_to_texture(
        &self,
        from: TexelCopyBufferInfo,
        to: TexelCopyTextureInfo,
        size: Extent3d,
    ) {
        self.add(|status| {
            let (to, size) = Texture::place(&to, status, TextureUsages::COPY_DST, size)?;
            copy(texels(&from, status, BufferUsages::COPY_SRC, size)?, to, size)
        });
    }

    fn copy_texture_to_buffer(
        &self,
        from: TexelCopyTextureInfo,
        to: TexelCopyBufferInfo,
        size: Extent3d,
    ) {
        self.add(|status| {
            let (from, size) = Texture::place(&from, status, TextureUsages::COPY_SRC, size)?;
            copy(from, texels(&to, status, BufferUsages::COPY_DST, size)?, size)
        });
    }

    fn copy_texture_to_texture(
        &self,
        from: TexelCopyTextureInfo,
        to: TexelCopyTextureInfo,
        size: Extent3d,
    ) {
        self.add(|status| {
            require!(from.texture.format() == to.texture.format(), "the textures' formats differ");
            let (from, _) = Texture::place(&from, status, TextureUsages::COPY_SRC, size)?;
            let (to, size) = Texture::place(&to, status, TextureUsages::COPY_DST, size)?;
            copy(from, to, size)
        });
    }

    fn begin_compute_pass(&self, descriptor: &wgpu::ComputePassDescriptor) -> DispatchComputePass {
        DispatchComputePass::custom(Pass::new(self.clone(), descriptor))
    }

    fn begin_render_pass(&self, _: &wgpu::RenderPassDescriptor) -> DispatchRenderPass {
        self.refuse("rendering");
        DispatchRenderPass::custom(Absent)
    }

    fn begin_ray_tracing_pass(&self, _: &wgpu::RayTracingPassDescriptor) -> DispatchRayTracingPass {
        self.refuse("ray tracing");
        DispatchRayTracingPass::custom(Absent)
    }

    fn finish(&mut self) -> DispatchCommandBuffer {
        let operations = std::mem::replace(&mut *lock(&self.operations), Ok(Vec::new()));
        DispatchCommandBuffer::custom(self.status.handle(operations.map(Mutex::new).map(Commands)))
    }

    fn clear_texture(&self, _: &DispatchTexture, _: &wgpu::ImageSubresourceRange) {
        self.refuse("the feature CLEAR_TEXTURE");
    }

    fn clear_buffer(&self, buffer: &DispatchBuffer, offset: u64, len: Option<u64>) {
        self.add(|status| {
            let usage = BufferUsages::COPY_DST;
            let (place, words) = Buffer::place(buffer.as_custom(), status, usage, offset, len)?;
            Ok(Operation::Clear { place, words })
        });
    }

    fn insert_debug_marker(&self, _: &str) {}

    fn push_debug_group(&self, _: &str) {}

    fn pop_debug_group(&self) {}

    fn write_timestamp(&self, set: &DispatchQuerySet, index: u32) {
        self.add_timestamp(set.as_custom(), index);
    }

    fn resolve_query_set(
        &self,
        set: &DispatchQuerySet,
        first: u32,
        count: u32,
        to: &DispatchBuffer,
        offset: u64,
    ) {
        self.add(|status| {
            let (usage, len) = (BufferUsages::QUERY_RESOLVE, Some(8 * u64::from(count)));
            let (to, words) = Buffer::place(to.as_custom(), status, usage, offset, len)?;
            copy(QuerySet::place(set.as_custom(), status, first, count)?, to, [words, 1, 1])
        });
    }

    fn mark_acceleration_structures_built<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::Blas>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        self.refuse("ray tracing");
    }

    fn build_acceleration_structures<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
        _: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        self.refuse("ray tracing");
    }

    fn transition_resources<'a>(
        &mut self,
        _: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a DispatchBuffer>>,
        _: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a DispatchTexture>>,
    ) {
    }
}
