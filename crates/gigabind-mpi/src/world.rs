//! Messages between all ranks, over MPI.

use std::sync::{Mutex, PoisonError};

use gigabind::{Error, Network, Result};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

/// MPI counts in 32 bits, so messages go in pieces. These are far too long for their number to cost time.
const PIECE_BYTES: usize = 32 << 20;

/// In place of a length: the program of the rank that sends it has returned.
const ENDED: u64 = u64::MAX;

/// Keeps these messages apart from any of the user's own.
const TAG: mpi::Tag = 0x6762;

#[derive(Debug)]
pub(crate) struct World {
    rank: usize,
    ranks: usize,
    /// The first rank that is known to have ended. The lock also lets one thread at a time call MPI.
    ended: Mutex<Option<usize>>,
}

impl World {
    /// MPI must have been initialised.
    pub(crate) fn new() -> Self {
        let world = SimpleCommunicator::world();
        Self { rank: world.rank() as usize, ranks: world.size() as usize, ended: Mutex::new(None) }
    }

    /// Tells the others that this rank's program has returned, and fails unless all of theirs have too.
    pub(crate) fn end(&self) -> Result<()> {
        let ended = self.ended.lock().unwrap_or_else(PoisonError::into_inner);
        ended.map_or(Ok(()), |rank| Err(gone(rank)))?;
        match self.announce(&vec![ENDED; self.ranks]).iter().all(|len| *len == ENDED) {
            true => Ok(()),
            false => Err(gone(self.rank)),
        }
    }

    /// Every call starts with this one collective, so a rank that has ended is seen and not waited for.
    fn announce(&self, lens: &[u64]) -> Vec<u64> {
        let mut announced = vec![0; self.ranks];
        SimpleCommunicator::world().all_to_all_into(lens, &mut announced[..]);
        announced
    }
}

impl Network for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
        if outgoing.len() != self.ranks {
            return Err(Error::rank(self.rank, "it did not give a message for each rank"));
        }
        let mut ended = self.ended.lock().unwrap_or_else(PoisonError::into_inner);
        ended.map_or(Ok(()), |rank| Err(gone(rank)))?;
        let lens = self.announce(&Vec::from_iter(outgoing.iter().map(|it| it.len() as u64)));
        *ended = lens.iter().position(|len| *len == ENDED);
        ended.map_or(Ok(()), |rank| Err(gone(rank)))?;

        // The others are about to send, so a rank that cannot receive must end the job.
        let mut incoming: Vec<_> = lens.into_iter().map(buffer_for).collect();
        incoming[self.rank].copy_from_slice(outgoing[self.rank]);
        let world = SimpleCommunicator::world();
        for shift in 1..self.ranks {
            let [to, from] = [shift, self.ranks - shift].map(|it| (self.rank + it) % self.ranks);
            let [receiver, sender] = [to, from].map(|rank| world.process_at_rank(rank as i32));
            mpi::request::scope(|scope| {
                let send = |piece| receiver.immediate_send_with_tag(scope, piece, TAG);
                let sends: Vec<_> = outgoing[to].chunks(PIECE_BYTES).map(send).collect();
                for piece in incoming[from].chunks_mut(PIECE_BYTES) {
                    sender.receive_into_with_tag(piece, TAG);
                }
                sends.into_iter().for_each(|send| send.wait_without_status());
            });
        }
        Ok(incoming)
    }
}

fn buffer_for(len: u64) -> Vec<u8> {
    let space = gigabind::zeroed_vec(len.try_into().unwrap_or(usize::MAX));
    space.unwrap_or_else(|error| abort(&error.to_string()))
}

fn gone(rank: usize) -> Error {
    Error::rank(rank, "its program returned while other ranks still had work for it")
}

/// Ends every rank. Finalising instead would wait for any that is in a collective.
pub(crate) fn abort(reason: &str) -> ! {
    let world = SimpleCommunicator::world();
    // In one write, as the lines of ranks would otherwise mix.
    let line = format!("error on rank {}: {reason}\n", world.rank());
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    world.abort(1)
}
