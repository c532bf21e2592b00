//! What a job needs of the processes that share it.

use super::error::Result;

/// Connects the ranks that share a job. See [`Job::run_across`](crate::Job::run_across).
///
/// The crate `gigabind-mpi` implements it for MPI.
///
/// ```
/// # #[derive(gigabind::GpuBindings)]
/// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
/// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
/// # let gpu = gigabind::Gpu::new()?;
/// struct Alone;
///
/// impl gigabind::Network for Alone {
///     fn rank(&self) -> usize { 0 }
///     fn ranks(&self) -> usize { 1 }
///     fn exchange(&self, outgoing: &[&[u8]]) -> gigabind::Result<Vec<Vec<u8>>> {
///         Ok(vec![outgoing[0].to_vec()])
///     }
/// }
///
/// let mut x = [10; 3];
/// gpu.job(Bump { x: (&mut x).into() }).run_across(&Alone)?;
/// assert_eq!(x, [10, 11, 12]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub trait Network: Sync {
    /// The number of this rank, from zero.
    fn rank(&self) -> usize;

    /// How many ranks there are.
    fn ranks(&self) -> usize;

    /// Sends `outgoing[r]` to each rank `r`, and returns the message that each rank sent to this
    /// one.
    ///
    /// Every rank calls it at the same point, with a message for every rank, itself included. A
    /// message may have any length, including zero. If a rank has gone, this must return an error
    /// instead of waiting.
    fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>>;
}
