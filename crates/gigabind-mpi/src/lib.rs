//! Runs [`gigabind`]'s kernels across the ranks of an MPI job.
//!
//! One program runs as several processes, or *ranks*, under `mpirun`, and its kernels need no
//! change. Each rank holds a contiguous part of every array. The result is the same as one process
//! would get from the whole arrays.
//!
//! ```no_run
//! use gigabind::GpuBindings;
//!
//! #[derive(GpuBindings)]
//! #[gpu(wgsl = "fn kernel() { x = f32(index() % 10u); total = x; }")]
//! struct Fill<'a> {
//!     x: &'a mut [f32],
//!     #[gpu(reduce = sum)]
//!     total: &'a mut f32,
//! }
//!
//! gigabind_mpi::run(|cluster| {
//!     let (mut x, mut total) = (vec![0.0; cluster.share(1_000_000).count()], 0.0);
//!     cluster.run(Fill { x: &mut x, total: &mut total })?;
//!     assert_eq!(total, 4_500_000.0);
//!     Ok(())
//! })?;
//! # Ok::<(), gigabind::Error>(())
//! ```
//!
//! Every rank makes the same calls on its [`Cluster`], in the same order. The guide is `docs/cluster.md`.

mod cluster;
mod files;
mod folder;
mod launch;
mod world;

pub use cluster::Cluster;
pub use files::{ShardJob, ShardList, ShardOutcome};
pub use launch::{run, run_with};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/cluster.md")]
struct Guide;
