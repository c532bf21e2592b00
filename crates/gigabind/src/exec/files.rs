//! Carries the chunks of a job's split buffers between their files and the host's memory.
//!
//! The thread that drives the device reads the next chunk while the device works on those before, and a
//! file's own thread writes the last one that came back.

use super::chunk::Chunk;
use super::context::Context;
use crate::base::{Error, FileRange, Result};
use crate::plan::Buffer;

#[derive(Default)]
pub(super) struct FileBlocks {
    /// For each buffer, what its file has of the chunk that is about to be copied in.
    incoming: Vec<Vec<u8>>,
    /// Blocks that have been written.
    spare: Vec<Vec<u8>>,
}

/// Its old contents are not zeroed.
pub(super) fn resize_block(block: &mut Vec<u8>, len: u64) -> Result<()> {
    let more = (len as usize).saturating_sub(block.len());
    block.try_reserve_exact(more).map_err(|_| Error::out_of_memory(len, None))?;
    block.resize(len as usize, 0);
    Ok(())
}

fn files<'c>(context: &'c Context) -> impl Iterator<Item = (usize, &'c Buffer<'c>, FileRange<'c>)> {
    let buffers = context.plan.job.split_buffers();
    buffers.filter_map(|(index, buffer)| Some((index, buffer, context.inputs[index].file?)))
}

impl FileBlocks {
    pub(super) fn incoming(&self, index: usize) -> &[u8] {
        self.incoming.get(index).map_or(&[], Vec::as_slice)
    }

    /// Reads what `chunk` needs.
    pub(super) fn read(&mut self, context: &Context, chunk: &Chunk) -> Result<()> {
        for (index, buffer, range) in files(context).filter(|it| it.1.is_read() && chunk.len() > 0)
        {
            self.incoming.resize_with(context.inputs.len(), Vec::new);
            let parts = buffer.window(&chunk.items).ranges.map(|it| buffer.pieces(&it)[1].clone());
            resize_block(
                &mut self.incoming[index],
                parts.iter().map(|it| it.end - it.start).sum(),
            )?;
            let (first, second) =
                self.incoming[index].split_at_mut((parts[0].end - parts[0].start) as usize);
            for (part, bytes) in
                parts.into_iter().zip([first, second]).filter(|it| !it.1.is_empty())
            {
                range.file.read(range.offset + part.start, bytes)?;
            }
        }
        Ok(())
    }

    /// Gives `chunk` a block for each file that it writes.
    pub(super) fn lend(&mut self, context: &Context, chunk: &mut Chunk) -> Result<()> {
        for (index, buffer, _) in files(context).filter(|it| it.1.is_written()) {
            let mut block = self.spare.pop().unwrap_or_default();
            resize_block(
                &mut block,
                buffer.bytes_before(chunk.items.end) - buffer.bytes_before(chunk.items.start),
            )?;
            chunk.blocks.push((index, block));
        }
        Ok(())
    }

    /// Starts to write those, once they have been filled.
    pub(super) fn write(&mut self, context: &Context, chunk: &mut Chunk) -> Result<()> {
        let written = files(context).filter(|it| it.1.is_written());
        for ((_, block), (_, buffer, range)) in chunk.blocks.drain(..).zip(written) {
            self.spare.push(
                range.file.write(range.offset + buffer.bytes_before(chunk.items.start), block)?,
            );
        }
        Ok(())
    }

    /// Waits for the writes.
    pub(super) fn flush(context: &Context) -> Result<()> {
        files(context).filter(|it| it.1.is_written()).try_for_each(|(.., range)| range.file.flush())
    }
}
