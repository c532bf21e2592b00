//! A job's buffers and stages, with their lengths checked against each other.

use std::ops::Range;

use gigabind_codegen::Reflection;

use super::buffer::{Buffer, Split, Usage};
use super::roles::role::{Domain, Subject};
use super::roles::role_of;
use super::stage::Stage;
use super::stages::line_up;
use crate::base::{Error, Mismatch, Result, within};

#[derive(Debug)]
pub(crate) struct Job<'a> {
    pub buffers: Vec<Buffer<'a>>,
    /// At least one.
    pub stages: Vec<Stage<'a>>,
    /// The items to run.
    pub range: Range<u64>,
    /// What `index()` gives for item zero.
    pub first_index: u64,
    /// Present for a workgroup kernel.
    pub grid: Option<Grid>,
    /// Whether the buffers are only bound, and no kernel of ours runs.
    pub is_bindings_only: bool,
    /// Whether a chunk may have to run again, so that its writes must be ones that can be dropped.
    pub can_overflow: bool,
    /// Whether it has pushes, so that a workgroup must run consecutive items.
    pub keeps_order: bool,
    /// Whether all its data, and all its results, stay on the device.
    pub is_resident: bool,
    /// Whether the device decides how many of the items run, or what the grid is.
    pub is_indirect: bool,
}

/// What a call says of a job, beside its data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    /// With none, the job is all the items that its buffers or its domain hold.
    pub range: Option<Range<u64>>,
    pub first_index: u64,
    /// Whether the host must see the results of reductions.
    pub reduces_on_host: bool,
    pub is_indirect: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub groups_per_item: u64,
    /// The invocations in one workgroup.
    pub threads: u64,
    /// The most workgroups along each axis that the kernel could tell apart.
    pub most_workgroups: [u64; 3],
}

impl<'a> Job<'a> {
    /// The `buffers` are those of the fields, and then any arrays that stages share.
    pub(crate) fn new(
        mut buffers: Vec<Buffer<'a>>,
        stages: Vec<Stage<'a>>,
        domain: Domain,
        selection: Selection,
    ) -> Result<Self> {
        let fields = stages.last().map_or(0, |it| it.buffers.end);
        for buffer in &mut buffers[..fields] {
            let stage = &stages[buffer.stage];
            let subject =
                Subject { program: stage.program(), shape: &stage.shape, buffer, domain: &domain };
            buffer.usage = match (role_of(buffer.field).usage)(&subject)? {
                Usage::Split(split) if buffer.array.is_some() => Usage::View(split),
                usage => usage,
            };
        }
        let mut job = Self {
            can_overflow: buffers.iter().any(|it| role_of(it.field).can_overflow),
            keeps_order: buffers.iter().any(|it| role_of(it.field).keeps_order),
            is_bindings_only: matches!(domain, Domain::Bindings),
            buffers,
            stages,
            range: 0..0,
            first_index: selection.first_index,
            grid: None,
            is_resident: false,
            is_indirect: selection.is_indirect,
        };
        let total = match domain {
            Domain::Items if job.stages.len() > 1 => Some(job.line_up_stages()?),
            Domain::Items => job.count_items(0)?,
            Domain::Grid { workgroups, reflection } => {
                Some(job.count_workgroups(workgroups, &reflection)?)
            }
            Domain::Bindings => Some(0),
        };
        if !selection.reduces_on_host {
            job.keep_results_on_device();
        }
        job.select(selection.range, total).map(|()| job)
    }

    fn line_up_stages(&mut self) -> Result<u64> {
        for stage in 0..self.stages.len() {
            self.stages[stage].most_items = self.count_items(stage)?.unwrap_or(0);
        }
        let items = line_up(&mut self.buffers, &mut self.stages);
        items.ok_or_else(|| Error::mismatch(self.name(), Mismatch::Stages))
    }

    /// Has the device finish the results that lie there, unless the job waits for the host anyway.
    fn keep_results_on_device(&mut self) {
        let stays =
            |it: &Buffer| !(it.is_on_host() && it.needs_host()) || role_of(it.field).is_setting;
        self.is_resident = self.buffers.iter().all(stays);
        for buffer in self.buffers.iter_mut().filter(|_| self.is_resident) {
            if let Usage::Gathered(gathered) = &mut buffer.usage {
                *gathered = gathered.kept_on_device().unwrap_or(*gathered);
            }
        }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &'a str {
        self.stages[0].kernel.name()
    }

    /// A kernel that prints is the only stage of its job.
    pub(crate) fn prints(&self) -> bool {
        self.stages[0].program().profile().prints
    }

    pub(crate) fn items(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// `item`, unless running the rest from there would start a buffer afresh again.
    pub(crate) fn resumes_at(&self, item: u64) -> Option<u64> {
        (item == self.range.start || self.buffers.iter().all(|it| it.is_read() || it.is_split()))
            .then_some(item)
    }

    /// A measure of its work: its items, or the elements that it has of any one buffer.
    pub(crate) fn elements(&self) -> u64 {
        let elements = |it: &Buffer| match it.usage {
            Usage::Split(split) if it.starts.is_none() => {
                self.items().saturating_mul(split.per_item)
            }
            Usage::Gathered(_) => 0,
            _ => it.len,
        };
        self.buffers.iter().map(elements).fold(self.items(), u64::max)
    }

    /// How many invocations make up one item, at most.
    pub(crate) fn threads_per_item(&self) -> u64 {
        match self.grid {
            Some(grid) => grid.groups_per_item.saturating_mul(grid.threads).max(1),
            None => self.stages.iter().map(|it| it.scale).fold(1, u64::max),
        }
    }

    /// The buffers of the fields of `stage`.
    pub(crate) fn fields(&self, stage: usize) -> &[Buffer<'a>] {
        &self.buffers[self.stages[stage].buffers.clone()]
    }

    /// Whether the buffer at `index` is an array that stages share, and no field's own.
    pub(crate) fn is_shared(&self, index: usize) -> bool {
        !self.stages[self.buffers[index].stage].buffers.contains(&index)
    }

    /// Each buffer, with its index.
    pub(crate) fn indexed(&self) -> impl Iterator<Item = (usize, &Buffer<'a>)> + Clone {
        self.buffers.iter().enumerate()
    }

    pub(crate) fn split_buffers(&self) -> impl Iterator<Item = (usize, &Buffer<'a>)> + Clone {
        self.indexed().filter(|(_, buffer)| buffer.is_split())
    }

    /// Whether the job gives the host results of data that lies on the device.
    pub(crate) fn reads_back(&self) -> bool {
        self.buffers.iter().any(|it| !it.is_on_host() && !it.is_temporary())
            && self.buffers.iter().any(|it| it.is_written() && it.is_on_host())
    }

    /// Whether the device may borrow any buffer.
    pub(crate) fn borrows(&self) -> bool {
        self.buffers.iter().any(Buffer::is_borrowed)
    }

    /// The number of items that the shape and all split buffers of `stage` agree on, if there are any.
    fn count_items(&self, stage: usize) -> Result<Option<u64>> {
        let (shape, signature) =
            (&self.stages[stage].shape, self.stages[stage].program().signature());
        let in_shape = shape.iter().fold(1_u64, |items, extent| items.saturating_mul(*extent));
        let mut agreed = signature.shape.map(|field| (&signature.fields[field], in_shape));
        for buffer in self.fields(stage) {
            let Split { per_item, surplus, .. } = buffer.split();
            // Any number of empty rows makes an empty array.
            let Some(items) = (buffer.len - surplus).checked_div(per_item) else { continue };
            let (other, other_items) = *agreed.get_or_insert((buffer.field, items));
            if items != other_items {
                let (field, other) = (buffer.field.name.clone(), other.name.clone());
                let problem = Mismatch::Items { field, items, other, other_items };
                return Err(Error::mismatch(&signature.name, problem));
            }
        }
        Ok(agreed.map(|(_, items)| items))
    }

    fn count_workgroups(&mut self, workgroups: [u32; 3], reflection: &Reflection) -> Result<u64> {
        let (name, [x, y, z]) = (self.name(), workgroups.map(u64::from));
        let subject = || format!("the grid of `{name}`, with this y and z,");
        within(x, u64::MAX / (y * z).max(1), "the range of u64 along x", subject)?;
        let size = reflection.workgroup_size.map(u64::from);
        let uses_index = self.stages[0].program().profile().uses_index;
        let most_workgroups =
            size.map(|size| if uses_index { (1 << 32) / size.max(1) } else { u64::MAX });
        if uses_index {
            let subject = || format!("`{name}`, which takes `global_invocation_id`,");
            let mut threads = [x, y, z].into_iter().zip(size).map(|(groups, size)| groups * size);
            threads
                .try_for_each(|threads| within(threads, 1 << 32, "the range of u32", subject))?;
        }
        let is_by_rows = self.split_buffers().next().is_some();
        let (items, groups_per_item) = if is_by_rows { (x, y * z) } else { (x * y * z, 1) };
        self.stages[0].shape = vec![x, y, z];
        self.grid = Some(Grid { groups_per_item, threads: size.iter().product(), most_workgroups });
        Ok(items)
    }

    /// Chooses `range` of the `total` items, if their positions fit the integers that kernels see them as.
    fn select(&mut self, range: Option<Range<u64>>, total: Option<u64>) -> Result<()> {
        let (name, first_index) = (self.name(), self.first_index);
        let range = range.or(total.map(|total| 0..total));
        let Range { start, end } =
            range.ok_or_else(|| Error::mismatch(name, Mismatch::NoLength))?;
        if start > end || total.is_some_and(|total| end > total) {
            let len = total.unwrap_or(u64::MAX);
            return Err(Error::mismatch(name, Mismatch::Range { start, end, len }));
        }
        self.range = start..end;
        let subject = || format!("`{name}`, numbered from {first_index},");
        within(end, u64::MAX - first_index, "the range of u64", subject)?;
        let mut indexing = self.stages.iter().filter(|it| it.program().profile().uses_index);
        let Some(stage) = indexing.next().filter(|_| self.grid.is_none() && start < end) else {
            return Ok(());
        };
        let name = stage.kernel.name();
        let subject = || format!("`{name}`, which calls `index()` and could call `index64()`,");
        within(first_index + end, 1 << 32, "the range of u32", subject)
    }
}
