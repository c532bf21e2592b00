//! Executes a job: takes its arguments apart, plans it for each device, and streams the chunks.

mod append;
mod bare;
mod deliver;
mod fault;
mod fields;
mod flights;
mod identity;
mod lend;
mod orders;
mod part;
mod preview;
mod ranks;
mod record;
mod redo;
mod reduce;
mod schedule;
mod slot;
mod split;
mod stream;
mod table;

use std::ops::Range;
use std::panic::resume_unwind;
use std::pin::pin;
use std::sync::Arc;

use gigabind_codegen::{Access, Kind, Variant};
use tracing::Instrument;

use crate::argument::{Arguments, Call};
use crate::device::{Asker, Device, Settle};
use crate::kernel::Kernel;
use crate::plan::{Home, Load, Workload};
use crate::sync::{Boxed, Instant, Mode, in_place};
use crate::{Error, Gpu, Mismatch, Report, Result};
pub(crate) use bare::{Hold, bind};
use fields::{Fields, Inputs};
pub(crate) use identity::{fingerprint, is_separable};
pub(crate) use preview::{inspect, prepare, preview};
use ranks::Peers;
pub(crate) use ranks::run_across;
pub(crate) use record::record;
pub(crate) use schedule::Callback;
use schedule::Schedule;
use stream::Stream;

/// What a [`Job`](crate::Job) adds to its arguments.
#[derive(Default)]
pub(crate) struct Options<'a> {
    pub extent: Extent,
    pub on_progress: Option<Callback<'a>>,
    pub time_kernel: bool,
    pub share: Option<Share<'a>>,
}

/// Present if other ranks run the rest of the job.
pub(crate) struct Share<'a> {
    peers: &'a Peers<'a>,
    /// For each field, where its array starts in the whole one, and how long that is.
    places: Vec<(u64, u64)>,
}

/// Which items to run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extent {
    pub range: Option<Range<u64>>,
    pub grid: Option<[u32; 3]>,
    /// Present if the job is declared to be one part of a larger one.
    pub first_index: Option<u64>,
    /// Whether a file's block is to be taken as a whole array.
    pub is_per_block: bool,
}

/// One job, as every device that works on it sees it.
struct Context<'r, 'a> {
    kernel: &'r Arc<Kernel>,
    workload: &'r Workload<'r>,
    inputs: &'r Inputs<'a>,
    schedule: &'r Schedule<'a>,
    mode: Mode,
    time_kernel: bool,
    /// Whether the job will end with no help from the caller's code or from another device.
    is_independent: bool,
    peers: Option<&'r Peers<'r>>,
}

impl Context<'_, '_> {
    /// Whether no other rank has earlier items. Only then do reductions build on what they hold.
    fn is_first(&self) -> bool {
        self.peers.is_none_or(|peers| peers.rank() == 0)
    }
}

/// Runs a job on one device, in the mode of whoever awaits it.
pub(crate) fn alone<'a>(
    gpu: &'a Gpu,
    call: Call<'a>,
    options: Options<'a>,
) -> Boxed<'a, Result<Report>> {
    Box::pin(run(std::slice::from_ref(gpu), call, options, Mode::current()))
}

/// Runs a job on `gpus`, which are at least one; on several only if `mode` is blocking.
pub(crate) async fn run<'a>(
    gpus: &[Gpu],
    Call { kernel, arguments }: Call<'a>,
    options: Options<'a>,
    mode: Mode,
) -> Result<Report> {
    let started = Instant::now();
    let gpus = participants(gpus, kernel, &arguments);
    gpus.iter().try_for_each(|gpu| gpu.device.check_can_wait(mode, kernel.name()))?;
    // Only a lone device may work in the user's memory, so several stage it.
    let pinning = if gpus.len() == 1 { mode } else { Mode::Async };
    let Fields { mut loads, shape, inputs, outputs } =
        Fields::new(&gpus[0].device, &kernel.program, arguments, pinning)?;
    for (load, place) in loads.iter_mut().zip(options.share.iter().flat_map(|it| &it.places)) {
        (load.first, load.len) = *place;
    }
    let peers = options.share.map(|share| share.peers);
    let devices = gpus.iter().map(|gpu| &*gpu.device);
    let workload = measure(devices, kernel, (loads, shape, &inputs), options.extent, mode).await?;
    let (device, dependencies) = (&gpus[0].device, inputs.dependencies());
    if workload.reads_back() {
        Box::pin(device.check_queued(Asker::Read(&dependencies), device.patience(mode))).await?;
    }
    inputs.add_dependencies(&workload, &dependencies);
    let is_alone = gpus.len() == 1 && peers.is_none();
    let is_independent = mode == Mode::Blocking && options.on_progress.is_none() && is_alone;
    let schedule = Schedule::new(&workload, outputs, options.on_progress);
    let time_kernel = options.time_kernel;
    let context = Context {
        kernel,
        workload: &workload,
        inputs: &inputs,
        schedule: &schedule,
        mode,
        time_kernel,
        is_independent,
        peers,
    };

    if !context.is_first() {
        schedule.turn_alone().results.reductions.iter_mut().for_each(|(_, it)| drop(it.take()));
    }

    let span = tracing::debug_span!("job", kernel = kernel.name(), items = workload.items());
    let work = pin!(on_devices(gpus, &context));
    let report = work.instrument(span).await.map_err(|error| {
        let Range { start, .. } = workload.range;
        // Running the rest would start such a field afresh again.
        let restarts =
            workload.fields().any(|(_, it, _)| it.access == Access::Out && !it.role.is_split());
        error.resuming_at(schedule.exact_position().filter(|&item| item == start || !restarts))
    })?;
    Ok(Report { items: workload.items(), elapsed: started.elapsed(), ..report })
}

/// Checks the lengths of a job against each other, and its workgroups against each of `devices`.
async fn measure<'k>(
    devices: impl IntoIterator<Item = &Device>,
    kernel: &'k Arc<Kernel>,
    (loads, shape, inputs): (Vec<Load>, Vec<u64>, &Inputs<'_>),
    extent: Extent,
    mode: Mode,
) -> Result<Workload<'k>> {
    let program = &kernel.program;
    let (overrides, Extent { range, grid, .. }) = (inputs.overrides(program), extent.clone());
    let first_index = part::first_index(program, &loads, inputs, &extent)?;
    let workload = match (program.kind(), grid) {
        (Kind::Items, None) => {
            Workload::new(program, loads, shape, range)?.numbered_from(first_index)?
        }
        (Kind::Workgroups, Some(grid)) => {
            let facts = kernel
                .reflect(Variant { overrides: overrides.clone(), ..Variant::default() }, mode)
                .await?;
            devices
                .into_iter()
                .try_for_each(|device| device.caps.check_workgroup(kernel.name(), &facts))?;
            Workload::over_grid(program, loads, grid, &facts, range)?
        }
        (Kind::Items, _) => return Err(Error::mismatch(kernel.name(), Mismatch::UnwantedGrid)),
        (Kind::Workgroups, _) => return Err(Error::mismatch(kernel.name(), Mismatch::NoGrid)),
        (Kind::Bindings, _) => return Err(Error::mismatch(kernel.name(), Mismatch::NoShader)),
    };
    Ok(Workload { overrides, ..workload })
}

/// The devices that can share the job: one, if it writes a table or has data on a device.
fn participants<'g>(gpus: &'g [Gpu], kernel: &Kernel, arguments: &Arguments) -> &'g [Gpu] {
    if gpus.len() == 1 {
        return gpus;
    }
    if let Some(resident) = arguments.iter().find(|it| fields::is_on(it, &gpus[0].device).is_some())
    {
        let home = gpus
            .iter()
            .position(|gpu| fields::is_on(resident, &gpu.device) == Some(true))
            .unwrap_or(0);
        return &gpus[home..=home];
    }
    let writes_table =
        kernel.program.signature().fields.iter().any(|it| it.role.is_table() && it.is_writable());
    if writes_table { &gpus[..1] } else { gpus }
}

async fn on_devices(gpus: &[Gpu], context: &Context<'_, '_>) -> Result<Report> {
    let settle = Settle::when(
        context.workload.loads.iter().any(|it| matches!(it.home, Home::Pinned(_))),
        &gpus[0].device,
    );
    // Every device may still refuse, so all are ready before any starts.
    let mut first = Stream::open(&gpus[0].device, context).await?;
    let mut others = Vec::new();
    for gpu in &gpus[1..] {
        others.push(Stream::open(&gpu.device, context).await?);
    }
    if others.is_empty() {
        first.work().await;
    } else {
        std::thread::scope(|scope| {
            let work = |stream: &mut Stream| drop(in_place(pin!(stream.work())));
            // A device that gets no thread just takes no chunks.
            let threads = Vec::from_iter(others.iter_mut().filter_map(|other| {
                std::thread::Builder::new().spawn_scoped(scope, move || work(other)).ok()
            }));
            work(&mut first);
            // The scope would put a panic of its own in place of the callback's.
            threads
                .into_iter()
                .for_each(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
        });
    }
    let outcome = first.conclude().await;
    let close = |stream: Stream| stream.close(outcome.is_ok());
    let report = others.into_iter().map(close).fold(close(first), Report::joined);
    settle.end(outcome.map(|()| report))
}
