//! Finds out which items each rank has, and that all ranks mean the same job.

use std::ops::Range;

use gigabind_codegen::fingerprint;

use super::peers::Peers;
use crate::backend::Device;
use crate::base::{Error, Mismatch, Mode, Result, block_on};
use crate::exec::argument::{Argument, Call, Extent};
use crate::exec::unpack::Unpacked;
use crate::plan::{Buffer, Job, Selection, Stage, offsets_of, role_of};

pub(in crate::exec) struct Parts<'k> {
    pub device: &'k Device,
    pub peers: &'k Peers<'k>,
    /// The job as one process would run it.
    pub whole: Job<'k>,
    /// For each rank, the items whose elements it has.
    held: Vec<Range<u64>>,
}

impl<'k> Parts<'k> {
    pub(super) fn agree(
        device: &'k Device,
        peers: &'k Peers,
        call: &Call<'k>,
        extent: &Extent,
    ) -> Result<Self> {
        let refuse = |problem| Err(Error::mismatch(call.stages[0].kernel.name(), problem));
        // Each rank would write a copy of its own, and nothing says how those combine.
        let is_unmergeable =
            |it: &&Buffer| it.is_written() && !role_of(it.field).merges_across_ranks;
        if let Some(buffer) = Buffer::all(&call.stages).iter().find(is_unmergeable) {
            return refuse(Mismatch::NotShareable { field: buffer.field.name.clone() });
        }
        if let Some(field) = call.fields().find(|it| offsets_of(it).is_some()) {
            let expected = "rows of one length, in a job across ranks".to_owned();
            return refuse(Mismatch::Value { field: field.name.clone(), expected });
        }
        let arguments = call.arguments.iter().map(Argument::inspect).collect();
        let mut unpacked = Unpacked::new(device, call.stages.clone(), arguments, false)?;

        let own = summary(&unpacked, extent);
        let messages = peers.gather(bytemuck::cast_slice(&own))?;
        let all: Vec<Vec<[u64; 2]>> =
            messages.iter().map(|it| bytemuck::pod_collect_to_vec(it)).collect();
        for (rank, facts) in all.iter().enumerate() {
            let differs =
                |row: &usize| facts.get(*row).map(|it| it[1]) != all[0].get(*row).map(|it| it[1]);
            match (0..own.len()).find(differs) {
                Some(0) => return refuse(Mismatch::RankJob { rank }),
                Some(row) => {
                    let field = unpacked.buffers[row - 1].field.name.clone();
                    return refuse(Mismatch::RankField { field, rank });
                }
                None => {}
            }
        }

        let lens = |index: usize| all.iter().map(move |facts| facts[index + 1][0]);
        let split =
            unpacked.buffers.iter_mut().enumerate().filter(|(_, it)| it.field.role.is_split());
        split.for_each(|(index, buffer)| buffer.len = lens(index).sum());
        let (whole, ..) =
            block_on(unpacked.into_job(&[device], extent, Selection::default(), Mode::Blocking))?;
        let whole = without_data(whole, call);
        let parts = Self { device, peers, held: held_items(&whole, peers.ranks(), lens), whole };
        for (index, buffer) in parts.whole.split_buffers() {
            for (rank, len) in lens(index).enumerate() {
                let bytes = parts.held_bytes(index, rank);
                let expected = (bytes.end - bytes.start) / buffer.size;
                if len != expected {
                    let field = buffer.field.name.clone();
                    return refuse(Mismatch::RankLength { field, rank, len, expected });
                }
            }
        }
        Ok(parts)
    }

    /// The items that `rank` runs.
    pub(in crate::exec) fn items(&self, rank: usize) -> Range<u64> {
        let Range { start, end } = self.whole.range;
        self.held[rank].start.clamp(start, end)..self.held[rank].end.clamp(start, end)
    }

    /// The bytes of the split buffer at `index` that `rank` has.
    pub(in crate::exec) fn held_bytes(&self, index: usize, rank: usize) -> Range<u64> {
        let (buffer, items) = (&self.whole.buffers[index], &self.held[rank]);
        buffer.bytes_before(items.start)..buffer.bytes_before(items.end)
    }
}

/// A hash of the kernels and the extent. Then, for each buffer, its length and a hash of what must be
/// the same on every rank.
fn summary(unpacked: &Unpacked, extent: &Extent) -> Vec<[u64; 2]> {
    let (name, shape) = (unpacked.stages[0].kernel.name(), &unpacked.stages[0].shape);
    let texts =
        unpacked.stages.iter().flat_map(|it| it.program().sources()).map(|source| &*source.text);
    let job = texts
        .fold(fingerprint::text(0, &format!("{name} {extent:?} {shape:?}")), fingerprint::text);
    let buffers = unpacked.buffers.iter().zip(&unpacked.inputs).map(|(buffer, input)| {
        let len = if buffer.field.role.is_split() { 0 } else { buffer.len };
        let value = if role_of(buffer.field).is_setting { input.bytes } else { &[] };
        let facts = value.iter().map(|byte| u64::from(*byte)).chain([len, buffer.extent]);
        [buffer.len, facts.fold(0, fingerprint::mix)]
    });
    [[0, job]].into_iter().chain(buffers).collect()
}

/// They follow the first split buffer, of which `lens` gives each rank's length; or else are even.
fn held_items<L: Iterator<Item = u64>>(
    whole: &Job,
    ranks: usize,
    lens: impl Fn(usize) -> L,
) -> Vec<Range<u64>> {
    let ends: Vec<u64> = match whole.indexed().find(|(_, buffer)| buffer.item_bytes() > 0) {
        Some((index, buffer)) => {
            let ends = lens(index).scan(0, |end, len| {
                *end += len;
                Some(end.div_ceil(buffer.split().per_item))
            });
            [0].into_iter().chain(ends).collect()
        }
        None => {
            let before = |rank| (u128::from(whole.items()) * rank as u128 / ranks as u128) as u64;
            (0..=ranks).map(|rank| whole.range.start + before(rank)).collect()
        }
    };
    ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The same job, which borrows only the kernel of `call`. It has no ragged rows, and so needs no offsets.
fn without_data<'k>(job: Job, call: &Call<'k>) -> Job<'k> {
    let buffers = job.buffers.into_iter().zip(call.fields());
    let stages = job.stages.into_iter().zip(&call.stages);
    Job {
        buffers: buffers.map(|(it, field)| Buffer { field, starts: None, ..it }).collect(),
        stages: stages.map(|(it, own)| Stage { kernel: own.kernel, ..it }).collect(),
        ..job
    }
}
