//! The way into a job: chooses its devices, checks it, and gives each device an executor.

use std::panic::resume_unwind;
use std::pin::pin;

use gigabind_codegen::Field;
use tracing::Instrument;
use web_time::Instant;

use super::argument::{Argument, Call, Extent};
use super::bytes::Bytes;
use super::executor::{Executor, SharedJob};
use super::indirect::{Waiting, size_grid, size_lists};
use super::inputs::{Input, inherit_faults};
use super::native::NativeJob;
use super::ranks::peers::Peers;
use super::schedule::{ProgressCallback, Schedule};
use super::temporary_copies::TemporaryCopies;
use super::unpack::Unpacked;
use crate::backend::{Device, DrainGuard, Recorder, Region};
use crate::base::{Boxed, Error, Mismatch, Mode, Report, Result, without_yielding};
use crate::plan::{Buffer, Residency, Selection, offsets_of};

/// What a caller adds to a job's arguments.
#[derive(Default)]
pub(crate) struct Options<'a> {
    pub extent: Extent,
    pub on_progress: Option<ProgressCallback<'a>>,
    pub is_timed: bool,
    /// Present if the job is only recorded.
    pub recorder: Option<Box<dyn Recorder + 'a>>,
    /// Present if other ranks run the rest of the job.
    pub share: Option<RankContext<'a>>,
    /// Present if a workgroup kernel's grid lies in memory.
    pub grid: Option<Bytes<'a, &'a [u8]>>,
}

/// This rank's peers, and where each of its arrays lies in the whole one.
pub(crate) struct RankContext<'a> {
    pub(super) peers: &'a Peers<'a>,
    /// For each buffer.
    pub(super) places: Vec<Place<'a>>,
}

/// Where a rank's array lies in the whole one.
pub(super) struct Place<'a> {
    /// The first element that the rank has, and the elements on all ranks together.
    pub first: u64,
    pub len: u64,
    /// What it has of a halo before its own array, and after it.
    pub edges: Option<[Bytes<'a, &'a [u8]>; 2]>,
}

impl<'a> Place<'a> {
    fn apply(&self, device: &Device, buffer: &mut Buffer, input: &mut Input<'a>) -> Result<()> {
        if let Some([before, after]) = self.edges {
            buffer.own_bytes = [before.len(), before.len() + buffer.len * buffer.size];
            input.edges =
                Some(Box::new([before.locate(device, "", "")?, after.locate(device, "", "")?]));
            // The device cannot reach edges that lie in ordinary host memory.
            if let Residency::Pinned(_) = buffer.residency {
                (buffer.residency, input.region) = (Residency::Host, None);
            }
        }
        (buffer.first, buffer.len) = (self.first, self.len);
        Ok(())
    }
}

/// Runs a job on one device, in the mode of whoever awaits it.
pub(crate) fn start_job<'a>(
    device: &'a Device,
    call: Call<'a>,
    options: Options<'a>,
) -> Boxed<'a, Result<Report>> {
    let mode = Mode::current();
    mode.start(async move { run_job(&[device], call, options, mode).await })
}

/// Runs a job on `devices`, which are at least one. It is not generic, so that the runtime is compiled
/// once and not in every user's crate.
pub(crate) fn run_blocking<'a>(
    devices: &[&Device],
    call: Call<'a>,
    options: Options<'a>,
) -> Result<Report> {
    without_yielding(pin!(run_job(devices, call, options, Mode::Blocking)))?
}

pub(super) async fn run_job<'a>(
    devices: &[&Device],
    call: Call<'a>,
    options: Options<'a>,
    mode: Mode,
) -> Result<Report> {
    let is_special = |it: &Argument| it.file().is_some() || it.read_list().is_some();
    let is_ragged = |it: &Field| offsets_of(it).is_some();
    if options.grid.is_some()
        || call.arguments.iter().any(is_special)
        || call.fields().any(is_ragged)
    {
        return Box::pin(prepare_and_run(devices, call, options, mode)).await;
    }
    run_prepared(devices, call, options, None, mode).await
}

/// Finds out what the host has to know of the job's size, and copies what cannot be used where it lies.
async fn prepare_and_run<'a>(
    devices: &[&Device],
    mut call: Call<'a>,
    mut options: Options<'a>,
    mode: Mode,
) -> Result<Report> {
    let (started, device) = (Instant::now(), participants(devices, &call)[0]);
    let is_needed = options.on_progress.is_some() || options.share.is_some();
    let waiting = Waiting { mode, is_allowed: options.recorder.is_none(), is_needed };
    let count = size_lists(device, &mut call, &options.extent, waiting).await?;
    let indirect = match options.grid {
        Some(grid) => size_grid(device, (&call, &mut options.extent), grid, waiting).await?,
        None => count,
    };
    let mut copies = TemporaryCopies::new(device, &call, waiting).await?;
    let report =
        run_prepared(devices, copies.substitute(&mut call), options, indirect, mode).await?;
    copies.write_back(device, call, waiting).await?;
    Ok(Report { elapsed: started.elapsed(), ..report })
}

/// `indirect` is where the device finds the job's size, if the host does not know that.
async fn run_prepared<'a>(
    devices: &[&Device],
    call: Call<'a>,
    options: Options<'a>,
    indirect: Option<Region>,
    mode: Mode,
) -> Result<Report> {
    let (started, devices) = (Instant::now(), participants(devices, &call));
    let Options { extent, mut on_progress, is_timed, recorder, share, .. } = options;
    let (device, name, runs_now) = (devices[0], call.stages[0].kernel.name(), recorder.is_none());
    devices.iter().filter(|_| runs_now).try_for_each(|it| it.driver.check_can_wait(mode, name))?;
    // Only a lone device may work in the user's memory, so several stage it.
    let is_alone = mode == Mode::Blocking && devices.len() == 1;
    let mut unpacked = Unpacked::new(device, call.stages, call.arguments, is_alone && runs_now)?;
    for (index, place) in share.iter().flat_map(|it| &it.places).enumerate() {
        place.apply(device, &mut unpacked.buffers[index], &mut unpacked.inputs[index])?;
    }
    let (reduces_on_host, indirect) = (share.is_some(), indirect.as_ref());
    let selection =
        Selection { reduces_on_host, is_indirect: indirect.is_some(), ..Selection::default() };
    let (job, inputs, mut outputs) = unpacked.into_job(devices, &extent, selection, mode).await?;
    if let Some(buffer) = job.buffers.iter().find(|it| !runs_now && it.needs_host()) {
        let field = buffer.field.name.clone();
        return Err(Error::mismatch(name, Mismatch::NeedsHost { field }));
    }
    if job.prints() && !runs_now {
        return Err(Error::mismatch(name, Mismatch::Prints));
    }
    inherit_faults(device, (&job, &inputs), indirect, runs_now, mode).await?;

    let may_be_native = is_alone && runs_now && share.is_none() && indirect.is_none();
    if let Some(native) =
        may_be_native.then(|| NativeJob::new(device, &job, &inputs, &mut outputs)).flatten()
        && let Some(report) = Box::pin(native.run(on_progress.as_mut(), is_timed)).await?
    {
        return Ok(Report { items: job.items(), elapsed: started.elapsed(), ..report });
    }

    let peers = share.map(|share| share.peers);
    let is_independent = is_alone && on_progress.is_none() && peers.is_none();
    let may_be_trial = runs_now && devices.len() == 1 && on_progress.is_none() && peers.is_none();
    let schedule = &Schedule::new(&job, outputs, on_progress);
    if peers.is_some_and(|peers| peers.rank() > 0) {
        schedule.guard_now().results.forget_held_values();
    }
    let shared = SharedJob {
        job: &job,
        inputs: &inputs,
        indirect,
        schedule,
        peers,
        mode,
        is_timed,
        is_independent,
        may_be_trial,
    };
    if let Some(mut recorder) = recorder {
        let mut executor = Box::pin(Executor::open(device, shared)).await?;
        return Box::pin(executor.record(&mut *recorder)).await.map(|()| executor.report);
    }
    let span = tracing::debug_span!("job", kernel = name, items = job.items());
    let report = pin!(run_on_devices(devices, shared)).instrument(span).await.map_err(|error| {
        error.resuming_at(schedule.exact_position().and_then(|item| job.resumes_at(item)))
    })?;
    Ok(Report { items: job.items(), elapsed: started.elapsed(), ..report })
}

/// The devices that can share the job: one, if it prints, writes a table or has data on a device.
pub(crate) fn participants<'s, 'd>(devices: &'s [&'d Device], call: &Call) -> &'s [&'d Device] {
    if devices.len() == 1 {
        return devices;
    }
    if let Some(resident) = call.arguments.iter().find(|it| it.is_on(devices[0]).is_some()) {
        let owner = devices.iter().position(|it| resident.is_on(it) == Some(true)).unwrap_or(0);
        return &devices[owner..=owner];
    }
    let writes_table =
        Buffer::all(&call.stages).iter().any(|it| it.field.role.is_table() && it.is_written());
    if writes_table || call.stages[0].program().profile().prints { &devices[..1] } else { devices }
}

async fn run_on_devices(devices: &[&Device], shared: SharedJob<'_, '_>) -> Result<Report> {
    let is_pinned =
        shared.job.buffers.iter().any(|it| matches!(it.residency, Residency::Pinned(_)));
    let drain = DrainGuard::when(is_pinned, &devices[0].queue);
    // Every device may still refuse, so all are ready before any starts.
    let (mut first, mut others) = (Executor::open(devices[0], shared).await?, Vec::new());
    for device in &devices[1..] {
        others.push(Executor::open(device, shared).await?);
    }
    if others.is_empty() {
        first.run().await;
    } else {
        std::thread::scope(|scope| {
            let run = |executor: &mut Executor| drop(without_yielding(pin!(executor.run())));
            // A device that gets no thread just takes no chunks.
            let spawn =
                |other| std::thread::Builder::new().spawn_scoped(scope, move || run(other)).ok();
            let threads = Vec::from_iter(others.iter_mut().filter_map(spawn));
            run(&mut first);
            // The scope would put a panic of its own in place of the callback's.
            threads
                .into_iter()
                .for_each(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
    }
    let outcome = first.finish().await;
    if outcome.is_ok() {
        others.iter().chain([&first]).for_each(Executor::reuse_records);
    }
    let report = others.into_iter().map(|it| it.report).fold(first.report, Report::joined);
    drain.end(outcome.map(|()| report))
}
