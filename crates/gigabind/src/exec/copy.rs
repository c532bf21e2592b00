//! A copy between two arrays as a call of its own, wherever each lies.

use super::bytes::{Bytes, Located};
use super::files::resize_block;
use super::transfer::transfer;
use crate::backend::{Device, FaultQuery, List};
use crate::base::tuning::CHUNK_BYTES;
use crate::base::{Boxed, Error, Mismatch, Mode, Result, block_on, note_origins, within};

type Ends<'a> = (Bytes<'a, &'a [u8]>, Bytes<'a, &'a mut [u8]>);

/// Copies between two arrays of elements of `size` bytes.
pub(crate) fn copy_array<'a>(
    device: &'a Device,
    (from, to): Ends<'a>,
    size: u64,
    mode: Mode,
) -> Boxed<'a, Result<()>> {
    let span = tracing::debug_span!("transfer", bytes = from.len());
    let copy = async move {
        device.driver.check_can_wait(mode, "copy")?;
        if mode == Mode::Async {
            device.pipelines.prepare_builtins(Vec::new()).await;
        }
        from.check(device, "copy", "from").and_then(|()| to.check(device, "copy", "to"))?;
        let (items, other_items) = (to.len() / size, from.len() / size);
        if items != other_items {
            let (field, other) = ("to".to_owned(), "from".to_owned());
            let problem = Mismatch::Items { field, items, other, other_items };
            return Err(Error::mismatch("copy", problem));
        }
        match from.file().or(to.file()) {
            Some(_) => Box::pin(copy_in_blocks(device, (from, to), mode)).await,
            None => copy_memory(device, (from, to), mode).await,
        }
    };
    mode.start(tracing::Instrument::instrument(copy, span))
}

/// [`copy_array`] of bytes, for a caller that blocks.
pub(super) fn copy_bytes(device: &Device, from: Bytes<&[u8]>, to: Bytes<&mut [u8]>) -> Result<()> {
    block_on(copy_array(device, (from, to), 1, Mode::Blocking))
}

async fn copy_memory(device: &Device, (from, to): Ends<'_>, mode: Mode) -> Result<()> {
    let deadline = device.deadline(mode);
    let (from, to) = (from.locate(device, "copy", "from")?, to.locate(device, "copy", "to")?);
    if let Located::Device(from) = &from {
        let launches = from.dependencies().get();
        match &to {
            Located::Host(_) => {
                device.faults.check(&device.queue, FaultQuery::Read(&launches), deadline).await?
            }
            Located::Device(to) => to.dependencies().add(&launches),
        }
    }
    transfer(device, from, to, deadline).await
}

async fn copy_in_blocks(device: &Device, (from, mut to): Ends<'_>, mode: Mode) -> Result<()> {
    let (source, sink, mut block) = (from.file(), to.file(), Vec::new());
    note_origins(source.into_iter().chain(sink));
    for start in (0..from.len()).step_by(CHUNK_BYTES as usize) {
        let part = start as usize..from.len().min(start + CHUNK_BYTES) as usize;
        resize_block(&mut block, part.len() as u64)?;
        match source {
            Some(source) => source.file.read(source.offset + start, &mut block)?,
            None => {
                copy_memory(device, (from.part(part.clone(), 1), Bytes::Host(&mut block)), mode)
                    .await?
            }
        }
        match sink {
            Some(sink) => block = sink.file.write(sink.offset + start, block)?,
            None => {
                copy_memory(device, (Bytes::Host(&block), to.reborrow().part(part, 1)), mode)
                    .await?
            }
        }
    }
    sink.map_or(Ok(()), |it| it.file.flush())
}

/// Waits for the number of elements in `list`, which have `size` bytes each.
pub(crate) async fn read_len(device: &Device, list: &List, size: u64, mode: Mode) -> Result<u64> {
    let mut words = [0_u32; 2];
    let ends = (Bytes::all(&list.count), Bytes::Host(bytemuck::cast_slice_mut(&mut words)));
    copy_array(device, ends, 1, mode).await?;
    let [len, needed] = words.map(u64::from);
    within(needed, list.elements.len() / size, "capacity", || "a list".to_owned()).map(|()| len)
}
