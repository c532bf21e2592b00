//! Prints what a kernel has logged, chunk by chunk and in item order.
//!
//! Such a job runs alone on one device, one chunk at a time. Its chunks start small and stay so until the last line is out. The
//! log then holds all the lines of a chunk, whichever order they come in.

use std::sync::Arc;

use gigabind_codegen::{
    Interface, MAX_PRINTED_LINES, PRINT_LOG_PREFIX_BYTES, Place, PrintLogHead, PrintedLine,
    PrintedWords,
};

use crate::backend::{Device, HostBuffer, Lifetime, Memory, PooledBuffer};
use crate::base::tuning::{FIRST_PRINTING_THREADS, PRINT_BYTES_PER_THREAD, PRINT_LOG_BYTES};
use crate::base::{Deadline, Error, Result, Stream};
use crate::command::{Command, CommandList, Span};
use crate::plan::{BufferKind, Caps, Job, locate_workgroup};

pub(super) struct PrintLog {
    on_device: PooledBuffer,
    readback: HostBuffer,
    bytes: u64,
    /// The most invocations of the next chunk.
    threads: u64,
    /// How many more lines may be printed, unless some have been left out already.
    lines_left: Option<usize>,
}

impl PrintLog {
    /// The size of each of the two buffers of a log, which is zero if `job` prints nothing.
    pub(super) fn bytes(job: &Job, caps: &Caps, budget: u64) -> u64 {
        if job.prints() {
            (PRINT_LOG_BYTES.min(caps.binding_bytes).min(budget / 8) / 16).max(1) * 16
        } else {
            0
        }
    }

    pub(super) fn new(memory: &Arc<Memory>, bytes: u64) -> Result<Self> {
        Ok(Self {
            on_device: memory.allocate(BufferKind::Device, bytes, Lifetime::Call)?,
            readback: HostBuffer::new(memory, BufferKind::Readback, bytes)?,
            bytes,
            threads: FIRST_PRINTING_THREADS.min(bytes.div_ceil(PRINT_BYTES_PER_THREAD)),
            lines_left: Some(MAX_PRINTED_LINES),
        })
    }

    /// The most invocations that the next chunk may have, while lines are still wanted.
    pub(super) fn allowed_threads(&self) -> Option<u64> {
        self.lines_left.map(|_| self.threads)
    }

    /// What a launch binds, and how many words it may log.
    pub(super) fn binding(&self) -> (Span, u32) {
        let words = (self.bytes - PRINT_LOG_PREFIX_BYTES) / 4;
        (self.on_device.span(0, self.bytes), self.lines_left.map_or(0, |_| words as u32))
    }

    pub(super) fn clear(&self) -> Command {
        Command::Clear(self.on_device.span(0, PRINT_LOG_PREFIX_BYTES))
    }

    /// The first `bytes` of the log.
    async fn read(&mut self, device: &Device, bytes: u64, deadline: Deadline) -> Result<Vec<u32>> {
        let copy =
            Command::Copy { from: self.on_device.span(0, bytes), to: self.readback.span(bytes) };
        self.readback.hand_over()?;
        let fence =
            device.queue.submit(CommandList(vec![copy]), Vec::from_iter(self.readback.remap()))?;
        device.queue.wait(fence, deadline).await?;
        self.readback.take_back();
        Ok(bytemuck::pod_collect_to_vec(&self.readback.reader()?[..bytes as usize]))
    }

    /// Prints the lines of the chunk that starts at `first_item`, up to the item of its `fault`.
    pub(super) async fn print(
        &mut self,
        (device, job, interface): (&Device, &Job<'_>, &Interface),
        first_item: u64,
        fault: Option<&Error>,
        deadline: Deadline,
    ) -> Result<()> {
        let Some(lines_left) = self.lines_left else { return Ok(()) };
        self.threads = (2 * self.threads).min(self.bytes.div_ceil(PRINT_BYTES_PER_THREAD));
        let start = self.read(device, PRINT_LOG_PREFIX_BYTES, deadline).await?;
        let head = PrintLogHead::read([start[0], start[1]]);
        if head.words == 0 {
            return Ok(());
        }
        let bytes = (PRINT_LOG_PREFIX_BYTES + 4 * u64::from(head.words)).min(self.bytes);
        let words = self.read(device, bytes, deadline).await?;
        let failed = if let Some(Error::Fault { item, .. }) = fault { *item } else { None };
        let is_reached = |item: u32| failed.is_none_or(|it| first_item + u64::from(item) <= it);
        let is_wanted = |it: &PrintedLine| {
            is_reached(it.item) && head.first_lost.is_none_or(|lost| it.item <= lost)
        };
        let mut lines = Vec::from_iter(PrintedLine::all(&words[start.len()..]).filter(is_wanted));
        let lanes = job.grid.map_or(u32::MAX, |it| it.threads as u32);
        lines.sort_by_key(|it| (it.item, it.invocation / lanes, it.order, it.invocation));
        lines.iter().take(lines_left).for_each(|line| print_line(job, interface, first_item, line));
        self.lines_left = lines_left
            .checked_sub(lines.len())
            .filter(|_| !head.first_lost.is_some_and(is_reached));
        if self.lines_left.is_none() {
            let printed = MAX_PRINTED_LINES - lines_left.saturating_sub(lines.len());
            Stream::Stderr.write(&format!(
                "gigabind: `{}` prints more, which is left out after {printed} lines\n",
                job.name()
            ));
        }
        Ok(())
    }
}

fn print_line(job: &Job, interface: &Interface, first_item: u64, line: &PrintedLine) {
    let (stage, site, words) = (&job.stages[0], line.site as usize, &mut PrintedWords(line.words));
    if let Some(printer) = stage.kernel.printers.get(site) {
        return printer.stream.write(&(printer.format)(words));
    }
    let Some(call) = interface.debug_prints.get(site) else { return };
    let excerpt = if let Place::Text(source, range) = &call.place {
        stage.program().sources()[*source].excerpt(range.clone())
    } else {
        None
    };
    let place = excerpt
        .map(|it| format!("{}:{}:{}", it.path.escape_debug(), it.line, it.column))
        .unwrap_or_default();
    let item = first_item + u64::from(line.item);
    let who = match (job.grid, stage.shape[..].try_into()) {
        (Some(grid), Ok(shape)) => {
            let (invocation, is_by_rows) =
                (u64::from(line.invocation), job.split_buffers().next().is_some());
            let (_, [x, y, z]) =
                locate_workgroup(item, invocation / grid.threads, shape, is_by_rows);
            format!("workgroup ({x}, {y}, {z}), invocation {}", invocation % grid.threads)
        }
        _ if stage.program().profile().uses_teams => {
            format!("item {item}, lane {}", line.invocation)
        }
        _ => format!("item {item}"),
    };
    let values = call.format(words);
    Stream::Stdout
        .write(&format!("[{place}] {who}{}{values}\n", if values.is_empty() { "" } else { ": " }));
}
