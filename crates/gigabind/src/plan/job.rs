//! A job's buffers and stages, with their lengths checked against each other.

use std::ops::Range;

use gigabind_codegen::Reflection;

use super::buffer::Buffer;
use super::roles::role::{Domain, Subject};
use super::roles::role_of;
use super::stage::Stage;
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
    /// The extent along each axis, in items or in workgroups. It is empty if the job has no shape.
    pub shape: Vec<u64>,
    /// Present for a workgroup kernel.
    pub grid: Option<Grid>,
    /// Whether the buffers are only bound, and no kernel of ours runs.
    pub is_bindings_only: bool,
    /// Whether a chunk may have to run again, so that its writes must be ones that can be dropped.
    pub can_overflow: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub groups_per_item: u64,
    /// The invocations in one workgroup.
    pub threads: u64,
}

impl<'a> Job<'a> {
    /// With no `range`, the job is all the items that its buffers or its domain hold.
    pub(crate) fn new(
        mut buffers: Vec<Buffer<'a>>,
        stages: Vec<Stage<'a>>,
        domain: Domain,
        range: Option<Range<u64>>,
        first_index: u64,
    ) -> Result<Self> {
        for buffer in &mut buffers {
            let subject =
                Subject { program: stages[buffer.stage].program(), buffer, domain: &domain };
            buffer.usage = (role_of(buffer.field).usage)(&subject)?;
        }
        let mut job = Self {
            can_overflow: buffers.iter().any(|it| role_of(it.field).can_overflow),
            is_bindings_only: matches!(domain, Domain::Bindings),
            buffers,
            stages,
            range: 0..0,
            first_index,
            shape: Vec::new(),
            grid: None,
        };
        let total = match domain {
            Domain::Items { shape } => job.count_items(shape)?,
            Domain::Grid { workgroups, reflection } => {
                Some(job.count_workgroups(workgroups, &reflection)?)
            }
            Domain::Bindings => Some(0),
        };
        job.select(range, total).map(|()| job)
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &'a str {
        self.stages[0].kernel.name()
    }

    pub(crate) fn items(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// A measure of its work: its items, or the elements that it has of any one buffer.
    pub(crate) fn elements(&self) -> u64 {
        let elements = |it: &Buffer| {
            if it.is_split() { self.items().saturating_mul(it.split().per_item) } else { it.len }
        };
        self.buffers.iter().map(elements).fold(self.items(), u64::max)
    }

    /// How many invocations make up one item.
    pub(crate) fn threads_per_item(&self) -> u64 {
        self.grid.map_or(1, |grid| grid.groups_per_item.saturating_mul(grid.threads).max(1))
    }

    /// The coordinate of `item` along `axis`, in a job that has a shape.
    pub(crate) fn coordinate(&self, item: u64, axis: usize) -> u64 {
        item / self.shape[..axis].iter().product::<u64>().max(1) % self.shape[axis].max(1)
    }

    /// Each buffer, with its index.
    pub(crate) fn indexed(&self) -> impl Iterator<Item = (usize, &Buffer<'a>)> + Clone {
        self.buffers.iter().enumerate()
    }

    pub(crate) fn split_buffers(&self) -> impl Iterator<Item = (usize, &Buffer<'a>)> + Clone {
        self.indexed().filter(|(_, buffer)| buffer.is_split())
    }

    /// The stage and the index of each field that uses `buffer`.
    pub(crate) fn uses(&self, buffer: usize) -> impl Iterator<Item = (usize, usize)> {
        self.stages.iter().enumerate().filter_map(move |(stage, it)| {
            Some((stage, it.buffers.iter().position(|used| *used == buffer)?))
        })
    }

    /// Whether the job gives the host results of data that lies on the device.
    pub(crate) fn reads_back(&self) -> bool {
        self.buffers.iter().any(|it| !it.is_on_host())
            && self.buffers.iter().any(|it| it.is_written() && it.is_on_host())
    }

    /// Whether the device may borrow any buffer.
    pub(crate) fn borrows(&self) -> bool {
        self.buffers.iter().any(Buffer::is_borrowed)
    }

    /// The number of items that the shape and all split buffers agree on, if there are any.
    fn count_items(&mut self, shape: Vec<u64>) -> Result<Option<u64>> {
        let in_shape = shape.iter().fold(1_u64, |items, extent| items.saturating_mul(*extent));
        let mut agreed = self.stages.iter().find_map(|stage| {
            let signature = stage.program().signature();
            Some((&signature.fields[signature.shape?], in_shape))
        });
        self.shape = shape;
        for buffer in &self.buffers {
            // Any number of empty rows makes an empty array.
            let Some(items) = buffer.len.checked_div(buffer.split().per_item) else { continue };
            let (other, other_items) = *agreed.get_or_insert((buffer.field, items));
            if items != other_items {
                let (field, other) = (buffer.field.name.clone(), other.name.clone());
                let problem = Mismatch::Items { field, items, other, other_items };
                return Err(Error::mismatch(self.name(), problem));
            }
        }
        Ok(agreed.map(|(_, items)| items))
    }

    fn count_workgroups(&mut self, workgroups: [u32; 3], reflection: &Reflection) -> Result<u64> {
        let (name, [x, y, z]) = (self.name(), workgroups.map(u64::from));
        let subject = || format!("the grid of `{name}`, with this y and z,");
        within(x, u64::MAX / (y * z).max(1), "the range of u64 along x", subject)?;
        let size = reflection.workgroup_size.map(u64::from);
        if self.stages[0].program().profile().uses_index {
            let subject = || format!("`{name}`, which takes `global_invocation_id`,");
            let mut threads = [x, y, z].into_iter().zip(size).map(|(groups, size)| groups * size);
            threads
                .try_for_each(|threads| within(threads, 1 << 32, "the range of u32", subject))?;
        }
        let is_by_rows = self.split_buffers().next().is_some();
        let (items, groups_per_item) = if is_by_rows { (x, y * z) } else { (x * y * z, 1) };
        self.shape = vec![x, y, z];
        self.grid = Some(Grid { groups_per_item, threads: size.iter().product() });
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
