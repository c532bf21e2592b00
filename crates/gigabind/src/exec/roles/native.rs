//! What each role does around a kernel that runs natively: for the job, for a chunk, and on one thread.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use gigabind_codegen::{Role, Scalar, Type, Update};

use super::totals::Totals;
use crate::base::tuning::{
    NATIVE_BLOCK_BYTES, NATIVE_BLOCKS, NATIVE_LANES, NATIVE_LARGE_BLOCKS, NATIVE_LARGE_FACTOR,
    NATIVE_LEAST_BATCHES, NATIVE_PRIVATE_LEN, NATIVE_SHARE_BYTES, NATIVE_SUMS,
};
use crate::base::view::Atomic;
use crate::base::{
    Cells, Fold, GpuType, NativeField, NativeKernel, Numeric, Part, Result, bytes_of_mut,
    from_bytes, zeroed_vec,
};
use crate::exec::argument::Growable;
use crate::plan::{Buffer, Job, Residency};

/// A buffer's data, wherever that lies. What is empty counts as read.
pub(in crate::exec) enum Memory<'m> {
    Read(&'m [u8]),
    Write(&'m mut [u8]),
    Vector(&'m mut dyn Growable),
}

impl Memory<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Write(bytes) => bytes,
            Self::Vector(_) => &[],
        }
    }
}

pub(in crate::exec) fn can_run(buffer: &Buffer) -> bool {
    let is_in_memory =
        !matches!(buffer.residency, Residency::File | Residency::Temporary | Residency::Texture);
    match buffer.field.role {
        Role::List => false,
        Role::Ragged { .. } => is_in_memory && buffer.starts.is_some(),
        _ => is_in_memory,
    }
}

/// The items in a block. It depends on the job alone, so that a sum of floats does not depend on the machine.
pub(in crate::exec) fn block_items(job: &Job, kernel: NativeKernel) -> u64 {
    let most = |(it, field): (&Buffer, &NativeField)| match it.field.role {
        Role::Reduce(_) if !field.is_summed => NATIVE_SHARE_BYTES / it.size,
        _ => {
            let usual = NATIVE_BLOCK_BYTES / it.item_bytes().max(4);
            (job.items() / NATIVE_LARGE_BLOCKS).clamp(usual, usual * NATIVE_LARGE_FACTOR)
        }
    };
    // A workgroup or an item that loops may take any time, so even a few must be spread over the threads.
    let spread = if job.grid.is_some() || job.stages[0].program().profile().has_own_loops {
        job.items() / NATIVE_BLOCKS
    } else {
        u64::MAX
    };
    let items = job
        .buffers
        .iter()
        .zip(kernel.fields)
        .map(most)
        .fold(spread, u64::min)
        .clamp(1, NATIVE_BLOCK_BYTES * NATIVE_LARGE_FACTOR);
    let lanes = NATIVE_LANES as u64;
    if kernel.has_lanes && job.items() >= lanes * NATIVE_LEAST_BATCHES {
        items.next_multiple_of(lanes)
    } else {
        items
    }
}

/// One buffer, for the length of a job.
pub(in crate::exec) struct NativeRole<'j> {
    buffer: &'j Buffer<'j>,
    field: NativeField,
    state: State,
}

enum State {
    Plain,
    /// The identity, and the result so far.
    BuiltIn(Vec<u8>, Totals),
    Custom(Vec<u8>, Fold, Vec<u8>),
    /// For a sum of floats, what has been added to each element, as `f64`.
    Atomic(Update, Vec<u64>),
}

/// What one block has left for a buffer.
pub(in crate::exec) enum Gathered {
    Nothing,
    Totals(Totals),
    /// Its pushes, or its result of a custom reduction.
    Bytes(Vec<u8>),
}

impl Gathered {
    pub(in crate::exec) fn is_some(&self) -> bool {
        !matches!(self, Self::Nothing)
    }
}

impl<'j> NativeRole<'j> {
    /// Starts what is `out` afresh. If some memory is not aligned, it does nothing.
    pub(in crate::exec) fn start_all(
        job: &'j Job<'j>,
        kernel: NativeKernel,
        memory: Vec<Memory>,
    ) -> Option<Result<Vec<Self>>> {
        let is_aligned = |(memory, field): (&Memory, &NativeField)| {
            memory.bytes().is_empty() || memory.bytes().as_ptr().addr().is_multiple_of(field.align)
        };
        let program = job.stages[0].program();
        let state = |(buffer, field): (&'j Buffer<'j>, &NativeField), memory: &Memory| {
            let held = if buffer.is_read() { memory.bytes() } else { &[] };
            let state = match (&buffer.field.role, field.fold) {
                (_, Some(fold)) => State::Custom(fold(&[]), fold, fold(held)),
                (Role::Reduce(reduction), _) => {
                    let mut totals = Totals::new(reduction, &buffer.field.ty);
                    let identity = totals.value();
                    totals.absorb(&buffer.field.ty, held);
                    State::BuiltIn(identity, totals)
                }
                (Role::Atomic, _) => {
                    let len = if program.is_compensated(buffer.field) { buffer.len } else { 0 };
                    State::Atomic(program.update(buffer.field), zeroed_vec(len as usize)?)
                }
                _ => State::Plain,
            };
            Ok(Self { buffer, field: *field, state })
        };
        memory.iter().zip(kernel.fields).all(is_aligned).then(|| {
            let roles = job
                .buffers
                .iter()
                .zip(kernel.fields)
                .zip(&memory)
                .map(|(it, memory)| state(it, memory))
                .collect::<Result<_>>()?;
            for (buffer, memory) in job.buffers.iter().zip(memory).filter(|(it, _)| !it.is_read()) {
                match memory {
                    Memory::Write(bytes) if buffer.field.role.is_table() => bytes.fill(0),
                    Memory::Vector(vector) => vector.clear(),
                    _ => {}
                }
            }
            Ok(roles)
        })
    }

    /// What all threads see of the buffer while they run `items`, and what those items alone write.
    pub(in crate::exec) fn share<'s>(
        &'s mut self,
        memory: &'s mut Memory,
        items: &Range<u64>,
    ) -> (Shared<'s>, &'s mut [u8]) {
        let (buffer, field) = (self.buffer, self.field);
        let mut shared =
            Shared { buffer, field, read: &[], cells: Cells::default(), gathers: Gathers::Nothing };
        match (&mut self.state, memory) {
            (State::BuiltIn(identity, _), _) => {
                (shared.read, shared.gathers) = (identity, Gathers::Totals)
            }
            (State::Custom(identity, fold, _), _) => {
                (shared.read, shared.gathers) = (identity, Gathers::Folds(*fold))
            }
            (State::Atomic(update, sums), Memory::Write(table)) => {
                shared.gathers = Gathers::Updates(*update);
                shared.cells = if sums.is_empty() {
                    Cells::new(table, 4)
                } else {
                    Cells::new(bytes_of_mut(sums), 8)
                };
            }
            (_, Memory::Write(table)) => {
                if buffer.is_split() {
                    let [start, end] =
                        [items.start, items.end].map(|it| buffer.bytes_before(it) as usize);
                    return (shared, &mut table[start..end]);
                }
                let width = if buffer.field.role == Role::Unordered {
                    buffer.size as usize
                } else if field.align >= 4 {
                    4
                } else {
                    1
                };
                shared.cells = Cells::new(table, width);
            }
            (_, Memory::Read(bytes)) => shared.read = bytes,
            (_, Memory::Vector(_)) => {}
        }
        (shared, &mut [])
    }

    /// Takes in the result of the next block, and gives the number of values that it has pushed.
    pub(in crate::exec) fn merge(&mut self, memory: &mut Memory, result: Gathered) -> Result<u64> {
        match (&mut self.state, memory, result) {
            (State::BuiltIn(_, totals), _, Gathered::Totals(more)) => totals.merge(&more),
            (State::Custom(_, fold, total), _, Gathered::Bytes(more)) => {
                *total = fold(&[&total[..], &more].concat())
            }
            (_, Memory::Vector(vector), Gathered::Bytes(pushes)) => {
                vector.grow(pushes.len())?.copy_from_slice(&pushes);
                return Ok(pushes.len() as u64 / self.buffer.size);
            }
            _ => {}
        }
        Ok(0)
    }

    /// Writes what has been gathered to the user's memory.
    pub(in crate::exec) fn store(&self, memory: Memory) {
        let Memory::Write(bytes) = memory else { return };
        match &self.state {
            State::BuiltIn(_, totals) => bytes.copy_from_slice(&totals.value()),
            State::Custom(.., total) => bytes.copy_from_slice(total),
            State::Atomic(_, sums) => {
                for (element, sum) in
                    bytes.as_chunks_mut().0.iter_mut().zip(sums).filter(|it| *it.1 != 0)
                {
                    *element = ((f64::from(f32::from_ne_bytes(*element)) + f64::from_bits(*sum))
                        as f32)
                        .to_ne_bytes();
                }
            }
            State::Plain => {}
        }
    }
}

/// One buffer, for the length of a chunk.
#[derive(Clone, Copy)]
pub(in crate::exec) struct Shared<'s> {
    buffer: &'s Buffer<'s>,
    field: NativeField,
    read: &'s [u8],
    cells: Cells<'s>,
    gathers: Gathers,
}

#[derive(Clone, Copy)]
enum Gathers {
    Nothing,
    Totals,
    Folds(Fold),
    Updates(Update),
}

impl Shared<'_> {
    /// Its radius and its length, if it is a halo.
    pub(in crate::exec) fn halo(&self) -> Option<(usize, usize)> {
        matches!(self.buffer.field.role, Role::Halo(_))
            .then_some((self.buffer.extent as usize, self.buffer.len as usize))
    }
}

/// One buffer, on one thread.
pub(in crate::exec) struct Worker<'s> {
    shared: &'s Shared<'s>,
    /// The shares of a reduction, with room to align them.
    shares: Vec<u8>,
    starts: Vec<usize>,
    /// The thread's own copy of a small atomic table, in one of two widths.
    private: Option<(Vec<AtomicU32>, Vec<AtomicU64>)>,
}

impl<'s> Worker<'s> {
    /// The chunk has `count` items.
    pub(in crate::exec) fn new(shared: &'s Shared<'s>, count: u64) -> Self {
        let Cells { words, wide, .. } = shared.cells;
        let private = match shared.gathers {
            Gathers::Updates(update) if shared.buffer.len <= NATIVE_PRIVATE_LEN.min(count) => {
                let start = |cell: &AtomicU32| {
                    AtomicU32::new(if update == Update::Add { 0 } else { cell.load(Relaxed) })
                };
                Some((
                    words.iter().map(start).collect(),
                    wide.iter().map(|_| AtomicU64::new(0)).collect(),
                ))
            }
            _ => None,
        };
        Self { shared, shares: Vec::new(), starts: Vec::new(), private }
    }

    /// Where the shares of `len` items lie.
    fn shares(&self, len: usize) -> Range<usize> {
        let NativeField { align, is_summed, .. } = self.shared.field;
        let start = self.shares.as_ptr().align_offset(align);
        let count = if is_summed { len.min(NATIVE_SUMS) } else { len };
        start..start + count * self.shared.buffer.size as usize
    }

    /// What the block of `items` has of the buffer, given what it alone writes.
    pub(in crate::exec) fn part<'p>(
        &'p mut self,
        items: &Range<u64>,
        mut written: &'p mut [u8],
    ) -> Part<'p> {
        let (Shared { buffer, mut read, mut cells, gathers, field }, len) =
            (*self.shared, (items.end - items.start) as usize);
        if let Gathers::Totals | Gathers::Folds(_) = gathers {
            self.shares.resize(self.shares.len().max(self.shares(len).len() + field.align), 0);
            let own = self.shares(len);
            written = &mut self.shares[own];
        } else if buffer.is_split() && !buffer.is_written() && self.shared.halo().is_none() {
            read = &read[buffer.bytes_before(items.start) as usize
                ..buffer.bytes_before(items.end) as usize];
        }
        self.starts.clear();
        if let Some(starts) =
            buffer.starts.filter(|_| matches!(buffer.field.role, Role::Ragged { .. }))
        {
            self.starts.extend(
                (items.start..=items.end)
                    .map(|it| (starts.at(it) - starts.at(items.start)) as usize),
            );
        }
        if let Some((words, wide)) = &self.private {
            cells = Cells { words, wide, is_private: true, ..cells };
        }
        Part {
            read,
            written,
            cells: (cells, buffer.len as usize),
            extent: buffer.extent as usize,
            starts: &self.starts,
            pushes: Vec::new(),
        }
    }

    /// What a block of `len` items has left.
    pub(in crate::exec) fn gather(&self, len: usize, pushes: Vec<u8>) -> Gathered {
        let field = self.shared.buffer.field;
        match (self.shared.gathers, &field.role) {
            (Gathers::Folds(fold), _) => Gathered::Bytes(fold(&self.shares[self.shares(len)])),
            (_, Role::Reduce(reduction)) => {
                let mut totals = Totals::new(reduction, &field.ty);
                totals.absorb(&field.ty, &self.shares[self.shares(len)]);
                Gathered::Totals(totals)
            }
            _ if pushes.is_empty() => Gathered::Nothing,
            _ => Gathered::Bytes(pushes),
        }
    }

    /// Merges the thread's own copy of a table into the shared one.
    pub(in crate::exec) fn finish(&self) {
        fn merge<T: GpuType + Numeric>(table: Cells, update: Update, words: &[AtomicU32]) {
            let table = Atomic::<T>::of(words.len(), table);
            let apply = [Atomic::add, Atomic::min, Atomic::max][update as usize];
            words.iter().enumerate().for_each(|(at, it)| {
                apply(&table, at, from_bytes(&it.load(Relaxed).to_ne_bytes()))
            });
        }
        let (Some((words, sums)), Shared { gathers: Gathers::Updates(update), cells, buffer, .. }) =
            (&self.private, *self.shared)
        else {
            return;
        };
        match buffer.field.ty {
            Type::Scalar(Scalar::F32) => merge::<f32>(cells, update, words),
            Type::Scalar(Scalar::I32) => merge::<i32>(cells, update, words),
            _ => merge::<u32>(cells, update, words),
        }
        for (total, own) in cells.wide.iter().zip(sums) {
            total.update(Relaxed, Relaxed, |sum| {
                (f64::from_bits(sum) + f64::from_bits(own.load(Relaxed))).to_bits()
            });
        }
    }
}
