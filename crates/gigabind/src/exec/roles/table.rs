//! The buffers that stay on the device for the whole job: `whole` and `atomic` tables, plain arrays and
//! large parameters.

use std::time::Duration;

use crate::backend::{Lifetime, Region, Storage};
use crate::base::{Deadline, Result};
use crate::command::{Binding, Bound, ChunkCommands, CommandList, encode_value};
use crate::exec::bytes::Located;
use crate::exec::chunk::Pass;
use crate::exec::chunk_loop::Sink;
use crate::exec::context::Context;
use crate::exec::transfer::StagingRing;
use crate::plan::{Placement, TableLayout, memory_time};

pub(in crate::exec) struct Table {
    layout: TableLayout,
    /// Its elements, where the kernel finds them.
    region: Region,
    /// What the kernel binds: those, and any scratch space behind them.
    bound: Region,
    /// The user's `GpuVec`, if `region` is a copy of it.
    original: Option<Region>,
    backup: Option<Region>,
    upload: Option<StagingRing>,
    download: Option<StagingRing>,
}

impl Table {
    pub(in crate::exec) fn all(context: &Context) -> Result<Vec<Self>> {
        context.plan.tables.iter().map(|layout| Self::new(context, *layout)).collect()
    }

    fn new(context: &Context, layout: TableLayout) -> Result<Self> {
        let (memory, TableLayout { buffer, usage, len, .. }) = (&context.device.memory, layout);
        let elements = len + usage.scratch_len + u64::from(usage.is_placeholder);
        let allocate =
            || Storage::allocate(memory, usage.size, elements, Lifetime::Call).map(Region::all);
        let (bound, original) = match (layout.placement, context.inputs[buffer].region.clone()) {
            (Placement::Borrowed, _) => {
                (Region::all(Storage::borrowed(memory, buffer, usage.size * len)), None)
            }
            (Placement::InPlace, Some(region)) => (region, None),
            (_, original) => (allocate()?, original),
        };
        let ring = |plan: Option<_>| plan.map(|it| StagingRing::new(memory, it)).transpose();
        Ok(Self {
            layout,
            region: bound.part(0, bound.len() - usage.size * usage.scratch_len),
            bound,
            original,
            backup: layout.has_backup.then(allocate).transpose()?,
            upload: ring(layout.upload)?,
            download: ring(layout.download)?,
        })
    }

    pub(in crate::exec) fn buffer(&self) -> usize {
        self.layout.buffer
    }

    /// Gives it its starting contents: by adding to `commands` where that will do, and else over the bus
    /// at once. `written` is its host memory if the job writes that. Returns the bytes that cross the bus.
    pub(in crate::exec) async fn fill(
        &mut self,
        Context { device, plan, inputs, .. }: &Context<'_>,
        written: &mut [u8],
        commands: &mut CommandList,
        deadline: Deadline,
    ) -> Result<u64> {
        let (caps, buffer) = (plan.caps, &plan.job.buffers[self.buffer()]);
        let is_borrowed = self.layout.placement == Placement::Borrowed;
        if !buffer.is_read() || self.layout.usage.is_placeholder {
            match is_borrowed {
                true => written.fill(0),
                false => commands.clear(caps, self.bound.spans()),
            }
            return Ok(0);
        }
        let scratch_bytes = self.bound.len() - self.region.len();
        commands.clear(caps, self.bound.spans_of(self.region.len(), scratch_bytes));
        if let Some(original) = &self.original {
            commands.copy(caps, original.spans(), self.region.spans());
            return Ok(0);
        }
        let host = if written.is_empty() { inputs[self.buffer()].bytes } else { written };
        let encoded =
            encode_value(plan.job.stages[buffer.stage].program(), buffer.field_index, host);
        let host = encoded.as_deref().unwrap_or(host);
        if let Some(ring) = self.upload.take() {
            let to = Located::Device(self.region.clone());
            ring.run(device, Some(Located::Host(host)), to, deadline).await?;
        } else if let Some(span) = self.region.spans().next().filter(|_| !is_borrowed) {
            commands.write(caps, host, span);
        }
        Ok(host.len() as u64)
    }

    pub(super) fn bind(
        &self,
        Context { plan, .. }: &Context,
        pass: &Pass,
        commands: &mut ChunkCommands,
    ) -> Binding<'static> {
        let (caps, buffer) = (plan.caps, &plan.job.buffers[self.buffer()]);
        if let Some(backup) = &self.backup {
            let (from, to) =
                if pass.undoes { (backup, &self.bound) } else { (&self.bound, backup) };
            commands.run.copy(caps, from.spans(), to.spans());
        }
        commands.writes_early |= buffer.is_written();
        let (len, paged) = (self.layout.len as u32, self.region.paged());
        if plan.variants[buffer.stage].paging.iter().all(|it| it.field != buffer.field_index) {
            let binding = Binding::of(caps, self.bound.spans().next(), plan.unit(self.buffer()));
            return Binding { len, ..binding };
        }
        let pages =
            self.bound.pages().map(|page| Bound::Buffer(page.binding(caps.offset_align, 4).0));
        let offset = (paged.offset % paged.page_bytes / self.layout.usage.size) as u32;
        Binding { pages: pages.collect(), len, offset, ..Binding::default() }
    }

    /// All of a table that has one page, as a binding.
    pub(in crate::exec) fn first_page(&self, context: &Context) -> Option<Bound> {
        Binding::of(context.plan.caps, self.region.spans().next(), 4).pages.pop()
    }

    /// Brings a written copy back to where it came from: the user's `GpuVec`, or `host`.
    pub(in crate::exec) async fn write_back(
        &mut self,
        Context { device, plan, .. }: &Context<'_>,
        host: &mut [u8],
        sink: &mut Sink<'_>,
        deadline: Deadline,
    ) -> Result<()> {
        let is_written = plan.job.buffers[self.buffer()].is_written();
        if let Some(original) = self.original.as_ref().filter(|_| is_written) {
            let mut commands = CommandList::default();
            commands.copy(plan.caps, self.region.spans(), original.spans());
            sink.enqueue(&device.queue, commands, self.cost())?;
        }
        let Some(ring) = self.download.take() else { return Ok(()) };
        let from = Located::Device(self.region.clone());
        ring.run(device, Some(from), Located::Host(host), deadline).await
    }

    pub(in crate::exec) fn never_reuse(&self) {
        self.region.never_reuse();
    }

    /// Roughly how long filling it by commands takes.
    pub(in crate::exec) fn cost(&self) -> Duration {
        memory_time(if self.layout.placement == Placement::Copy { self.bound.len() } else { 0 })
    }
}
