//! Some consecutive items of a job, and how the kernels are to run on them.

use std::ops::Range;

use crate::plan::{Buffer, Job, Plan};

#[derive(Default)]
pub(super) struct Chunk<'a> {
    pub items: Range<u64>,
    /// For each buffer, the host memory that these items alone write, if it is split; or else nothing.
    /// Those after the last that has any are left out.
    pub shares: Vec<&'a mut [u8]>,
    /// For each buffer that is updated and has margins, what lay before and after its share when the job began.
    /// A neighbouring chunk may overwrite that at any time. Those after the last that has any are left out.
    pub margins: Vec<[Vec<u8>; 2]>,
    /// For each buffer that is written to a file, its index and the memory that takes its results.
    pub blocks: Vec<(usize, Vec<u8>)>,
    pub pass: Pass,
}

/// What sets one run over a chunk apart. The default is the first run, with full-sized append logs.
#[derive(Default)]
pub(super) struct Pass {
    /// How many pushes to expect of each item. With none, logs take as many as fit.
    pub pushes_per_item: Option<f64>,
    /// How many full logs of pushes to leave out, as earlier passes have read them.
    pub logs_read: u64,
    /// For each buffer, the records that those passes have read. It is empty if there were none.
    pub earlier_pushes: Vec<Vec<u8>>,
    /// The items or invocations whose pushes count, if not all.
    pub pushers: Option<Range<u32>>,
    /// Whether these items have run before, and their atomic updates stand.
    pub is_replay: bool,
    /// Whether the previous pass was dropped, and its writes to tables must be undone.
    pub undoes: bool,
    /// Present if no items run, and partial results of a reduction are merged instead.
    pub merge: Option<Merge>,
}

pub(super) struct Merge {
    pub buffer: usize,
    pub partials: Vec<u8>,
    pub count: u64,
}

impl<'a> Chunk<'a> {
    pub(super) fn len(&self) -> u64 {
        self.items.end - self.items.start
    }

    /// Takes its first `count` items away.
    pub(super) fn take(&mut self, count: u64, job: &Job) -> Self {
        let items = self.items.start..self.items.start + count;
        let take = |(share, buffer): (&mut &'a mut [u8], &Buffer)| match share.is_empty() {
            true => Default::default(),
            false => {
                let bytes = buffer.bytes_before(items.end) - buffer.bytes_before(items.start);
                share.split_off_mut(..bytes as usize).unwrap_or_default()
            }
        };
        let shares = self.shares.iter_mut().zip(&job.buffers).map(take).collect();
        self.items.start = items.end;
        let mut taken = Self { items, shares, ..Self::default() };
        for (index, buffer) in job.indexed().take(self.shares.len()) {
            if buffer.is_read() && buffer.is_written() && buffer.split().reach > 0 {
                self.save_margins(&mut taken, index, (buffer.split().reach * buffer.size) as usize);
            }
        }
        taken
    }

    /// Gives both itself and the chunk that was `taken` from its start `bytes` of the other, for the buffer at `index`.
    fn save_margins(&mut self, taken: &mut Self, index: usize, bytes: usize) {
        self.margins.resize_with(self.margins.len().max(index + 1), Default::default);
        let ([before, after], share, rest) =
            (&mut self.margins[index], &*taken.shares[index], &*self.shares[index]);
        let ahead = [
            &rest[..rest.len().min(bytes)],
            &after[..after.len().min(bytes.saturating_sub(rest.len()))],
        ];
        let kept = before.len().min(bytes.saturating_sub(share.len()));
        let behind =
            [&before[before.len() - kept..], &share[share.len().saturating_sub(bytes)..]].concat();
        taken.margins.resize_with(index, Default::default);
        taken.margins.push([std::mem::replace(before, behind), ahead.concat()]);
    }

    /// How many workgroups of `stage` leave results, if that stage is launched. For a merge, how many results it takes in.
    pub(super) fn groups(&self, plan: &Plan, stage: usize) -> Option<u64> {
        match &self.pass.merge {
            Some(merge) => (plan.job.buffers[merge.buffer].stage == stage).then_some(merge.count),
            None => Some(plan.groups(stage, &plan.job.stages[stage].items(&self.items))),
        }
    }
}
