//! Runs one rank's part of a job.
//!
//! The runtime plans the whole job, and runs this rank's range of it on arrays that hold only that.
//! Some roles get a substitute for the user's data during the run. Reductions merge as the job ends.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::parts::Parts;
use super::peers::Peers;
use crate::backend::Device;
use crate::base::{Error, Network, Report, Result};
use crate::exec::argument::{Call, Extent};
use crate::exec::indirect::with_grid;
use crate::exec::job::{Options, Place, RankContext, participants, run_blocking};
use crate::exec::roles::substitute::Substitute;
use crate::exec::stored::Stored;

/// `devices` are at least one.
pub(crate) fn run_across(
    devices: &[&Device],
    network: &dyn Network,
    call: Result<Call>,
    options: Options,
) -> Result<Report> {
    let peers = &Peers::new(network)?;
    match catch_unwind(AssertUnwindSafe(|| run_part(devices, peers, call?, options))) {
        Ok(outcome) => peers.conclude(outcome),
        Err(panic) => {
            let _ = peers.conclude::<()>(Err(Error::rank(peers.rank(), "it panicked")));
            resume_unwind(panic)
        }
    }
}

fn run_part(devices: &[&Device], peers: &Peers, call: Call, options: Options) -> Result<Report> {
    let devices = participants(devices, &call);
    let extent = with_grid(devices[0], &call, &options.extent, options.grid)?;
    let parts = Parts::agree(devices[0], peers, &call, &extent)?;
    let Call { stages, mut arguments } = call;
    let substitute = |(index, argument)| Substitute::new(&parts, index, argument);
    let mut substitutes =
        arguments.iter().enumerate().map(substitute).collect::<Result<Vec<_>>>()?;
    let replace = |(argument, it)| Substitute::replace(it, argument);
    let (replaced, neighbours): (Vec<_>, Vec<_>) =
        arguments.iter_mut().zip(&mut substitutes).map(replace).unzip();
    let places = parts.whole.indexed().zip(neighbours).map(|((index, buffer), neighbours)| Place {
        first: neighbours
            .map_or(parts.held_bytes(index, peers.rank()).start / buffer.size, |it| it.first),
        len: buffer.len,
        edges: neighbours.map(|it| it.edges.each_ref().map(Stored::bytes)),
    });
    let share = Some(RankContext { peers, places: places.collect() });
    let Options { on_progress, is_timed, .. } = options;
    let extent = Extent { range: Some(parts.items(peers.rank())), ..extent };
    let on_progress = on_progress.map(|it| it as _);
    let options = Options { extent, on_progress, is_timed, share, ..Options::default() };
    let report = run_blocking(devices, Call { stages, arguments: replaced }, options)?;

    let mut merges = substitutes.into_iter().zip(arguments).enumerate();
    merges.try_for_each(|(index, (it, argument))| it.merge(&parts, index, argument))?;
    Ok(report)
}
