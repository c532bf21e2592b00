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
use crate::exec::job::{Options, Share, participants, run_blocking};
use crate::exec::roles::substitute::Substitute;
use crate::plan::Buffer;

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
    let parts = Parts::agree(devices[0], peers, &call, &options.extent)?;
    let Call { stages, mut arguments } = call;
    let substitute = |(index, argument)| Substitute::new(&parts, index, argument);
    let mut substitutes =
        arguments.iter().enumerate().map(substitute).collect::<Result<Vec<_>>>()?;
    let place = |((index, buffer), it): ((usize, &Buffer), &Substitute)| {
        let first_held = parts.held_bytes(index, peers.rank()).start / buffer.size;
        (it.first().unwrap_or(first_held), buffer.len)
    };
    let share =
        Some(Share { peers, places: parts.whole.indexed().zip(&substitutes).map(place).collect() });

    let replaced =
        arguments.iter_mut().zip(&mut substitutes).map(|(argument, it)| it.replace(argument));
    let Options { extent, on_progress, is_timed, .. } = options;
    let extent = Extent { range: Some(parts.items(peers.rank())), ..extent };
    let on_progress = on_progress.map(|it| it as _);
    let options = Options { extent, on_progress, is_timed, encoder: None, share };
    let report = run_blocking(devices, Call { stages, arguments: replaced.collect() }, options)?;

    let mut merges = substitutes.into_iter().zip(arguments).enumerate();
    merges.try_for_each(|(index, (it, argument))| it.merge(&parts, index, argument))?;
    Ok(report)
}
