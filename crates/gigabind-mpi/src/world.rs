//! Messages between all ranks, over MPI.

use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use gigabind::{Error, Network, Result};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

/// MPI counts in 32 bits, so messages go in pieces. These are far too long for their number to cost time.
const PIECE_BYTES: usize = 32 << 20;

/// In place of a length: the program of the rank that sends it has returned.
const ENDED: u64 = u64::MAX;

pub(crate) struct World {
    rank: usize,
    ranks: usize,
    /// The lock lets one thread at a time call MPI.
    state: Mutex<State>,
}

struct State {
    /// A duplicate of the world communicator, so that no receive of the user's can take these messages. It is never
    /// freed: that is a collective, which a failed rank must not wait in.
    communicator: ManuallyDrop<SimpleCommunicator>,
    /// The first rank that is known to have ended.
    ended: Option<usize>,
}

#[expect(unsafe_code, reason = "the mpi crate cannot know which threads may call MPI")]
// SAFETY: MPI was started at `Threading::Serialized` or above, so any thread may use a communicator.
unsafe impl Send for State {}

impl World {
    /// MPI must have been started at `Threading::Serialized` or above. Every rank must call this.
    pub(crate) fn new() -> Self {
        let communicator = ManuallyDrop::new(SimpleCommunicator::world().duplicate());
        let (rank, ranks) = (communicator.rank() as usize, communicator.size() as usize);
        Self { rank, ranks, state: Mutex::new(State { communicator, ended: None }) }
    }

    /// Tells the others that this rank's program has returned, and fails unless all of theirs have too.
    pub(crate) fn end(&self) -> Result<()> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.check()?;
        match state.announce(&vec![ENDED; self.ranks]).iter().all(|len| *len == ENDED) {
            true => Ok(()),
            false => Err(gone(self.rank)),
        }
    }
}

impl State {
    fn check(&self) -> Result<()> {
        self.ended.map_or(Ok(()), |rank| Err(gone(rank)))
    }

    /// Every call starts with this one collective, so a rank that has ended is seen and not waited for.
    fn announce(&self, lens: &[u64]) -> Vec<u64> {
        let mut announced = vec![0; lens.len()];
        self.communicator.all_to_all_into(lens, &mut announced[..]);
        announced
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "rank {} of {}", self.rank, self.ranks)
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
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.check()?;
        let lens = state.announce(&Vec::from_iter(outgoing.iter().map(|it| it.len() as u64)));
        state.ended = lens.iter().position(|len| *len == ENDED);
        state.check()?;

        // The others are about to send, so a rank that cannot receive must end the job.
        let mut incoming: Vec<_> = lens.into_iter().map(buffer_for).collect();
        incoming[self.rank].copy_from_slice(outgoing[self.rank]);
        for shift in 1..self.ranks {
            let [to, from] = [shift, self.ranks - shift].map(|it| (self.rank + it) % self.ranks);
            let [receiver, sender] =
                [to, from].map(|rank| state.communicator.process_at_rank(rank as i32));
            mpi::request::scope(|scope| {
                let send = |piece| receiver.immediate_send(scope, piece);
                let sends: Vec<_> = outgoing[to].chunks(PIECE_BYTES).map(send).collect();
                for piece in incoming[from].chunks_mut(PIECE_BYTES) {
                    sender.receive_into(piece);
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
