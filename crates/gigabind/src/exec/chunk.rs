//! Some consecutive items of a job, and how the kernels are to run on them.

use std::ops::Range;

use crate::plan::{Buffer, Job, Plan};

#[derive(Default)]
pub(super) struct Chunk<'a> {
    pub items: Range<u64>,
    /// For each buffer, the host memory that these items alone write, if it is split; or else nothing.
    /// Those after the last that has any are left out.
    pub shares: Vec<&'a mut [u8]>,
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
    /// The invocations whose pushes count, if not all.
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
    pub groups: u64,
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
        Self { items, shares, pass: Pass::default() }
    }

    /// How many workgroups of `stage` run, if that stage is launched.
    pub(super) fn groups(&self, plan: &Plan, stage: usize) -> Option<u64> {
        match &self.pass.merge {
            Some(merge) => (plan.job.buffers[merge.buffer].stage == stage).then_some(merge.groups),
            None => Some(plan.groups(stage, &self.items)),
        }
    }
}
