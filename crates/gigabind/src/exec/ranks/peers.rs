//! Talks to the other ranks, in such a way that one's failure stops them all at the same step.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::{Error, Network, Result};

/// The first byte of what is gathered.
const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

pub(crate) struct Peers<'n> {
    network: &'n dyn Network,
    /// Whether the others know of a failure, and so listen no more.
    has_ended: AtomicBool,
}

impl<'n> Peers<'n> {
    pub(super) fn new(network: &'n dyn Network) -> Result<Self> {
        match network.rank() < network.ranks() {
            true => Ok(Self { network, has_ended: AtomicBool::new(false) }),
            false => Err(Error::rank(network.rank(), "the network has no such rank")),
        }
    }

    pub(crate) fn rank(&self) -> usize {
        self.network.rank()
    }

    pub(crate) fn ranks(&self) -> usize {
        self.network.ranks()
    }

    /// The `message` of each rank.
    pub(crate) fn gather(&self, message: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut messages = self.swap(&vec![&[&[SUCCESS], message].concat()[..]; self.ranks()])?;
        for (rank, message) in messages.iter_mut().enumerate() {
            if message.first() != Some(&SUCCESS) {
                self.has_ended.store(true, Ordering::Relaxed);
                let text = String::from_utf8_lossy(message.get(1..).unwrap_or_default());
                return Err(Error::rank(rank, &text));
            }
            message.remove(0);
        }
        Ok(messages)
    }

    /// [`Network::exchange`], once every rank is known to have come this far.
    pub(crate) fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
        self.gather(&[])?;
        self.swap(outgoing)
    }

    /// Gives every rank a failure if any has one.
    pub(super) fn conclude<T>(&self, outcome: Result<T>) -> Result<T> {
        match outcome {
            Ok(value) => self.gather(&[]).map(|_| value),
            Err(error) if self.has_ended.load(Ordering::Relaxed) => Err(error.resuming_at(None)),
            Err(error) => {
                let text = match &error {
                    Error::Rank { message, .. } => message.clone(),
                    other => other.to_string(),
                };
                let message = [&[FAILURE], text.as_bytes()].concat();
                let _ = self.swap(&vec![&message[..]; self.ranks()]);
                Err(error.resuming_at(None))
            }
        }
    }

    fn swap(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
        let incoming = self.network.exchange(outgoing).and_then(|it| match it.len() {
            len if len == self.ranks() => Ok(it),
            _ => Err(Error::rank(self.rank(), "the network did not give a message for each rank")),
        });
        incoming.inspect_err(|_| self.has_ended.store(true, Ordering::Relaxed))
    }
}
