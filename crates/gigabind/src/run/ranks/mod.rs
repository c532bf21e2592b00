//! Runs one rank's part of a job that several processes share.
//!
//! The runtime plans the whole job, and runs this rank's range of it on arrays that hold only that.
//! Halos, atomics and appends get stand-ins for the run. Reductions merge as the job concludes.

mod halo;
mod merge;
mod parts;
mod peers;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gigabind_codegen::Role;

use super::{Options, Share, run};
use crate::argument::{Argument, Call, Data};
use crate::sync::{Mode, block_on};
use crate::{Error, Gpu, Network, Report, Result, Slice, SliceMut};
use halo::Surrounded;
use merge::Tally;
use parts::Parts;
pub(crate) use peers::Peers;

/// What the kernel gets in place of the user's field.
enum StandIn {
    None,
    Halo(Surrounded),
    Atomic(Tally),
    Append(Vec<u8>),
}

/// `gpus` are at least one.
pub(crate) fn run_across(
    gpus: &[Gpu],
    network: &dyn Network,
    call: Result<Call>,
    options: Options,
) -> Result<Report> {
    let peers = &Peers::new(network)?;
    match catch_unwind(AssertUnwindSafe(|| run_part(gpus, peers, call?, options))) {
        Ok(outcome) => peers.conclude(outcome),
        Err(panic) => {
            let _ = peers.conclude::<()>(Err(Error::rank(peers.rank(), "it panicked")));
            resume_unwind(panic)
        }
    }
}

fn run_part(gpus: &[Gpu], peers: &Peers, call: Call, options: Options) -> Result<Report> {
    let gpus = super::participants(gpus, call.kernel, &call.arguments);
    let (gpu, rank) = (&gpus[0], peers.rank());
    let parts = Parts::agree(&gpu.device, peers, &call, &options.extent)?;
    let Call { kernel, mut arguments } = call;

    let (mut stand_ins, mut places) = (Vec::new(), Vec::new());
    for ((index, field, load), argument) in parts.whole.fields().zip(&arguments) {
        let stand_in = match (&field.role, argument.inspect().data) {
            (Role::Halo(_), Data::Read(own)) if peers.ranks() > 1 => {
                StandIn::Halo(Surrounded::new(gpu, peers, &parts, index, Slice::new(own))?)
            }
            (Role::Atomic, Data::Read(held)) => {
                let update = kernel.program.update(field);
                StandIn::Atomic(Tally::new(gpu, peers, (field, update), Slice::new(held))?)
            }
            (Role::Append, _) => StandIn::Append(Vec::new()),
            _ => StandIn::None,
        };
        places.push(match &stand_in {
            StandIn::Halo(surrounded) => (surrounded.first, load.len),
            _ if field.role.is_split() => {
                (parts.held_bytes(index, rank).start / field.ty.size(), load.len)
            }
            _ => (0, load.len),
        });
        stand_ins.push(stand_in);
    }

    let lent = arguments.iter_mut().zip(&mut stand_ins).map(|(argument, it)| it.replace(argument));
    let call = Call { kernel, arguments: lent.collect() };
    let Options { mut extent, on_progress, time_kernel, .. } = options;
    extent.range = Some(parts.items(rank));
    let on_progress = on_progress.map(|callback| callback as _);
    let options =
        Options { extent, on_progress, time_kernel, share: Some(Share { peers, places }) };
    let report = block_on(run(gpus, call, options, Mode::Blocking))?;

    for (((_, field, _), argument), stand_in) in parts.whole.fields().zip(arguments).zip(stand_ins)
    {
        match (stand_in, argument.data) {
            (StandIn::Atomic(tally), Data::Write(table)) => {
                tally.merge(gpu, peers, SliceMut::new(table))?
            }
            (StandIn::Append(pushed), Data::Vector(vector)) => {
                merge::append(peers, field, &pushed, vector)?
            }
            _ => {}
        }
    }
    Ok(report)
}

impl StandIn {
    fn replace<'a>(&'a mut self, argument: &'a mut Argument) -> Argument<'a> {
        let data = match self {
            Self::None => return argument.lend(),
            Self::Halo(surrounded) => Data::Read(surrounded.bytes()),
            Self::Atomic(tally) => Argument::array_mut::<u32>(&mut tally.words).data,
            Self::Append(pushed) => Data::Vector(pushed),
        };
        Argument { data, extent: argument.extent }
    }
}
