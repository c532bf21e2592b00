//! One rank's view of the job.

use std::ops::Range;

use gigabind::bytemuck::{self, Pod};
use gigabind::{Error, Gpu, KernelArguments, Network, Report, Result, SliceMut};
use gigabind_kernels::{self as kernels, Add, Number};

use crate::world::World;

/// This rank's GPU, and its connection to the other ranks. It comes from [`run`](crate::run).
///
/// It is a [`Network`], so a job with options runs as `cluster.gpu().job(…).run_across(cluster)`.
#[derive(Debug)]
pub struct Cluster {
    pub(crate) gpu: Gpu,
    pub(crate) world: World,
    pub(crate) node_rank: usize,
}

impl Cluster {
    /// This rank's device. A job that is run directly on it involves no other rank.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The number of this rank, from zero.
    pub fn rank(&self) -> usize {
        self.world.rank()
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.world.ranks()
    }

    /// The number of this rank among those of its node.
    pub fn node_rank(&self) -> usize {
        self.node_rank
    }

    /// This rank's even share of `0..len`.
    pub fn share(&self, len: u64) -> Range<u64> {
        let before = |rank: usize| (u128::from(len) * rank as u128 / self.ranks() as u128) as u64;
        before(self.rank())..before(self.rank() + 1)
    }

    /// Runs an item kernel across all ranks. Each rank passes its own part of every split array.
    ///
    /// [`Job::run_across`](gigabind::Job::run_across) has the rules.
    pub fn run(&self, arguments: impl KernelArguments) -> Result<Report> {
        self.gpu.job(arguments).run_across(self)
    }

    /// Runs only `items` of the whole job. If the job has no split field, the range sets its number
    /// of items.
    pub fn run_range(&self, arguments: impl KernelArguments, items: Range<u64>) -> Result<Report> {
        self.gpu.job(arguments).range(items).run_across(self)
    }

    /// Runs a workgroup kernel. `workgroups` is the grid of the whole job.
    pub fn dispatch(
        &self,
        arguments: impl KernelArguments,
        workgroups: [u32; 3],
    ) -> Result<Report> {
        self.gpu.job(arguments).grid(workgroups).run_across(self)
    }

    /// The `values` of every rank, in rank order.
    pub fn all_gather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let parts = self.exchange(&vec![bytemuck::cast_slice(values); self.ranks()])?;
        let mut all =
            vec![T::zeroed(); parts.iter().map(Vec::len).sum::<usize>() / size_of::<T>().max(1)];
        let mut space: &mut [u8] = bytemuck::cast_slice_mut(&mut all);
        for (rank, part) in parts.into_iter().enumerate() {
            let place = space.split_off_mut(..part.len());
            place.ok_or_else(|| Error::rank(rank, "it sent another type"))?.copy_from_slice(&part);
        }
        Ok(all)
    }

    /// Returns `outcome` if it is `Ok` on every rank, and otherwise returns an error on every rank.
    ///
    /// If your program continues after an error in its own code, call this so that all ranks take
    /// the same path.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let problem = outcome.as_ref().err().map_or(String::new(), Error::to_string);
        let problems = self.exchange(&vec![problem.as_bytes(); self.ranks()]);
        let value = outcome?;
        match problems?.iter().enumerate().find(|(_, problem)| !problem.is_empty()) {
            Some((rank, problem)) => Err(Error::rank(rank, &String::from_utf8_lossy(problem))),
            None => Ok(value),
        }
    }

    /// [`inclusive_scan`](kernels::inclusive_scan) across all ranks. `data` is this rank's part of
    /// the array.
    ///
    /// Floats may round differently with another number of ranks.
    pub fn inclusive_scan<'a, T: Number>(&self, data: impl Into<SliceMut<'a, T>>) -> Result<()>
    where
        for<'b> Add<'b, T>: KernelArguments,
    {
        self.carried(data.into(), |data| kernels::inclusive_scan(&self.gpu, data))
    }

    /// [`exclusive_scan`](kernels::exclusive_scan) across all ranks. `data` is this rank's part of
    /// the array.
    pub fn exclusive_scan<'a, T: Number>(&self, data: impl Into<SliceMut<'a, T>>) -> Result<()>
    where
        for<'b> Add<'b, T>: KernelArguments,
    {
        self.carried(data.into(), |data| kernels::exclusive_scan(&self.gpu, data))
    }

    fn carried<T: Number>(
        &self,
        mut data: SliceMut<T>,
        scan: impl FnOnce(SliceMut<T>) -> Result<()>,
    ) -> Result<()>
    where
        for<'b> Add<'b, T>: KernelArguments,
    {
        let sums = self.all_gather(&[self.agree(kernels::sum(&self.gpu, data.as_slice()))?])?;
        self.agree(scan(data.reborrow()).and_then(|()| {
            if self.rank() > 0 {
                let amount = kernels::sum(&self.gpu, sums.get(..self.rank()).unwrap_or_default())?;
                self.gpu.run(Add { value: data, amount })?;
            }
            Ok(())
        }))
    }
}

impl Network for Cluster {
    fn rank(&self) -> usize {
        self.world.rank()
    }

    fn ranks(&self) -> usize {
        self.world.ranks()
    }

    fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
        self.world.exchange(outgoing)
    }
}
