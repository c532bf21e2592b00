//! Runs a kernel that was written in Rust as machine code, on all cores and in place.
//!
//! The planner cuts chunks as it does for a shader. Threads then claim the blocks of a chunk in order, and
//! results are merged in that order, so they never depend on which thread ran which block.

use std::ops::Range;
use std::sync::Mutex;

use web_time::Instant;

use super::argument::Growable;
use super::cost_key::cost_key;
use super::inputs::{Input, Output};
use super::roles::native::{Gathered, Memory, NativeRole, Shared, Worker, block_items, can_run};
use super::schedule::ProgressCallback;
use crate::backend::{BorrowedBuffer, Device};
use crate::base::{
    Block, Engine, Error, Mode, NativeKernel, Panic, Progress, Report, Result, catch_panic, lock,
    share,
};
use crate::plan::{Buffer, Job, plan_job};

pub(super) struct NativeJob<'r, 'a> {
    device: &'r Device,
    job: &'r Job<'r>,
    inputs: &'r [Input<'r>],
    outputs: &'r mut [Output<'a>],
    kernel: NativeKernel,
}

/// The earliest block that has panicked: its first item, the item at fault, and the panic.
type Failure = Option<(u64, Option<u64>, Panic)>;

/// What the threads of one chunk share.
struct Claims<'m> {
    items: Range<u64>,
    /// For each buffer, what the unclaimed items write of it.
    written: Vec<&'m mut [u8]>,
    /// The results of the blocks that have run, each with its first item.
    done: Vec<(u64, Vec<Gathered>)>,
    failure: Failure,
}

impl<'r, 'a> NativeJob<'r, 'a> {
    /// The job, if its kernel has native code and all its data lies where that can use it.
    pub(super) fn new(
        device: &'r Device,
        job: &'r Job<'r>,
        inputs: &'r [Input<'r>],
        outputs: &'r mut [Output<'a>],
    ) -> Option<Self> {
        let kernel = job.stages[0]
            .kernel
            .native
            .filter(|_| device.caps().runs_native && job.stages.len() == 1 && !job.prints())?;
        let regions = || {
            inputs
                .iter()
                .zip(&job.buffers)
                .filter_map(|(input, buffer)| Some((input.region.as_ref()?, buffer)))
        };
        let is_apart = regions().enumerate().all(|(index, (region, buffer))| {
            let mut others = regions().enumerate().filter(|it| it.0 != index);
            region.contiguous().is_some()
                && !(buffer.is_written() && others.any(|(_, it)| it.0.shares_buffers_with(region)))
        });
        (is_apart && job.buffers.iter().all(can_run)).then_some(Self {
            device,
            job,
            inputs,
            outputs,
            kernel,
        })
    }

    /// Gives `work` the memory of each buffer. A device's arrays are lent only for that long, as a callback may use the device.
    fn with_memory<T: Default>(&mut self, work: impl FnOnce(Vec<Memory>) -> T) -> T {
        let spans = Vec::from_iter(self.inputs.iter().map(|it| it.region.as_ref()?.contiguous()?));
        let lent = spans
            .iter()
            .zip(&self.job.buffers)
            .filter_map(|(span, buffer)| Some((span.as_ref()?.0, buffer.is_written())));
        let (lent, mut work, mut outcome) = (Vec::from_iter(lent), Some(work), T::default());
        self.device.lend(&lent, &mut |borrowed| {
            let mut borrowed = borrowed.iter_mut();
            let memory = spans.iter().zip(self.inputs).zip(&mut *self.outputs).map(
                |((span, input), output)| match (
                    span.as_ref().and_then(|(_, bytes)| Some((borrowed.next()?, bytes.clone()))),
                    output,
                ) {
                    (Some((BorrowedBuffer::Read(words), bytes)), _) => {
                        Memory::Read(&bytemuck::cast_slice(words)[bytes])
                    }
                    (Some((BorrowedBuffer::Write(words), bytes)), _) => {
                        Memory::Write(&mut bytemuck::cast_slice_mut(words)[bytes])
                    }
                    (None, Output::Vector(vector)) => {
                        Memory::Vector(&mut **vector as &mut dyn Growable)
                    }
                    (None, Output::Bytes([])) => Memory::Read(input.bytes),
                    (None, Output::Bytes(bytes)) => Memory::Write(bytes),
                },
            );
            outcome = work.take().map(|work| work(memory.collect())).unwrap_or_default();
        });
        outcome
    }

    /// Runs the job, unless an array of the device is not aligned for its elements.
    pub(super) async fn run(
        mut self,
        mut on_progress: Option<&mut ProgressCallback<'_>>,
        is_timed: bool,
    ) -> Result<Option<Report>> {
        let Self { device, job, kernel, .. } = self;
        device.driver.check_alive()?;
        let plan =
            plan_job(job, device.caps(), device.memory.free_eventually(), Default::default())?;
        if self.inputs.iter().any(|it| it.region.is_some()) {
            device.queue.finish(device.deadline(Mode::Blocking)).await?;
        }
        let started = self.with_memory(|memory| NativeRole::start_all(job, kernel, memory));
        let Some(mut roles) = started.transpose()? else { return Ok(None) };
        let mut report =
            Report { engine: Engine::Native, ..Report::new(device.driver.info.clone(), is_timed) };
        // The interpreter has a pace of its own.
        let key = !cost_key(job, self.inputs);
        let mut estimate = device.estimates.get(key, job.stages[0].program().profile().loops);
        let (Range { start, end }, mut next, mut appended) =
            (job.range.clone(), job.range.start, 0);
        while next < end {
            let (items, begun) =
                (next..next + plan.cut(next, estimate.allowed().max(1)), Instant::now());
            let outcome = self.with_memory(|memory| {
                Some(run_chunk(job, kernel, &mut roles, memory, items.clone()))
            });
            appended += outcome.unwrap_or(Ok(0))?;
            estimate.measure(items.end - next, begun.elapsed());
            report.kernel.iter_mut().for_each(|total| *total += begun.elapsed());
            (next, report.chunks) = (items.end, report.chunks + 1);
            let progress = Progress { done: next - start, total: end - start, appended };
            if on_progress.as_mut().is_some_and(|callback| callback(progress).is_break()) {
                break;
            }
        }
        device.estimates.insert(key, estimate);
        self.with_memory(|memory| {
            roles.iter().zip(memory).for_each(|(role, memory)| role.store(memory))
        });
        if next < end {
            Err(Error::Cancelled { resume_at: job.resumes_at(next) })
        } else {
            Ok(Some(report))
        }
    }
}

/// Runs `items`, and gives the number of values that they have pushed.
fn run_chunk(
    job: &Job,
    kernel: NativeKernel,
    roles: &mut [NativeRole],
    mut memory: Vec<Memory>,
    items: Range<u64>,
) -> Result<u64> {
    let parts = roles.iter_mut().zip(&mut memory).map(|(role, memory)| role.share(memory, &items));
    let (shared, written): (Vec<_>, Vec<_>) = parts.unzip();
    let (count, per_block) = (items.end - items.start, block_items(job, kernel));
    let claims = Mutex::new(Claims { items, written, done: Vec::new(), failure: None });
    share(
        count.div_ceil(per_block) as usize - 1,
        || (),
        || work(job, kernel, &shared, &claims, (count, per_block)),
    );
    let Claims { mut done, failure, .. } = claims.into_inner().unwrap_or_else(|it| it.into_inner());
    let explain = |item, panic| job.stages[0].kernel.explain_panic(item, panic);
    if let Some((_, item, panic)) = failure {
        return Err(explain(item, panic));
    }
    done.sort_by_key(|(first, _)| *first);
    let mut appended = 0;
    for (_, results) in done {
        for ((role, memory), result) in roles.iter_mut().zip(&mut memory).zip(results) {
            appended += catch_panic(|| role.merge(memory, result))
                .map_err(|panic| explain(None, panic))??;
        }
    }
    Ok(appended)
}

/// One thread's part in a chunk of `count` items.
fn work(
    job: &Job,
    kernel: NativeKernel,
    shared: &[Shared],
    claims: &Mutex<Claims>,
    (count, per_block): (u64, u64),
) {
    let mut workers = Vec::from_iter(shared.iter().map(|it| Worker::new(it, count)));
    let shape = &job.stages[0].shape;
    let (radius, len) = shared.iter().filter_map(Shared::halo).max().unwrap_or((0, usize::MAX));
    let size = std::array::from_fn(|axis| {
        shape.get(axis).map_or(if axis == 0 { len } else { 1 }, |it| *it as usize)
    });
    while let Some((items, written)) = claim(job, claims, per_block) {
        let parts =
            workers.iter_mut().zip(written).map(|(worker, written)| worker.part(&items, written));
        let (first, len, reached) = (items.start, (items.end - items.start) as usize, 0.into());
        let mut block = Block {
            parts: parts.collect(),
            first,
            len,
            first_index: job.first_index,
            size,
            radius,
            reached,
        };
        let outcome = catch_panic(|| (kernel.run)(&mut block))
            .map_err(|panic| (Some(first + block.reached.get() as u64), panic));
        let pushes = Vec::from_iter(block.parts.into_iter().map(|it| it.pushes));
        let gather = || {
            Vec::from_iter(
                workers.iter().zip(pushes).map(|(worker, pushes)| worker.gather(len, pushes)),
            )
        };
        let outcome = outcome.and_then(|()| catch_panic(gather).map_err(|panic| (None, panic)));
        let claims = &mut *lock(claims);
        match outcome {
            Ok(results) => claims
                .done
                .extend(results.iter().any(Gathered::is_some).then_some((first, results))),
            Err((item, panic)) if claims.failure.as_ref().is_none_or(|it| first < it.0) => {
                claims.failure = Some((first, item, panic))
            }
            Err(_) => {}
        }
    }
    workers.iter().for_each(Worker::finish);
}

/// The next block, and what it writes of each buffer. After a failure there is none, and all earlier blocks have been claimed.
fn claim<'m>(
    job: &Job,
    claims: &Mutex<Claims<'m>>,
    per_block: u64,
) -> Option<(Range<u64>, Vec<&'m mut [u8]>)> {
    let Claims { items: left, written, failure, .. } = &mut *lock(claims);
    let items = Some(left.start..left.end.min(left.start.saturating_add(per_block)))
        .filter(|it| !it.is_empty() && failure.is_none())?;
    left.start = items.end;
    let take = |(rest, buffer): (&mut &'m mut [u8], &Buffer)| {
        rest.split_off_mut(
            ..(buffer.bytes_before(items.end) - buffer.bytes_before(items.start)) as usize,
        )
        .unwrap_or_default()
    };
    let written = written.iter_mut().zip(&job.buffers).map(take).collect();
    Some((items, written))
}
