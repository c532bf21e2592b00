//! What a job needs of the processes that share it.

use crate::Result;

/// Connects the ranks that share a job. See [`Job::run_across`](crate::Job::run_across).
///
/// The crate `gigabind-mpi` has one for MPI.
pub trait Network: Sync {
    /// The number of this rank, from zero.
    fn rank(&self) -> usize;

    /// How many ranks there are.
    fn ranks(&self) -> usize;

    /// Sends each rank its message in `outgoing`, and gives what each sent to this one.
    ///
    /// Every rank calls it at the same point, with a message for every rank, itself included. A message
    /// may be empty or of any length. If a rank is gone, this must fail and not wait.
    fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>>;
}
