//! Streams arrays through a few reused buffers. One thread reads, the caller's works, and one writes.

use std::sync::mpsc;
use std::thread;

use super::info::ArrayInfo;
use crate::base::tuning::{FILE_BLOCK_BYTES, FILE_BLOCKS};
use crate::base::{Error, FileBlock, Result, zeroed_vec};

/// An array that can be read block by block.
pub(super) trait BlockSource: Sync {
    fn info(&self) -> &ArrayInfo;

    /// Fills `bytes` with the elements from number `first` on.
    fn read_bytes(&self, first: u64, bytes: &mut [u8]) -> Result<()>;
}

/// The same range of every array. Its buffers are aligned for any element.
struct Block {
    first: u64,
    len: usize,
    /// Each with the bytes of its elements.
    buffers: Vec<(Vec<u8>, usize)>,
}

impl Block {
    const ALIGN: usize = 4096;

    fn new(units: &[usize], len: usize) -> Result<Self> {
        let buffers = units.iter().map(|unit| Ok((zeroed_vec(len * unit + Self::ALIGN)?, *unit)));
        Ok(Self { first: 0, len, buffers: buffers.collect::<Result<_>>()? })
    }

    fn bytes(&mut self) -> Vec<&mut [u8]> {
        let buffers = self.buffers.iter_mut();
        buffers
            .map(|(bytes, unit)| {
                let start = bytes.as_ptr().align_offset(Self::ALIGN);
                &mut bytes[start..][..self.len * *unit]
            })
            .collect()
    }

    fn fill(&mut self, inputs: &[&impl BlockSource], first: u64, total: u64) -> Result<()> {
        (self.first, self.len) = (first, (total - first).min(self.len as u64) as usize);
        let mut parts = inputs.iter().zip(self.bytes());
        parts.try_for_each(|(array, bytes)| array.read_bytes(first, bytes))
    }
}

/// Calls `work` with the blocks of `inputs`, which are equally long, and one more for any `output`.
/// The last of them then goes to `write`.
pub(super) fn stream<E: From<Error>>(
    inputs: &[&impl BlockSource],
    output: Option<&ArrayInfo>,
    mut write: impl FnMut(&mut [u8]) -> Result<()> + Send,
    mut work: impl FnMut(u64, &mut [&mut [u8]]) -> Result<(), E>,
) -> Result<(), E> {
    let infos = || inputs.iter().map(|array| array.info()).chain(output);
    let units: Vec<_> = infos().map(|info| info.dtype.unit()).collect();
    let total = infos().next().map_or(0, ArrayInfo::units);
    if total == 0 {
        return Ok(());
    }
    let most = (FILE_BLOCK_BYTES / units.iter().sum::<usize>()).max(1);
    let longest = infos().next().map_or(most, |info| block_len(info, most));
    let mut work = |first, buffers: &mut [&mut [u8]]| {
        let open = |(bytes, unit): (&&mut [u8], &usize)| {
            let (address, bytes) = (bytes.as_ptr().addr(), bytes.len() as u64);
            FileBlock { address, bytes, first, element_bytes: *unit as u64, stride: longest as u64 }
                .open()
        };
        let _open: Vec<_> = buffers.iter().zip(&units).map(open).collect();
        work(first, buffers)
    };
    let mut write = move |block: &mut Block| block.bytes().pop().map_or(Ok(()), &mut write);
    if total <= longest as u64 {
        let mut block = Block::new(&units, total as usize)?;
        block.fill(inputs, 0, total)?;
        work(0, &mut block.bytes())?;
        return Ok(write(&mut block)?);
    }
    // A thread that stops closes its channels, which stops the others.
    thread::scope(|scope| {
        let [(to_reader, empty), (to_caller, filled), (to_writer, done)] =
            [(); 3].map(|()| mpsc::channel::<Block>());
        for _ in 0..FILE_BLOCKS {
            let _ = to_reader.send(Block::new(&units, longest)?);
        }
        let reader = spawn(scope, move || {
            for (first, mut block) in (0..total).step_by(longest).zip(empty) {
                block.fill(inputs, first, total)?;
                if to_caller.send(block).is_err() {
                    break;
                }
            }
            Ok(())
        })?;
        let writer = spawn(scope, move || {
            done.into_iter()
                .try_for_each(|mut block| write(&mut block).map(|()| drop(to_reader.send(block))))
        })?;
        for mut block in filled {
            work(block.first, &mut block.bytes())?;
            if to_writer.send(block).is_err() {
                break;
            }
        }
        drop(to_writer);
        let join = |thread: thread::ScopedJoinHandle<Result<()>>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        Ok(join(writer).and(join(reader))?)
    })
}

/// The elements in a block: up to `most`, and a power of two times as many of the array's fastest axes
/// as fit, so that no block ends inside a row.
fn block_len(info: &ArrayInfo, most: usize) -> usize {
    let mut fastest_first = info.shape.clone();
    if !info.is_fortran {
        fastest_first.reverse();
    }
    fastest_first.pop();
    let products = fastest_first.into_iter().scan(1_u64, |product, extent| {
        *product = product.saturating_mul(extent);
        Some(*product)
    });
    let row = products.take_while(|len| *len <= most as u64).last().unwrap_or(1).max(1) as usize;
    row << (most / row).ilog2()
}

fn spawn<'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> Result<()> + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, Result<()>>> {
    let thread = thread::Builder::new().name("gigabind-file".to_owned());
    thread.spawn_scoped(scope, work).map_err(|_| no_thread())
}

pub(super) fn no_thread() -> Error {
    /// What the system failed to find for the thread.
    const STACK_BYTES: u64 = 2 << 20;
    Error::out_of_memory(STACK_BYTES, None)
}
