//! Starts MPI, gives each rank its GPU, and ends the whole job when one rank fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gigabind::{DeviceInfo, Error, Gpu, GpuBuilder, Mismatch};
use mpi::Threading;
use mpi::traits::Communicator;

use crate::Cluster;
use crate::world::{World, abort};

type Failure = Box<dyn std::error::Error>;

/// Runs `program` as one rank of an MPI job, and returns its result once it has returned on every
/// rank.
///
/// If `program` fails or panics on any rank, or returns while other ranks still communicate with
/// that rank, the error is printed and the whole job ends with status 1. So `run` itself returns an
/// error only if MPI was already initialised. Without `mpirun` there is one rank.
///
/// A node's GPUs are assigned to its ranks round-robin, unless `GIGABIND_DEVICE` names a device.
pub fn run<T>(program: impl FnOnce(&Cluster) -> Result<T, Failure>) -> gigabind::Result<T> {
    run_with(|builder| builder, program)
}

/// [`run`], with settings for the GPU. `settings` gets a builder whose GPU is chosen already.
pub fn run_with<T>(
    settings: impl FnOnce(GpuBuilder) -> GpuBuilder,
    program: impl FnOnce(&Cluster) -> Result<T, Failure>,
) -> gigabind::Result<T> {
    let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
        let expected = "started only once in a process".to_owned();
        return Err(Error::mismatch("run", Mismatch::Value { field: "MPI".to_owned(), expected }));
    };
    if threading < Threading::Serialized {
        abort("this MPI cannot be called from several threads, even one at a time");
    }
    let node_rank = universe.world().split_shared(universe.world().rank()).rank() as usize;
    let outcome = catch_unwind(AssertUnwindSafe(|| -> Result<T, Failure> {
        let (world, gpu) = (World::new(), settings(builder_for(node_rank)).build()?);
        let cluster = Cluster { gpu, world, node_rank };
        let value = program(&cluster)?;
        cluster.gpu.wait()?;
        Ok(cluster.world.end().map(|()| value)?)
    }));
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => {
            let causes = std::iter::successors(Some(&*error), |error| error.source());
            abort(&Vec::from_iter(causes.map(ToString::to_string)).join(": "))
        }
        // The panic's own message has been printed.
        Err(_) => abort("it panicked"),
    }
}

fn builder_for(node_rank: usize) -> GpuBuilder {
    if std::env::var_os("GIGABIND_DEVICE").is_some_and(|it| !it.is_empty()) {
        return Gpu::builder();
    }
    let kind = |it: &DeviceInfo| {
        it.is_hardware().then(|| (it.adapter().device_type, it.adapter().backend))
    };
    match gpu_for(node_rank, &Vec::from_iter(Gpu::adapters().iter().map(kind))) {
        Some(index) => Gpu::builder().device(index),
        None => Gpu::builder(),
    }
}

/// `adapters` are best first, each with its kind if it is a GPU. Only the best kind is used, as one GPU
/// may be listed for several backends, and an integrated one would hold the others up.
fn gpu_for<K: PartialEq>(node_rank: usize, adapters: &[Option<K>]) -> Option<usize> {
    let best = adapters.first()?.as_ref()?;
    let gpus = (0..adapters.len()).filter(|index| adapters[*index].as_ref() == Some(best));
    gpus.cycle().nth(node_rank)
}

#[cfg(test)]
mod tests {
    use super::gpu_for;

    #[test]
    fn ranks_take_the_gpus_of_the_best_kind_in_turn() {
        let adapters = [Some("vulkan"), Some("dx12"), Some("vulkan"), Some("integrated"), None];
        assert_eq!([0, 1, 2, 3].map(|rank| gpu_for(rank, &adapters)), [0, 2, 0, 2].map(Some));
        assert_eq!(gpu_for::<()>(1, &[None, None]), None);
    }
}
