//! The queue, as wgpu sees it.

#![expect(
    unsafe_code,
    reason = "wgpu declares some methods unsafe, and their bodies here are safe"
)]

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::custom::{
    BoxSubmittedWorkDoneCallback, DispatchBlas, DispatchBuffer, DispatchCommandBuffer,
    DispatchQueueWriteBuffer, DispatchSurfaceOutputDetail, QueueInterface,
    QueueWriteBufferInterface,
};
use wgpu::{BufferSize, BufferUsages, TextureUsages, WriteOnly};

use super::absent::Absent;
use super::buffer::Buffer;
use super::encoder::Commands;
use super::operation::Operation;
use super::resource::Place;
use super::status::{Checked, Refusal, Status, debug_by_name, require};
use super::texture::{Texture, linear};
use super::timeline::Timeline;
use crate::base::lock;

#[derive(Clone)]
pub(super) struct Queue(Arc<StopOnDrop>);

/// Ends with the last handle of the device and its queue, and so stops work that nobody can see.
struct StopOnDrop(Arc<Timeline>);

struct Staging(Vec<u8>);

debug_by_name!(Queue, Staging);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.status.lost.store(true, Ordering::SeqCst);
    }
}

impl Queue {
    pub(super) fn new(status: Status) -> Self {
        Self(Arc::new(StopOnDrop(Arc::new(Timeline::new(status)))))
    }

    pub(super) fn timeline(&self) -> &Arc<Timeline> {
        &self.0.0
    }

    pub(super) fn status(&self) -> &Arc<Status> {
        &self.timeline().status
    }

    fn target(&self, buffer: &DispatchBuffer, offset: u64, len: u64) -> Checked<Place> {
        let usage = BufferUsages::COPY_DST;
        Ok(Buffer::place(buffer.as_custom(), self.status(), usage, offset, Some(len))?.0)
    }

    fn write(&self, operation: Checked<Operation>) {
        let operation = operation.and_then(|it| check_idle(&it).map(|()| it));
        self.status().report(operation).into_iter().for_each(|it| self.timeline().write(it));
    }
}

fn check_idle(operation: &Operation) -> Checked<()> {
    operation.stores().try_for_each(|store| store.check_idle())
}

/// The `count` words of `rows`, end to end.
fn gather<'a>(count: usize, rows: impl IntoIterator<Item = &'a [u8]>) -> Checked<Vec<u32>> {
    let mut words = bytemuck::try_zeroed_vec(count).map_err(|()| Refusal::OutOfMemory)?;
    let mut target: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for row in rows {
        target.split_off_mut(..row.len()).into_iter().for_each(|it| it.copy_from_slice(row));
    }
    Ok(words)
}

impl QueueInterface for Queue {
    fn write_buffer(&self, buffer: &DispatchBuffer, offset: u64, data: &[u8]) {
        self.write(self.target(buffer, offset, data.len() as u64).and_then(|to| {
            let count = data.len() / 4;
            Ok(Operation::Write { words: gather(count, [data])?, to, size: [count, 1, 1] })
        }));
    }

    #[cfg(target_family = "wasm")]
    fn copy_external_image_to_texture(
        &self,
        _: &wgpu::CopyExternalImageSourceInfo,
        _: wgpu::CopyExternalImageDestInfo<&wgpu::Texture>,
        _: wgpu::Extent3d,
    ) {
        self.status().refuse(super::status::unsupported("copying a page's image"));
    }

    fn create_staging_buffer(&self, size: BufferSize) -> Option<DispatchQueueWriteBuffer> {
        let bytes =
            bytemuck::try_zeroed_vec(size.get() as usize).map_err(|()| Refusal::OutOfMemory);
        Some(DispatchQueueWriteBuffer::custom(Staging(self.status().report(bytes)?)))
    }

    fn validate_write_buffer(
        &self,
        to: &DispatchBuffer,
        offset: u64,
        size: BufferSize,
    ) -> Option<()> {
        self.status().report(self.target(to, offset, size.get())).map(drop)
    }

    fn write_staging_buffer(
        &self,
        to: &DispatchBuffer,
        offset: u64,
        from: DispatchQueueWriteBuffer,
    ) {
        from.as_custom::<Staging>().into_iter().for_each(|it| self.write_buffer(to, offset, &it.0));
    }

    fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo,
        data: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        let place = Texture::place(&texture, self.status(), TextureUsages::COPY_DST, size);
        self.write(place.and_then(|(to, size @ [row_words, rows, images])| {
            let ([row, image], len) = linear(layout, size)?;
            let fits = layout.offset.saturating_add(len) <= data.len() as u64;
            require!(fits, "the texels need {len} bytes from {} on", layout.offset);
            let starts = (0..images as u64)
                .flat_map(|z| (0..rows as u64).map(move |y| layout.offset + y * row + z * image));
            let sources = starts.filter_map(|at| data.get(at as usize..)?.get(..4 * row_words));
            Ok(Operation::Write { words: gather(size.iter().product(), sources)?, to, size })
        }));
    }

    fn submit(&self, buffers: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> Option<u64> {
        let (status, buffers) = (self.status(), buffers.collect::<Vec<_>>());
        let gather = || {
            let mut operations = Vec::new();
            for buffer in &buffers {
                let commands = status.own::<Commands>(buffer.as_custom(), "command buffer")?;
                operations.append(&mut lock(&commands.0));
            }
            operations.iter().try_for_each(check_idle).map(|()| operations)
        };
        if status.is_lost() {
            return None;
        }
        let index = self.timeline().submit(status.report(gather()).unwrap_or_default());
        let _ = self.timeline().poll(wgpu::wgt::PollType::Poll);
        Some(index)
    }

    fn get_timestamp_period(&self) -> f32 {
        1.0
    }

    fn on_submitted_work_done(&self, callback: BoxSubmittedWorkDoneCallback) {
        self.timeline().after(None, callback);
    }

    fn compact_blas(&self, _: &DispatchBlas) -> (Option<u64>, DispatchBlas) {
        (None, DispatchBlas::custom(Absent::new(self.status(), "ray tracing")))
    }

    fn present(&self, _: &DispatchSurfaceOutputDetail) {
        Absent::new(self.status(), "surfaces");
    }
}

impl QueueWriteBufferInterface for Staging {
    fn len(&self) -> usize {
        self.0.len()
    }

    unsafe fn write_slice(&mut self) -> WriteOnly<'_, [u8]> {
        WriteOnly::from_mut(&mut self.0)
    }
}
